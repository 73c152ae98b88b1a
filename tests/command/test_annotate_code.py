"""Where `annotate` gets code: real programs against objdump and perf, JITs, and the kernel."""

import os
import random
import re
import shutil
import struct

import pytest

from support import elf
from support.annotations import instructions, objdump_of, percentages, record_module, write_hits
from support.perfdata import KERNEL_BASE, PID, Event, Mode, Recording
from support.symbols import Jitdump

C = """#include <stdio.h>
#include <string.h>
#include <time.h>
char text[8192];
__attribute__((noinline)) long work(long n)
{
    long sum = 0;
    for (long i = 0; i < n; i++)
        sum += i % 7 ? i / 3 : sum >> 2;
    return sum ? sum : puts(text);
}
int main(int count, char **words)
{
    struct timespec now;
    size_t (*volatile length)(const char *) = strlen;
    memset(text, 'x', sizeof(text) - 1);
    for (int i = 0; i < 1000000; i++)
        clock_getres(CLOCK_MONOTONIC, &now), length(text + i % 4096);
    return work(count * 20000000L) == 1;
}
"""
CPP = """#include <map>
namespace app { __attribute__((noinline)) long work(std::map<int, long> &map, int n)
{ long sum = 0; for (int i = 0; i < n; i++) sum += map[i * 31 % 999]++; return sum; } }
int main(int count, char **) { std::map<int, long> map; return !app::work(map, count * 3000000); }
"""
RUST = """#[inline(never)] fn work(n: u64) -> u64 {
    (0..n).filter(|i| i % 7 != 0).fold(1, |sum, i| sum.wrapping_mul(31) ^ i) }
fn main() { println!("{}", work(std::env::args().count() as u64 * 50_000_000)); }
"""
PUSH_CALL_RET = bytes.fromhex("55 e8fa000000 c3")

pytestmark = pytest.mark.skipif(os.uname().machine != "x86_64" or not shutil.which("objdump"),
                                reason="needs the x86-64 binutils")


def agree_with_perf(perfmill, perf, path, dso, symbol, name=None):
    text = perf("annotate", "-i", path, "--stdio", "--no-source", "-d", dso, "-s", name or symbol)
    theirs = {int(address, 16): float(percent) for percent, address
              in re.findall(r"^ *(\d+\.\d\d) +: +([0-9a-f]+):", text, re.M)}
    rows = perfmill.csv("annotate", path, "-d", dso, "-s", symbol)
    ours = {int(row["address"], 16): float(row["percent"]) for row in rows}
    assert list(ours)[:len(theirs)] == list(theirs) and len(theirs) > 5
    assert {address: ours[address] for address in theirs} == pytest.approx(theirs, abs=0.011)
    return rows


@pytest.mark.parametrize("source, compiler, suffix, flags, name", [
    (C, "gcc", ".c", ["-O2"], "work"), (CPP, "g++", ".cpp", ["-O2"], "app::work"),
    (RUST, "rustc", ".rs", ["-O"], "program::work")], ids=["c", "c++", "rust"])
def test_real_programs_agree_with_perf(perfmill, perf, record, compile_program, source, compiler,
                                       suffix, flags, name):
    binary = compile_program(source, "-g", *flags, compiler=compiler, suffix=suffix)
    image = elf.read(binary)
    linkage = min((symbol for symbol in image.symbols if "work" in symbol and image.sizes[symbol]),
                  key=len)
    path = record([binary], "-F", "10000")
    # Later perfs keep a C++ name's parameters.
    theirs = re.search(rf"\[\.\] ({name}\S*( \S+)*)", perf("report", "-i", path, "--stdio"))[1]
    rows = agree_with_perf(perfmill, perf, path, "program", name, theirs)
    judged = objdump_of(binary, image.symbols[linkage], image.sizes[linkage])
    for address, text in judged.items():
        assert instructions(rows)[address].split(" <")[0] == text.split(" <")[0]
    assert "loop" in perfmill("annotate", name, path).out


def test_the_vector_code_of_libc_and_the_vdso(perfmill, perf, record, compile_program):
    path = record([compile_program(C, "-g", "-O2")], "-F", "10000")
    totals = perfmill.totals("dso,symbol", path, column="samples")
    vdso = [name for dso, name in totals if dso == "[vdso]" and "getres" in name]
    if vdso:
        rows = perfmill.csv("annotate", "--dsos", "[vdso]", vdso[0], path)
        assert sum(int(row["samples"]) for row in rows) == totals["[vdso]", vdso[0]]
        assert "ret" in instructions(rows).values()
    names = [name for _, name in totals if name.startswith("__strlen_")]
    if not names:
        pytest.skip("libc has no symbols for its vector code")
    texts = instructions(agree_with_perf(perfmill, perf, path, "libc.so.6", names[0])).values()
    assert any("mm" in text for text in texts) and not any("(bad)" in text for text in texts)


