"""Time during which only one thread can work

More cores do not shorten it, so a share of 10% caps their gain. It comes from perfmill's own
`--wall` profile of a run on two threads, in which a thread can work unless it is blocked or
polls for work.

`python3 -m bench.serial ARGUMENTS...` measures one command, and lists what ran alone.
"""

import argparse
import csv
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from bench.driver.model import Job
from bench.driver.workshop import PERFMILL, ROOT
from bench.engine import BUILD, NODE

SLICE = 1_000_000  # nanoseconds
POLLING = "sched_yield|poll_for_change"

JOBS = [Job(f"serial-{command}", workload,
            f"env PYTHONPATH={ROOT}/tests python3 -m bench.serial --into {{out}} {command}",
            most_serial=0.1, exact=True)
        for workload in (NODE, BUILD) for command in ("report", "fold")]


def wall_profile(arguments: list[str]) -> Iterable[dict[str, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        data = f"{scratch}/perf.data"
        subprocess.run(["perf", "record", "-qNB", "-e", "cpu-clock", "-F", "4000", "-g",
                        "--switch-events", "-o", data, "--", PERFMILL, *arguments, "--jobs", "2"],
                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        return csv.DictReader(subprocess.run(
            [PERFMILL, "report", "--wall", "--sort", "time,parent,symbol", "--parent", POLLING,
             "--time-quantum", f"{SLICE}ns", "--format", "csv", data],
            capture_output=True, text=True, check=True,
        ).stdout.splitlines())


def time_alone(rows: Iterable[dict[str, str]]) -> tuple[Counter[str], int]:
    """The nanoseconds that each function ran alone, and those of the whole run."""
    slices: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        polls = re.search(POLLING, row["parent"])
        slices[row["time"]]["[blocked]" if polls else row["symbol"]] += int(row["period"])
    alone: Counter[str] = Counter()
    for symbols in slices.values():
        blocked = sum(time for name, time in symbols.items() if name.endswith("[blocked]"))
        working = {name: time for name, time in symbols.items() if not name.endswith("[blocked]")}
        # Waits are exact and running time is sampled, so the sum is rounded to whole threads.
        able = round(symbols.total() / SLICE) * SLICE - blocked
        lone = min(max(2 * SLICE - able, 0), SLICE)
        for name, time in (working or {"[blocked]": 1}).items():
            alone[name] += lone * time // (sum(working.values()) or 1)
    return alone, len(slices) * SLICE


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench.serial", description=__doc__)
    parser.add_argument("--into", type=Path, help="the folder for the driver's figures")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="perfmill's")
    options = parser.parse_args()
    alone, whole = time_alone(wall_profile(options.arguments))
    print(f"{alone.total() / whole:.0%} of {whole / 1e6:.0f} ms on one thread")
    for name, time in alone.most_common(25):
        print(f"{time / 1e6:7.1f} ms  {name}")
    if options.into:
        (options.into / "seconds").write_text(str(whole / 1e9))
        (options.into / "serial").write_text(str(alone.total() / whole))


if __name__ == "__main__":
    main()
