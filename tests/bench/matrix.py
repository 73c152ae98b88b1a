"""Every command and format, on each of the other programs."""

from dataclasses import replace

from bench.driver.model import Job, Peer, Workload
from bench.other_programs import Workloads
from bench.peers import (FLAMEGRAPH, FOLD, NO_SLOWER_THAN_FOLD, PERF_FLAT, PERF_GRAPH, PERFPARSER,
                         PIPELINE, PPROF, SAMPLY, SCRIPT, export, export_command)

VERDICTS = (0, 1, 3)
COLLECTOR = "G1ParScanThreadState::trim_queue_to_threshold"  # where the JVM spends the most


def comparisons(workload: Workload, files: str, *peers: Peer) -> list[Job]:
    """No other tool gives a verdict, so `check` too is set against a plain comparison."""
    return [Job("diff", workload, f"perfmill diff {files}", peers),
            Job("check", workload, f"perfmill check {files}", peers, statuses=VERDICTS)]


def on_recording(workload: Workload, symbol: str = "", for_samply: bool = True,
                 drawer: Peer = PIPELINE) -> list[Job]:
    def job(task: str, arguments: str, *peers: Peer) -> Job:
        return Job(task, workload, f"perfmill {arguments}", peers)

    samply = [Peer("samply import", SAMPLY)] * for_samply
    return [
        job("report", "report", Peer("perf report", PERF_FLAT)),
        job("graph", "report --children -g", Peer("perf report", PERF_GRAPH)),
        job("fold", "fold", SCRIPT, *samply),
        job("script", "script", SCRIPT),
        job("csv", "script --format csv", SCRIPT),
        export("svg", workload, drawer),
        # Both viewers also open the text of `perf script`.
        export("firefox", workload, SCRIPT, *samply),
        export("speedscope", workload, SCRIPT),
        *(export(task, workload, FOLD) for task in ("html", "pprof", "callgrind")),
        job("info", "info", NO_SLOWER_THAN_FOLD),
        job("dump", "dump", Peer("perf report -D", "perf report -D")),
        *[job("annotate", f"annotate {symbol}",
              Peer("perf annotate", f"perf annotate --stdio {symbol}"))] * bool(symbol),
        *comparisons(workload, "perf.data.old perf.data", Peer("perf diff", "perf diff")),
    ]


def from_standard_input(job: Job) -> Job:
    """perf reads standard input unasked where that is a pipe. `perf diff` refuses this form."""
    def fed(command: str) -> str:
        return f"cat perf.data | {command}{' -' * command.startswith('perfmill')}"

    if job.task in ("diff", "check"):
        return replace(job, peers=())
    return replace(job, command=fed(job.command),
                   peers=tuple(replace(peer, command=fed(peer.command)) for peer in job.peers))


def on_stored(workload: Workload, ending: str, peers: dict[str, Peer]) -> list[Job]:
    fold = replace(FOLD, command=f"{FOLD.command} new.{ending}")
    peers = {"html": fold, "pprof": fold, "callgrind": fold, **peers}
    commands = {"report": "perfmill report", "graph": "perfmill report --children -g",
                "fold": "perfmill fold", "info": "perfmill info",
                **{task: export_command(task)
                   for task in ("svg", "speedscope", "html", "pprof", "callgrind")}}

    def peers_of(task: str) -> tuple[Peer, ...]:
        return (peers[task],) if task in peers else ()

    return [*(Job(task, workload, f"{command} new.{ending}", peers_of(task))
              for task, command in commands.items()),
            *comparisons(workload, f"base.{ending} new.{ending}", *peers_of("diff"))]


def all_jobs(workloads: Workloads) -> list[Job]:
    perl, scheduler = workloads.perl, workloads.scheduler
    pprof = {task: Peer("go tool pprof", f"{PPROF} {options} new.pb.gz") for task, options in [
        ("report", "-top"), ("graph", "-tree"), ("fold", "-traces"),
        ("diff", "-top -diff_base base.pb.gz")]}
    return [
        *on_recording(workloads.java, COLLECTOR),
        *on_recording(perl, "Perl_hv_common"),
        *on_recording(workloads.shell, "do_lookup_x"),
        # samply reads none of the rest. perf's collapser skips tracepoints, so there the SVG is
        # set against the pipeline's first stage alone.
        *on_recording(scheduler, for_samply=False, drawer=SCRIPT),
        *on_recording(workloads.compressed, COLLECTOR, for_samply=False),
        *map(from_standard_input, on_recording(workloads.pipe, COLLECTOR, for_samply=False)),
        *on_recording(workloads.directory, COLLECTOR, for_samply=False),
        *on_stored(workloads.pprof, "pb.gz", pprof),
        *on_stored(workloads.folded, "folded",
                   {"svg": Peer("flamegraph.pl", f"{FLAMEGRAPH} new.folded")}),
        Job("inline", perl, "perfmill fold",
            (Peer("hotspot-perfparser", f"{PERFPARSER} --input perf.data"),)),
        Job("off-cpu", scheduler, "perfmill fold --off-cpu",
            (Peer("perf sched timehist", "perf sched timehist"),)),
    ]
