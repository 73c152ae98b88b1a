"""A pack gives elsewhere what its recording gave at home."""

import gzip
import lzma
import os
import re
import shutil
import struct

import pytest

from support import elf
from support.annotations import record_module
from support.archives import members_of_pack, tar, zipped
from support.perfdata import (KERNEL_BASE, PID, USUAL_FIELDS, Branch, Event, Field,
                              Recording, recording_of_stacks)
from support.programs import need, run
from support.symbols import Jitdump

PACK = "run.tar.zst"
PROGRAM = """#include "step.h"
__attribute__((noinline)) int work(int n) { volatile int x = 0; while (n--) step(&x); return x; }
int main(int count, char **words) { return work(count * 20000000) == 1; }
"""
HEADER = "static inline __attribute__((always_inline)) void step(volatile int *x) { *x += 3; }\n"
COMMANDS = ["fold", "script", "report --sort dso,function,srcline --children --format csv",
            "info --format json"]


@pytest.fixture
def home(tmp_path):
    """The machine that records. It is gone by the time that the pack is opened."""
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


def assert_travels(perfmill, home, *more_commands, options=(), pack_options=()):
    """Returns what `pack` says, and the stacks."""
    commands = [command.split() for command in (*COMMANDS, *more_commands)]
    expected = [perfmill(*command, *options, home / "perf.data").out for command in commands]
    listing = perfmill("pack", "-o", PACK, *options, *pack_options, home / "perf.data").out
    shutil.rmtree(home)
    for command, text in zip(commands, expected):
        assert perfmill(*command, PACK).out.replace(PACK, str(home / "perf.data")) == text, command
    used = re.findall(r": (\S+): used for", perfmill("fold", "-v", PACK).err)
    assert used and all(path.startswith(f"{PACK}/files/") for path in used)
    return listing, expected[0]


def build(home, *flags, name="app"):
    (home / "app.c").write_text(PROGRAM)
    (home / "step.h").write_text(HEADER)
    run("gcc", "-g", "-O1", "app.c", "-o", name, *flags, cwd=home)
    return home / name


def sample_work(home, binary):
    recording = Recording()
    recording.comm(PID, "app", exec=True)
    at = recording.load(PID, binary)
    for offset in range(at["main"] - at["work"]):
        recording.sample(at["work"] + offset, callers=[at["main"] + 8])
    recording.write(home / "perf.data")


@pytest.mark.parametrize("kind", ["whole", "debug link", "no build id", "dwo", "dwz"])
def test_debug_files_and_sources(perfmill, home, kind):
    need("objdump")
    flags = {"dwo": ["-gsplit-dwarf"], "no build id": ["-Wl,--build-id=none"]}.get(kind, [])
    binary = build(home, *flags)
    if kind == "dwz":
        run("dwz", "-m", home / "common.debug", binary, build(home, "-O2", name="other"))
    sample_work(home, binary)
    if kind in ("debug link", "no build id"):
        run("objcopy", "--only-keep-debug", "app", "app.debug", cwd=home)
        run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app", cwd=home)
    listing, stacks = assert_travels(
        perfmill, home, "annotate work", "annotate --source work", pack_options=["--sources"],
        options=["--symbol-dir", home] * (kind == "no build id"))
    assert "work;step" in stacks and "*x += 3" in perfmill("annotate", "work", PACK).out
    assert ("debug file" in listing) == (kind != "whole") and "Nothing is missing" in listing


def test_sources_only_on_request(perfmill, home):
    sample_work(home, build(home))
    listing, _ = assert_travels(perfmill, home, "annotate --no-source work")
    assert list(members_of_pack(perfmill.folder / PACK)) == [
        "perfmill-pack", "perf.data", f"files{home}/app"]
    assert "Source files are left out" in listing and "can hold secrets" in listing
    home.mkdir()
    (home / "step.h").write_text("another project's file\n")
    assert "another project" not in perfmill("annotate", "work", PACK).out
    assert "another project" in perfmill("annotate", "--source-dir", home, "work", PACK).out


def test_a_live_recording_with_stack_copies(perfmill, home, record):
    record([build(home)], "--call-graph", "dwarf,2048", "-F", "500", event="cpu-clock:u",
           output=home / "perf.data")
    listing, _ = assert_travels(perfmill, home)
    assert "has stack copies, which can hold secrets" in listing


