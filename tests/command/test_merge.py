"""Many inputs as one: a fleet converts on each host and reduces anywhere."""

import os

from support.conversions import varied_recording
from support.programs import run


def test_a_thousand_files(perfmill, tmp_path):
    # A hundred differ, which is quick to write and still leaves no two neighbours alike.
    recordings = [varied_recording(tmp_path, seed, samples=6).file_bytes() for seed in range(100)]
    names = [f"{number}.data" for number in range(1000)]
    for number, name in enumerate(names):
        (tmp_path / name).write_bytes(recordings[number % 100])
    few_descriptors = ("prlimit", "--nofile=64")
    whole = perfmill("export", "--to=pprof", *names, wrapper=few_descriptors).stdout
    stacks = perfmill.folded("-", input=whole)
    assert stacks == {stack: 10 * weight for stack, weight in perfmill.folded(*names[:100]).items()}
    assert sum(perfmill.totals("comm", "-", input=whole, column="samples").values()) == 6000

    parts = [f"{start}.pb.gz" for start in range(0, 1000, 150)]
    for start, part in zip(range(0, 1000, 150), parts):
        perfmill("export", "-o", part, *names[start:start + 150])
    view = ("report", "--format=csv", "--children", "--sort=comm,tid,dso,symbol")
    assert perfmill(*view, *parts).out == perfmill(*view, "-", input=whole).out
    assert perfmill.folded(*reversed(parts)) == stacks
    assert (perfmill("export", "--to=pprof", "--jobs=1", *parts).stdout
            == perfmill("export", "--to=pprof", "--jobs=7", *parts).stdout)


def test_with_gnu_parallel(perfmill, tmp_path):
    names = [varied_recording(tmp_path, seed, ("cycles", "cpu-clock")[:1 + seed % 2], 40)
             .write(tmp_path / f"{seed}.data") for seed in range(4)]
    run("parallel", perfmill.path, "export -o {.}.pb.gz {}", ":::", *names,
        env={**os.environ, "HOME": str(perfmill.home)})
    view = ("report", "--format=csv", "--children")
    assert perfmill(*view, *sorted(tmp_path.glob("*.pb.gz"))).out == perfmill(*view, *names).out


def test_recordings_and_stored_profiles_mix(perfmill, tmp_path):
    for seed in (1, 2):
        varied_recording(tmp_path, seed).write(tmp_path / f"{seed}.data")
    perfmill("export", "-o", "1.pb.gz", "1.data")
    assert perfmill.folded("1.pb.gz", "2.data") == perfmill.folded("1.data", "2.data")
