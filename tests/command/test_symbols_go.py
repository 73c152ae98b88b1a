"""Stripped Go programs, judged by Go's own addr2line and by the DWARF that was stripped."""

import json
import os
import random
import re
import shutil
import struct
from pathlib import Path

import pytest

from support import elf
from support.perfdata import PID, USUAL_FIELDS, Event, Field, Recording
from support.programs import need, run
from support.symbols import functions_of, names_at

SOURCE = """package main

var sink int

type counter struct{ step int }

func (c counter) add(n int) { sink += c.step * n }
func twice(c counter, n int) {
    c.add(n)
    c.add(sink)
}

//go:noinline
func hot() {
    for i := 0; i < sink; i++ {
        twice(counter{3}, i)
    }
}

func main() { hot() }
"""
HERE = ("--symbol-dir", ".")  # Go writes no GNU build id before 1.24
# Debian's Go 1.19 has the older layout.
BUILDS = [("go", "exe"), ("go", "pie"), ("/usr/lib/go-1.19/bin/go", "exe")]


@pytest.fixture(scope="module", params=BUILDS, ids="-".join)
def program(request, need, tmp_path_factory):
    """The compiler, the program, and addresses all over it."""
    go, folder = need(request.param[0]), tmp_path_factory.mktemp("go")
    (folder / "main.go").write_text(SOURCE)
    run(go, "build", f"-buildmode={request.param[1]}", "-o", "app", "main.go", cwd=folder,
        env={**os.environ, "CGO_ENABLED": "0"})
    functions, chance = functions_of(folder / "app"), random.Random(1)
    addresses = {start + chance.randrange(size) for start, size, name in functions
                 if size and name.startswith("runtime.")}
    addresses.update(*(range(start, start + size) for start, size, name in functions
                       if name == "main.hot"))
    return go, folder / "app", sorted(addresses)


def record_stripped(program, folder, *how, events=(), fields=lambda address: {}):
    """Each sample is in a thread whose name is its address."""
    _, binary, addresses = program
    shutil.copy(binary, folder / "app")
    run("strip", *how, folder / "app")
    recording = Recording(*events)
    recording.load(PID, folder / "app", base=0)
    for tid, address in enumerate(addresses, PID + 1):
        recording.comm(PID, f"{address:x}", tid=tid)
        recording.sample(address, tid=tid, **fields(address))
    recording.write(folder / "perf.data")


def test_names_and_lines(perfmill, program, tmp_path):
    go, binary, addresses = program
    record_stripped(program, tmp_path)
    lines = run(go, "tool", "addr2line", binary,
                input="".join(f"{address:#x}\n" for address in addresses)).splitlines()
    assert {row["comm"]: (row["symbol"], Path(row["srcline"]).name)
            for row in perfmill.csv("report", "--sort", "comm,symbol,srcline", *HERE)} == {
        f"{address:x}": (name, Path(line).name)
        for address, name, line in zip(addresses, lines[::2], lines[1::2], strict=True)}
    assert "stripped" not in perfmill("info", *HERE).out


@pytest.mark.parametrize("how", ["--strip-all", "--strip-debug"])
def test_inlined_functions(perfmill, program, need, tmp_path, how):
    _, binary, addresses = program
    record_stripped(program, tmp_path, how)
    answers = json.loads(run(need("llvm-symbolizer"), "--output-style=JSON", "-e", binary,
                             *map(hex, addresses)))
    stacks = {stack.split(";")[0]: stack.split(";")[2:]
              for stack in perfmill.folded("--inline", *HERE)}
    assert ["main.twice", "main.counter.add"] in stacks.values()
    # Go 1.19 gives its generated wrappers no inlined functions in DWARF.
    expected = {answer["Address"][2:]: [frame["FunctionName"].replace(";", ":")
                                        for frame in answer["Symbol"][-2::-1]]
                for answer in answers if ".(*" not in answer["Symbol"][-1]["FunctionName"]}
    assert len(expected) > 500 and expected.items() <= stacks.items()


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="others are unwound by their code")
def test_frames_are_those_of_the_stripped_tables(perfmill, program, tmp_path):
    """Each word on the stack is another return address, so the caller gives the frame's size."""
    returns = [int(address, 16) + 5 for address in re.findall(
        r"(\w+):\te8", run(need("objdump"), "-d", "-j", ".text", program[1]))[1000:1064]]
    event = Event("cycles", USUAL_FIELDS | Field.REGS_USER | Field.STACK_USER,
                  user_registers=0x1c0, stack_size=512)

    def stacks(*how):
        record_stripped(program, tmp_path, *how, events=[event], fields=lambda address: dict(
            chain=(), registers={6: 0, 7: 1 << 40, 8: address},
            stack=struct.pack("<64Q", *returns)))
        return perfmill("script", "-F", "comm,ip", *HERE).out

    with_tables = stacks("--strip-all", "--keep-section=.debug_frame")
    callers = {sample.split()[2] for sample in with_tables.split("\n\n") if sample.split()[2:]}
    assert len(callers) > 20
    assert stacks("--strip-all").splitlines() == with_tables.splitlines()


# 256 functions share one program of a million steps, none of which is an inlined call.
ENDLESS_PROGRAMS = """
.globl _start
_start: ret
.section .rodata
table: .long 0xfffffff1
.byte 0, 0, 1, 8
.quad 256, 0, 0, names - table, 0, 0, programs - table, functions - table
names: .asciz "main.first"
programs: .byte 0, 1, 1
.fill 1 << 19, 4, 0x01020101
functions:
.set i, 0
.rept 257
.long i << 22, bodies - functions + i * 56
.set i, i + 1
.endr
bodies:
.set i, 0
.rept 256
.long i << 22, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 1
.set i, i + 1
.endr
.section .noptrdata, "aw"
.quad table, names
.fill 20, 8, 0
.quad _start
.fill 33, 8, 0
"""


def test_a_hostile_table_is_checked_quickly(perfmill, compile_program):
    program = compile_program(ENDLESS_PROGRAMS, "-nostdlib", "-static", "-s", suffix=".s")
    recording = Recording()
    recording.load(PID, program)
    start = elf.read(program).code[0][1]
    before = os.times()
    assert names_at(perfmill, recording, [start]) == ["main.first"]
    assert os.times().children_user - before.children_user < 3
