"""The same programs, in tiny recordings"""

from bench.other_programs import TINY, Workloads
from bench.matrix import all_jobs

GRID = True
JOBS = all_jobs(Workloads(TINY))
