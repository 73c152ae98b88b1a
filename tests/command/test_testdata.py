"""The bundled recordings, which `make demo` shows on machines that may not record."""

import pytest

CALLS = {"_start": {"main"}, "main": {"make_text", "count_words", "rank_words"},
         "count_words": {"add_word"}, "add_word": {"hash_word"}, "rank_words": {"merge_sort"},
         "merge_sort": {"merge_sort", "merge"}}


@pytest.mark.parametrize("name", ["wordfreq", "wordfreq-dwarf", "wordfreq-zstd", "wordfreq-pipe"])
def test_they_are_healthy_and_named_in_full(perfmill, testdata, name):
    result = perfmill("fold", "--strict", "--symfs", testdata / "root", testdata / f"{name}.data")
    assert result.err == ""
    assert "add_word" in result.out and "[" not in result.out


def test_unwound_stacks_follow_the_programs_calls(perfmill, testdata):
    stacks = perfmill.folded("--no-inline", "--symfs", testdata / "root",
                             testdata / "wordfreq-dwarf.data")
    assert len(stacks) > 3
    for stack in stacks:
        comm, *frames = stack.split(";")
        assert (comm, frames[0]) == ("wordfreq", "_start")
        assert all(callee in CALLS[caller] for caller, callee in zip(frames, frames[1:])), stack
