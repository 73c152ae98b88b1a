"""Programs that were not used for tuning

Each cell has perfmill's time, and its ratio to the peer whose target is hardest to meet. The target
is 4x, or for an export that is set against `fold`, 0.5x. On java, perl and shell, and for the
report of java-z, it is that of the like job on the other programs.
"""

from dataclasses import replace

from bench.driver.model import Job
from bench.other_programs import LARGE, Workloads
from bench.matrix import all_jobs

# By workload, task and the first word of the peer's name.
LARGE_INPUT = {"diff perf": 10, "dump perf": 20}
FRAME_POINTERS = {**LARGE_INPUT, "report perf": 25, "graph perf": 100, "fold samply": 35,
                  "firefox samply": 5}
TARGETS = {
    "java": {**FRAME_POINTERS, "script perf": 15, "svg perf": 100},
    "shell": {**FRAME_POINTERS, "script perf": 15},
    "perl": {**LARGE_INPUT, "inline hotspot-perfparser": 15},
    "java-z": {"report perf": 15},
}


def with_targets(job: Job) -> Job:
    targets = TARGETS.get(job.workload.name, {})
    return replace(job, peers=tuple(
        replace(peer, target=targets.get(f"{job.task} {peer.name.split()[0]}", peer.target))
        for peer in job.peers))


GRID = True
JOBS = [with_targets(job) for job in all_jobs(Workloads(LARGE))]
