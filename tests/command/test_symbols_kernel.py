"""The kernel, its modules, BPF programs and the vdso."""

import gzip
import lzma
import os
from pathlib import Path

import pytest

from support import elf
from support.perfdata import KERNEL_BASE, Mode, Recording
from support.programs import run
from support.symbols import UNKNOWN, attempts, names_at

KERNEL_ID = bytes(range(1, 21))
SLIDE = 0x2a00000
MODULE = 0xffffffffc0400000
MODULE_PATH = "/lib/modules/6.1.0-test/kernel/my-fs.ko"
KALLSYMS = f"""\
0000000000000000 A fixed_percpu_data
{KERNEL_BASE:x} T _text
{KERNEL_BASE + 0x100:x} t __do_sys_read
{KERNEL_BASE + 0x100:x} T sys_read
{KERNEL_BASE + 0x200:x} W idle
{KERNEL_BASE + 0x300:x} T _etext
{KERNEL_BASE + 0x400:x} D jiffies
{MODULE + 0x80:x} t fs_write\t[my_fs]
{MODULE:x} t fs_read\t[my_fs]
{MODULE + 0x8000:x} t net_send\t[net]
"""


def kernel(slide=0, build_id=KERNEL_ID):
    recording = Recording()
    recording.kernel_map(KERNEL_BASE + slide)
    if build_id:
        recording.build_id("[kernel.kallsyms]", build_id, Mode.KERNEL)
    return recording


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def cache(perfmill, text):
    return put(perfmill.home / f".debug/.build-id/01/{KERNEL_ID[1:].hex()}/kallsyms", text)


@pytest.mark.parametrize("slide", [0, SLIDE])
def test_a_cached_list_is_moved_by_the_slide(perfmill, slide):
    cache(perfmill, KALLSYMS)
    addresses = [KERNEL_BASE + slide + at for at in (0x100, 0x1ff, 0x200, 0x310, 0x400)]
    assert names_at(perfmill, kernel(slide), addresses) == [
        "sys_read", "sys_read", "idle", UNKNOWN, UNKNOWN]


def test_a_list_as_people_save_it(perfmill, tmp_path):
    lines = [line + " " for line in KALLSYMS.splitlines()[1:]]
    put(tmp_path / "list", "\ufeff" + "\r\n\r\nnonsense\r\n".join(lines))
    recording = kernel(SLIDE)
    assert names_at(perfmill, recording, [KERNEL_BASE + SLIDE + 0x100], "--kallsyms", "list") == [
        "sys_read"]


