"""Just enough ELF to map a real binary into a written recording, and to make up a binary."""

import hashlib
import struct
from dataclasses import dataclass, field
from pathlib import Path

from support.layout import encode, padded

FUNCTION_SIZE = 64
PT_LOAD, PT_NOTE = 1, 4
SHT_PROGBITS, SHT_SYMTAB, SHT_STRTAB, SHT_NOTE, SHT_DYNSYM = 1, 2, 3, 7, 11
NT_GNU_BUILD_ID = 3


@dataclass
class Image:
    relocatable: bool
    build_id: bytes = None
    code: list = field(default_factory=list)  # (offset, address, size) of executable segments
    symbols: dict = field(default_factory=dict)  # addresses by linkage name
    sizes: dict = field(default_factory=dict)


def _build_id(notes):
    while notes:
        name_size, size, kind = struct.unpack_from("<3I", notes)
        start = 12 + -(-name_size // 4) * 4
        if kind == NT_GNU_BUILD_ID and notes[12:16] == b"GNU\0":
            return notes[start:start + size]
        notes = notes[start + -(-size // 4) * 4:]
    return None


def read(path):
    """Reads a little-endian file of either word size."""
    data = Path(path).read_bytes()
    wide = data[4] == 2
    kind, segments_at, sections_at, segment_size, segment_count, section_size, section_count = (
        struct.unpack_from("<16xH14xQQ6x4H" if wide else "<16xH10xII6x4H", data))
    image = Image(relocatable=kind == 3)
    for at in range(segments_at, segments_at + segment_size * segment_count, segment_size or 1):
        if wide:
            kind, flags, offset, address, size = struct.unpack_from("<IIQQ8xQ", data, at)
        else:
            kind, offset, address, size, flags = struct.unpack_from("<III4xI4xI", data, at)
        if kind == PT_LOAD and flags & 1:
            image.code.append((offset, address, size))
        if kind == PT_NOTE:
            image.build_id = image.build_id or _build_id(data[offset:offset + size])
    sections = [struct.unpack_from("<4xI16xQQI" if wide else "<4xI8xIII", data,
                                   sections_at + section_size * index)
                for index in range(section_count)]
    for kind, offset, size, link in sections:
        if kind not in (SHT_SYMTAB, SHT_DYNSYM):
            continue
        for entry in struct.iter_unpack("<I4xQQ" if wide else "<III4x", data[offset:offset + size]):
            start = sections[link][1] + entry[0]
            name = data[start:data.index(0, start)].decode("utf-8", "surrogateescape")
            if name and entry[1]:
                image.symbols[name], image.sizes[name] = entry[1:]
    return image


def write(path, functions):
    """An x86-64 shared object whose functions have these names and FUNCTION_SIZE bytes each.
    Its build id follows from the names. Returns the path."""
    text_at, note_at = 0x1000, 0x100
    text = (b"\x90" * (FUNCTION_SIZE - 1) + b"\xc3") * len(functions)
    strings, symbols = bytearray(1), bytearray(24)
    for index, name in enumerate(functions):
        symbols += struct.pack("<IBBHQQ", len(strings), 0x12, 0, 2,
                               text_at + FUNCTION_SIZE * index, FUNCTION_SIZE)
        strings += encode(name) + b"\0"
    note = struct.pack("<3I4s", 4, 20, NT_GNU_BUILD_ID, b"GNU") + hashlib.sha1(strings).digest()
    names = b"\0.note.gnu.build-id\0.text\0.symtab\0.strtab\0.shstrtab\0"
    body = bytearray(bytes(note_at) + note).ljust(text_at, b"\0") + text

    def section(name, kind, flags, at, size, link=0, info=0, entry_size=0):
        return struct.pack("<IIQQQQIIQQ", names.index(name), kind, flags, at if flags else 0, at,
                           size, link, info, 4, entry_size)

    sections = [bytes(64), section(b".note", SHT_NOTE, 2, note_at, len(note)),
                section(b".text", SHT_PROGBITS, 6, text_at, len(text))]
    for name, kind, data, *more in [(b".symtab", SHT_SYMTAB, symbols, 4, 1, 24),
                                    (b".strtab", SHT_STRTAB, strings),
                                    (b".shstrtab", SHT_STRTAB, names)]:
        sections.append(section(name, kind, 0, len(body), len(data), *more))
        body += padded(data)
    segments = [struct.pack("<II6Q", kind, flags, at, at, at, size, size, alignment)
                for kind, flags, at, size, alignment in [(PT_LOAD, 4, 0, text_at, 4096),
                                                         (PT_LOAD, 5, text_at, len(text), 4096),
                                                         (PT_NOTE, 4, note_at, len(note), 4)]]
    header = struct.pack("<16sHHIQQQI6H", b"\x7fELF\2\1\1", 3, 62, 1, 0, 64, len(body), 0, 64, 56,
                         len(segments), 64, len(sections), len(sections) - 1) + b"".join(segments)
    body[:len(header)] = header
    Path(path).write_bytes(body + b"".join(sections))
    return path
