"""The callers that frame-pointer chains skip: named where the code proves them, and else marked."""

import platform
import re
import subprocess
from collections import Counter

import pytest

from bench import gap_accuracy
from support.perfdata import PID, Event, Marker, Recording
from support.programs import ROOT, need, run
from support.workloads import CPU_SECONDS_IN_GO

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")
FRAME_POINTERS = ("-O2", "-fno-omit-frame-pointer")
COMPILERS = ["x86_64-linux-gnu-gcc", "i686-linux-gnu-gcc", "aarch64-linux-gnu-gcc"]

CALLS = """
#define WHOLE __attribute__((noipa))
volatile int sink;
void (*volatile pointer)(void);
WHOLE void leaf(void) { sink++; }
WHOLE void other(void) { sink--; }
WHOLE void direct(void) { leaf(); sink++; }
WHOLE void twice(void) { leaf(); sink++; leaf(); sink++; }
WHOLE void wrapper(void) { direct(); }
WHOLE void either(void) { other(); if (sink) direct(); else sink++; }
WHOLE void both(void) { leaf(); if (sink) direct(); else sink++; }
WHOLE void escapes(void) { leaf(); pointer(); }
WHOLE void by_pointer(void) { pointer(); sink++; }
WHOLE __attribute__((optimize("omit-frame-pointer"))) void bare(void) { leaf(); sink++; }
WHOLE void detour(void) { bare(); sink++; }
int main(void)
{
    direct(); twice(); wrapper(); either(); both(); escapes(); by_pointer(); detour(); leaf();
    pointer();
    return sink;
}
"""


def return_addresses(compiler, program, function):
    """{callee: the address after the call}, by objdump. A call through a pointer has no name."""
    lines = run(compiler.replace("gcc", "objdump"), f"--disassemble={function}",
                "--no-show-raw-insn", program).splitlines()
    return {"".join(re.findall(r"<(\w+)[@>]", line)): int(after.split(":")[0], 16)
            for line, after in zip(lines, lines[1:]) if re.search(r"\t(call|bl|blr)\s", line)}


@pytest.fixture
def calls(compile_program):
    """calls(compiler, *flags) gives a recording, its symbols, and main's return addresses."""

    def calls(compiler=COMPILERS[0], *flags):
        program = compile_program(CALLS, *FRAME_POINTERS, "-fno-pie", "-no-pie", *flags,
                                  compiler=compiler)
        recording = Recording()
        recording.comm(PID, "app", exec=True)
        return recording, recording.load(PID, program), return_addresses(compiler, program, "main")

    return calls


@pytest.mark.parametrize("compiler", COMPILERS)
def test_the_call_in_the_next_frame_names_the_skipped_one(perfmill, calls, tmp_path, compiler):
    recording, at, after = calls(compiler)
    expected = {
        "direct": "direct;leaf", "twice": "twice;leaf", "by_pointer": "by_pointer;leaf",
        # These tail-call `direct`, which is the only one that calls the leaf.
        "wrapper": "direct;leaf", "either": "direct;leaf",
        # After these calls, more than one function could own the frame.
        "both": "[skipped];leaf", "escapes": "[skipped];leaf", "": "[skipped];leaf",
        "detour": "detour;[skipped];leaf",
        # The kernel has added this return address itself, as it does for a uprobe.
        "leaf": "leaf",
    }
    for tid, callee in enumerate(expected, PID + 1):
        recording.sample(at["leaf"], tid=tid, callers=[after[callee]])
    recording.write(tmp_path / "perf.data")
    stacks = sorted(perfmill.folded("--group-by", "tid"))
    assert dict(zip(expected, (stack.split(";", 2)[2] for stack in stacks))) == expected
    info = perfmill.json("info", "--strict")
    assert (info["stacks"]["whole"], info["stacks"]["skipping_callers"]) == (6, 4)
    assert [problem["kind"] for problem in info["problems"]] == ["missing-callers"]
    assert not re.search("direct|skipped", perfmill("script").out)