def test_a_vdso_that_was_never_a_file(perfmill, home):
    recording = Recording()
    recording.mmap(PID, 0x7fff_0000_0000, 0x2000, "[vdso]")
    recording.sample(0x7fff_0000_0004)
    elf.write(home / "vdso", ["clock"])
    manifest = b"perfmill pack 1\nentry vdso 64 [vdso]\ncode /[vdso]\n"
    (home / "first").write_bytes(tar({"perfmill-pack": manifest, "files/[vdso]": home / "vdso",
                                      "perf.data": recording.file_bytes()}))
    perfmill("pack", "-o", PACK, home / "first")
    assert members_of_pack(perfmill.folder / PACK)["files/[vdso]"] == (home / "vdso").read_bytes()
    assert "file: the packing machine's vdso" in perfmill("info", PACK).out


def test_generated_code_and_a_directory_recording(perfmill, home):
    recording, dump = Recording(), Jitdump(PID)
    dump.load(1, 0x6000_0000, 64, "dumped")
    (home / f"jit-{PID}.dump").write_bytes(dump.data)
    (home / "perf-77.map").write_text("60000000 40 mapped\n")
    recording.mmap(PID, 0x10000, 0x1000, str(home / f"jit-{PID}.dump"))
    for pid in (PID, 77):
        recording.mmap(pid, 0x6000_0000, 0x1000, "//anon")
        recording.sample(0x6000_0004, pid=pid)
    recording.write_directory(home / "perf.data", [], [recording.records])
    (home / "perf.data/diary").write_text("private")
    _, stacks = assert_travels(perfmill, home)
    assert "dumped" in stacks and "mapped" in stacks
    assert not any("diary" in name for name in members_of_pack(perfmill.folder / PACK))


def test_the_kernels_names_and_only_its_sampled_code(perfmill, home):
    need("objdump")
    recording = Recording()
    recording.kernel_map()
    recording.sample(KERNEL_BASE + 0x101)
    recording.write(home / "perf.data")
    (home / "kallsyms").write_text("".join(f"{KERNEL_BASE + at:x} T {name}\n" for at, name in [
        (0, "_text"), (0x100, "sys_read"), (0x103, "keys"), (0x200, "idle")]))
    (home / "kcore").write_bytes(
        struct.pack("<16sHHIQQQI6H", b"\x7fELF\2\1\1", 4, 62, 1, 0, 64, 0, 0, 64, 56, 1, 0, 0, 0)
        + struct.pack("<II6Q", 1, 5, 120, KERNEL_BASE, 0, 0x300, 0x300, 1)
        + (bytes(0x100) + b"\x55\x5d\xc3 a secret").ljust(0x300, b"\0"))
    _, stacks = assert_travels(perfmill, home, "annotate sys_read",
                               options=["--kallsyms", home / "kallsyms"])
    assert "sys_read" in stacks
    assert b"a secret" not in b"".join(members_of_pack(perfmill.folder / PACK).values())


@pytest.mark.parametrize("named_by_list", [False, True])
def test_a_kernel_module(perfmill, home, compile_program, named_by_list):
    need("objdump")
    path = home / "fs.ko.xz"
    path.write_bytes(lzma.compress(record_module(compile_program, home, path).read_bytes()))
    _, stacks = assert_travels(perfmill, home, "annotate --no-source fs_read",
                               options=["--kallsyms", home / "list"] * named_by_list)
    assert "fs_read" in stacks and "kmalloc" in perfmill("annotate", "fs_read", PACK).out


def test_variables_that_only_data_addresses_reach(perfmill, home):
    (home / "data.c").write_text("struct { long reads, writes; } stats = { 1 };")
    run("gcc", "-g", "-shared", "-Wl,--build-id", "data.c", "-o", "data.so", cwd=home)
    offset = int(re.search(r"(\w+) D stats", run("nm", home / "data.so"))[1], 16)
    fields = USUAL_FIELDS | Field.ADDR | Field.WEIGHT | Field.DATA_SRC
    recording = Recording(Event("cycles", fields))
    at = recording.load(PID, elf.write(home / "app", ["main"]))
    recording.load(PID, home / "data.so", base=1 << 40)
    contended_load = 1 << 1 | 0x42 << 5 | 0x10 << 19
    for thread in (0, 1):
        recording.sample(at["main"], tid=PID + thread, addr=(1 << 40) + offset + 8 * thread,
                         weight=80, data_source=contended_load)
    recording.write(home / "perf.data")
    assert_travels(perfmill, home, "report --mem-mode", "c2c")
    assert {row["member_daddr"] for row in perfmill.csv("c2c", PACK)} == {
        "stats.reads", "stats.writes"}


