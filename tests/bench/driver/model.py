"""What a benchmark module describes: workloads, the jobs run on them, and their peers.

Commands are written as for a shell and run in the workload's folder, where HOME is the one that
perf recorded with. Their standard output is thrown away. "{out}" in a command is an empty folder.
"""

from collections.abc import Callable
from dataclasses import dataclass

from bench.driver.workshop import Workshop


@dataclass(frozen=True)
class Workload:
    name: str  # also that of its folder
    description: str
    make: Callable[[Workshop], None]
    needs: tuple[str, ...] = ("perf",)  # programs; without one, its jobs are skipped
    after: tuple["Workload", ...] = ()  # made first, and found at ../NAME
    floor: str = "cat perf.data"  # the least that any reader has to do


@dataclass(frozen=True)
class Peer:
    name: str
    command: str
    target: float | None = None  # how many times faster perfmill must be


@dataclass(frozen=True)
class Job:
    name: str
    workload: Workload
    command: str  # perfmill's
    peers: tuple[Peer, ...] = ()
    most_megabytes: int | None = None  # the target for peak RSS
    most_seconds: float | None = None
