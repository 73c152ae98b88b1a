"""What all commands share: help, mistakes, the manual and completions."""

import os
import re
import shutil
import subprocess

import pytest

from support.programs import ROOT, run
from support.runs import Simulator

PAGES = sorted((ROOT / "man").glob("*.[1-8]"))
COMMANDS = sorted(page.stem.removeprefix("perfmill-") for page in PAGES
                  if page.suffix == ".1" and page.stem != "perfmill")


def plain(text):
    for escape, meaning in (("\\-", "-"), ("\\&", ""), ("\\(aq", "'"), ("\\(dq", '"'),
                            ("\\(ha", "^"), ("\\(ti", "~"), ("\\e", "\\")):
        text = text.replace(escape, meaning)
    return text


def options_in_help(perfmill, command):
    return set(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", perfmill(command, "--help").out, re.M))


def test_the_overview_lists_the_commands_that_have_pages(perfmill):
    assert sorted(re.findall(r"^  (\w+) ", perfmill("--help").out, re.M)) == COMMANDS


def test_the_version_is_the_changelogs(perfmill):
    newest = re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.M)[1]
    assert perfmill("--version").out == f"perfmill {newest}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_has_every_option(perfmill, command):
    manual = plain((ROOT / f"man/perfmill-{command}.1").read_text()
                   + (ROOT / "man/perfmill.1").read_text())
    options = options_in_help(perfmill, command)
    assert "--help" in options
    assert options - set(re.findall(r"--[\w-]+", manual)) == set()


@pytest.mark.parametrize("arguments, advice", [
    ("reprot", "did you mean 'report'"),
    ("record", "use 'perf record'"),
    ("report --chidlren", "did you mean --children"),
    ("report --sort symbl", "did you mean 'symbol'"),
    ("report --format cvs", "did you mean 'csv'"),
    ("report --hierarchy", "an option of perf"),
    ("fold --max-stack", "needs a value"),
    ("fold --mark=1", "takes no value"),
    ("fold --jobs 0", "at least 1"),
    ("fold --symfs nowhere", "nowhere: No such file"),
    ("fold --focus (", "not a regular expression"),
])
def test_a_mistake_gets_one_helpful_line(perfmill, arguments, advice):
    result = perfmill(*arguments.split(), status=2)
    assert advice in result.err and result.err.count("\n") == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_examples_run(perfmill, testdata, tmp_path, page):
    blocks = re.findall(r"^\.EX\n(.*?)^\.EE", page.read_text().partition(".SH EXAMPLES")[2],
                        re.M | re.S)
    assert blocks
    shutil.copy(testdata / "wordfreq.data", tmp_path / "perf.data")
    shutil.copytree(testdata / "root", tmp_path / "root")
    shutil.copy(testdata / "wordfreq.data", tmp_path / "perf.data.old")
    binary = testdata / "root/mnt/wordfreq"
    build_id = re.search(r"Build ID: (..)(\w+)", run("readelf", "-n", binary))
    cached = perfmill.home / ".debug/.build-id" / build_id[1] / build_id[2]
    cached.mkdir(parents=True)
    shutil.copy(binary, cached / "elf")
    if page.stem == "perfmill-check":  # wordfreq has too few samples for a verdict
        runs = Simulator(tmp_path)
        for name in "perf.data", "perf.data.old":
            shutil.copy(runs.recording(), tmp_path / name)
    environment = perfmill.environment()
    environment["PATH"] = f"{os.path.dirname(perfmill.path)}:{environment['PATH']}"
    for block in blocks:
        if page.stem == "perfmill-policy":
            verdict = perfmill.json("check", "--policy", "-", "perf.data.old", "perf.data",
                                    input=plain(block), status=(0, 1, 3))
            assert len(verdict["rules"]) == len(re.findall("increase:|budget:", block))
            continue
        done = subprocess.run(["bash", "-euc", plain(block)], cwd=tmp_path, env=environment,
                              capture_output=True, text=True, timeout=120)
        if done.returncode == 127:
            pytest.skip(done.stderr.strip())
        assert done.returncode == 0, f"{plain(block)}\n{done.stderr}"


def complete_in_bash(script, *words):
    return run("bash", "-c", 'source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))\n'
               '_perfmill perfmill "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"',
               "bash", script, "perfmill", *words).split()


def complete_in_fish(script, *words):
    answer = run("fish", "--no-config", "-c", 'source $argv[1]; complete -C "$argv[2]"', script,
                 " ".join(["perfmill", *words]))
    return [line.split("\t")[0] for line in answer.splitlines()]


def complete_in_zsh(script, *words):
    """zsh completes only in its line editor, which needs a terminal."""
    setup = script.with_name("setup.zsh")
    setup.write_text(f"""
        fpath=({script.parent} $fpath); autoload -U compinit; compinit -u -D
        compadd() {{
            [[ " $* " == *" -"[OAD]" "* ]] && {{ builtin compadd "$@"; return }}
            local -a found; builtin compadd -O found "$@"; print -rl -- $found >>{script}.out
            (($#found))
        }}
        finish() {{ zle complete-word; print FINI''SHED }}; zle -N finish; bindkey '^I' finish
        : >{script}.out""")
    run("zsh", "-fc", 'zmodload zsh/zpty; zpty z zsh -fi\n'
        'zpty -w z "source $1; print REA""\'\'DY"\n'
        'zpty -r z line "*READY*"; zpty -wn z "$2"$\'\\t\'; zpty -r z line "*FINISHED*"',
        "zsh", setup, " ".join(["perfmill", *words]))
    return script.with_name("_perfmill.out").read_text().split()


@pytest.mark.parametrize("shell, complete", [
    ("bash", complete_in_bash), ("fish", complete_in_fish), ("zsh", complete_in_zsh)])
def test_completions_work_in_their_shell(perfmill, tmp_path, shell, complete):
    script = tmp_path / "_perfmill"
    script.write_text(perfmill("completions", shell).out)
    assert set(complete(script, "rep")) == {"report"}
    assert set(complete(script, "fold", "--")) == options_in_help(perfmill, "fold")
    assert set(complete(script, "fold", "--weight", "")) == {"period", "samples"}