def test_threads_share_the_search_of_a_large_program(perfmill, compile_program, tmp_path):
    """Its code is divided among them, and each counts a part of the samples."""
    count = 40
    source = "volatile int sink;\n" + "".join(
        f"__attribute__((noipa)) void leaf{i}(void) {{ sink++; }}\n"
        f"__attribute__((noipa)) void owner{i}(void) {{ leaf{i}(); sink++; }}\n"
        f"__attribute__((noipa)) void outer{i}(void) {{ owner{i}(); sink++; }}\n"
        for i in range(count)) + "int main(void) {}"
    program = compile_program(source, *FRAME_POINTERS, "-fno-pie", "-no-pie",
                              "-falign-functions=4096", compiler=COMPILERS[0])
    recording = Recording()
    recording.comm(PID, "app", exec=True)
    at = recording.load(PID, program)
    after = [return_addresses(COMPILERS[0], program, f"outer{i}")[f"owner{i}"]
             for i in range(count)]
    for step in range(count * 100):
        recording.sample(at[f"leaf{step % count}"], callers=[after[step % count]] + [0] * 100)
    recording.write(tmp_path / "perf.data")
    for jobs in 1, 3, 12:
        assert perfmill.folded("--weight", "samples", "--jobs", jobs) == {
            f"app;outer{i};owner{i};leaf{i}": 100 for i in range(count)}


def test_only_a_single_call_site_gives_a_line(perfmill, calls, tmp_path):
    recording, at, after = calls(COMPILERS[0], "-g")
    for callee in "direct", "twice":
        recording.sample(at["leaf"], callers=[after[callee]])
    rows = perfmill.csv("report", "--children", "--sort", "symbol,srcline",
                        recording.write(tmp_path / "perf.data"))
    lines = {row["symbol"]: row["srcline"] for row in rows}
    assert lines["direct"].endswith(".c:7") and not re.search(r":[1-9]", lines["twice"])


NO_CALLS = """
#include <signal.h>
#include <ucontext.h>
volatile int sink;
__attribute__((noipa)) void leaf(void) { sink++; }
__attribute__((noipa)) void body(int signal) { leaf(); sink++; }
int main(void)
{
    signal(SIGUSR1, body);
#ifdef __GLIBC__
    static ucontext_t fiber;
    makecontext(&fiber, leaf, 0);
#endif
    body(0);
    return sink;
}
"""


@on_x86
@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc"])
def test_a_signal_handler_returns_to_the_trampoline(perfmill, compile_program, tmp_path, compiler):
    program = compile_program(NO_CALLS, *FRAME_POINTERS, "-static", "-Wl,--build-id",
                              compiler=compiler)
    recording = Recording()
    recording.comm(PID, "app", exec=True)
    at = recording.load(PID, program)
    in_main = return_addresses("gcc", program, "main")["body"]
    for _ in range(500):
        recording.sample(at["leaf"], callers=[at["__restore_rt"], in_main])
        recording.sample(at["leaf"], callers=[in_main])
    assert set(perfmill.folded(recording.write(tmp_path / "perf.data"))) == {
        "app;main;body;__restore_rt;[skipped];leaf", "app;main;body;leaf"}
    # Against a baseline without inferred callers, it is left out as they are.
    (tmp_path / "old.folded").write_text("app;main;[program];leaf 500\napp;main;leaf 500\n")
    assert "__restore_rt" not in perfmill("diff", "old.folded", "perf.data").out


@on_x86
def test_the_trampoline_is_no_function_even_if_it_is_met_first(perfmill, compile_program, tmp_path):
    """Which code is met first depends on the threads. Here only the trampoline has any."""
    program = compile_program(NO_CALLS, *FRAME_POINTERS, "-static", compiler="gcc")
    recording = Recording()
    recording.comm(PID, "app", exec=True)
    at = recording.load(PID, program)
    recording.mmap(PID, 1 << 40, 4096, "/absent.so")
    for offset in 0, 7:
        recording.sample(at["__restore_rt"] + offset, callers=[(1 << 40) + 16])
    stacks = perfmill.folded("--weight", "samples", recording.write(tmp_path / "perf.data"))
    assert stacks == {"app;[absent.so];[skipped];__restore_rt": 2}


@on_x86
def test_a_fiber_is_a_root_in_every_window(perfmill, compile_program, tmp_path):
    """--wall reads a few megabytes at a time."""
    program = compile_program(NO_CALLS, *FRAME_POINTERS, "-static", compiler="gcc")
    recording = Recording(Event("cpu-clock"))
    recording.comm(PID, "app", exec=True, time=0)
    at = recording.load(PID, program, time=0)
    in_body = return_addresses("gcc", program, "body")["leaf"]
    stale = [return_addresses("gcc", program, "main")["body"]] * 1000
    recording.switch(False, time=10**9)
    for time in range(10**9, 3 * 10**9, 10**6):
        recording.sample(in_body, callers=[at["__start_context"], *stale], time=time + 1)
        recording.finish_round()
    assert set(perfmill.folded("--wall", recording.write(tmp_path / "perf.data"))) == {
        "app;__start_context;body"}


