"""Inlined functions and source lines, judged by llvm-symbolizer."""

import json
import os
import random
import re
import shutil
from pathlib import Path

import pytest

from support import elf
from support.perfdata import PID, Mode, Recording
from support.programs import run
from support.symbols import functions_of

SOURCE = """
#include <algorithm>
#include <map>
#include <vector>
volatile int sink;
namespace shapes {
struct Counter { void add(int amount) { sink += amount; } };
namespace {
template <typename Work> void repeat(int times, Work work) { while (times--) work(times); }
struct Private { static void bump() { sink *= 3; } };
}
__attribute__((noinline)) void count(int times)
{
    repeat(times, [](int i) { Counter().add(i); Private::bump(); });
}
}
int main(int count, char **)
{
    std::map<int, std::vector<int>> groups;
    for (int i = 0; i < count * 1000; i++)
        groups[i * i % 97].push_back(i * 31 % 1001);
    for (auto &group : groups)
        std::sort(group.second.begin(), group.second.end(), [](int a, int b) { return a > b; });
    shapes::count(groups.size());
}
"""
RUST = Path(__file__).parents[1] / "bench/programs/iterators.rs"


def code_addresses(binary, most=1500):
    start, size = (int(number, 16) for number in re.search(
        r" \.text +\w+ +(\w+) \w+ (\w+)", run("readelf", "-SW", binary)).groups())
    return sorted(random.Random(1).sample(range(start, start + size), min(most, size)))


def write_samples(binary, addresses, path, as_callers=False):
    """Each in a thread whose name is the address, so that no two are added up."""
    recording, base = Recording(), 0x555500000000
    recording.load(PID, binary, base=base)
    for tid, address in enumerate(addresses, PID + 1):
        recording.comm(PID, f"{address:x}", tid=tid)
        if as_callers:
            recording.sample(0x1000, callers=[base + address + 1], tid=tid)
        else:
            recording.sample(base + address, tid=tid)
    return recording.write(path)


def functions(perfmill, recording, *options):
    """{address: names, outermost first}"""
    stacks = (stack.split(";") for stack in perfmill.folded(recording, *options))
    return {int(address, 16): names for address, *names in stacks}


def judged(binary, addresses):
    """{address: frames, innermost first}"""
    answers = run("llvm-symbolizer", "--no-demangle", "--output-style=JSON", "-e", binary,
                  input="".join(f"{address:#x}\n" for address in addresses))
    return dict(zip(addresses, (json.loads(line)["Symbol"] for line in answers.splitlines())))


@pytest.fixture
def agrees(perfmill, tmp_path):
    def agrees(binary, judge=None):
        addresses = code_addresses(binary)
        recording = write_samples(binary, addresses, tmp_path / "perf.data")
        names = functions(perfmill, recording, "--no-demangle")
        lines = {int(address, 16): line
                 for address, line in perfmill.totals("comm,srcline", recording)}
        inlined = 0
        for address, frames in judged(judge or binary, addresses).items():
            expected = [frame["FunctionName"] for frame in reversed(frames)][1:]
            assert len(names[address][1:]) == len(expected), f"{address:#x}"
            # Where there is no linkage name, we add the scopes and the judge does not.
            for ours, theirs in zip(names[address][1:], expected):
                assert ours == theirs or ours.endswith(f"::{theirs}"), f"{address:#x}"
            if frames[0]["Line"]:
                assert Path(lines[address]).name == (
                    f"{Path(frames[0]['FileName']).name}:{frames[0]['Line']}"), f"{address:#x}"
            inlined += bool(expected)
        assert inlined > len(addresses) / 20

    return agrees


@pytest.fixture(scope="session")
def build(compile_program):
    def build(*flags, compiler="g++"):
        return compile_program(SOURCE, "-O2", "-fPIE", "-pie", *flags, compiler=compiler,
                               suffix=".cpp")

    return build


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-gdwarf-5"),
    ("g++", "-gdwarf-5 -gdwarf64"),
    ("g++", "-gdwarf-2"),
    ("g++", "-gdwarf-4 -flto -gz"),
    ("g++", "-gdwarf-5 -gsplit-dwarf"),
    ("clang++", "-gdwarf-5 -ffunction-sections"),
    ("clang++", "-gdwarf-4 -gsplit-dwarf"),
])
def test_compilers_and_formats(agrees, build, compiler, flags):
    agrees(build(*flags.split(), compiler=compiler))


def test_rust(agrees, tmp_path):
    run("rustc", "--edition", "2021", "-g", "-Copt-level=1", RUST, "-o", tmp_path / "iterators")
    agrees(tmp_path / "iterators")


