"""Output is the same, byte for byte, however many threads make it."""

import random
import struct
from collections import Counter

import pytest

from support import elf
from support.perfdata import PID, USUAL_FIELDS, Event, Field, Recording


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


def record_large_copies(folder, chance, depths):
    """Frame-pointer stacks of those depths, in copies of 40,000 bytes. Also returns the stacks."""
    bottom, frame, room = 0x7ff000000000, 400, 40_000
    recording = Recording(Event(
        fields=USUAL_FIELDS | Field.RAW | Field.REGS_USER | Field.STACK_USER | Field.WEIGHT,
        user_registers=0b111000000, stack_size=room))
    at, stacks = recording.load(PID, elf.write(folder / "app", ["a", "b", "c"])), Counter()
    for number, depth in enumerate(depths):
        names = chance.choices("abc", k=depth + 1)
        stack = b"".join(
            bytes(frame - 16) + struct.pack("<QQ", bottom + frame * (i + 2) - 16, at[name] + 8)
            for i, name in enumerate(names[1:]))
        if number % 50 == 0:
            recording.comm(PID, "app")
            recording.finish_round()
        recording.sample(at[names[0]] + 8, raw=bytes(chance.choice([4, 4, 4, 5004])), weight=number,
                         registers={6: bottom + frame - 16, 7: bottom, 8: at[names[0]] + 8},
                         stack=stack)
        stacks[tuple(reversed(names))] += 1
    return recording, stacks


@pytest.mark.parametrize("later_depths", [[0, 1, 3, 20], [100]], ids=["shallow", "deep"])
def test_large_stack_copies_are_read_only_as_far_as_they_are_used(perfmill, tmp_path, later_depths):
    """Deep stacks make the reader go back to whole segments."""
    chance = random.Random(1)
    depths = chance.choices([0, 1, 2, 5, 9, 30, 100], k=120) + chance.choices(later_depths, k=400)
    recording, stacks = record_large_copies(tmp_path, chance, depths)
    path = recording.write(tmp_path / "perf.data")
    found = Counter()
    for stack, count in perfmill.folded(path, "--weight", "samples").items():
        found[tuple(name for name in stack.split(";") if name in "abc")] += count
    assert found == stacks
    piped = recording.write(tmp_path / "pipe", "pipe").read_bytes()
    for command in ["fold", "report", "script --format csv"]:
        expected = perfmill(*command.split(), "-", input=piped).stdout
        assert all(perfmill(*command.split(), path, "--jobs", jobs).stdout == expected
                   for jobs in (1, 5))


@pytest.mark.parametrize("seed", range(3))
def test_damage_among_large_stack_copies(perfmill, tmp_path, seed):
    chance = random.Random(seed)
    recording, _ = record_large_copies(tmp_path, chance, chance.choices(range(8), k=250))
    for index in chance.sample(range(10, 250), 6):
        record = bytearray(recording.records[index])
        at = chance.choice([0, 6, 40, max(len(record) - 16, 0)])
        record[at:at + 8] = chance.randbytes(8)
        recording.records[index] = bytes(record)
    data = recording.write(tmp_path / "perf.data").read_bytes()
    assert perfmill("fold", "--jobs", 3).stdout == perfmill("fold", "-", input=data).stdout != b""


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