@pytest.mark.parametrize("triplet, architecture", [
    ("aarch64-linux-gnu", "aarch64"), ("riscv64-linux-gnu", "riscv64"), ("i686-linux-gnu", "i686")])
def test_other_processors(perfmill, compile_program, tmp_path, triplet, architecture):
    binary = compile_program(C, "-g", "-O1", compiler=triplet + "-gcc")
    image = elf.read(binary)
    start = image.symbols["work"]
    judged = objdump_of(binary, start, image.sizes["work"], triplet + "-objdump")
    write_hits(perfmill, binary, [("work", address - start, 1) for address in judged],
               arch=architecture)
    rows = perfmill.csv("annotate", "work")
    assert {address: text.split()[0] for address, text in instructions(rows).items()} == {
        address: text.split()[0] for address, text in judged.items()}
    assert {row["samples"] for row in rows} == {"1"}
    text = perfmill("annotate", "work").out
    assert "loop" in text and "puts@plt" in text
    if architecture != "i686":
        assert f"binutils-{triplet}" in perfmill("annotate", "work",
                                                 env={"PATH": str(tmp_path)}).err


def test_the_extensions_of_risc_v_are_decoded(perfmill, compile_program):
    binary = compile_program("long work(long a, long b) { return a * 4 + (b & ~a); }", "-O2",
                             "-march=rv64gc_zba_zbb", "-shared", "-nostdlib",
                             compiler="riscv64-linux-gnu-gcc")
    write_hits(perfmill, binary, [("work", 0, 1)], arch="riscv64")
    texts = instructions(perfmill.csv("annotate", "work")).values()
    assert {"andn", "sh2add"} <= {text.split()[0] for text in texts}


@pytest.mark.parametrize("jobs", [1, 4])
def test_lines_from_the_middle_of_a_long_line_table(perfmill, compile_program, jobs):
    """Such a table is indexed in pieces, and searched on a thread of its own."""
    chance, source, lines = random.Random(1), [".file 1 \"long.c\""], {}
    for name, size in [("before", 30_000), ("work", 4000), ("after", 4000)]:
        lines[name] = [chance.randrange(1, 5000) for _ in range(size)]
        source += [f".globl {name}; .type {name}, @function; {name}:",
                   *(f".loc 1 {line} {line % 200}\nnop" for line in lines[name]),
                   f".size {name}, . - {name}"]
    binary = compile_program("\n".join(source) + "\n", "-shared", "-nostdlib", suffix=".s")
    write_hits(perfmill, binary, [("work", 0, 1)])
    rows = perfmill.csv("annotate", "work", "--jobs", jobs)
    assert [int(row["line"]) for row in rows] == lines["work"]


def test_generated_code_is_that_of_its_time(perfmill, tmp_path):
    start, time, dump = 0x7f0000000000, 2 * 10**9, Jitdump(PID)
    recording = Recording(Event(flags=("use_clockid",), clock=1))
    recording.mmap(PID, 0x10000, 4096, f"/gone/jit-{PID}.dump")
    recording.mmap(PID, start, 1 << 20, "//anon")
    dump.load(time, start + 0x100, 8, "helper", 1)
    dump.lines(time, start, [(0, b"app.js", 7)])
    dump.load(time + 1, start, len(PUSH_CALL_RET), "first", 2)
    dump.data[-len(PUSH_CALL_RET):] = PUSH_CALL_RET
    dump.load(time + 100, start, 16, "second", 3)
    dump.record(0, time + 100, dump.pack("2I4Q", PID, PID, 0, start + 0x200, 16, 4) + b"hollow\0")
    for offset, moment in (3, 10), (0, 200), (0x200, 200):
        recording.sample(start + offset, time=time + moment)
    (tmp_path / f"jit-{PID}.dump").write_bytes(dump.data)
    recording.write(tmp_path / "perf.data")
    rows = perfmill.csv("annotate", "first")
    assert [(row["instruction"], row["samples"], row["line"]) for row in rows] == [
        ("push %rbp", "0", "7"), (f"call {start + 0x100:x} <helper>", "1", "7"), ("ret", "0", "7")]
    assert "leaves the code out" in perfmill("annotate", "hollow", status=2).err