def test_the_c_library(agrees):
    library = Path(run("gcc", "-print-file-name=libc.so.6").strip()).resolve()
    build_id = re.search(r"Build ID: (..)(\w+)", run("readelf", "-n", library))
    if not build_id or not Path("/usr/lib/debug/.build-id/{}/{}.debug".format(
            *build_id.groups())).exists():
        pytest.skip("the C library's debug file is not installed")
    agrees(library)


@pytest.mark.parametrize("method", ["zstd", "zlib-gnu"])
def test_compressed_sections(agrees, build, tmp_path, method):
    if method not in run("objcopy", "--help"):
        pytest.skip(f"objcopy lacks {method}")
    run("objcopy", f"--compress-debug-sections={method}", build("-gdwarf-5"), tmp_path / "packed")
    agrees(tmp_path / "packed", judge=build("-gdwarf-5"))


def test_preloading_changes_no_output(perfmill, build, tmp_path):
    """With more than one job, a second search for the files inflates their sections early."""
    binary = build("-gdwarf-4", "-flto", "-gz")
    recording = write_samples(binary, code_addresses(binary), tmp_path / "perf.data")
    one, *others = (perfmill("fold", "-v", "--jobs", jobs, recording) for jobs in (1, 2, 8))
    assert "shapes::Counter::add" in one.out
    assert all((other.out, other.err) == (one.out, one.err) for other in others)


IN_TYPE_UNITS = """
volatile int sink;
namespace { struct Local {}; }
namespace outer {
template <typename T> struct Box { struct Inner { void work() { sink *= 3; } }; };
}
int main() { outer::Box<Local>::Inner().work(); }
"""


@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-4 -gsplit-dwarf", "-gdwarf-5"])
def test_names_that_are_qualified_in_type_units(perfmill, compile_program, tmp_path, flags):
    binary = compile_program(IN_TYPE_UNITS, "-O2", "-fdebug-types-section", *flags.split(),
                             compiler="g++", suffix=".cpp")
    recording = write_samples(binary, code_addresses(binary), tmp_path / "perf.data")
    assert "outer::Box<(anonymous namespace)::Local>::Inner::work" in {
        names[-1] for names in functions(perfmill, recording).values()}


def test_a_unit_that_claims_to_be_longer_than_its_section(perfmill, build, tmp_path):
    binary, section = tmp_path / "damaged", tmp_path / "section"
    run("objcopy", f"--dump-section=.debug_info={section}", build("-gdwarf-5"), binary)
    section.write_bytes(b"\0\0\0\x70" + section.read_bytes()[4:2000])
    run("objcopy", f"--update-section=.debug_info={section}", binary)
    recording = write_samples(binary, code_addresses(binary), tmp_path / "perf.data")
    assert functions(perfmill, recording) == functions(perfmill, recording, "--no-inline")


def test_entries_that_dwz_moved_to_a_common_file(perfmill, agrees, build, tmp_path):
    copies = [shutil.copy(build("-gdwarf-5"), tmp_path / name) for name in ("one", "two")]
    run("dwz", "-m", tmp_path / "common.debug", "-M", "common.debug", *copies)
    agrees(copies[0], judge=build("-gdwarf-5"))
    (tmp_path / "common.debug").unlink()
    assert not any("[one]" in names[1:]
                   for names in functions(perfmill, tmp_path / "perf.data").values())
    assert "common.debug was not found" in perfmill("fold").err


def test_a_dwarf_5_supplement_leaves_only_lines(perfmill, build, tmp_path):
    if "--dwarf-5" not in run("sh", "-c", "dwz --help 2>&1; true"):
        pytest.skip("dwz is too old")
    copies = [shutil.copy(build("-gdwarf-5"), tmp_path / name) for name in ("one", "two")]
    lines = perfmill.totals("comm,srcline", write_samples(copies[0], code_addresses(copies[0]),
                                                          tmp_path / "perf.data"))
    run("dwz", "--dwarf-5", "-m", tmp_path / "common.debug", *copies)
    assert perfmill.totals("comm,srcline") == lines
    assert all(len(names) == 1 for names in functions(perfmill, "perf.data").values())


def all_names(perfmill, binary, tmp_path, *options):
    recording = write_samples(binary, code_addresses(binary, 20000), tmp_path / "perf.data")
    return {";".join(names) for names in functions(perfmill, recording, *options).values()}


def test_functions_without_a_linkage_name_are_qualified(perfmill, build, tmp_path):
    stacks = all_names(perfmill, build("-gdwarf-5"), tmp_path)
    outer = ("shapes::count(int);shapes::(anonymous namespace)::repeat<shapes::count(int)::"
             "<lambda(int)> >;shapes::count(int)::{lambda}::operator()")
    assert f"{outer};shapes::Counter::add(int)" in stacks
    assert f"{outer};shapes::(anonymous namespace)::Private::bump" in stacks


