"""The benchmark driver's limits and verdicts, on commands whose behaviour is known."""

import sys
from dataclasses import replace

import pytest

from bench import serial
from bench.driver import table
from bench.driver.__main__ import find_sections
from bench.driver.measure import Limits, Measurement, measure
from bench.driver.model import Job, Peer, Workload
from bench.driver.runner import Outcome, Runner
from bench.driver.workshop import Workshop

pytestmark = pytest.mark.unsanitized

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


def outcome_of(*peers):
    job = Job("job", Workload("workload", "", print), "perfmill")
    return Outcome(job, Measurement(2), Measurement(1),
                   [(Peer(name, "", 10), theirs) for name, theirs in zip("ab", peers)])


@pytest.mark.parametrize("theirs, cell", [
    (Measurement(20), "10.0x"),
    (Measurement(19), "**9.5x**"),
    (Measurement(24, stopped=True), "> 12.0x"),
    (Measurement(19, stopped=True), "**> 9.5x**"),
    (Measurement(failure="crashed"), ""),
])
def test_a_target_is_met_only_by_a_measured_ratio(theirs, cell):
    assert table.rows_of([outcome_of(theirs)])[1][-2:] == [cell, "10x"]


def test_the_grid_shows_the_fastest_peer():
    assert table.grid_of([outcome_of(Measurement(50), Measurement(30))]) == [
        ["Task", "workload", "Peers"], ["floor", "1 s", ""], ["job", "2 s<br>15.0x", "a, b"]]


def test_a_peer_is_stopped_once_it_shows_its_target_unless_the_job_is_exact(workshop):
    job = Job("job", Workload("workload", "", print, floor="true"), "true",
              (Peer("peer", "sleep 0.5", 0.01),))
    runner = Runner(Limits(50, 500, 1, 0.05))
    assert runner.run(job, workshop).peers[0][1].stopped
    assert runner.run(replace(job, exact=True), workshop).peers[0][1].seconds >= 0.5


@pytest.mark.parametrize("old, new, winner", [
    ("sleep 0.5", "true", "7.2"), ("true", "sleep 0.5", "6.1"), ("sleep 0.1", "false", "6.1")])
def test_the_faster_perf_that_works_is_the_peer(workshop, tmp_path, monkeypatch, old, new, winner):
    for version, work in ("6.1", old), ("7.2", new):
        perf = tmp_path / version / "perf"
        perf.parent.mkdir()
        perf.write_text(f'#!/bin/sh\n[ "$1" = version ] && exec echo perf {version}.9\n'
                        f'cat\n{work}\n')
        perf.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "6.1"), prepend=":")
    peer, _ = Runner(Limits(50, 500, 1, 0), perf).measure_peer(
        Peer("perf", "echo perf data | perf report"), Workshop(tmp_path.parent, tmp_path.name),
        Limits(50, 500, 1, 0))
    assert peer.name == f"perf ({winner})"


def test_time_is_serial_while_no_second_thread_can_work():
    slices = [{"start": 1}, {"sort": 1, "wait [blocked]": 1}, {"count": 1.75},
              {"count": 1, "count [preempted]": 1}, {"sort": 1.5, "wait [blocked]": 0.5},
              {"read [blocked]": 2}, {"sort": 1, "sched_yield": 1}]
    alone, whole = serial.time_alone(
        {"time": str(time), "symbol": name, "parent": name,
         "period": str(int(threads * serial.SLICE))}
        for time, symbols in enumerate(slices) for name, threads in symbols.items())
    assert whole == 7 * serial.SLICE
    assert +alone == {"start": serial.SLICE, "sort": 2.5 * serial.SLICE, "[blocked]": serial.SLICE}


def test_no_two_jobs_have_one_name():
    names = [job.name for jobs in find_sections([], True).values() for job in jobs]
    assert len(names) == len(set(names)) > 100
