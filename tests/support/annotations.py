"""Recordings with hits at chosen places, and what objdump and perf say of the same code."""

import re

from support.perfdata import KERNEL_BASE, PID, Mode, Recording
from support.programs import run


def write_hits(perfmill, binary, hits, *events, **options):
    """`hits` are (function, offset, count), or with the callers' (function, offset) after that."""
    recording = Recording(*events, **options)
    recording.comm(PID, "app", exec=True)
    at = recording.load(PID, binary)
    for function, offset, count, *callers in hits:
        for _ in range(count):
            recording.sample(at[function] + offset, period=1000,
                             callers=[at[name] + distance for name, distance in callers])
    return recording.write(perfmill.folder / "perf.data")


def record_module(compile_program, folder, path=None):
    """Builds a kernel module, and writes perf.data with a sample in its fs_read, and a kallsyms
    file, "list". The recording says that the module is at `path`, if that is given."""
    start = 0xffffffffc0400000
    module = compile_program(
        '.text; .skip 16\n.section .text.hot, "ax"; .type fs_read, @function\n'
        "fs_read: push %rbp; call kmalloc; ret; .size fs_read, .-fs_read\n",
        "-g", "-r", "-nostdlib", "-Wl,--build-id=0x" + "ab" * 20, suffix=".s", name="fs.ko")
    recording = Recording()
    recording.kernel_map()
    recording.kernel_map(start, 0x1000, str(path or module))
    recording.build_id(path or module, b"\xab" * 20, Mode.KERNEL)
    recording.sample(start + 18)
    recording.write(folder / "perf.data")
    (folder / "list").write_text(f"{KERNEL_BASE:x} T _text\n{start + 16:x} t fs_read\t[fs]\n"
                                 f"{start + 64:x} t fs_write\t[fs]\n")
    return module


def objdump_of(binary, start, size, objdump="objdump"):
    """{address: instruction}, from the whole file."""
    text = run(objdump, "-d", "-z", "--no-show-raw-insn", f"--start-address={start}",
               f"--stop-address={start + size}", binary)
    return {int(address, 16): " ".join(instruction.split())
            for address, instruction in re.findall(r"^ *([0-9a-f]+):\t(.*)$", text, re.M)}


def instructions(rows):
    return {int(row["address"], 16): row["instruction"] for row in rows}


def percentages(rows):
    return {int(row["address"], 16): float(row["percent"]) for row in rows if int(row["samples"])}


def self_column(text, title="Instructions"):
    """The numbers in the first column of a listing."""
    return [float(line[:7]) for line in text.split(title + "\n")[1].splitlines()
            if re.fullmatch(r" *\d+\.\d\d", line[:7])]
