"""Programs other than those of the targets, as every kind of input, both large and tiny.

They show whether the speed holds beyond those. Each folder also has perf.data.old, another run to
compare with.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from bench.driver.model import Workload
from bench.driver.workshop import PERFMILL, PROGRAMS, Workshop


@dataclass(frozen=True)
class Size:
    suffix: str
    seconds: int
    rate: int  # far above perf's default where large, so that recording takes seconds
    messages: int


LARGE, TINY = Size("", 8, 25000, 1500), Size("-tiny", 1, 1000, 3)


def record_java(workshop: Workshop, size: Size, options: str = "", piped: bool = False) -> None:
    workshop.run(f"javac -Xlint:all -Werror -d . {PROGRAMS}/Compile.java")
    workshop.record(
        f"-F {size.rate} -g {options}",
        "java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
        f"Compile {PROGRAMS}/Compile.java {size.seconds}{' | cat >perf.data' * piped}",
        output="-" if piped else "perf.data")
    workshop.keep_jit_map(int((workshop.folder / "pid").read_text()))
    workshop.run("rm -r classes* Compile.class pid")


def record_perl(workshop: Workshop, size: Size) -> None:
    workshop.record(f"-F {size.rate // 5} --call-graph dwarf",
                    f"perl {PROGRAMS}/manuals.pl {size.seconds}")


def record_scheduler(workshop: Workshop, size: Size) -> None:
    workshop.record("-g", f"perf bench sched messaging --pipe --group 5 --nr_loops {size.messages}",
                    event="sched:sched_switch,sched:sched_waking")


def record_shell(workshop: Workshop, size: Size) -> None:
    workshop.record(f"-F {size.rate} -g", f"bash {PROGRAMS}/words.sh {size.seconds}")


def recorded_twice(name: str, description: str, record: Callable[[Workshop, Size], None],
                   needs: tuple[str, ...], size: Size) -> Workload:
    def make(workshop: Workshop) -> None:
        record(workshop, size)
        record(workshop, size)  # perf renames the first

    return Workload(name + size.suffix, description, make, ("perf", *needs))


def java_form(java: Workload, name: str, how: str, record: Callable[[Workshop], None],
              floor: str) -> Workload:
    def make(workshop: Workshop) -> None:
        record(workshop)
        (workshop.folder / "perf.data.old").symlink_to(f"../{java.name}/perf.data")

    return replace(java, name=name, description=f"{java.name} again, recorded {how}", make=make,
                   after=(java,), floor=floor)


def converted(java: Workload, name: str, ending: str, floor: str) -> Workload:
    def make(workshop: Workshop) -> None:
        for side, recording in [("base", "perf.data.old"), ("new", "perf.data")]:
            workshop.run(f"{PERFMILL} export -o {side}.{ending} ../{java.name}/{recording}")

    return Workload(name, f"{java.name}, exported as .{ending}", make, (), (java,), floor)


class Workloads:
    def __init__(self, size: Size) -> None:
        how_long = f"for {size.seconds} s"
        self.java = java = recorded_twice(
            "java", f"javac in eight threads {how_long}, with frame pointers and a JIT map",
            record_java, ("java", "javac"), size)
        self.perl = recorded_twice(
            "perl", f"Debian's stripped perl formatting manuals {how_long}, with stack copies",
            record_perl, ("perl",), size)
        self.scheduler = recorded_twice(
            "sched", f"200 processes passing {size.messages:,} rounds of messages, as scheduler "
            "tracepoints with stacks", record_scheduler, (), size)
        self.shell = recorded_twice(
            "shell", f"pipelines of eight small tools {how_long}", record_shell, (), size)

        def record_compressed(workshop: Workshop) -> None:
            record_java(workshop, size, "-z")
            workshop.extract_zstd_stream()

        self.compressed = java_form(java, f"java-z{size.suffix}", "with -z", record_compressed,
                                    "zstd -dc payload.zst")
        self.pipe = java_form(java, f"java-pipe{size.suffix}", "into a pipe",
                              partial(record_java, size=size, piped=True), "cat perf.data | cat")
        self.directory = java_form(java, f"java-dir{size.suffix}", "with --threads",
                                   partial(record_java, size=size, options="--threads"),
                                   "find perf.data -type f -exec cat {} +")
        self.pprof = converted(java, f"pprof{size.suffix}", "pb.gz", "gzip -dc new.pb.gz")
        self.folded = converted(java, f"folded{size.suffix}", "folded", "cat new.folded")
