"""One large function, annotated."""

from bench.driver.model import Job, Peer
from bench.stacks import PYTHON

LOOP = "_PyEval_EvalFrameDefault"
PERF = Peer("perf annotate", f"perf annotate --stdio {LOOP}", 4)

JOBS = [
    Job("annotate-python", PYTHON, f"perfmill annotate {LOOP}", (PERF,)),
    # As perf does, this leaves the stacks unread.
    Job("annotate-flat-python", PYTHON, f"perfmill annotate --no-children {LOOP}", (PERF,)),
]
