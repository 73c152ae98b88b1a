"""Records a pool of runs of each program, at each amount of work, in shuffled order."""
import random
import resource
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

SOURCES = Path(__file__).resolve().parent / "programs"
SAMPLES = 10_000
# Runs for each percentage of the target function's usual work.
RUNS = {100: 30, 110: 12, 125: 10, 200: 4}


@dataclass
class Program:
    name: str
    command: list[str]
    tuned_on: bool
    # The function whose work the last argument scales. Without one, slowdowns are injected.
    target: str | None = None
    stacks: bool = False
    build: list[str] = field(default_factory=list)


def gcc_program(name: str) -> str:
    if not shutil.which("gcc"):
        return name
    return subprocess.check_output(["gcc", f"-print-prog-name={name}"], text=True).strip()


def programs(folder: Path) -> list[Program]:
    def built(name: str) -> str:
        return str(folder / "bin" / name)

    def cc(name: str, source: str, *flags: str) -> list[str]:
        return ["cc", "-O2", "-o", built(name), str(SOURCES / source), *flags, "-lm"]

    return [
        Program("mixed", [built("mixed")], True, "checksum", True,
                cc("mixed", "mixed.c", "-g", "-fno-omit-frame-pointer")),
        Program("node", ["node", "--perf-basic-prof", "--no-logfile-per-isolate",
                         str(SOURCES / "records.js")], True, "checksum", True),
        Program("gcc", [gcc_program("cc1"), "-quiet", "-O2", "input.c", "-o", "input.s"], True),
        Program("cpython", ["python3-dbg", str(SOURCES / "records.py")], True, "x_divrem", True),
        Program("lua", [built("lua"), str(SOURCES / "records.lua")], True, "str_reverse",
                build=cc("lua", "lua_host.c", "-l:liblua5.4.a")),
        Program("sqlite", [built("sqlite")], False, "patternCompare",
                build=cc("sqlite", "sqlite_host.c", "-l:libsqlite3.a")),
        Program("perl", ["perl", str(SOURCES / "records.pl")], False, "Perl_pp_uc"),
        # The installed compiler is stripped.
        Program("go", [built("compile"), "-p", "input", "-o", "input.o", "input.go"], False,
                stacks=True, build=["go", "build", "-o", built("compile"), "cmd/compile"]),
    ]


def write_compiler_inputs(folder: Path) -> None:
    c, go = [], ["package input"]
    for n in range(200):
        step = f"if (a[i] % {n + 2} > i) {{ s += a[i] * {n} }} else {{ a[i / 2] ^= s >> {n % 9} }}"
        go.append(f"func F{n}(a []int, m map[int]string) (s int) {{ for i := range a {{ {step};"
                  f' m[s] += "{n}"; a = append(a, len(m[i])) }}; return }}')
        if n < 100:
            c.append(f"int f{n}(int *a, int n) {{ int s = 0; for (int i = 0; i < n; i++)"
                     f" {step.replace(' }', '; }')} return s; }}")
    (folder / "input.c").write_text("\n".join(c) + "\n")
    (folder / "input.go").write_text("\n".join(go) + "\n")


def prepare(program: Program, folder: Path) -> bool:
    """Builds the program if it needs that. False if this machine cannot run it."""
    (folder / "bin").mkdir(parents=True, exist_ok=True)
    if program.build and shutil.which(program.build[0]) and not shutil.which(program.command[0]):
        subprocess.run(program.build, cwd=folder, check=False)
    return bool(shutil.which(program.command[0]))


def command_for(program: Program, percent: int) -> list[str]:
    return program.command + ([str(percent)] if program.target else [])


def cpu_seconds(command: list[str], folder: Path) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return used() - before


def record(program: Program, folder: Path) -> None:
    """Fills folder/NAME/ with PERCENT-N.data, unless an earlier call has finished doing so."""
    runs = folder / program.name
    if (runs / "done").exists():
        return
    runs.mkdir(exist_ok=True)
    write_compiler_inputs(folder)
    seconds = min(cpu_seconds(command_for(program, 100), folder) for _ in range(2))
    # Sampling this often lengthens a run by more than a fifth, so there are samples to spare.
    period = int(1.2 * seconds * 1e9 / SAMPLES)
    plan = [(percent, n) for percent, count in RUNS.items() for n in range(count)
            if program.target or percent == 100]
    random.Random(program.name).shuffle(plan)
    for percent, n in plan:
        subprocess.run(["perf", "record", "-q", "-N", "--no-bpf-event", "-m", "8M",
                        "-e", "cpu-clock", "-c", str(period), *(["-g"] if program.stacks else []),
                        "-o", str(runs / f"{percent}-{n}.data"), *command_for(program, percent)],
                       cwd=folder, check=True, stdout=subprocess.DEVNULL)
    (runs / "done").touch()
