"""Asking perfmill for names, and writing the files that runtimes and kernels leave."""

import struct

from support.programs import run

UNKNOWN = "[unknown]"


def names_at(perfmill, recording, addresses, *options, path="perf.data", **run_options):
    """The symbol at each address, or at each (address, time). Each is sampled by a thread of its
    own, in a copy of the recording."""
    before = list(recording.records)
    for index, address in enumerate(addresses):
        address, time = address if isinstance(address, tuple) else (address, None)
        recording.sample(address, tid=1000 + index, time=time)
    recording.write(perfmill.folder / path)
    recording.records = before
    rows = perfmill.csv("report", "--sort", "tid,symbol", path, *options, **run_options)
    assert len(rows) == len(addresses)
    return [row["symbol"] for row in sorted(rows, key=lambda row: int(row["tid"].split(":")[0]))]


def attempts(perfmill, *options):
    """What -v says of the files that were tried."""
    return perfmill("report", "-v", *options).err


def functions_of(binary):
    """(address, size, name) of each function with a size, by nm."""
    rows = [line.split() for line in run("nm", "-S", "--defined-only", binary).splitlines()]
    return [(int(row[0], 16), int(row[1], 16), row[3]) for row in rows
            if len(row) == 4 and row[2] in "tTwWi"]


class Jitdump:
    def __init__(self, pid, order="<", flags=0, padding=0):
        self.order, self.pid = order, pid
        self.data = bytearray(self.pack("6I2Q", 0x4a695444, 1, 40, 62, padding, pid, 0, flags))

    def pack(self, form, *values):
        return struct.pack(self.order + form, *values)

    def record(self, kind, time, body):
        self.data += self.pack("2IQ", kind, 16 + len(body), time) + body

    def load(self, time, start, size, name, index=0):
        self.record(0, time, self.pack("2I4Q", self.pid, self.pid, start, start, size, index)
                    + name.encode() + b"\0" + bytes(size))

    def move(self, time, old, new, size, index):
        self.record(1, time, self.pack("2I5Q", self.pid, self.pid, new, old, new, size, index))

    def lines(self, time, start, rows):
        """`rows` are (offset, file, line)."""
        self.record(2, time, self.pack("2Q", start, len(rows)) + b"".join(
            self.pack("Q2I", start + offset, line, 0) + file + b"\0"
            for offset, file, line in rows))
