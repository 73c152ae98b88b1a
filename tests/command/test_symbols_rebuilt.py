"""Without a build id, a file is used if it is the one that ran, and only then."""

import os
import shutil
import time

import pytest

from support.perfdata import PID, Recording
from support.programs import run
from support.symbols import UNKNOWN, attempts, names_at

SOURCE = """
__attribute__((noinline)) void NAME(void) { for (volatile int i = 0; i < 30000000; i++); }
int main(void) { NAME(); }
"""
FORMS = {"compressed": ["-z"], "no build ids": ["-B"], "pipe": []}


@pytest.fixture
def builds(compile_program):
    """Two programs that differ in a name alone."""
    return [compile_program(SOURCE.replace("NAME", name), "-O1") for name in ("first", "other")]


@pytest.fixture
def app(builds, tmp_path):
    return shutil.copy(builds[0], tmp_path / "app")


@pytest.fixture(params=FORMS)
def recorded(request, record, perf, app, tmp_path):
    if request.param == "pipe":
        run("sh", "-c", "perf record -N --no-bpf-event -e cpu-clock:u -o - ./app >perf.data",
            cwd=tmp_path)
    else:
        record([app], *FORMS[request.param], output=tmp_path / "perf.data")
    time.sleep(0.02)  # for the clock of file dates to move on
    return app


def names(perfmill, *options):
    return {symbol for dso, symbol in perfmill.totals("dso,symbol", *options) if dso == "app"}


def test_an_unchanged_file_is_used(perfmill, recorded, tmp_path):
    assert "first" in names(perfmill)
    recorded.chmod(0o700)
    assert "first" in names(perfmill)
    os.link(recorded, tmp_path / "as perf's cache does")
    assert "first" in names(perfmill)
    assert "first" in names(perfmill, shutil.copy(tmp_path / "perf.data", tmp_path / "copy.data"))


def relink(new, app):
    app.unlink()
    shutil.copy(new, app)


def rename_older_file(new, app):
    os.rename(shutil.copy2(new, app.with_name("next")), app)


@pytest.mark.parametrize("replace", [relink, rename_older_file, shutil.copy, shutil.copy2])
def test_a_replaced_file_is_refused_with_a_reason(perfmill, recorded, builds, replace):
    replace(builds[1], recorded)
    assert names(perfmill) == {UNKNOWN}
    assert f"{recorded}: refused: it" in attempts(perfmill)


def test_a_file_that_the_user_points_at_is_trusted(perfmill, recorded, builds, tmp_path):
    relink(builds[1], recorded)
    assert "first" not in names(perfmill)
    (tmp_path / "kept").mkdir()
    shutil.copy(builds[0], tmp_path / "kept/app")
    assert "first" in names(perfmill, "--symbol-dir", "kept")


@pytest.mark.parametrize("options", [[], ["-B"]])
def test_a_file_replaced_during_the_recording(perfmill, record, app, builds, tmp_path, options):
    record(["sh", "-c", f"./app; cp {builds[1]} next; mv next app; sleep 0.05"], *options,
           output=tmp_path / "perf.data")
    assert names(perfmill) == {UNKNOWN}


@pytest.mark.parametrize("age, expected", [(0, "first"), (30, UNKNOWN)])
def test_a_copied_recording_is_dated_by_its_clock(perfmill, app, age, expected):
    """With no generation, as on overlayfs, a new file may pass for the old by its inode."""
    recording = Recording(host=os.uname().nodename, release=os.uname().release)
    recording.now = time.monotonic_ns() - age * 10**9
    at = recording.load(PID, app, identify=False, inode=app.stat().st_ino)
    assert names_at(perfmill, recording, [at["first"]]) == [expected]


@pytest.mark.parametrize("host, device, inode_change, outcome", [
    (None, "same", 0, "used"),
    (None, "other", 0, "used"),  # as on btrfs and overlayfs
    (None, "same", 1, "inode differs"),
    ("elsewhere", "same", 0, "another machine"),
])
def test_host_device_and_inode(perfmill, app, host, device, inode_change, outcome):
    status = app.stat()
    recording = Recording(host=host or os.uname().nodename)
    at = recording.load(PID, app, identify=False, inode=status.st_ino + inode_change,
                        device=(os.major(status.st_dev),
                                os.minor(status.st_dev) + (device == "other")))
    assert names_at(perfmill, recording, [at["first"]]) == [
        "first" if outcome == "used" else UNKNOWN]
    assert outcome in attempts(perfmill)
