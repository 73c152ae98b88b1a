"""What a benchmark module describes: workloads, the jobs run on them, and their peers.

A module lists its jobs in JOBS, and its docstring heads their table. With GRID set, that table has
a row for each task and a column for each workload.

Commands are written as for a shell and run in the workload's folder, where HOME is the one that
perf recorded with. Their standard output is thrown away. "{out}" in a command is an empty folder.
A command that times a part of itself leaves the result in "{out}/seconds", and one that measures
the share of its time on one thread leaves that in "{out}/serial".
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
    target: float = 4  # how many times faster perfmill must be
    measure: str = "seconds"  # or "cpu_seconds" or "megabytes", of which it must need less


@dataclass(frozen=True)
class Job:
    task: str
    workload: Workload
    command: str  # perfmill's
    peers: tuple[Peer, ...] = ()
    most_megabytes: int | None = None  # the target for peak RSS
    most_serial: float | None = None  # the target for the share of time on one thread
    exact: bool = False  # it is run more often, and its peers are not stopped early
    statuses: tuple[int, ...] = (0,)  # that mean success

    @property
    def name(self) -> str:
        return f"{self.task}-{self.workload.name}"
