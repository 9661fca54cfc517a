"""Golden files and the loop guard, against the Python tool."""

import pytest
from support import (
    ARABIC,
    ENGINES,
    EXAMPLE,
    KHMER,
    export,
    imf,
    in_predecessor,
    json_lines,
    refusal,
    tokens_of,
    translate,
    write_jsonl,
)

THEIR_GOLDEN = """
import sys, imf.cli
print(imf.cli.main(["golden", *sys.argv[1:]]))
"""
WORDS = [pair["input"] for pair in json_lines((EXAMPLE / "test.jsonl").read_text())]


def both_goldens(path, inputs, folder, *flags):
    """Ours, once it is known to have the bytes of theirs; and what we said."""
    arguments = [path, "--inputs", inputs, *flags, "--out"]
    assert in_predecessor(THEIR_GOLDEN, *arguments, folder / "theirs.jsonl") == 0
    said = imf("golden", *arguments, folder / "ours.jsonl", "--loop-guard").stderr
    assert (folder / "ours.jsonl").read_bytes() == (folder / "theirs.jsonl").read_bytes()
    return json_lines((folder / "ours.jsonl").read_text()), said


def test_the_bytes_are_the_python_tools(example, tmp_path):
    odd = ['a"b\\c/', "\t\n\r\b\f\x01\x7f", "😀 é", " ", ""]
    inputs = write_jsonl(tmp_path / "inputs.jsonl", [{"src": text} for text in WORDS[:20] + odd])
    rows, _ = both_goldens(example["int8"], inputs, tmp_path)
    assert len(rows) == 25


def test_the_loop_guard_stops_where_theirs_does(pristine, tmp_path):
    """A random model loops with periods of all kinds, and writes ids that are no bytes."""
    path = export(pristine, tmp_path)["fp32"]
    inputs = write_jsonl(tmp_path / "inputs.jsonl", WORDS[:40])
    rows, said = both_goldens(path, inputs, tmp_path, "--max-len", 120)
    assert len({len(row["tokens"]) for row in rows}) > 5
    assert "the loop guard stopped" in said and "hold id 0 or 2" in said
    for engine in ENGINES:
        flags = ["--loop-guard", "--max-len", 120, "--engine", engine]
        assert tokens_of(translate(path, WORDS[:40], *flags)) == tokens_of(rows)

    done = imf("golden", path, "--inputs", inputs, "--max-len", 120, "--out", "-")
    assert tokens_of(json_lines(done.stdout)) != tokens_of(rows)
    assert "for theirs, give --loop-guard" in done.stderr


@pytest.mark.parametrize("shared", [KHMER, ARABIC], ids=lambda folder: folder.name)
def test_the_trained_models_too(shared, tmp_path):
    if not shared.is_dir():
        pytest.skip("the trained checkpoints are not beside this checkout")
    rows = json_lines((shared / "test.jsonl").read_text())[:60]
    inputs = write_jsonl(tmp_path / "inputs.jsonl", rows)
    both_goldens(
        export(shared / "checkpoint", tmp_path)["fp32"], inputs, tmp_path, "--max-len", 512
    )


@pytest.mark.parametrize("flags", [["--beam", 2], ["--keep-letters"]])
def test_the_guard_is_for_greedy_decoding(example, flags):
    assert "greedy" in refusal("run", example["fp32"], "a", "--loop-guard", *flags, status=2)


def test_the_gate_warns_of_a_right_answer_that_the_guard_would_cut(example, tmp_path):
    refrain = "the same long line of a song, "
    pairs = [("а", "a"), ("б", refrain * 3), ("в", refrain)]
    data = write_jsonl(tmp_path / "pairs.jsonl", pairs)
    flags = ["--checkpoint", EXAMPLE / "checkpoint", "--test-data", data]
    said = refusal("parity", example["fp32"], *flags)
    assert f"cut the right answer short in 1 of 3 rows, first at {data}: line 2" in said