def test_code_compiled_again_in_the_same_place(perfmill, tmp_path):
    start, time, dump = 0x7f0000000000, 2 * 10**9, Jitdump(PID)
    recording = Recording(Event(flags=("use_clockid",), clock=1))
    recording.mmap(PID, 0x10000, 4096, f"/gone/jit-{PID}.dump")
    recording.mmap(PID, start, 1 << 20, "//anon")
    for moment, code, line, hits in (0, PUSH_CALL_RET, 7, 2), (100, b"\x90\xc3", 9, 1):
        dump.lines(time + moment, start, [(0, b"app.js", line)])
        dump.load(time + moment, start, len(code), "again", line)
        dump.data[-len(code):] = code
        for _ in range(hits):
            recording.sample(start + 1, time=time + moment + 10)
    (tmp_path / f"jit-{PID}.dump").write_bytes(dump.data)
    recording.write(tmp_path / "perf.data")
    assert [(row["instruction"].split()[0], row["samples"], row["line"])
            for row in perfmill.csv("annotate", "again") if row["samples"] != "0"] == [
        ("call", "2", "7"), ("ret", "1", "9")]


def test_node_shows_each_tier_of_a_function(perfmill, record, need, tmp_path):
    (tmp_path / "app.js").write_text(
        "function churn(n) {\n let s = 0;\n for (let i = 0; i < n; i++) s = (s * 31 + i) % 1009;\n"
        " return s;\n}\nfor (let k = 0; k < 200; k++) churn(100000);\n")
    path = record([need("node"), "--perf-prof", "--no-concurrent-recompilation", "app.js"],
                  "-k", "mono", "-F", "5000", output=tmp_path / "perf.data")
    totals = perfmill.totals("symbol", path, column="samples")
    rows = perfmill.csv("annotate", "churn", path)
    assert sum(int(row["samples"]) for row in rows) == sum(
        count for name, count in totals.items() if "churn" in name) > 0
    assert "(s * 31 + i)" in perfmill("annotate", "churn", path).out


def kernel(address, slide=0):
    recording = Recording()
    recording.kernel_map(KERNEL_BASE + slide)
    recording.sample(address)
    return recording


def test_vmlinux_on_a_usual_path(perfmill, tmp_path):
    (tmp_path / "root/boot").mkdir(parents=True)
    vmlinux = elf.write(tmp_path / "root/boot/vmlinux-6.1.0-test", ["_text", "schedule"])
    recording = kernel(KERNEL_BASE + 0x2a00000 + elf.FUNCTION_SIZE + 5, 0x2a00000)
    recording.build_id("[kernel.kallsyms]", elf.read(vmlinux).build_id, Mode.KERNEL)
    recording.write(tmp_path / "perf.data")
    rows = perfmill.csv("annotate", "schedule", "--symfs", "root")
    assert percentages(rows) == {0x1045: 100} and rows[-1]["instruction"] == "ret"


def test_a_copy_of_kcore(perfmill, tmp_path):
    recording = kernel(KERNEL_BASE + 0x102)
    recording.write_directory(tmp_path / "perf.data", recording.records, [])
    folder = tmp_path / "perf.data/kcore_dir"
    folder.mkdir()
    (folder / "kallsyms").write_text("".join(f"{KERNEL_BASE + at:x} T {name}\n" for at, name in [
        (0, "_text"), (0x100, "sys_read"), (0x107, "next"), (0x200, "idle"), (0x300, "_etext")]))
    assert "--vmlinux" in perfmill("annotate", "sys_read", status=2).err
    (folder / "kcore").write_bytes(
        struct.pack("<16sHHIQQQI6H", b"\x7fELF\2\1\1", 4, 62, 1, 0, 64, 0, 0, 64, 56, 1, 0, 0, 0)
        + struct.pack("<II6Q", 1, 5, 120, KERNEL_BASE, 0, 0x300, 0x300, 1)
        + (bytes(0x100) + PUSH_CALL_RET).ljust(0x300, b"\0"))
    rows = perfmill.csv("annotate", "sys_read")
    assert [(row["instruction"], row["samples"]) for row in rows] == [
        ("push %rbp", "0"), (f"call {KERNEL_BASE + 0x200:x} <idle>", "1"), ("ret", "0")]
    folder.rename(tmp_path / "copy")
    assert perfmill.csv("annotate", "sys_read", "--kcore", "copy") == rows


@pytest.mark.parametrize("named_by_list", [False, True])
def test_a_module_names_its_calls_by_relocation(perfmill, compile_program, tmp_path, named_by_list):
    record_module(compile_program, tmp_path)
    rows = perfmill.csv("annotate", "fs_read", *["--kallsyms", "list"] * named_by_list)
    assert [(row["instruction"], row["samples"]) for row in rows] == [
        ("push %rbp", "0"), ("call <kmalloc>", "1"), ("ret", "0")]
    assert {row["line"] for row in rows} == {"" if named_by_list else "3"}
