"""Timing one command, within limits of time and memory."""

import os
import resource
import shlex
import shutil
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from bench.driver.workshop import Workshop

SHELL_OPERATORS = {"|", "<", ">", "&&"}


@dataclass(frozen=True)
class Limits:
    seconds: float
    megabytes: int
    runs: int
    budget: float  # seconds after which a command is not run again


@dataclass(frozen=True)
class Measurement:
    seconds: float = 0
    megabytes: float | None = None
    stopped: bool = False  # at the time limit, so `seconds` is a lower bound
    failure: str | None = None
    cpu_seconds: float = 0
    serial: float = 0  # the share of the time on one thread, if the command measures it


def _words(command: str) -> list[str]:
    """A shell's start-up would show in the shortest jobs, so only pipelines get one."""
    words = shlex.split(command)
    return ["bash", "-o", "pipefail", "-c", command] if SHELL_OPERATORS & set(words) else words


def _cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _figure(file: Path, default: float) -> float:
    return float(file.read_text()) if file.exists() else default


def _run(command: str, workshop: Workshop, limits: Limits, statuses: tuple[int, ...],
         weigh: bool) -> Measurement:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as errors:
        out, peak = Path(scratch, "out"), Path(scratch, "peak")
        out.mkdir()
        words = _words(command.replace("{out}", str(out)))
        if weigh:
            # A child of Python would start with Python's own peak.
            words = ["time", "--quiet", "--format=%M", f"--output={peak}", *words]
        cap = limits.megabytes * 10**6
        start, cpu_before = time.perf_counter(), _cpu_seconds_of_children()
        child = subprocess.Popen(
            words, cwd=workshop.folder, env=workshop.environment, stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL, stderr=errors, start_new_session=True,
            preexec_fn=(lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)))
            if weigh else None)

        def stop() -> None:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)

        # wait(timeout) polls, which would round the time up.
        timer = threading.Timer(limits.seconds, stop)
        timer.start()
        try:
            status = child.wait()
            seconds = time.perf_counter() - start
        finally:
            timer.cancel()
            stop()
        if seconds >= limits.seconds:
            return Measurement(limits.seconds, stopped=True)
        if status not in statuses:
            errors.seek(0)
            last = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            return Measurement(failure=f"status {status} after {seconds:.1f} s: {last[:100]}")
        return Measurement(_figure(out / "seconds", seconds),
                           int(peak.read_text()) * 1024 / 10**6 if weigh else None,
                           cpu_seconds=_cpu_seconds_of_children() - cpu_before,
                           serial=_figure(out / "serial", 0))


def measure(command: str, workshop: Workshop, limits: Limits,
            statuses: tuple[int, ...] = (0,)) -> Measurement:
    """The median of several runs. A first run weighs the command under the memory cap, and is
    counted only if it leaves no time for another."""
    program = shlex.split(command)[0]
    if not shutil.which(program, path=workshop.environment["PATH"]):
        return Measurement(failure=f"{Path(program).name} is not installed")
    first = _run(command, workshop, limits, statuses, weigh=True)
    if first.failure or first.stopped:
        return first
    runs: list[Measurement] = []
    while len(runs) < limits.runs and sum(run.seconds for run in [first, *runs]) < limits.budget:
        runs.append(_run(command, workshop, limits, statuses, weigh=False))
        if runs[-1].failure:
            return runs[-1]
    return replace(first, **{name: statistics.median(getattr(run, name) for run in runs or [first])
                             for name in ("seconds", "cpu_seconds", "serial")})
