"""Recordings from other people's machines, against what perf 6.12 says of them."""

from collections import Counter

import pytest

from support.programs import CORPUS, parse_csv

INDEX = parse_csv((CORPUS / "index.csv").read_text()) if CORPUS.is_dir() else []
DAMAGED = {"unfinished.data", "pipe-zero-size-record-3.2.data"}
# Without a corpus there is one case, which its fixture skips with the reason.
FILES = pytest.mark.parametrize("name", [row["file"] for row in INDEX] or ["none"])


def tally(rows):
    table = Counter()
    for row in rows:
        for column in ("samples", "period"):
            table[row["event"], row["comm"], row["dso"], column] += int(row[column])
    return table


@FILES
def test_every_sample_record_is_read(perfmill, corpus, name):
    listed, = (int(row["sample_records"]) for row in INDEX if row["file"] == name)
    info = perfmill.json("info", corpus / name)
    assert info["sample_records"] >= listed if name in DAMAGED else info["sample_records"] == listed
    assert any(problem["kind"] == "damage" for problem in info["problems"]) == (name in DAMAGED)


@pytest.mark.parametrize("name", [path.stem for path in sorted(CORPUS.glob("expected/*.csv"))]
                         or ["none"])
def test_samples_and_periods_by_event_comm_and_binary(perfmill, corpus, name):
    expected = parse_csv((corpus / f"expected/{name}.csv").read_text())
    found = perfmill.csv("report", "--sort", "comm,dso", corpus / f"{name}.data")
    assert tally(found) == tally(expected)


@FILES
def test_stacks_weigh_what_the_report_does(perfmill, corpus, name):
    periods = perfmill.totals("event", corpus / name)
    stacks = perfmill.folded(corpus / name)
    assert sum(stacks.values()) in (*periods.values(), sum(periods.values()))
