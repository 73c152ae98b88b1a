"""Times perfmill beside its peers, on workloads that are recorded once and kept."""

import argparse
import fcntl
import fnmatch
import importlib
import os
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

import bench
from bench.driver import table
from bench.driver.measure import Limits, Measurement, measure
from bench.driver.model import Job, Workload
from bench.driver.workshop import ROOT, Workshop


class Unavailable(Exception):
    """A workload cannot be made here."""


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def find_jobs(patterns: list[str]) -> list[Job]:
    found: list[Job] = []
    for module in pkgutil.iter_modules(bench.__path__):
        for job in getattr(importlib.import_module(f"bench.{module.name}"), "JOBS", []):
            names = (job.name, job.workload.name, module.name)
            if any(fnmatch.filter(names, pattern) for pattern in patterns or ["*"]):
                found.append(job)
    return found


def prepare(workload: Workload, data: Path) -> Workshop:
    for earlier in workload.after:
        prepare(earlier, data)
    workshop = Workshop(data, workload.name)
    workshop.home.mkdir(parents=True, exist_ok=True)
    done = workshop.folder / ".done"
    with open(data / f".{workload.name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            if missing := [tool for tool in workload.needs if not shutil.which(tool)]:
                raise Unavailable(f"{workload.name} needs {', '.join(missing)}")
            say(f"making {workload.name}: {workload.description}")
            shutil.rmtree(workshop.folder, ignore_errors=True)
            workshop.folder.mkdir()
            try:
                workload.make(workshop)
            except subprocess.CalledProcessError as failure:
                raise Unavailable(f"{workload.name} could not be made: {failure}") from failure
            done.touch()
    workshop.restore_jit_maps()
    return workshop


class Runner:
    """Measures a command once for each workload, however many jobs share it."""

    def __init__(self, limits: Limits, with_peers: bool) -> None:
        self.limits, self.with_peers = limits, with_peers
        self.known: dict[tuple[Path, str], Measurement] = {}

    def measure(self, command: str, workshop: Workshop) -> Measurement:
        key = (workshop.folder, command)
        if key not in self.known:
            self.known[key] = result = measure(command, workshop, self.limits)
            outcome = result.failure or f"{result.seconds:.3f} s"
            say(f"  {workshop.folder.name}: {command}: {outcome}")
        return self.known[key]

    def run(self, job: Job, workshop: Workshop) -> table.Outcome:
        floor = self.measure(job.workload.floor, workshop)  # first, to warm the page cache
        return table.Outcome(job, self.measure(job.command, workshop), floor,
                             [(peer, self.measure(peer.command, workshop))
                              for peer in job.peers if self.with_peers])


def markdown(outcomes: list[table.Outcome], rows: list[list[str]]) -> str:
    workloads = {outcome.job.workload.name: outcome.job.workload for outcome in outcomes}
    commands = [[job.name, job.workload.name, f"`{job.command}`",
                 "<br>".join(f"`{peer.command}`" for peer in job.peers)]
                for job in (outcome.job for outcome in outcomes)]
    cpu = next((line.partition(":")[2].strip()
                for line in Path("/proc/cpuinfo").read_text().splitlines()
                if line.startswith("model name")), os.uname().machine)
    return "\n\n".join([
        f"Measured on {len(os.sched_getaffinity(0))} CPUs ({cpu}).",
        table.as_markdown(rows),
        table.as_markdown([["Workload", "What it is"],
                           *([name, each.description] for name, each in workloads.items())]),
        table.as_markdown([["Job", "Workload", "Command", "Peers"], *commands])]) + "\n"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__,
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="PATTERN", help="globs for jobs, workloads or modules")
    add("--data", type=Path, default=ROOT / "build/bench", help="where workloads are kept")
    add("--list", action="store_true", help="list the jobs, and stop")
    add("--prepare", action="store_true", help="make the workloads, and stop")
    add("--no-peers", action="store_true", help="time only perfmill and the floor")
    add("--runs", type=int, default=7, help="runs to take the median of")
    add("--budget", type=float, default=8, help="seconds after which a command is not repeated")
    add("--time-limit", type=float, default=120, help="seconds after which a run is stopped")
    add("--memory-limit", type=int, default=12000, help="megabytes that a run may allocate")
    add("--markdown", type=Path, metavar="FILE", help="also write the tables to this file")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    jobs = find_jobs(arguments.patterns)
    if not jobs:
        say("no job matches; --list shows them")
        return 2
    if arguments.list:
        print(table.as_text([[job.name, job.workload.name, job.command] for job in jobs]))
        return 0
    runner = Runner(Limits(arguments.time_limit, arguments.memory_limit, arguments.runs,
                           arguments.budget), not arguments.no_peers)
    # All recording comes first, so that none of it disturbs a timing.
    workshops: dict[str, Workshop] = {}
    for name, workload in {job.workload.name: job.workload for job in jobs}.items():
        try:
            workshops[name] = prepare(workload, arguments.data.resolve())
        except Unavailable as reason:
            say(f"skipped: {reason}")
    if arguments.prepare:
        return 0
    os.sync()
    outcomes = [runner.run(job, workshops[job.workload.name])
                for job in jobs if job.workload.name in workshops]
    rows = [table.HEADER, *(row for outcome in outcomes for row in table.rows_of(outcome))]
    print(table.as_text(rows))
    if arguments.markdown:
        arguments.markdown.write_text(markdown(outcomes, rows))
    return int(not outcomes or any(each.own.failure or each.own.stopped for each in outcomes))


if __name__ == "__main__":
    sys.exit(main())