def test_gaps_are_found_under_the_kernel_and_in_the_middle(perfmill, calls, compile_program,
                                                           tmp_path):
    recording, at, after = calls()
    program = compile_program(CALLS, *FRAME_POINTERS, "-fno-pie", "-no-pie", compiler=COMPILERS[0])
    in_bare = return_addresses(COMPILERS[0], program, "bare")["leaf"]
    kernel = 0xffffffff81000000
    recording.sample(kernel, chain=(Marker.KERNEL, kernel, Marker.USER, at["leaf"], after["twice"]))
    recording.sample(at["direct"] + 4, callers=[in_bare, after["detour"]])
    # A prologue has no frame yet, and a chain that goes on to garbage is only broken.
    recording.sample(at["direct"], callers=[after[""]])
    recording.sample(at["other"], callers=[0x1234])
    assert set(perfmill.folded(recording.write(tmp_path / "perf.data"))) == {
        "app;main;twice;leaf;[unknown]_[k]", "app;main;detour;bare;direct",
        "app;main;[skipped];direct", "app;[unknown];other"}


@pytest.mark.parametrize("flags", [(), ("-fno-plt",), ("-fcf-protection", "-Wl,-z,now,-z,ibtplt")],
                         ids=["plt", "got", "ibt"])
def test_calls_are_followed_into_other_libraries(perfmill, compile_program, tmp_path, flags):
    def build(source, name, *more):
        return compile_program(source, *FRAME_POINTERS, *flags, *more, name=name,
                               compiler=COMPILERS[0])

    inner = build("volatile int sink; static void fast(void) { sink++; }"
                  "static void *choose(void) { return fast; }"
                  'void chosen(void) __attribute__((ifunc("choose")));',
                  "libinner.so", "-shared", "-fPIC", "-Wl,-soname,libinner.so")
    outer = build('void chosen(void); void owner(void) { chosen(); asm(""); }', "libouter.so.1.2",
                  "-shared", "-fPIC", "-Wl,-soname,libouter.so.1", inner)
    program = build("void owner(void); int main(void) { owner(); return 0; }", "app", outer, inner)
    recording = Recording()
    recording.comm(PID, "app", exec=True)
    recording.load(PID, program, base=1 << 40)
    recording.load(PID, outer)
    recording.sample(recording.load(PID, inner)["fast"],
                     callers=[(1 << 40) + return_addresses(COMPILERS[0], program, "main")["owner"]])
    assert list(perfmill.folded(recording.write(tmp_path / "perf.data"))) == ["app;main;owner;fast"]


POLICY = "rules:\n  - function: direct\n    measure: total\n    max-increase: 100%\n"


def test_a_baseline_without_inferred_callers_is_no_regression(perfmill, calls, tmp_path):
    def write(name, in_leaf):
        recording, at, after = calls()
        for address, count, callers in [(at["leaf"], in_leaf, [after["direct"]]),
                                        (at["direct"] + 4, 200, [after["direct"]]),
                                        (at["main"] + 4, 9000, [])]:
            for _ in range(count):
                recording.sample(address, callers=callers)
        return recording.write(tmp_path / name)

    same, slower = write("same.data", 2000), write("slower.data", 12000)
    (tmp_path / "policy.yml").write_text(POLICY)
    (tmp_path / "old.folded").write_text("app;main;leaf 2000\napp;main;direct 200\napp;main 9000\n")
    perfmill("fold", same, "-o", "new.folded")
    perfmill("export", same, "-o", "same.pb.gz")
    for new in same, "same.pb.gz":
        assert "infers" in perfmill("check", "--policy", "policy.yml", "old.folded", new).out
    for base in "new.folded", "same.pb.gz":
        text = perfmill("check", "--policy", "policy.yml", base, slower, status=1).out
        assert "infers" not in text and "total cost of direct rose" in text