def test_a_file_that_only_bears_a_maps_name_stays_out(perfmill, home):
    recording = Recording()
    recording.mmap(PID, 0x6000_0000, 0x1000, "//anon")
    recording.sample(0x6000_0004)
    recording.write(home / "perf.data")
    (home / "diary").write_text("a secret\n")
    (home / f"perf-{PID}.map").symlink_to(home / "diary")
    perfmill("pack", "-o", PACK, home / "perf.data")
    assert list(members_of_pack(perfmill.folder / PACK)) == ["perfmill-pack", "perf.data"]


def test_the_keys_of_the_manifest_never_change(perfmill, home):
    """A reader works them out again from the recording, so a change would orphan stored packs."""
    recording = Recording()
    recording.kernel_map()
    recording.comm(77, "runtime", exec=True, time=5000)
    recording.mmap(77, 0x6000_0000, 0x1000, "//anon", time=6000)
    recording.mmap(77, 0x10000, 0x1000, str(elf.write(home / "a", ["main"])),
                   build_id=b"\xab" * 20, time=6000)
    recording.mmap(77, 0x20000, 0x1000, str(elf.write(home / "b", ["main"])), device=(8, 1),
                   inode=9, generation=3, time=6000)
    for address in (KERNEL_BASE + 4, 0x6000_0004, 0x10004, 0x20004):
        recording.sample(address, pid=77, time=7000)
    recording.write(home / "perf.data")
    (home / "perf-77.map").write_text("60000000 40 mapped\n")
    (home / "list").write_text(f"{KERNEL_BASE:x} T _text\n{KERNEL_BASE + 64:x} T idle\n")
    perfmill("pack", "-o", PACK, "--kallsyms", home / "list", home / "perf.data")
    manifest = members_of_pack(perfmill.folder / PACK)["perfmill-pack"].decode()
    assert manifest.startswith("perfmill pack 1\nwriter perfmill ")
    assert set(re.findall("^entry (.*)", manifest, re.M)) == {
        "jit 77 5000", f"kernel {KERNEL_BASE:x} [kernel.kallsyms]_text",
        f"file id={'ab' * 20} {home}/a", f"file 8:1:9:3 {home}/b"}


def test_a_binary_that_only_branches_reach(perfmill, home):
    recording = Recording(Event("cycles", USUAL_FIELDS | Field.BRANCH_STACK,
                                branch_type=Branch.ANY))
    at = recording.load(PID, elf.write(home / "app", ["main"]))
    at |= recording.load(PID, elf.write(home / "lib.so", ["helper"]))
    recording.sample(at["main"], branches=[(at["helper"] + 1, at["main"])])
    recording.write(home / "perf.data")
    assert_travels(perfmill, home, "report -b")
    assert "helper" in perfmill("report", "-b", PACK).out


def test_no_file_of_this_machine_or_of_a_namesake_gives_names(perfmill, home, tmp_path):
    """At home, the second process's program and its perf map were missing."""
    recording = Recording()
    at = recording.load(PID, elf.write(home / "app", ["mine"]), identify=False)
    recording.sample(at["mine"])
    at = recording.load(77, home / "app", name=str(tmp_path / "other/app"), identify=False)
    recording.sample(at["mine"], pid=77)
    recording.mmap(77, 0x6000_0000, 0x1000, "//anon")
    recording.mmap(77, 0x10000, 0x1000, str(tmp_path / "jit-77.dump"))
    recording.sample(0x6000_0004, pid=77)
    recording.write(home / "perf.data")
    shutil.copytree(home, tmp_path / "symfs" / home.relative_to("/"))
    before = perfmill.folded("--symfs=symfs", home / "perf.data")
    listing = perfmill("pack", "--symfs=symfs", "-o", PACK, home / "perf.data").out
    assert re.search(r"Missing:\n.*other/app \(1 sample\): the file was not found", listing, re.S)
    (tmp_path / "other").mkdir()
    for folder in (home, tmp_path / "other", tmp_path):
        elf.write(folder / "app", ["stranger"])
    dump = Jitdump(77)
    dump.load(1, 0x6000_0000, 64, "stranger")
    (tmp_path / "jit-77.dump").write_bytes(dump.data)
    (tmp_path / "perf-77.map").write_text("60000000 40 stranger\n")
    assert perfmill.folded(PACK) == before and sum("mine" in stack for stack in before) == 1