NAMESAKES = """
#define INLINE __attribute__((always_inline))
volatile long sink;
namespace geo { struct Point { int x; }; }
typedef unsigned long count;
static inline INLINE void work(int) { sink += 1; }
static inline INLINE void work(const geo::Point &, const count, const char *const *) { sink *= 3; }
static inline INLINE void alone(int) { sink ^= 9; }
namespace {
struct Cell { INLINE void get() { sink -= 5; } INLINE void get() const { sink |= 7; } };
}
int main(int argc, char **)
{
    auto light = []() INLINE { sink <<= 1; };
    { auto heavy = [argc]() INLINE { sink >>= argc; }; heavy(); }
    Cell cell;
    light(), work(1), work(geo::Point{}, 2, nullptr), alone(3);
    cell.get(), static_cast<const Cell &>(cell).get();
}
"""


def test_lambdas_and_overloads_without_a_linkage_name_stay_apart(perfmill, compile_program,
                                                                 tmp_path):
    binary = compile_program(NAMESAKES, "-O2", "-g", compiler="g++", suffix=".cc")
    assert {stack for stack in all_names(perfmill, binary, tmp_path) if "main;" in stack} == {
        "main;main::{lambda#1}::operator()", "main;main::{lambda#2}::operator()", "main;alone",
        "main;work(int)", "main;work(geo::Point const&, unsigned long, char const* const*)",
        "main;(anonymous namespace)::Cell::get()", "main;(anonymous namespace)::Cell::get() const"}


def test_a_return_address_gets_the_functions_of_the_byte_before(perfmill, build, tmp_path):
    binary = build("-gdwarf-5")
    addresses = code_addresses(binary)
    exact = functions(perfmill, write_samples(binary, addresses, tmp_path / "exact.data"))
    returns = write_samples(binary, addresses, tmp_path / "returns.data", as_callers=True)
    assert {address: names[:-1] for address, names in functions(perfmill, returns).items()} == exact


def test_no_inline_leaves_the_symbols(perfmill, build, tmp_path):
    stacks = all_names(perfmill, build("-gdwarf-5"), tmp_path, "--no-inline")
    assert "shapes::count(int)" in stacks and not any(";" in stack for stack in stacks)


def test_discarded_code_does_not_lie_over_real_code(perfmill, compile_program, tmp_path):
    """The linker moves its lines to address 0, from where they reach into what it kept."""
    source = ("volatile int sink;\nstatic inline void ghost(int i) { sink += i; }\n"
              "int main(void) { return sink * sink + sink; }\n"
              "void unused(void) {\n" + "ghost(sink);\n" * 600 + "}\n")
    binary = compile_program(source, "-O1", "-g", "-fPIE", "-pie", "-ffunction-sections",
                             "-Wl,--gc-sections")
    start, size = (int(word, 16) for word in re.search(
        r"(\w+) (\w+) T main", run("nm", "-S", binary)).groups())
    recording = write_samples(binary, range(start, start + size), tmp_path / "perf.data")
    assert [(function, Path(line).name) for function, line
            in perfmill.totals("function,srcline", recording)] == [("main", "program.c:3")]


def test_a_fifo_in_place_of_a_split_file_does_not_block(perfmill, tmp_path):
    (tmp_path / "split.c").write_text("int main(void) { return 0; }\n")
    run("gcc", "-g", "-gsplit-dwarf", "-fPIE", "-pie", "split.c", "-o", "split", cwd=tmp_path)
    for path in tmp_path.glob("*.dwo"):
        path.unlink()
        os.mkfifo(path)
    recording = write_samples(tmp_path / "split", code_addresses(tmp_path / "split"),
                              tmp_path / "perf.data")
    assert ("main", "split.c:1") in {(function, Path(line).name) for function, line
                                     in perfmill.totals("function,srcline", recording)}


SMALL = """volatile int sink;
static inline __attribute__((always_inline)) void inner(int i) { sink += i * sink; }
int main(int i, char **words) { inner(i); return 0; }
"""


@pytest.mark.parametrize("compiler, version", [("gcc", 4), ("gcc", 5), ("clang", 5)])
@pytest.mark.parametrize("option", ["--symbol-dir", "--symfs"])
def test_split_files_are_found_where_the_user_points(perfmill, tmp_path, compiler, version, option):
    built, kept = tmp_path / "built", tmp_path / "kept"

    def build_from(source):
        built.mkdir()
        (built / "small.c").write_text(source)
        run(compiler, "-O2", f"-gdwarf-{version}", "-gsplit-dwarf", "-fPIE", "-c", "small.c", "-o",
            built / "small.o", cwd=built)
        run(compiler, "-pie", "small.o", "-o", "small", cwd=built)
        return built / "small"

    kept.mkdir()
    build_from(SMALL.replace("inner", "other")).parent.rename(kept / "built")
    binary = build_from(SMALL)
    recording = write_samples(binary, [elf.read(binary).symbols["main"]], tmp_path / "perf.data")
    place = kept / (built.relative_to("/") if option == "--symfs" else "objects")
    place.mkdir(parents=True)
    (built / "small.dwo").rename(place / "small.dwo")
    assert list(functions(perfmill, recording).values()) == [["main"]]
    assert "small.dwo was not found" in perfmill("fold").err
    if option == "--symfs":
        shutil.copy(binary, place)
    assert list(functions(perfmill, recording, option, "kept").values()) == [["main", "inner"]]


