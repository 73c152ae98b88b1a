"""Inputs that are no recordings, and outputs that cannot be written."""

import os
import subprocess

import pytest

from support.perfdata import PID, Recording, recording_of_stacks

COMMANDS = pytest.mark.parametrize("command", ["report", "fold", "info", "dump"])


def assert_refused(perfmill, command, path, **options):
    result = perfmill(command, path, status=2, **options)
    assert result.out == ""
    assert result.err.count("\n") == 1 and str(path) in result.err
    return result.err


@COMMANDS
@pytest.mark.parametrize("content", [
    b"", b"PERF", b"PERFILE2", b"PERFILE2" + bytes(200), b"PERFILE2" + b"\xff" * 200,
    b"\x7fELF\2\1\1" + bytes(300), b"Dear reader,\nthis is a letter.\n", b"\x1f\x8b\x08junk",
], ids=["empty", "short", "magic", "zeros", "ones", "ELF", "text", "gzip"])
def test_a_foreign_file_gets_one_line(perfmill, tmp_path, command, content):
    (tmp_path / "odd.data").write_bytes(content)
    message = assert_refused(perfmill, command, "odd.data")
    assert content or "empty" in message


@COMMANDS
def test_a_missing_file_or_a_plain_folder(perfmill, tmp_path, command):
    assert "No such file" in assert_refused(perfmill, command, "absent.data")
    (tmp_path / "folder").mkdir()
    assert_refused(perfmill, command, "folder")


def test_an_unreadable_file(perfmill, need, tmp_path):
    path = recording_of_stacks(tmp_path, {"main": 1}).write(tmp_path / "perf.data")
    path.chmod(0)
    # Root reads any file until it gives up the right to.
    wrapper = [need("setpriv"), "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    if wrapper and subprocess.run([*wrapper, "true"], capture_output=True).returncode:
        pytest.skip("root cannot give up its capabilities here")
    assert "Permission denied" in assert_refused(perfmill, "report", path, wrapper=wrapper)


@pytest.mark.parametrize("command", ["report", "fold"])
def test_a_recording_without_samples_says_so(perfmill, tmp_path, command):
    recording = Recording()
    recording.comm(PID, "idle")
    assert "no samples" in perfmill(command, recording.write(tmp_path / "perf.data")).err


@COMMANDS
def test_a_closed_pipe_ends_quietly(perfmill, tmp_path, command):
    path = recording_of_stacks(tmp_path, {"main": 1}).write(tmp_path / "perf.data")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([perfmill.path, command, path], stdout=writer, stderr=subprocess.PIPE,
                          env=perfmill.environment(), timeout=60)
    os.close(writer)
    assert done.returncode in (0, -13) and done.stderr == b""


@COMMANDS
def test_a_full_disk_is_an_error(perfmill, tmp_path, command):
    path = recording_of_stacks(tmp_path, {"main": 1}).write(tmp_path / "perf.data")
    with open("/dev/full", "wb") as full:
        assert "No space left" in perfmill(command, path, stdout=full, status=2).err
