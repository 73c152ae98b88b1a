"""Measures how often `perfmill check` is right. docs/regressions.md describes the method."""
import argparse
import json
import os
import random
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from accuracy.pool import Program, prepare, programs, record
from accuracy.runs import Runs, make_runs

# Runs a side, and the target's work in percent.
CASES = [(5, 100), (5, 110), (5, 125), (1, 100), (1, 200)]


@dataclass
class Score:
    trials: int = 0
    right: int = 0  # identical code passed, or the slower function was named
    blamed_untouched: int = 0


def draw(runs: Runs, program: Program, count: int, percent: int,
         chance: random.Random) -> tuple[list[Path], list[Path]]:
    base, new = runs.files[100], runs.files[percent]
    if program.target and percent != 100:
        return chance.sample(base, count), chance.sample(new, count)
    # Both sides come from the same recordings, and must not share one.
    picks = chance.sample(range(len(base)), 2 * count)
    return [base[i] for i in picks[:count]], [new[i] for i in picks[count:]]


def score_case(command: list[str], runs: Runs, program: Program, case: tuple[int, int],
               trials: int, blamed: Counter[str]) -> Score:
    chance = random.Random(f"{program.name} {case}")
    score = Score(trials)
    for _ in range(trials):
        base, new = draw(runs, program, *case, chance)
        verdict = json.loads(subprocess.run(
            [*command, "--base", *base, "--new", *new], stdout=subprocess.PIPE, check=False).stdout)
        names = {found["function"] for found in verdict["regressions"]}
        touched = {name for name in names if case[1] != 100 and runs.is_touched(name)}
        score.right += verdict["verdict"] == "pass" if case[1] == 100 else bool(touched)
        score.blamed_untouched += bool(names - touched - {"[total]"})
        blamed.update(f"{case[0]}x{case[1]} {name}" for name in names - touched)
    return score


def row_of(program: Program, runs: Runs, scores: dict[tuple[int, int], Score]) -> str:
    def rate(case: tuple[int, int]) -> str:
        return f"{scores[case].right / scores[case].trials:.1%}" if case in scores else ""

    of_five = [score for case, score in scores.items() if case[0] == 5]
    untouched = sum(s.blamed_untouched for s in of_five) / sum(s.trials for s in of_five)
    slowdown = "none" if not runs.target else "real" if program.target else "injected"
    cells = [program.name, "tuning" if program.tuned_on else "held out",
             slowdown + (f", {runs.share:.0%}" if runs.target else ""),
             *map(rate, CASES[:3]), f"{untouched:.1%}", *map(rate, CASES[3:])]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="where the recordings are kept")
    parser.add_argument("--trials", type=int, default=400, help="splits for each figure")
    parser.add_argument("--verbose", action="store_true", help="list what was wrongly blamed")
    parser.add_argument("names", nargs="*", help="only these programs")
    options = parser.parse_args()
    perfmill, folder = os.environ["PERFMILL"], options.data.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    # Distributions strip cc1 of its static functions' names. All else is the default.
    (folder / "policy.yaml").write_text("health:\n  max-unknown: 50%\n")
    command = [perfmill, "check", "-j1", "--format=json", f"--policy={folder / 'policy.yaml'}"]
    print("| Program | Set | Slowdown, share | Identical passes | +10% caught | +25% caught "
          "| Untouched blamed | One run: identical passes | One run: doubling caught |")
    print("|---|---|---|---:|---:|---:|---:|---:|---:|")
    for program in programs(folder):
        if options.names and program.name not in options.names:
            continue
        if not prepare(program, folder):
            print(f"| {program.name} | skipped: it is not installed |")
            continue
        record(program, folder)
        runs = make_runs(perfmill, program, folder)
        blamed: Counter[str] = Counter()
        print(row_of(program, runs, {
            case: score_case(command, runs, program, case, options.trials, blamed)
            for case in CASES if case[1] in runs.files}), flush=True)
        if options.verbose:
            print("  target:", runs.target, "wrongly blamed:", blamed.most_common(10))


main()
