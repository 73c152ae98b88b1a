"""Whose code an address was, and when: reused addresses, forks, containers and mapped files."""

import collections
import gzip
import itertools
import os
import random
import re
import struct
import time
from pathlib import Path

import pytest

from support.perfdata import PID, Event, Recording
from support.symbols import UNKNOWN, Jitdump, attempts

CODE = 0x7f0000000000
START = 2 * 10**9
CHILD = PID + 1


class Run:
    """A runtime that announces code and runs it. Each sample's period is its number."""

    interval = 1000

    def __init__(self, perfmill, dumps=False, monotonic=True, path="//anon"):
        self.perfmill, self.now, self.count = perfmill, START, 0
        self.maps, self.dumps = collections.defaultdict(str), {}
        self.recording = Recording(Event(flags=("use_clockid",) * monotonic, clock=int(monotonic)))
        self.recording.comm(PID, "runtime", exec=True)
        self.recording.mmap(PID, 0x400000, 4096, "/gone/runtime")
        self.recording.mmap(PID, CODE, 1 << 30, path)
        if dumps:
            self.open_dump(PID)

    def tick(self):
        self.now += self.interval
        return self.now

    def open_dump(self, pid):
        self.dumps[pid] = Jitdump(pid)
        self.recording.mmap(pid, 0x10000, 4096, f"/gone/jit-{pid}.dump", time=self.tick())

    def fork(self, pid=CHILD, parent=PID):
        self.recording.fork(pid, parent, time=self.tick())

    def announce(self, offset, name, size=16, pid=PID):
        if self.dumps:
            dump = self.dumps.get(pid, self.dumps[PID])
            dump.pid = pid
            dump.load(self.tick(), CODE + offset, size, name)
        else:
            self.maps[pid] += f"{CODE + offset:x} {size:x} {name}\n"

    def sample(self, offset, *callers, pid=PID):
        self.count += 1
        self.recording.sample(CODE + offset, pid=pid, time=self.tick(), period=self.count,
                              callers=[CODE + caller + 1 for caller in callers])

    def write(self):
        for pid, text in self.maps.items():
            (self.perfmill.folder / f"perf-{pid}.map").write_text(text)
        for pid, dump in self.dumps.items():
            (self.perfmill.folder / f"jit-{pid}.dump").write_bytes(dump.data)
        self.recording.write(self.perfmill.folder / "perf.data")
        return self

    def names(self, *options):
        lines = self.perfmill("script", "-G", "-F", "ip,sym", *options).out.splitlines()
        return [line.split()[1] for line in lines]


def test_two_entries_that_nothing_dates_name_nothing(perfmill):
    run = Run(perfmill)
    for name in "ab":
        run.announce(0, name)
        run.sample(1)
        run.sample(2)
    assert run.write().names() == [UNKNOWN] * 4
    assert "addresses were reused" in perfmill("info").out


def test_one_name_twice_needs_no_date(perfmill):
    run = Run(perfmill)
    run.announce(0, "a")
    run.announce(0, "a")
    run.sample(1)
    assert run.write().names() == ["a"]


@pytest.mark.parametrize("dumps", [False, True], ids=["map", "dump on another clock"])
def test_later_code_dates_an_entry_and_so_does_the_rest_of_the_old(perfmill, dumps):
    run = Run(perfmill, dumps, monotonic=False)
    run.announce(0, "old", 32)
    run.sample(1)
    run.sample(20)
    run.announce(0, "new")
    run.announce(64, "caller")
    run.sample(2, 64)
    run.sample(3)
    assert run.write().names() == ["old", "old", "new", "new"]


def test_a_later_entry_does_not_pick_one_for_the_time_before_it(perfmill):
    run = Run(perfmill)
    for offset, name in [(0, "a"), (0, "b"), (64, "last")]:
        run.announce(offset, name)
        run.sample(offset)
    assert run.write().names() == [UNKNOWN, UNKNOWN, "last"]


