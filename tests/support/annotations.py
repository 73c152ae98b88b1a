"""Recordings with hits at chosen places, and what objdump and perf say of the same code."""

import re

from support.perfdata import PID, Recording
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
