"""Rounds that are too large to hold, above all in `script`, which puts them in order."""

import random
import subprocess

import pytest

from support.perfdata import USUAL_FIELDS, Event, Field, Recording
from support.programs import need


@pytest.fixture(scope="module")
def large_rounds(tmp_path_factory):
    """Three CPUs with 15 MB each in one round. Times recur within and among them, in one stretch
    thousands of times, and a period is the sample's place in the file. Gives those in the order of
    time, and a path for each form."""
    folder, chance = tmp_path_factory.mktemp("rounds"), random.Random(1)
    recording, times = Recording(Event("cycles", USUAL_FIELDS | Field.RAW)), []
    for cpu in range(3):
        drawn = [chance.choice([5000, chance.randrange(4000, 6000)]) for _ in range(3600)]
        for time in sorted(drawn):
            times.append(time)
            recording.sample(0x1000, time=time, cpu=cpu, period=len(times), raw=bytes(4092))
            if len(times) % 50 == 0:
                recording.sample(0x1000, time=time, cpu=cpu, chain_length=10**6)
    recording.finish_round()
    paths = {form: recording.write(folder / form, form) for form in ("file", "pipe")}
    paths["zstd"] = recording.compress(chunk=60000).write(folder / "zstd")
    return sorted(range(1, len(times) + 1), key=lambda period: times[period - 1]), paths


@pytest.mark.parametrize("form, jobs", [("file", 1), ("file", 3), ("pipe", 2), ("zstd", 2)])
def test_ties_keep_the_order_of_the_file(perfmill, large_rounds, form, jobs):
    periods, paths = large_rounds
    source = {"input": paths[form].read_bytes()} if form == "pipe" else {}
    result = perfmill("script", "-F", "period", "--jobs", jobs, "-" if source else paths[form],
                      **source)
    assert list(map(int, result.out.split())) == periods
    assert f" {len(periods) // 50} " in result.err


@pytest.mark.parametrize("form", ["file", "zstd"])
def test_sums_have_every_sample(perfmill, large_rounds, form):
    periods, paths = large_rounds
    assert sum(perfmill.folded(paths[form]).values()) == sum(periods)


def test_a_file_that_changes_between_its_two_readings_is_refused(perfmill, large_rounds, tmp_path):
    data = large_rounds[1]["file"].read_bytes()
    (path := tmp_path / "perf.data").write_bytes(data)
    with subprocess.Popen([perfmill.path, "script", "--jobs=1", path], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, env=perfmill.environment(), bufsize=0,
                          pipesize=4096) as child:
        child.stdout.read(1)  # it has read the round, and waits for us with its pipe full
        with open(path, "r+b") as file:
            file.write(b"\xff" * len(data))
        errors = child.communicate(timeout=60)[1].decode()
    assert child.returncode == 2 and "perf.data: changed after byte" in errors


def test_memory_is_bounded_without_rounds(perfmill, tmp_path):
    """A batch that is set aside still lists its runs, and here each sample is a run."""
    if perfmill.sanitized:
        pytest.skip("sanitizers hold on to freed memory")

    def peak_kib(count):
        recording = Recording(Event("cycles", Field.IP | Field.TID | Field.TIME))
        recording.sample(0x1000)
        recording.switch(True)
        recording.records[-2:] = [b"".join(recording.records[-2:]) * count]
        path = recording.write(tmp_path / "perf.data")
        result = perfmill("fold", "--jobs=2", "--weight=samples", path,
                          wrapper=[need("time"), "-f", "%M"])
        assert result.out.split()[-1] == str(count)
        return int(result.err.split()[-1])

    assert peak_kib(1_800_000) - peak_kib(600_000) < 40_000
