"""Large texts are read in parts on several threads, with the same result as on one."""

import random

import pytest

pytestmark = pytest.mark.threads

HEADING = "app     7 [000]     9.000001:"
LATE_LINES = {
    "nothing": "",
    "another event": f"{HEADING} 5 page-faults: \n\t{1:16x} fault+0x1 (/bin/app)\n\n",
    "a record": f"{HEADING} PERF_RECORD_COMM: app:3/7\n",
    "a broken frame": f"{HEADING} 5 cycles: \n\t{1:16x} cut+0x1 (/bi\n\n",
    "a message": "Warning:\nProcessed 9 events and lost 2 chunks!\n",
    "a stray frame": f"\t{1:16x} stray+0x1 (/bin/app)\n",
}


@pytest.fixture(scope="module")
def samples():
    """9 MB with ties in time, and names that only some stretches have."""
    chance = random.Random(1)

    def frame(step):
        name = chance.choice(["[unknown]", f"f{step // 3000}_{chance.randrange(40)}+0x1"])
        return f"\t{chance.randrange(4096):16x} {name} (/lib/lib{step // 9000 % 3}.so)\n"

    return [f"app{step % 3} {7 + step % 5:5} [00{step % 2}] {1 + step // 4 / 1000:12.6f}: "
            f"{1 + step % 9:10} cycles: \n"
            f"{''.join(frame(step) for _ in range(chance.randrange(9)))}\n"
            for step in range(40_000)]


def assert_same_in_parts(perfmill, path, *commands, status=0):
    for command in commands:
        one, four = (perfmill(*command.split(), "--jobs", jobs, path, status=status)
                     for jobs in (1, 4))
        assert (four.stdout, four.err) == (one.stdout, one.err)
    return one


def test_sound_script_text(perfmill, samples, tmp_path):
    (path := tmp_path / "perf.txt").write_text("".join(samples))
    assert_same_in_parts(perfmill, path, "export --to speedscope", "info --format json",
                         "report --sort cpu,tid,dso,symbol", "fold --time 20%-70%",
                         "fold --time 3,8")
    assert sum(perfmill.folded("--weight", "samples", "--jobs=4", path).values()) == len(samples)


@pytest.mark.parametrize("kind", LATE_LINES)
@pytest.mark.parametrize("place", [5000, 25_000])
def test_script_text_with_a_surprise(perfmill, samples, tmp_path, kind, place):
    """The line numbers of a second fault, at the end, count the lines of all parts."""
    (path := tmp_path / "perf.txt").write_text(
        "".join([*samples[:place], LATE_LINES[kind], *samples[place:], "app     7 99.0"]))
    assert "line " in assert_same_in_parts(perfmill, path, "info").out


@pytest.mark.parametrize("callers, says", [
    ("", False), (f"\t{1:16x} outer+0x1 (/bin/app)\n", True)])
def test_the_last_frame_is_judged_by_all_parts(perfmill, samples, tmp_path, callers, says):
    rare = f"{HEADING} 1 cycles: \n\t{1:16x} rare+0x1 (/bin/app)\n"
    (path := tmp_path / "perf.txt").write_text(
        "".join([*samples[:25_000], rare, callers, "\n", *samples[25_000:], rare]))
    text = assert_same_in_parts(perfmill, path, "info").out
    assert ("outer callers are lost" in text, "may be cut off" in text) == (says, False)


@pytest.fixture(scope="module")
def folded_lines():
    """9 MB in which stacks recur far apart, with fractions that are rounded only in their sums."""
    chance = random.Random(2)
    return [";".join(f"function_with_a_long_name_{chance.randrange(3)}"
                     for _ in range(chance.randint(1, 9)))
            + f"{';rare' * (step % 9000 == 0)} {chance.randrange(40) / 16}\n"
            for step in range(64_000)]


def test_sound_folded_stacks(perfmill, folded_lines, tmp_path):
    (path := tmp_path / "a.folded").write_text("".join(folded_lines))
    assert_same_in_parts(perfmill, path, "report --format csv", "export --to pprof", "fold")
    assert sum(float(line.split()[1]) for line in perfmill("fold", "-j4", path).out.splitlines()
               ) == sum(float(line.split()[1]) for line in folded_lines)


def test_a_fault_in_folded_stacks_has_its_line(perfmill, folded_lines, tmp_path):
    (path := tmp_path / "a.folded").write_text(
        "".join([*folded_lines[:40_000], "main;unweighed\n", *folded_lines[40_000:], "again\n"]))
    assert "line 40001: " in assert_same_in_parts(perfmill, path, "fold", status=2).err


def test_a_stray_cr_ends_no_line_wherever_a_chunk_begins(perfmill, samples, tmp_path):
    """Nearly every line holds one, so some do that begin a chunk or a part."""
    text = "".join(samples[:-1]).replace("+0x1 (", "\r+0x1 (")
    (path := tmp_path / "perf.txt").write_text(samples[-1] + text + "app     7 99.0", newline="")
    last_line = (samples[-1] + text).count("\n") + 1
    assert f"line {last_line}: " in assert_same_in_parts(perfmill, path, "info").out


def test_folded_stacks_that_begin_with_cr_endings(perfmill, folded_lines, tmp_path):
    ends = [line.replace("\n", "\r" if step % 3 < 2 else "\n")
            for step, line in enumerate(folded_lines)]
    (path := tmp_path / "a.folded").write_text("".join(ends), newline="")
    (plain := tmp_path / "b.folded").write_text("".join(folded_lines))
    assert assert_same_in_parts(perfmill, path, "fold").out == perfmill("fold", plain).out