def test_odd_lines_among_usual_ones(perfmill, tmp_path):
    forms = ["{:x} T {}", "{:X} t {}", "{:x} T  {}", "{:x}\tT {}", "{:x} T {} ", " {:x} T {}",
             "0x{:x} T {}"]
    names = ["_text", *(f"f{i}" for i in range(3 * len(forms)))]
    addresses = [KERNEL_BASE + 0x10 * i for i in range(len(names))]
    lines = [forms[0 if i % 3 else i // 3 % len(forms)].format(address, name)
             for i, (address, name) in enumerate(zip(addresses, names))]
    lines[5:5] = [f"{KERNEL_BASE >> 32:x}8100004g T no_number", f"{addresses[4]:x} A absolute"]
    put(tmp_path / "list", "\n".join(lines))
    assert names_at(perfmill, kernel(), addresses, "--kallsyms", "list") == names


def test_a_list_of_zeros_is_refused(perfmill, tmp_path):
    put(tmp_path / "list", "".join("0" * 16 + line[16:] for line in KALLSYMS.splitlines(True)))
    assert names_at(perfmill, kernel(), [KERNEL_BASE + 0x100], "--kallsyms", "list") == [UNKNOWN]
    assert "kptr_restrict" in attempts(perfmill, "--kallsyms", "list")


@pytest.mark.parametrize("build_id", [KERNEL_ID, None])
def test_this_machine_does_not_name_another_kernel(perfmill, build_id):
    assert names_at(perfmill, kernel(build_id=build_id), [KERNEL_BASE + 0x10000]) == [UNKNOWN]
    assert "another kernel" in attempts(perfmill)


def test_another_build_of_this_release_is_told_by_its_size(perfmill):
    recording = Recording(host=os.uname().nodename, release=os.uname().release)
    recording.kernel_map(size=0x123450)
    assert names_at(perfmill, recording, [KERNEL_BASE + 0x10000]) == [UNKNOWN]


@pytest.mark.parametrize("option", ["--kallsyms", "--vmlinux"])
@pytest.mark.parametrize("more, expected", [(0, "idle"), (0x10, UNKNOWN)])
def test_a_given_kernel_must_have_the_recorded_size(perfmill, tmp_path, option, more, expected):
    if option == "--kallsyms":
        put(tmp_path / "given", KALLSYMS)
    else:
        elf.write(tmp_path / "given", ["_text", *"abcdefg", "idle", *"hij", "_etext"])
    recording = Recording()
    recording.kernel_map(KERNEL_BASE + SLIDE, 0x300 + more)
    assert names_at(perfmill, recording, [KERNEL_BASE + SLIDE + 0x200], option, "given") == [
        expected]


def test_a_refused_list_is_mentioned_when_another_serves(perfmill, tmp_path):
    cache(perfmill, KALLSYMS)
    put(tmp_path / "given", KALLSYMS.replace("idle", "wrong").replace("300 T", "340 T"))
    recording = Recording()
    recording.kernel_map(size=0x300)
    recording.build_id("[kernel.kallsyms]", KERNEL_ID, Mode.KERNEL)
    assert names_at(perfmill, recording, [KERNEL_BASE + 0x200], "--kallsyms", "given") == ["idle"]
    assert "refused given: it is of another kernel" in perfmill("fold", "--kallsyms", "given").err


def test_perf_inject_drops_the_address_of_the_kernels_first_symbol(perfmill):
    cache(perfmill, KALLSYMS)
    recording = Recording()
    recording.mmap(100, KERNEL_BASE + SLIDE, 0x300, "[kernel.kallsyms]", build_id=KERNEL_ID,
                   mode=Mode.KERNEL)
    assert names_at(perfmill, recording, [KERNEL_BASE + SLIDE + 0x200]) == ["idle"]


def test_a_kcore_directory_brings_its_list(perfmill, tmp_path):
    recording = kernel(build_id=None)
    recording.sample(KERNEL_BASE + 0x200)
    recording.write_directory(tmp_path / "perf.data", recording.records, [])
    put(tmp_path / "perf.data/kcore_dir/kallsyms", KALLSYMS)
    assert perfmill.totals("symbol") == {"idle": 1}


@pytest.mark.parametrize("moved, expected", [(0, ["fs_read", "fs_write", UNKNOWN]),
                                             (-0x1000, [UNKNOWN] * 3), (0x8000, [UNKNOWN] * 3)])
def test_a_module_must_be_where_the_list_has_it(perfmill, moved, expected):
    cache(perfmill, KALLSYMS)
    recording = kernel()
    recording.kernel_map(MODULE + moved, 0x4000, MODULE_PATH + ".xz")
    assert names_at(perfmill, recording, [MODULE + moved + at for at in (0, 0x80, 0x1010)]
                    ) == expected
    assert perfmill.totals("dso") == {"[my_fs]": 3}


MODULE_SOURCE = """
.macro function name
.type \\name, @function
\\name: .skip 24
.size \\name, 24
.endm
.text
function fs_read
.section .init.text, "ax"
function fs_init
.section .text.unlikely, "ax"
.balign 16
function fs_fail
"""


@pytest.mark.parametrize("suffix", ["", ".xz", ".gz", ".zst"])
def test_a_module_file_is_laid_out_as_the_kernel_does(perfmill, compile_program, tmp_path, suffix):
    module = compile_program(MODULE_SOURCE, "-r", "-nostdlib", "-Wl,--build-id=0x" + "ab" * 20,
                             suffix=".s")
    path = tmp_path / ("my-fs.ko" + suffix)
    if suffix == ".zst":
        run("zstd", module, "-o", path)
    else:
        put(path, {"": bytes, ".xz": lzma.compress, ".gz": gzip.compress}[suffix](
            module.read_bytes()))
    recording = kernel()
    recording.kernel_map(MODULE, 0x1000, str(path))
    recording.build_id(path, b"\xab" * 20, Mode.KERNEL)
    assert names_at(perfmill, recording, [MODULE + at for at in (0, 24, 32)]) == [
        "fs_read", UNKNOWN, "fs_fail"]


def test_vmlinux(perfmill, tmp_path):
    (tmp_path / "root/boot").mkdir(parents=True)
    vmlinux = elf.write(tmp_path / "root/boot/vmlinux-6.1.0-test", ["_text", "schedule"])
    address = [KERNEL_BASE + SLIDE + elf.FUNCTION_SIZE]
    for build_id, options, expected in [
        (elf.read(vmlinux).build_id, ["--symfs", "root"], "schedule"),
        (None, ["--vmlinux", vmlinux], "schedule"),
        (None, ["--symfs", "root"], UNKNOWN),
        (KERNEL_ID, ["--vmlinux", vmlinux], UNKNOWN),
    ]:
        assert names_at(perfmill, kernel(SLIDE, build_id), address, *options) == [expected]


def test_bpf_program(perfmill):
    recording = kernel()
    recording.ksymbol(MODULE, 0x100, "bpf_prog_0123_filter")
    assert names_at(perfmill, recording, [MODULE + 0x10]) == ["bpf_prog_0123_filter"]


@pytest.mark.parametrize("options", [[], ["-z"]])
def test_the_running_kernel_agrees_with_perf(perfmill, perf, record, options):
    if not int(Path("/proc/kallsyms").read_text().splitlines()[-1].split()[0], 16):
        pytest.skip("the kernel's addresses are hidden")
    path = record(["dd", "if=/dev/urandom", "of=/dev/null", "bs=512", "count=50000"], *options)
    expected = {}
    for line in perf("script", "-i", path, "-F", "ip,sym,dso").splitlines():
        if line.endswith("([kernel.kallsyms])"):
            expected[line.split()[1]] = expected.get(line.split()[1], 0) + 1
    if not expected:
        pytest.skip("the kernel may not be sampled")
    totals = perfmill.totals("dso,symbol", path, column="samples")
    assert {name: count for (dso, name), count in totals.items()
            if dso == "[kernel.kallsyms]"} == expected


@pytest.mark.parametrize("options", [[], ["-B"]])
def test_the_vdso_is_read_from_memory(perfmill, record, compile_program, options):
    program = compile_program(
        "#include <time.h>\n#include <sched.h>\nint main(void) { struct timespec t;"
        "for (int i = 0; i < 3000000; i++) clock_getres(CLOCK_MONOTONIC, &t); }", "-O1")
    totals = perfmill.totals("dso,symbol", record([program], "-F", "10000", *options))
    assert any(dso == "[vdso]" and "clock_getres" in name for dso, name in totals)


@pytest.mark.parametrize("bits, base, expected", [
    (64, 0x7f0000000000, "tick"), (64, 0xf7000000, UNKNOWN),
    (32, 0xf7000000, "tick"), (32, 0x7f0000000000, UNKNOWN)])
def test_a_vdso_serves_one_word_size(perfmill, compile_program, tmp_path, bits, base, expected):
    vdso = compile_program("void tick(void) {}", "-shared", "-nostdlib", "-Wl,-z,noseparate-code",
                           compiler={64: "gcc", 32: "i686-linux-gnu-gcc"}[bits])
    put(tmp_path / "files/vdso", vdso.read_bytes())
    recording = Recording()
    at = recording.load(100, vdso, base=base, name="[vdso]")
    assert names_at(perfmill, recording, [at["tick"]], "--symbol-dir", "files") == [expected]


@pytest.mark.parametrize("command", [["info"], ["annotate", "work"]])
def test_many_inputs_take_little_more_memory_than_one(perfmill, need, tmp_path, command):
    if perfmill.sanitized:
        pytest.skip("sanitizers hold on to freed memory")
    filler = "".join(f"{KERNEL_BASE + 0x1000 + 16 * i:x} d {'x' * 60}{i}\n" for i in range(30000))
    cache(perfmill, KALLSYMS + filler)
    recording = kernel()
    at = recording.load(100, elf.write(tmp_path / "app", ["work", *map(str, range(40000))]))
    recording.sample(at["work"])
    recording.sample(KERNEL_BASE + 0x200)
    recording.write(tmp_path / "perf.data")

    def peak_kib(count):
        result = perfmill(*command, "-j2", *["perf.data"] * count,
                          wrapper=[need("time"), "-f", "%M"])
        assert ("nop" if "work" in command else "proven by build id") in result.out
        return int(result.err.split()[-1])

    assert peak_kib(60) - peak_kib(2) < 20000
