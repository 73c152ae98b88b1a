"""perf judges the writer that the other tests rely on."""

import pytest

from support.perfdata import (PID, USUAL_FIELDS, Branch, Event, Field, Recording,
                              recording_of_stacks)

STACKS = {"main;parse;scan": 30, "main;parse": 12, "main;emit": 7}


def stacks_by_perf(perf, path):
    stacks = {}
    for sample in perf("script", "-i", path, "-F", "comm,period,ip,sym").strip().split("\n\n"):
        (comm, period), *frames = (line.split() for line in sample.splitlines())
        assert comm == "app"
        stacks[";".join(name for _, name in reversed(frames))] = int(period)
    return stacks


@pytest.mark.parametrize("form, order, compress", [
    ("file", "<", False), ("file", ">", False), ("pipe", "<", False), ("directory", "<", False),
    ("file", "<", True)])
def test_perf_reads_each_form(perf, tmp_path, form, order, compress):
    recording = recording_of_stacks(tmp_path, STACKS, order=order)
    if compress:
        recording.compress(chunk=100)
    assert stacks_by_perf(perf, recording.write(tmp_path / "perf.data", form)) == STACKS


def test_perf_finds_the_fields_after_those_of_varying_size(perf, tmp_path):
    fields = (USUAL_FIELDS | Field.RAW | Field.BRANCH_STACK | Field.REGS_USER | Field.STACK_USER
              | Field.WEIGHT | Field.DATA_SRC | Field.TRANSACTION | Field.REGS_INTR
              | Field.PHYS_ADDR | Field.CGROUP | Field.DATA_PAGE_SIZE | Field.CODE_PAGE_SIZE)
    recording = Recording(Event(fields=fields, branch_type=Branch.ANY | Branch.HW_INDEX,
                                user_registers=0b101, interrupt_registers=0b1, stack_size=32))
    recording.comm(PID, "app")
    recording.bystanders()
    recording.sample(0x1000, raw=b"abcde", branches=[(1, 2)], registers={2: 0x77}, stack=b"x" * 8,
                     weight=4321)
    path = recording.write(tmp_path / "perf.data")
    words = perf("script", "-i", path, "-F", "weight,uregs,phys_addr,code_page_size").split()
    assert {"4321", "CX:0x77", "7000", "4K"} <= set(words)
