"""Turns a program's recordings into runs of 10,000 samples, stored as pprof."""
import random
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from accuracy.pool import RUNS, SAMPLES, Program

Stacks = dict[str, int]


@dataclass
class Runs:
    files: dict[int, list[Path]]  # by percentage of the target's work
    target: str | None
    share: float  # of the target, in the unchanged program
    touched: set[str]  # the target, and functions that run mostly below it

    def is_touched(self, name: str) -> bool:
        # A script's function is named with its file.
        return name in self.touched or name.split(" ")[0] == self.target


def fold(perfmill: str, recording: Path) -> Stacks:
    kept = recording.with_suffix(".all")
    if not kept.exists():
        subprocess.run([perfmill, "fold", "--mark", "--weight", "samples", "--group-by", "none",
                        "-o", str(kept), str(recording)], check=True, stderr=subprocess.DEVNULL)
    lines = (line.rpartition(" ") for line in kept.read_text().splitlines())
    return {stack: int(count) for stack, _, count in lines}


def functions_in(stack: str) -> set[str]:
    names = (frame.removesuffix("_[i]").removesuffix("_[j]") for frame in stack.split(";"))
    return {name[3:].lstrip("*~^+").split(" ")[0] if name.startswith("JS:") else name
            for name in names}


def totals(stacks: Stacks, below: str | None = None) -> Counter[str]:
    result: Counter[str] = Counter()
    for stack, count in stacks.items():
        functions = functions_in(stack)
        if below is None or below in functions:
            result.update(dict.fromkeys(functions, count))
    return result


def write_thinned(path: Path, stacks: Stacks, rate: float, target: str | None,
                  factor: float) -> None:
    """Keeps each sample with probability `rate`, or `factor` times that below the target."""
    chance = random.Random(path.name)
    with path.open("w") as out:
        for stack, count in stacks.items():
            own = rate * (factor if factor != 1 and target in functions_in(stack) else 1)
            kept = sum(int(own + chance.random()) for _ in range(count))
            if kept:
                out.write(f"program;{stack} {kept}\n")


def make_runs(perfmill: str, program: Program, folder: Path) -> Runs:
    folder = folder / program.name
    usual = [fold(perfmill, folder / f"100-{n}.data") for n in range(RUNS[100])]
    merged: Counter[str] = Counter()
    for stacks in usual:
        merged.update(stacks)
    samples, by_function = merged.total(), totals(merged)
    rate = min(1, SAMPLES * len(usual) / samples)
    target = program.target
    if not target and program.stacks:
        target = min(by_function, key=lambda name: (abs(by_function[name] / samples - 1 / 7), name))
    files = {}
    for percent in RUNS if target else [100]:
        if program.target:
            sources, factor = [fold(perfmill, folder / f"{percent}-{n}.data")
                               for n in range(RUNS[percent])], 1.0
        else:
            sources, factor = usual, percent / 100
        files[percent] = [folder / f"{percent}-{n}.pb.gz" for n in range(len(sources))]
        for path, stacks in zip(files[percent], sources):
            if not path.exists():
                folded = folder / path.name.replace("pb.gz", "folded")
                write_thinned(folded, stacks, rate, target, factor)
                subprocess.run([perfmill, "export", "-o", path, folded], check=True)
    below = totals(merged, target) if target else Counter()
    return Runs(files, target, by_function[target or ""] / samples,
                {name for name, count in below.items() if count > by_function[name] / 2})
