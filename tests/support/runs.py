"""Simulated runs of a program, for `diff` and `check`."""

import math
import random

from support.perfdata import recording_of_stacks

PROGRAM = {
    "main;parse;lex": 1430, "main;parse": 700, "main;eval;lookup": 1900, "main;eval;add": 900,
    "main;eval": 1100, "main;eval;copy": 400, "main;emit;copy": 400, "main;emit;format": 800,
    "main;emit": 600, "main;collect;mark": 800, "main;collect;sweep": 570, "main;load": 400,
}
# Relative deviation between runs. A function that waits for memory has far more than the rest.
UNSTEADY = {"main;eval;lookup": 0.12, "main;collect;mark": 0.08}


def scaled(factors, stacks=PROGRAM):
    """`factors` is by the start of a stack."""
    return {stack: count * math.prod(factor for start, factor in factors.items()
                                     if stack.startswith(start))
            for stack, count in stacks.items()}


def renamed(old, new, stacks=PROGRAM):
    result = {}
    for stack, count in stacks.items():
        stack = stack.replace(old, new)
        result[stack] = result.get(stack, 0) + count
    return result


class Simulator:
    def __init__(self, folder, seed=1):
        self.folder, self.chance, self.made = folder, random.Random(seed), 0

    def counts(self, stacks, speed_noise=0.04):
        speed = self.chance.lognormvariate(0, speed_noise)
        means = {stack: count * speed * self.chance.lognormvariate(0, UNSTEADY.get(stack, 0.01))
                 for stack, count in stacks.items()}
        return {stack: max(1, round(self.chance.gauss(mean, math.sqrt(mean))))
                for stack, mean in means.items()}

    def _path(self, suffix):
        self.made += 1
        return self.folder / f"run-{self.made}{suffix}"

    def folded(self, stacks=PROGRAM, runs=5, period=1, comm="app", **noise):
        paths = [self._path(".folded") for _ in range(runs)]
        for path in paths:
            path.write_text("".join(f"{comm};{stack} {count * period}\n"
                                    for stack, count in self.counts(stacks, **noise).items()))
        return paths

    def sides(self, new=PROGRAM, base=PROGRAM, **options):
        return ["--base", *self.folded(base, **options), "--new", *self.folded(new, **options)]

    def recording(self, stacks=PROGRAM, comm="app", change=None, **options):
        """Exactly a tenth of the counts, a millisecond each. `change` may alter the Recording."""
        home = self._path("")
        home.mkdir()
        samples = [(stack, 10**6) for stack, count in stacks.items()
                   for _ in range(round(count / 10))]
        recording = recording_of_stacks(home, samples, comm, **options)
        if change:
            change(recording)
        recording.write(home / "perf.data")
        return home / "perf.data"