def test_source_paths_have_no_needless_dots(perfmill, tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/small.h").write_text(SMALL)
    (tmp_path / "main.c").write_text("#include <base/./small.h>\n")
    run("gcc", "-O2", "-g", "-I.", "-fPIE", "-pie", "main.c", "-o", "small", cwd=tmp_path)
    recording = write_samples(tmp_path / "small", [elf.read(tmp_path / "small").symbols["main"]],
                              tmp_path / "perf.data")
    assert f"{tmp_path}/base/small.h\n" in perfmill("export", "--to", "callgrind", "-o", "-",
                                                    recording).out


MODULE = """volatile int sink;
static inline __attribute__((always_inline)) void inner(int i) { sink += i * sink; }
__attribute__((section(".init.text"))) void start(int i) { inner(i); inner(i); inner(i); }
void work(int i) { sink = 1; inner(i); }
__attribute__((cold)) void fail(int i) { inner(i); sink = 2; }
"""


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-gdwarf-4 -gz"), ("clang", "-gdwarf-5"), ("aarch64-linux-gnu-gcc", "-gdwarf-5")])
def test_a_kernel_module(perfmill, compile_program, tmp_path, compiler, flags):
    """The judge is the same object, linked."""
    module = compile_program(MODULE, "-O2", "-r", "-nostdlib", "-Wl,--build-id=0x" + "ab" * 20,
                             *flags.split(), compiler=compiler)
    (tmp_path / "layout").write_text("SECTIONS { .text 0x100000 : { *(.text .text.*) } }")
    run(compiler, "-nostdlib", "-static", "-Wl,-T,layout,-e,work,--build-id=none", module, "-o",
        "linked", cwd=tmp_path)
    recording, start = Recording(), 0xffffffffc0400000
    recording.kernel_map(start, 0x1000, str(module))
    recording.build_id(module, b"\xab" * 20, Mode.KERNEL)
    addresses = [at for first, size, name in functions_of(tmp_path / "linked") if name != "start"
                 for at in range(first, first + size)]
    for tid, address in enumerate(addresses, PID + 1):
        recording.comm(PID, f"{address:x}", tid=tid)
        recording.sample(start + address - 0x100000, tid=tid)
    rows = perfmill.totals("comm,function,srcline", recording.write(tmp_path / "perf.data"))
    assert {int(address, 16): (name, line) for address, name, line in rows} == {
        address: (frames[0]["FunctionName"], f"program.c:{frames[0]['Line']}")
        for address, frames in judged(tmp_path / "linked", addresses).items()}


def nested_source(depth):
    """Assembly for a function with `depth` copies of `inner` inlined into one another. Each entry
    has a name, a start, a size and a language."""
    return f"""
        .text
        .globl main
        .type main, %function
    main:
        .skip 16
        .size main, 16
        .section .note.GNU-stack, "", %progbits
        .section .debug_abbrev, "", %progbits
    abbreviations:
        .irp entry, "1, 0x11", "2, 0x2e", "3, 0x1d"
        .byte \\entry, 1, 0x03, 0x08, 0x11, 0x01, 0x12, 0x0b, 0x13, 0x0b, 0, 0
        .endr
        .byte 0
        .macro entry kind, name
        .byte \\kind
        .asciz "\\name"
        .quad main
        .byte 16, 1
        .endm
        .section .debug_info, "", %progbits
        .long end - . - 4
        .short 4
        .long abbreviations
        .byte 8
        entry 1, unit
        entry 2, main
        .rept {depth}
        entry 3, inner
        .endr
        .skip {depth} + 2
    end:
    """


@pytest.mark.parametrize("depth, shown", [(1000, 1000), (100000, 1023)])
def test_nesting_is_limited(perfmill, compile_program, tmp_path, depth, shown):
    binary = compile_program(nested_source(depth), "-pie", suffix=".s")
    main = int(re.search(r"(\w+) T main", run("nm", binary))[1], 16)
    recording = write_samples(binary, [main], tmp_path / "perf.data")
    assert functions(perfmill, recording) == {main: ["main"] + ["inner"] * shown}
