"""Writing the HTML page and inverted SVGs. `make bench-page` times the page in a browser."""

from bench.convert import FOLD, export
from bench.driver.model import Job
from bench.engine import BUILD, NODE

JOBS = [job for workload in (NODE, BUILD) for job in [
    export("html", workload, "a.html", FOLD),
    Job(f"inverted-{workload.name}", workload, "perfmill export --inverted -o {out}/a.svg",
        (FOLD,))]]