def test_a_missing_file_can_be_given_later(perfmill, home, tmp_path):
    recording_of_stacks(home, {"main": 1}).write(home / "perf.data")
    (tmp_path / "found").mkdir()
    (home / "app").rename(tmp_path / "found/app")
    perfmill("pack", "-o", PACK, home / "perf.data")
    assert perfmill.folded("--symbol-dir=found", PACK) == {"app;main": 1}


def test_what_it_is_made_from_and_how_it_arrives(perfmill, home, tmp_path):
    recording = recording_of_stacks(home, {"main;run": 1}, comm="a%p\tü")
    recording.write(home / "perf.data")
    expected = perfmill.folded(home / "perf.data")
    piped = perfmill("pack", "-o-", "-", input=gzip.compress(recording.pipe_bytes())).stdout
    perfmill("pack", "-o", PACK, "-j1", home / "perf.data")
    packed = (tmp_path / PACK).read_bytes()
    perfmill("pack", "-o", PACK, "-j4", home / "perf.data")
    assert (tmp_path / PACK).read_bytes() == packed and (tmp_path / PACK).stat().st_mode & 0o77 == 0
    shutil.rmtree(home)
    perfmill("pack", "-o", "again.tar.zst", PACK)
    assert (tmp_path / "again.tar.zst").read_bytes() == packed
    home.mkdir()
    run("tar", "--use-compress-program", need("zstd"), "-xf", tmp_path / PACK, cwd=home)
    assert perfmill.folded(home) == expected
    for sent in (piped, zipped({"ticket/run.tar.zst": packed})):
        assert perfmill.folded("-", input=sent) == expected
    assert "damaged" in perfmill("fold", "-", input=packed[:-2] + b"\xff\0", status=2).err


def test_a_pack_is_never_taken_for_a_bomb(perfmill, home):
    recording_of_stacks(home, {"main": 1}).write(home / "perf.data")
    os.truncate(home / "app", 270 << 20)
    perfmill("pack", "-o", PACK, home / "perf.data")
    shutil.rmtree(home)
    assert perfmill.folded(PACK) == {"app;main": 1}


@pytest.mark.parametrize("arguments, complaint", [
    ("perf.data", "name the pack with -o"),
    ("-o a.tar.gz", "always tar and zstd"),
    ("-o a.tar.zst perf.data perf.data", "holds one recording"),
    ("-o a.tar.zst stacks", "send it as it is"),
    ("-o a.tar.zst --pid 1", "--pid"),
    ("-o perf.data", "will not be overwritten"),
])
def test_mistakes(perfmill, tmp_path, arguments, complaint):
    recording_of_stacks(tmp_path, {"main": 1}).write(tmp_path / "perf.data")
    (tmp_path / "stacks").write_text("main 1\n")
    assert complaint in perfmill("pack", *arguments.split(), status=2).err
    assert not list(tmp_path.glob("*a.tar*"))


def test_the_first_version_keeps_opening(perfmill, testdata):
    stored = testdata / "stored/pack-1.tar.zst"
    assert perfmill.folded("--strict", stored) == perfmill.folded(
        "--symfs", testdata / "root", testdata / "wordfreq-dwarf.data")
    assert "hash_word(" in perfmill("annotate", "--source", "add_word", stored).out


@pytest.mark.parametrize("old, new, complaint", [
    (b"pack 1", b"pack 2", "is a pack of version 2, and this perfmill reads only up to version 1"),
    (b"perfmill pack 1", b"hello", "line 1"),
    (b"\ncode /", b"\ncode /%0", "is not a name and a value"),
    (b"\ncode ", b"\nlater-field value\ncode ", None),
    (b"\ncode ", b"\nflags never-wrong-build-id\ncode ", None),
])
def test_other_manifests(perfmill, testdata, old, new, complaint):
    members = members_of_pack(testdata / "stored/pack-1.tar.zst")
    members["perfmill-pack"] = members["perfmill-pack"].replace(old, new)
    result = perfmill("fold", "-", input=tar(members), status=2 if complaint else 0)
    assert complaint in result.err if complaint else "add_word" in result.out
    if not complaint:
        assert "proven by build id" in perfmill("info", "-", input=tar(members)).out
