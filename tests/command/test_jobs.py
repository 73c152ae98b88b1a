"""Output is the same, byte for byte, however many threads make it."""

import random

import pytest

from support import elf
from support.perfdata import Event, Recording


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """Several megabytes, so that threads share the work; many ties; and names that recur in
    several binaries. A path for each form."""
    folder, chance = tmp_path_factory.mktemp("jobs"), random.Random(1)
    recording, places = Recording(Event("cycles"), Event("instructions")), {}
    binaries = [elf.write(folder / f"lib{n}.so", [f"f{i}" for i in range(n, n + 30)])
                for n in range(4)]
    for step in range(12_000):
        pid = chance.randrange(100, 104 + step // 500)
        if pid not in places:
            recording.comm(pid, f"app{pid % 5}")
            places[pid] = [0x10, *(address + 8 for binary in chance.sample(binaries, 2)
                                   for address in recording.load(pid, binary).values())]
        leaf, *callers = chance.choices(places[pid], k=chance.randint(1, 6))
        recording.sample(leaf, pid, callers=callers + places[pid][1:2] * 50, event=step % 3 // 2,
                         cpu=step % 4, time=recording.now + step // 3)
        if step % 1000 == 999:
            recording.finish_round()
    paths = {form: recording.write(folder / form, form) for form in ("file", "pipe", "directory")}
    return {**paths, "zstd": recording.compress(chunk=60000).write(folder / "zstd")}


@pytest.mark.parametrize("command", [
    "report --sort comm,tid,cpu,dso,symbol", "report --children -g", "fold --group-by pid",
    "script", "info", "export --to pprof -o -", "export --to firefox -o -"])
def test_any_number_of_jobs(perfmill, recordings, command):
    one, *others = (perfmill(*command.split(), "--jobs", jobs, recordings["file"])
                    for jobs in (1, 2, 7))
    assert len(one.stdout) > 500
    assert all((other.stdout, other.stderr) == (one.stdout, one.stderr) for other in others)


@pytest.mark.parametrize("form", ["pipe", "directory", "zstd"])
def test_any_form(perfmill, recordings, form):
    expected = perfmill("fold", "--jobs", 1, recordings["file"]).stdout
    assert all(perfmill("fold", "--jobs", jobs, recordings[form]).stdout == expected
               for jobs in (1, 5))