def test_a_recording_never_lacks_inferred_callers(perfmill, calls, tmp_path):
    for name, callee in ("perf.data.old", "leaf"), ("perf.data", "direct"):
        recording, at, after = calls()
        for _ in range(500):
            recording.sample(at["leaf"], callers=[after[callee]])
        recording.write(tmp_path / name)
    result = perfmill("diff")
    assert "infers" not in result.err and "direct" in result.out


GO = """package main
import ("fmt"; "sort"; "strings"; "syscall")
func main() {
    for cpuSeconds() < 0.3 {
        seen := map[string]int{}
        var words []string
        for i := 0; i < 2000; i++ { words = append(words, fmt.Sprint(i*7919%1000)) }
        sort.Strings(words)
        for _, word := range strings.Fields(strings.Join(words, " ")) { seen[word]++ }
    }
}
""" + CPU_SECONDS_IN_GO
C = """
#include <stdlib.h>
#include <string.h>
#include <time.h>
#define WHOLE __attribute__((noipa))
char text[4096];
WHOLE int sum(int n) { int s = 0; while (n--) s += text[n]; return s; }
WHOLE int walk(int depth) { return depth ? walk(depth - 1) * walk(depth - 1) + 1 : sum(9); }
WHOLE int copy(int n) { memmove(text, text + 1, n); return strlen(text) + sum(n / 64); }
WHOLE int pick(int n) { return n & 1 ? copy(n) : walk(4); }
WHOLE int churn(int n) { void *volatile bytes = malloc(n); free(bytes); return pick(n) + 1; }
int main(void) { while (clock() < CLOCKS_PER_SEC / 4) for (int n = 1; n < 4000; n++) churn(n); }
"""


@on_x86
@pytest.mark.parametrize("language", ["C", "Go", "Go without tables"])
def test_mended_chains_agree_with_unwinding(perfmill, compile_program, record, tmp_path,
                                            monkeypatch, language):
    program = compile_program(C, *FRAME_POINTERS) if language == "C" else tmp_path / "app"
    if language != "C":
        (tmp_path / "app.go").write_text(GO)
        run("go", "build", *["-ldflags=-w"] * (language != "Go"), "app.go", cwd=tmp_path)
    path = record([program], "-F", "3000", "--call-graph", "dwarf", event="cpu-clock:u")
    monkeypatch.setattr(gap_accuracy, "PERFMILL", perfmill.path)
    outcomes = Counter(outcome for outcome, _, _ in gap_accuracy.outcomes(path))
    assert outcomes["wrong"] <= 0.02 * outcomes.total() and outcomes.total() > 50
    assert outcomes["right"] >= 0.75 * outcomes.total()


SIZES = """
#include <stdio.h>
#include "symbols/unwind/instruction.h"
int main(int count, char **words)
{
    static uint8_t bytes[1 << 22];
    struct code_view code = { bytes, fread(bytes, 1, sizeof(bytes), fopen(words[1], "rb")) };
    struct architecture processor = { EM_X86_64, words[2][0] - '0' };
    struct instruction one;
    while (scanf("%zx", &code.at) == 1)
        printf("%zu\\n", decode_instruction(&processor, code, &one) ? one.size : 0);
}
"""


@pytest.mark.parametrize("compiler, word_size", zip(COMPILERS, "84"))
def test_instruction_sizes_match_objdump(compile_program, tmp_path, compiler, word_size):
    folder = ROOT / "symbols/unwind"
    decoder = compile_program(SIZES, "-D_GNU_SOURCE", f"-I{ROOT}", folder / "instruction_x86.c",
                              folder / "instruction_arm64.c")
    program = compile_program(C, "-O2", "-static", "-Wl,--build-id",
                              compiler=compiler)
    run(compiler.replace("gcc", "objcopy"), "-O", "binary", "-j", ".text", program,
        tmp_path / "raw")
    listing = run(compiler.replace("gcc", "objdump"), "-D", "-b", "binary", "--insn-width=16", "-m",
                  "i386:x86-64" if word_size == "8" else "i386", tmp_path / "raw")
    # objdump joins `wait` to the instruction after it.
    sizes = {at: len(code.split())
             for at, code in re.findall(r"(?m)^ *(\w+):\t(?!9b)(.*)\t", listing)}
    ours = subprocess.run([need(str(decoder)), tmp_path / "raw", word_size], input="\n".join(sizes),
                          text=True, capture_output=True, check=True).stdout
    assert len(sizes) > 50000 and dict(zip(sizes, map(int, ours.split()))) == sizes
