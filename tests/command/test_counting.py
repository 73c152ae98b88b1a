"""The shortcuts of counting, naming and ordering give what the plain way would."""

import random
from collections import Counter

import pytest

from support import elf
from support.perfdata import PID, Event, Marker, Recording


@pytest.mark.parametrize("seed", range(3))
def test_a_chain_means_the_same_whichever_came_before_it(perfmill, tmp_path, seed):
    """Only the outer words that differ from the last chain's are read, unless they must be swapped.
    Each address begins a function, so that it has another name as a return address."""
    library, results = elf.write(tmp_path / "lib.so", list("abcd")), []
    for order in "<>":
        chance, recording = random.Random(seed), Recording(Event(max_stack=9), order=order)
        at = recording.load(PID, library)
        words = [at["b"], at["c"], at["d"]] * 6 + [0, Marker.USER, Marker.KERNEL, Marker.GUEST_USER]
        chain = []
        for _ in range(3000):
            kept = chain[chance.randint(0, len(chain)):][-9:]
            chain = chance.choices(words, k=chance.randrange(5)) + kept
            recording.sample(at["b"], chain=[Marker.USER] * chance.randrange(2) + chain)
        path = recording.write(tmp_path / "perf.data")
        results.append((perfmill.folded(path), perfmill.json("info", path)["stacks"]))
    assert results[0] == results[1]
    assert len(results[0][0]) > 300 and results[0][1]["cut_by_depth_limit"]


def test_tens_of_thousands_of_addresses_in_one_binary(perfmill, tmp_path):
    """They are named some thousands at a time, and a function may lie across the border."""
    chance, recording, expected = random.Random(1), Recording(), Counter()
    functions = recording.load(PID, elf.write(tmp_path / "lib.so", [f"f{i}" for i in range(3000)]))
    for name, start in functions.items():
        for offset in chance.choices(range(elf.FUNCTION_SIZE), k=chance.randint(1, 15)):
            recording.sample(start + offset)
            expected[name] += 1
    assert perfmill.totals("symbol", recording.write(tmp_path / "perf.data"),
                           column="samples") == expected


@pytest.mark.parametrize("keys", ["comm,symbol", "symbol,dso,comm", "dso,tid,symbol"])
def test_rows_that_tie_are_in_the_order_of_their_keys(perfmill, tmp_path, keys):
    chance, recording, addresses = random.Random(1), Recording(), {}
    libraries = [elf.write(tmp_path / f"lib{n}.so", [f"f{i * (n + 1)}" for i in range(300)])
                 for n in range(3)]
    for pid in 9, 10, 200, 31:
        recording.comm(pid, f"app{pid % 3}")
        addresses[pid] = [address for library in libraries
                          for address in recording.load(pid, library).values()]
    for pid in chance.choices(list(addresses), k=5000):
        recording.sample(chance.choice(addresses[pid]), pid)
    rows = [(-int(row["period"]), *(int(row[key]) if key == "tid" else row[key]
                                    for key in keys.split(",")))
            for row in perfmill.csv("report", "--sort", keys, recording.write(tmp_path / "data"))]
    assert len(rows) > 1000 and rows == sorted(set(rows))
