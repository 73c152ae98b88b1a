"""Reading what is left of a damaged recording."""

import random
import struct
from collections import Counter

import pytest

from support import elf
from support.perfdata import PID, USUAL_FIELDS, Event, Feature, Field, Kind, Recording
from support.programs import parse_folded

PAGE = 4096
FILLERS = {
    "zeros": lambda chance: bytes(PAGE),
    "ones": lambda chance: b"\xff" * PAGE,  # as erased flash reads
    "noise": lambda chance: chance.randbytes(PAGE),
    "text": lambda chance: b"Jan  1 kernel: disk is failing.\n" * (PAGE // 32),
}


class Numbered:
    """A recording whose n-th sample is the only one of thread n, so that each can be told."""

    def __init__(self, count, *events, **options):
        self.recording = recording = Recording(*events, **options)
        recording.comm(PID, "app")
        recording.mmap(PID, 0x400000, PAGE, "/app")
        self.indexes = []
        for number in range(count):
            self.indexes.append(recording.sample(
                0x400000 + number % PAGE, tid=1000 + number, period=1 + number,
                callers=[0x400100] * (number % 5)))
            if number % 40 == 39:
                recording.finish_round()

    def spans(self, first_offset=None):
        """Where each sample starts and ends."""
        offsets = [first_offset or self.recording.data_offset()]
        for record in self.recording.records:
            offsets.append(offsets[-1] + len(record))
        return [(offsets[index], offsets[index + 1]) for index in self.indexes]


def survivors(perfmill, path, **options):
    """The numbers of the samples that were read. Fails on one that was never written."""
    result = perfmill("fold", "--group-by", "tid", path, **options)
    numbers = set()
    for stack, period in parse_folded(result.out).items():
        thread, *frames = stack.split(";")
        number = int(thread.rpartition("/")[2]) - 1000
        assert (period, frames) == (1 + number, ["[app]"] * (1 + number % 5)), stack
        numbers.add(number)
    return numbers, result


def assert_called_damaged(perfmill, path):
    """One warning by default, a problem in `info`, and status 3 under --strict."""
    problems = [problem for problem in perfmill.json("info", path)["problems"]
                if problem["kind"] == "damage"]
    assert len(problems) == 1 and problems[0]["remedy"]
    assert perfmill("report", path).err.count(problems[0]["text"]) == 1
    perfmill("report", "--strict", path, status=3)
    return problems[0]["text"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "perf.data"


@pytest.mark.parametrize("form", ["file", "killed", "pipe"])
def test_every_cut_gives_the_whole_records_before_it(perfmill, path, form):
    numbered = Numbered(3)
    recording = numbered.recording
    recording.features = {feature: recording.features[feature]
                          for feature in (Feature.HOSTNAME, Feature.ARCH)}
    whole = recording.write(path, form).read_bytes()
    first = whole.index(recording.records[0])
    spans = numbered.spans(first)
    # Sanitizers make each run dearer. The step shares no factor with any alignment.
    for cut in range(0, len(whole) + 1, 7 if perfmill.sanitized else 1):
        path.write_bytes(whole[:cut])
        found, _ = survivors(perfmill, path, status=(0, 2) if cut <= first else 0)
        assert found == {number for number, (_, end) in enumerate(spans) if end <= cut}, cut


@pytest.mark.parametrize("kind", [Kind.COMPRESSED, Kind.COMPRESSED2], ids=["81", "83"])
def test_a_cut_zstd_stream_gives_at_least_its_whole_payloads(perfmill, path, kind):
    numbered, chunk = Numbered(60), 500
    ends = [end - numbered.recording.data_offset() for _, end in numbered.spans()]
    recording = numbered.recording.compress(kind, chunk)
    whole = recording.file_bytes(killed=True)
    for count in range(1, len(recording.records) + 1):
        for extra in (0, 5, 30):
            path.write_bytes(whole[:recording.offset_of(count) + extra])
            found, _ = survivors(perfmill, path)
            assert found == set(range(len(found)))
            assert len(found) >= sum(end <= count * chunk for end in ends)


@pytest.mark.parametrize("order", "<>", ids=["little", "big"])
def test_a_killed_writer(perfmill, path, order):
    Numbered(50, Event("cycles"), order=order).recording.write(path, "killed")
    assert survivors(perfmill, path)[0] == set(range(50))
    assert perfmill.totals("event", path, column="samples") == {"cycles": 50}
    assert_called_damaged(perfmill, path)


def test_a_killed_writer_still_gets_names(perfmill, tmp_path, path):
    binary = elf.write(tmp_path / "app", ["main"])
    recording = Recording()
    recording.sample(recording.load(PID, binary, build_id=elf.read(binary).build_id)["main"])
    assert perfmill.totals("symbol", recording.write(path, "killed")) == {"main": 1}


def test_a_killed_dwarf_recording_still_unwinds(perfmill, testdata, path):
    whole = bytearray((testdata / "wordfreq-dwarf.data").read_bytes())
    start, size = struct.unpack_from("<QQ", whole, 40)
    whole[48:56] = bytes(8)
    path.write_bytes(whole[:start + size])
    symbols = ["--symfs", testdata / "root"]
    stacks = perfmill.folded(path, *symbols)
    assert stacks == perfmill.folded(testdata / "wordfreq-dwarf.data", *symbols)
    assert any(";_start;main;count_words;add_word" in stack for stack in stacks)


@pytest.mark.parametrize("command", ["report", "fold", "info", "dump", "script"])
def test_every_command_recovers_and_is_strict_on_demand(perfmill, path, command):
    path.write_bytes(Numbered(5).recording.file_bytes(killed=True)[:-10])
    assert "app" in perfmill(command, path).out
    perfmill(command, "--strict", path, status=3)


def test_the_warning_says_where_and_how_much(perfmill, path):
    numbered = Numbered(100)
    recording, index = numbered.recording, numbered.indexes[50]
    recording.records.insert(index, bytes(1000))
    text = assert_called_damaged(perfmill, recording.write(path))
    offset = recording.offset_of(index)
    assert str(offset) in text.replace(",", "") or f"{offset:x}" in text
    assert "1000" in text.replace(",", "")
    assert survivors(perfmill, path)[0] == set(range(100))


@pytest.mark.parametrize("form", ["file", "killed", "pipe"])
@pytest.mark.parametrize("filler", FILLERS)
@pytest.mark.parametrize("seed", range(3))
def test_overwritten_pages_cost_only_their_own_records(perfmill, path, form, filler, seed):
    chance, numbered = random.Random(seed), Numbered(1500)
    data = bytearray(numbered.recording.write(path, form).read_bytes())
    spans = numbered.spans(data.index(numbered.recording.records[0]))
    pages = chance.sample(range(2, spans[-1][0] // PAGE - 1), 3)
    for page in pages:
        data[page * PAGE:(page + 1) * PAGE] = FILLERS[filler](chance)
    path.write_bytes(data)
    untouched = {number for number, (start, end) in enumerate(spans)
                 if not {start // PAGE, (end - 1) // PAGE} & set(pages)}
    # A record whose tail was overwritten may look sound, but must not be believed.
    found, result = survivors(perfmill, path)
    assert found >= untouched and result.err


@pytest.mark.parametrize("filler", FILLERS)
@pytest.mark.parametrize("name", [
    "arm32-3.4", "callchains-3.8", "hybrid-callchains-6.18", "lbr-call-stack-6.12",
    "pipe-two-events-3.4", "ppc64le-4.14", "raw-callchain-branch-3.4", "system-wide-3.8"])
def test_overwritten_pages_of_real_recordings(perfmill, corpus, path, name, filler):
    def samples(path):
        return Counter(tuple(row[column] for column in ("event", "time", "tid", "period"))
                       for row in perfmill.csv("script", "--max-stack", 1, path))

    chance, data = random.Random(name + filler), bytearray((corpus / f"{name}.data").read_bytes())
    pages = len(data) // PAGE
    for page in chance.sample(range(pages // 2, pages * 7 // 8), 3):
        data[page * PAGE:(page + 1) * PAGE] = FILLERS[filler](chance)
    path.write_bytes(data)
    whole, left = samples(corpus / f"{name}.data"), samples(path)
    assert not left - whole
    smallest_sample = 40
    assert (whole - left).total() <= 3 * (PAGE // smallest_sample + 2)


@pytest.mark.parametrize("length", [1, 3, 8, 13, 70000, 3_000_000])
def test_inserted_garbage_of_any_length(perfmill, path, length):
    numbered = Numbered(200)
    numbered.recording.records.insert(numbered.indexes[100],
                                      random.Random(length).randbytes(length))
    assert survivors(perfmill, numbered.recording.write(path))[0] == set(range(200))


@pytest.mark.parametrize("size", [0, 4, 16, 200, 65528])
def test_a_wrong_record_size_costs_only_that_record(perfmill, path, size):
    numbered = Numbered(1000)
    records, index = numbered.recording.records, numbered.indexes[20]
    records[index] = records[index][:6] + struct.pack("<H", size) + records[index][8:]
    found, result = survivors(perfmill, numbered.recording.write(path))
    assert found | {20} == set(range(1000)) and result.err


@pytest.mark.parametrize("damage", ["offset", "size", "payloads"])
def test_broken_features_cost_no_samples(perfmill, path, damage):
    recording = Numbered(20).recording
    data, table = bytearray(recording.file_bytes()), recording.offset_of(len(recording.records))
    start, end = {"offset": (table, table + 8), "size": (table + 8, table + 16),
                  "payloads": (table + 16 * len(recording.features), len(data))}[damage]
    data[start:end] = b"\xff" * (end - start)
    path.write_bytes(data)
    assert survivors(perfmill, path)[0] == set(range(20))
    assert perfmill.totals("event", path, column="samples") == {"cpu-clock": 20}
    assert_called_damaged(perfmill, path)
    assert damage == "payloads" or "Test CPU" in perfmill("info", path).out


@pytest.mark.parametrize("damage", ["bad payload", "zeroed record"])
def test_a_broken_zstd_stream_gives_what_came_before(perfmill, path, damage):
    numbered, chunk = Numbered(500), 4000
    ends = [end - numbered.recording.data_offset() for _, end in numbered.spans()]
    recording = numbered.recording.compress(chunk=chunk)
    if damage == "bad payload":
        recording.records[5], sound_payloads = recording.compressed_record(b"\xff" * 300), 5
    else:
        # Nothing shows whether the zeros began inside the payload before them.
        recording.records[5], sound_payloads = bytes(len(recording.records[5])), 4
    found, _ = survivors(perfmill, recording.write(path))
    assert found >= {number for number, end in enumerate(ends) if end <= sound_payloads * chunk}
    assert_called_damaged(perfmill, path)


def test_a_directory_that_lacks_a_file(perfmill, path):
    recording = Numbered(30).recording
    start_up, samples = recording.records[:2], recording.records[2:]
    recording.write_directory(path, start_up, [samples[:10], samples[10:20], samples[20:]])
    (path / "data.1").unlink()
    assert survivors(perfmill, path)[0] == {*range(10), *range(20, 30)}
    assert "data.1" in assert_called_damaged(perfmill, path)


def test_a_zstd_block_is_used_whole_or_not_at_all(perfmill, path):
    """Both blocks are in one payload. A damaged one need not fail to inflate."""
    recording = Numbered(20).recording
    sound, rest = b"".join(recording.records[:12]), b"".join(recording.records[12:])
    first, second = (record[8:] for record in recording.compressed(
        [sound, rest[:200], bytes(100)], chunk=len(sound)))
    for block in (second, b"\xff" * 20):
        recording.records = [recording.compressed_record(first + block)]
        assert survivors(perfmill, recording.write(path))[0] == set(range(10))
        assert_called_damaged(perfmill, path)


def test_a_zeroed_id_gives_no_sample_to_the_first_event(perfmill, path):
    fields = Field.IP | Field.TID | Field.ID
    recording = Recording(Event("cycles", fields), Event("instructions", fields))
    for _ in range(10):
        recording.sample(0x400000, event=1)
    recording.records[4] = recording.records[4][:-8] + bytes(40)
    assert perfmill.totals("event", recording.write(path), column="samples") == {"instructions": 9}


def test_recovery_where_every_time_is_zero(perfmill, path):
    recording = Recording()
    recording.mmap(PID, 0x400000, PAGE, "/app", time=0)
    recording.append(b"\xa5" * 100)
    for _ in range(5):
        recording.sample(0x400000, time=0)
    assert perfmill.totals("dso", recording.write(path)) == {"app": 5}


def test_a_killed_hybrid_recording_is_one_event_in_stacks(perfmill, path):
    recording = Recording(*(Event(type=0, config=pmu << 32) for pmu in (4, 10)))
    for event in (0, 1, 1):
        recording.sample(0x400000, event=event)
    recording.write(path, "killed")
    assert perfmill.totals("event", path) == {"cpu_4/cycles/": 1, "cpu_10/cycles/": 2}
    assert sum(perfmill.folded(path).values()) == 3


@pytest.mark.parametrize("start, lost", [(0, {13}), (-8, {12, 13})])
def test_old_records_in_the_unused_part_of_a_stack_copy(perfmill, path, start, lost):
    """The kernel does not clear it, so it holds the ring buffer's last lap, headers and all."""
    event = Event(fields=USUAL_FIELDS | Field.REGS_USER | Field.STACK_USER, stack_size=2048)
    recording = Recording(event)
    for number in range(20):
        recording.sample(0x400000, tid=number + 1, stack=b"\1" * 64)
    size = len(recording.records[0])
    old, new = b"".join(recording.records[:10]), bytearray(b"".join(recording.records[10:]))
    for at in range(0, len(new), size):
        new[at + 200:at + size - 8] = (bytes(1000) + old)[at + 200:at + size - 8]
    new[2 * size + start:2 * size + start + 100] = b"\xa5" * 100
    recording.records[10:] = [bytes(new)]
    assert perfmill.totals("tid", recording.write(path), column="samples") == {
        str(tid): 1 for tid in range(1, 21) if tid not in lost}


def test_odd_but_whole_records_after_damage_are_kept(perfmill, path):
    recording = Recording()
    recording.append(b"\xa5" * 64)
    recording.kernel_record(Kind.COMM, recording.packer.u32(PID, PID) + b"app".ljust(16, b"\0"))
    for ip in (0xdead000000000000, 0x400000, 0x400000, 0x400000):
        recording.sample(ip)
    assert perfmill.totals("comm", recording.write(path)) == {"app": 4}


def test_a_trace_longer_than_the_file_swallows_nothing(perfmill, path):
    numbered = Numbered(10)
    trace = numbered.recording.packer.record(Kind.AUXTRACE, struct.pack("<Q32x", 2**40))
    numbered.recording.records.insert(5, trace)
    assert survivors(perfmill, numbered.recording.write(path))[0] == set(range(10))
