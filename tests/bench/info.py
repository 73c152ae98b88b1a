"""`info`, which reads and judges every stack."""

from bench.driver.model import Job, Peer
from bench.engine import BUILD, NODE, PERF_FLAT

# The nearest that perf comes: the header, the losses, and a row for each process and binary.
JOBS = [
    Job(f"info-{workload.name}", workload, "perfmill info",
        (Peer("perf report", f"{PERF_FLAT} --header --sort pid,dso"),))
    for workload in (NODE, BUILD)
]
