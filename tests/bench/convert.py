"""`export` and `script`, and reading pprof and folded stacks."""

import shutil

from bench.driver.model import Job, Peer, Workload
from bench.driver.workshop import PERFMILL, Workshop
from bench.engine import BUILD, NODE


def convert_node(workshop: Workshop) -> None:
    workshop.run(f"{PERFMILL} export -o node.pb.gz ../node/perf.data")
    workshop.run(f"{PERFMILL} export -o node.folded ../node/perf.data")


def record_tracepoints(workshop: Workshop) -> None:
    workshop.record("", "sh -c 'for i in 1 2 3; do find /usr/share -size +100M; done || true'",
                    event="raw_syscalls:sys_enter,raw_syscalls:sys_exit,sched:sched_switch")


STORED = Workload("stored", "the node workload as pprof and as folded stacks", convert_node,
                  needs=(), after=(NODE,), floor="cat node.folded")
SYSCALLS = Workload("syscalls", "the system calls of find, as tracepoints", record_tracepoints)

# Debian has flamegraph.pl but not its companion, so perf's own collapser may have to stand in.
COLLAPSE = ("perf script | stackcollapse-perf.pl" if shutil.which("stackcollapse-perf.pl")
            else "perf script report stackcollapse")
FLAMEGRAPH = shutil.which("flamegraph.pl") or "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
PIPELINE = Peer("perf to flamegraph.pl", f"{COLLAPSE} | perl {FLAMEGRAPH}", 100)
SAMPLY = Peer("samply import", "samply import --save-only -o {out}/a.json.gz perf.data", 5)
FOLD = Peer("perfmill fold", "perfmill fold", 0.5)  # an export may take twice as long


def export(name: str, workload: Workload, file: str, *peers: Peer) -> Job:
    return Job(f"{name}-{workload.name}", workload, f"perfmill export -o {{out}}/{file}", peers)


JOBS = [
    *(Job(f"script-{workload.name}", workload, "perfmill script",
          (Peer("perf script", "perf script", target),))
      for workload, target in [(NODE, 15), (BUILD, 10), (SYSCALLS, None)]),
    Job("csv-build", BUILD, "perfmill script --format csv"),
    export("svg", NODE, "a.svg", PIPELINE, FOLD),
    export("svg", BUILD, "a.svg", FOLD),
    *(job for workload in (NODE, BUILD) for job in [
        export("pprof", workload, "a.pb.gz", FOLD),
        export("callgrind", workload, "callgrind.out", FOLD),
        export("firefox", workload, "a.firefox.json.gz", SAMPLY),
        export("speedscope", workload, "a.speedscope.json")]),
    Job("read-pprof", STORED, "perfmill report --children node.pb.gz",
        (Peer("go tool pprof", "env CGO_ENABLED=0 go tool pprof -top node.pb.gz"),)),
    Job("read-folded", STORED, "perfmill export -o {out}/a.svg node.folded",
        (Peer("flamegraph.pl", f"perl {FLAMEGRAPH} node.folded"),)),
]
