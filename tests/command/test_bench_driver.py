"""The benchmark driver's limits and verdicts, on commands whose behaviour is known."""

import sys

import pytest

from bench.driver import table
from bench.driver.measure import Limits, Measurement, measure
from bench.driver.model import Job, Peer, Workload
from bench.driver.workshop import Workshop

HUNGRY = f"{sys.executable} -c \"b'x' * 100_000_000\""


@pytest.fixture
def workshop(tmp_path, need):
    need("time")
    return Workshop(tmp_path.parent, tmp_path.name)


def test_a_slow_command_is_stopped(workshop):
    slow = measure("sleep 50 | cat", workshop, Limits(0.1, 500, 1, 0))
    assert slow == Measurement(0.1, stopped=True)


def test_memory_is_weighed_and_capped(workshop):
    assert 100 < measure(HUNGRY, workshop, Limits(50, 500, 1, 0)).megabytes < 150
    assert "MemoryError" in measure(HUNGRY, workshop, Limits(50, 80, 1, 0)).failure


@pytest.mark.parametrize("theirs, cells", [
    (Measurement(20), ["10.0x", "10x"]),
    (Measurement(19), ["9.5x", "10x MISSED"]),
    (Measurement(19, stopped=True), ["> 9.5x", "10x not shown"]),
    (Measurement(failure="crashed"), ["", "10x"]),
])
def test_a_target_is_met_only_by_a_measured_ratio(theirs, cells):
    job = Job("job", Workload("workload", "", print), "perfmill")
    outcome = table.Outcome(job, Measurement(2), Measurement(1), [(Peer("peer", "", 10), theirs)])
    assert table.rows_of(outcome)[0][-2:] == cells
