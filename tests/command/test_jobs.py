"""Output is the same, byte for byte, however many threads make it."""

import random
from collections import Counter

import pytest

from support import elf
from support.perfdata import USUAL_FIELDS, Event, Field, Recording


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
    "script", "info", "export --to pprof -o -", "export --to firefox -o -",
    "export --to callgrind", "export --to svg", "export --to speedscope"])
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


def test_records_inside_a_payload_are_not_taken_for_the_start_of_a_segment(perfmill, tmp_path):
    """Wherever a thread begins to look, it first finds these, which also claim to be later."""
    event = Event(fields=USUAL_FIELDS | Field.RAW)
    decoys, recording = Recording(event), Recording(event)
    for _ in range(100):
        decoys.sample(0x1000, tid=666, time=10**12, raw=bytes(4))
    for _ in range(400):
        recording.sample(0x1000, tid=7, raw=bytes(4) + b"".join(decoys.records))
    assert perfmill.totals("tid", recording.write(tmp_path / "perf.data"), "--jobs", 3,
                           column="samples") == {"7": 400}


@pytest.mark.parametrize("seed", range(4))
def test_segments_give_what_a_pipe_gives_of_a_damaged_recording(perfmill, recordings, tmp_path,
                                                                seed):
    """A pipe is framed in order by one thread. The damage is near the borders of segments."""
    data, chance = bytearray(recordings["pipe"].read_bytes()), random.Random(seed)
    for border in chance.sample(range(1, len(data) >> 18), 5):
        at = (border << 18) + chance.randrange(-600, 600)
        data[at:at + chance.choice([0, 3, 512, 300_000])] = chance.randbytes(chance.randrange(600))
    (tmp_path / "perf.data").write_bytes(data)
    piped, read = perfmill("dump", "-", input=bytes(data)), perfmill("dump", "--jobs", 3)
    assert read.stdout == piped.stdout
    assert read.err.partition(" is damaged")[2] == piped.err.partition(" is damaged")[2] != ""


def test_a_directory_of_compressed_files_is_inflated_on_several_threads(perfmill, tmp_path):
    recording, buffers = Recording(), []
    for cpu in range(3):
        recording.records = []
        for step in range(400):
            recording.sample(0x1000, cpu=cpu, time=1000 + step, callers=[0x2000 + step] * 500)
        buffers.append(recording.compressed(recording.records, chunk=60000))
    recording.write_directory(tmp_path / "perf.data", [], buffers)
    assert perfmill.totals("cpu", "--jobs", 3, column="samples") == dict.fromkeys("012", 400)
    assert perfmill("script", "--jobs", 3).stdout == perfmill("script", "--jobs", 1).stdout


def test_totals_that_are_summed_in_parts(perfmill):
    chance = random.Random(1)
    stacks = {(f"t{i % 3}", *chance.choices("abcdefghij", k=7)): i for i in range(1, 70_000)}
    expected = Counter()
    for stack, weight in stacks.items():
        expected.update({(stack[0], name): weight for name in stack})
    text = "".join(f"{';'.join(stack)} {weight}\n" for stack, weight in stacks.items())
    assert perfmill.totals("comm,function", "--children", "-", input=text,
                           column="total_period") == expected
