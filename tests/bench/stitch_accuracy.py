"""How often `--stitch` is right. Give it a recording made with `--call-graph dwarf,65528`.

It cuts each copy of the stack down to SIZE bytes, and compares the stitched stack of each sample
with the one that the whole copy gives.

Usage: python3 -m bench.stitch_accuracy RECORDING SIZE...
"""

import struct
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bench.driver.workshop import PERFMILL

SAMPLE_RECORD = 9
DATA_SOURCE_FIELD = 1 << 15


def cut_down(recording: bytes, size: int) -> bytearray:
    """The number of valid bytes ends a sample, but for the data source that perf adds to it."""
    data = bytearray(recording)
    attributes, _, at, length = struct.unpack_from("=4Q", data, 24)
    fields, = struct.unpack_from("=Q", data, attributes + 24)
    end, tail = at + length, 16 if fields & DATA_SOURCE_FIELD else 8
    while at < end:
        kind, record_size = struct.unpack_from("=I2xH", data, at)
        at += record_size
        if kind == SAMPLE_RECORD:
            valid, = struct.unpack_from("=Q", data, at - tail)
            struct.pack_into("=Q", data, at - tail, min(valid, size))
    return data


def stacks(path: Path, *options: str) -> list[list[str]]:
    """The frames of each sample, leaf first, with their addresses."""
    text = subprocess.run([str(PERFMILL), "script", "-q", "--no-inline", *options, str(path)],
                          check=True, capture_output=True, text=True).stdout
    return [sample.split("\n")[1:] for sample in text.strip("\n").split("\n\n")]


def judge(truth: list[str], cut: list[str], stitched: list[str]) -> str:
    if stitched == cut:
        return "left alone"
    # Stitching can reach past even the whole copy, where nothing can judge it.
    if stitched[:len(truth)] == truth:
        return "completed"
    return "partly completed" if truth[:len(stitched)] == stitched else "wrong"


def measure(path: Path, size: int) -> Counter[str]:
    """Counts the outcomes for the samples that lose frames by the cut."""
    with tempfile.NamedTemporaryFile(dir=path.parent) as file:
        file.write(cut_down(path.read_bytes(), size))
        file.flush()
        samples = zip(stacks(path), stacks(Path(file.name)), stacks(Path(file.name), "--stitch"),
                      strict=True)
    return Counter(judge(truth, cut, stitched) for truth, cut, stitched in samples
                   if cut != truth)


def main(path: str, *sizes: str) -> None:
    for size in sizes:
        outcomes = measure(Path(path), int(size))
        shares = (f"{outcomes[name] / max(outcomes.total(), 1):.1%} {name}"
                  for name in ("completed", "partly completed", "left alone", "wrong"))
        print(f"{size} bytes: {outcomes.total()} truncated samples;", ", ".join(shares))


if __name__ == "__main__":
    main(*sys.argv[1:])