@pytest.mark.parametrize("dumps", [False, True])
def test_one_answer_serves_its_function_and_not_a_byte_more(perfmill, dumps):
    chance, run, offset, expected = random.Random(1), Run(perfmill, dumps), 0, []
    names = {}
    for number in range(40):
        size = chance.choice([1, 2, 16, 900, 70_000])
        for _ in range(chance.randint(1, 2)):
            run.announce(offset, f"f{number}", size)
        names.update(dict.fromkeys([offset, offset + size // 2, offset + size - 1], f"f{number}"))
        offset += size
        if chance.randrange(2):
            names[offset] = UNKNOWN
            offset += 1
    for offset in chance.choices(list(names), k=3000):
        run.sample(offset)
        expected.append(names[offset])
    assert run.write().names() == expected


def churn(run, seed, unlisted=0.0, steps=1500):
    """Fills a small heap with code again and again. Returns what each sample really hit."""
    chance, live, truth = random.Random(seed), [], []
    for step in range(steps):
        start, size = chance.randrange(0, 40000, 32), chance.choice([40, 100, 300])
        live = [code for code in live if code[0] >= start + size or code[0] + code[1] <= start]
        live.append((start, size, None if chance.random() < unlisted else f"f{step}"))
        if live[-1][2]:
            run.announce(start, f"f{step}", size)
        for _ in range(4):
            frames = [chance.choice(live[-chance.choice([5, len(live)]):]) for _ in range(3)]
            run.sample(*(start + chance.randrange(size) for start, size, _ in frames))
            truth.append(frames[0][2])
    return truth


@pytest.mark.parametrize("seed, unlisted", [(1, 0), (2, 0), (3, 0.05)])
def test_a_heap_that_is_reused_all_the_time(perfmill, seed, unlisted):
    run = Run(perfmill)
    truth = churn(run, seed, unlisted)
    pairs = [(got, true) for got, true in zip(run.write().names(), truth, strict=True) if true]
    assert sum(got not in (true, UNKNOWN) for got, true in pairs) <= 0.02 * len(pairs)
    assert sum(got == UNKNOWN for got, _ in pairs) < 0.1 * len(pairs)


def stored_in_zstd(recording, data, size=60000):
    """Compressed records that are no smaller than their data: one frame of raw blocks."""
    blocks = [data[start:start + size] for start in range(0, len(data), size)]
    return [recording.compressed_record(bytes.fromhex("" if i else "28b52ffd0058")
                                        + (len(block) << 3).to_bytes(3, "little") + block)
            for i, block in enumerate(blocks)]


@pytest.mark.parametrize("compressed", [False, True])
def test_a_large_recording_is_dated_from_a_part(perfmill, compressed):
    run = Run(perfmill)
    run.interval = 10**7
    truth = churn(run, seed=4)
    records = run.recording.records
    copies = 100 * 10**6 // len(b"".join(records[-len(truth):]))
    records[-len(truth):] = [record * copies for record in records[-len(truth):]]
    if compressed:
        records[-len(truth):] = stored_in_zstd(run.recording, b"".join(records[-len(truth):]))
    run.write()
    names = [row["symbol"] for row in perfmill.csv("report", "--sort", "time,symbol",
                                                   "--time-quantum", "10ms")]
    # A flat report of compressed data takes its evidence along the one reading.
    periods = collections.Counter()
    for number, name in enumerate(names, 1):
        periods[name] += number * copies
    assert perfmill.totals("symbol") == periods
    (perfmill.folder / "perf.data").unlink()
    pairs = list(zip(names, truth, strict=True))
    assert sum(got not in (true, UNKNOWN) for got, true in pairs) <= 0.02 * len(pairs)
    assert sum(got == UNKNOWN for got, _ in pairs) < 0.1 * len(pairs)


@pytest.mark.parametrize("passes", [1, 3])
def test_rounds_of_code_at_the_same_addresses(perfmill, passes):
    """Code that runs once as it is made can be followed. Repeated passes look like more rounds."""
    run, truth = Run(perfmill), []
    for round_, again, slot in itertools.product(range(8), range(passes), range(200)):
        if not again:
            run.announce(32 * slot, f"f{round_}_{slot}")
        run.sample(32 * slot)
        truth.append(f"f{round_}_{slot}")
    names = run.write().names()
    assert all(got in (true, UNKNOWN) for got, true in zip(names, truth, strict=True))
    assert passes > 1 or names.count(UNKNOWN) < 0.1 * len(names)


def test_every_command_gives_the_same_names(perfmill):
    run = Run(perfmill)
    churn(run, 4)
    listed = collections.Counter()
    for period, name in enumerate(run.write().names("--jobs", "3"), 1):
        listed[name] += period
    for jobs in "14":
        folded = collections.Counter()
        for line in perfmill("fold", "--jobs", jobs).out.splitlines():
            stack, period = line.rsplit(" ", 1)
            folded[re.sub(r"^\[.*", UNKNOWN, stack.split(";")[-1])] += int(period)
        assert folded == listed == perfmill.totals("symbol", "--jobs", jobs)


def test_a_pipe_leaves_reused_addresses_unknown(perfmill, tmp_path):
    run = Run(perfmill)
    for offset, name in [(0, "old"), (0, "new"), (64, "caller")]:
        run.announce(offset, name)
    run.sample(0, 64)
    run.sample(64)
    assert run.write().names() == ["new", "caller"]
    piped = perfmill("fold", "--symbol-dir", ".", "-", input=run.recording.pipe_bytes())
    assert "new" not in piped.out and "runtime;caller 2" in piped.out
    assert "a pipe cannot be read twice" in piped.err


@pytest.mark.parametrize("files", ["maps", "dumps", "one dump"])
def test_a_child_has_its_own_code_and_its_parents_from_before_the_fork(perfmill, files):
    run = Run(perfmill, dumps=files != "maps")
    run.announce(0, "inherited")
    run.announce(16, "overwritten")
    run.sample(16)
    run.fork()
    if files == "dumps":
        run.open_dump(CHILD)
    run.announce(16, "rewritten", pid=CHILD)
    run.announce(32, "childs", pid=CHILD)
    run.announce(32, "parents")
    run.fork(CHILD + 1, CHILD)
    for pid in (CHILD, PID):
        for offset in (0, 16, 32):
            run.sample(offset, pid=pid)
    run.sample(0, pid=CHILD + 1)
    assert run.write().names() == ["overwritten", "inherited", "rewritten", "childs",
                                   "inherited", "overwritten", "parents", "inherited"]


@pytest.mark.parametrize("dumps", [False, True])
def test_what_the_parent_rewrites_after_the_fork_is_not_the_childs(perfmill, dumps):
    run = Run(perfmill, dumps)
    run.announce(0, "before", 32)
    run.sample(20)
    run.fork()
    run.sample(21)
    run.announce(0, "after")
    run.announce(64, "caller")
    run.sample(0, 64)
    run.sample(0, pid=CHILD)
    assert run.write().names() == ["before", "before", "after", "before"]


def test_a_child_that_ran_inherited_code_before_it_rewrote_it(perfmill, tmp_path):
    run = Run(perfmill)
    run.announce(0, "inherited")
    run.sample(0)
    run.fork()
    run.sample(0, pid=CHILD)
    run.announce(0, "rewritten", pid=CHILD)
    run.announce(64, "caller", pid=CHILD)
    run.sample(0, 64, pid=CHILD)
    run.write()
    os.utime(tmp_path / f"perf-{CHILD}.map", (time.time() + 5,) * 2)
    assert run.names() == ["inherited", UNKNOWN, "rewritten"]


def test_a_childs_new_region_is_not_named_by_its_parent(perfmill):
    run = Run(perfmill)
    run.fork()
    run.announce(1 << 30, "parents")
    for pid in (PID, CHILD):
        run.recording.mmap(pid, CODE + (1 << 30), 4096, "//anon", time=run.tick())
        run.sample(1 << 30, pid=pid)
    assert run.write().names() == ["parents", UNKNOWN]


def test_a_containers_map_is_known_by_its_addresses(perfmill, tmp_path):
    run = Run(perfmill)
    run.announce(0, "inside", pid=7)
    run.announce(1 << 40, "another_container", pid=1)
    run.sample(0)
    assert run.write().names() == ["inside"]
    run.announce(0, "same_addresses", pid=8)
    assert run.write().names() == [UNKNOWN]
    assert f"rename the right one to perf-{PID}.map" in attempts(perfmill)


def test_a_mapped_file_may_hold_generated_code(perfmill, tmp_path):
    (tmp_path / "cache.bin").write_bytes(bytes(4096))
    run = Run(perfmill, path=str(tmp_path / "cache.bin"))
    run.announce(0, "generated")
    run.sample(0)
    run.sample(64)
    run.write()
    assert perfmill.totals("dso,symbol") == {(f"perf-{PID}.map", "generated"): 1,
                                             ("cache.bin", UNKNOWN): 2}


RELOADING = """
const source = Array.from({ length: 150 }, (_, i) =>
  `function fROUND_${i}(n) { let s = ${i}; for (let k = 0; k < n; k++) {
     ${"s = (s * 31 + k) | 0;".repeat(1 + i % 7)} } return s; }
   for (let k = 0; k < 20; k++) fROUND_${i}(400);`).join("");
for (let round = 0; round < 12; round++) {
  new Function(source.replaceAll("ROUND", round))();
  gc();
}
"""


def loads_in(dump):
    """(time, start, end, name) of each piece of code."""
    at = struct.unpack_from("<I", dump, 8)[0]
    while at < len(dump):
        kind, size, when = struct.unpack_from("<IIQ", dump, at)
        if kind == 0:
            start, length = struct.unpack_from("<QQ", dump, at + 32)
            yield when, start, start + length, dump[at + 56:dump.index(0, at + 56)].decode()
        at += size


def test_nodes_map_agrees_with_its_jitdump(perfmill, record, need, tmp_path):
    (tmp_path / "app.js").write_text(RELOADING)
    record([need("node"), "--perf-basic-prof", "--perf-prof", "--interpreted-frames-native-stack",
            "--expose-gc", "--no-compilation-cache", "app.js"],
           "-N", "-g", "-k", "mono", "-F", "10000", output=tmp_path / "perf.data")
    [dump] = tmp_path.glob("jit-*.dump")
    pages = collections.defaultdict(list)
    for load in loads_in(dump.read_bytes()):
        for page in range(load[1] >> 10, (load[2] >> 10) + 1):
            pages[page].append(load)
    dump.unlink()
    try:
        listing = perfmill("script", "-G", "--ns", "-F", "time,ip,sym,dso").out
    finally:
        Path(f"/tmp/perf-{dump.stem[4:]}.map").unlink()
    counts = collections.Counter()
    for when, ip, name in re.findall(r"([\d.]+): +(\w+) (.*) \(/tmp/perf-", listing):
        when, ip = int(when.replace(".", "")), int(ip, 16)
        held = [load for load in pages[ip >> 10] if load[1] <= ip < load[2]]
        true = [load[3] for load in held if load[0] <= when][-1]
        counts.update(all=1, reused=len(held) > 1, unknown=name == UNKNOWN,
                      wrong=name.strip() not in (true.strip(), UNKNOWN))
    assert counts["reused"] > 0.1 * counts["all"] and counts["all"] > 100
    assert counts["wrong"] <= 0.02 * counts["all"] and counts["unknown"] <= 0.1 * counts["all"]


@pytest.mark.parametrize("old_name", ["JS:*wrong app.js:1:1", None], ids=["misnamed", "unnamed"])
def test_better_names_are_no_regression(perfmill, tmp_path, old_name):
    def store(path, name, count):
        run = Run(perfmill)
        run.announce(0 if name else 64, name or "elsewhere")
        for address, samples in (CODE, count), (0x400000, 1000):
            for _ in range(samples):
                run.recording.sample(address, period=1000)
        run.write()
        perfmill("export", "-o", path)
        return gzip.decompress((tmp_path / path).read_bytes())

    stored = store("base.pb.gz", old_name, 9000)
    (tmp_path / "old.pb").write_bytes(stored.replace(b"# names: 2", b"# other: 2"))
    store("same.pb.gz", "JS:*right app.js:2:1", 9000)
    store("slower.pb.gz", "JS:*right app.js:2:1", 27000)
    assert "counts as one function" in perfmill("check", "old.pb", "same.pb.gz").out
    perfmill("check", "old.pb", "slower.pb.gz", status=1)
    assert "counts as one function" not in perfmill("check", "base.pb.gz", "same.pb.gz",
                                                    status=(0, 1, 3)).out
