"""Blank rows, normal forms, whole characters and kept letters."""

import itertools
import json
import unicodedata

import oracle
import pytest
import torch
from support import (
    ARABIC,
    ENGINES,
    EXAMPLE,
    answers,
    encode,
    export,
    imf,
    json_lines,
    run,
    translate,
)

TEXTS = ["kitab", "a b", "بيت", "海 и é", "e\u0301x", "\u0301a", "abcdefghij klmnop"]


def is_mark(character):
    return unicodedata.category(character).startswith("M")


def letters(text):
    return "".join(itertools.filterfalse(is_mark, text))


@pytest.fixture(scope="module")
def marking(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marking")
    model = oracle.marking_model()
    model.save_pretrained(folder)
    return model, export(folder, folder / "zips")["fp32"]


def keep_letters_in_torch(model, text):
    """The rule as the docs state it, on a model with no cache."""
    source, tokens = torch.tensor([encode(text)]), []

    def best(fed):
        logits = model(input_ids=source, decoder_input_ids=torch.tensor([[0, *fed]])).logits
        return int(logits[0, -1].argmax())

    def next_character():
        written = []
        while len(written) < 4 and 3 <= (token := best(tokens + written)) < 259:
            written.append(token)
            try:
                return bytes(token - 3 for token in written).decode()
            except UnicodeDecodeError:
                continue
        return "?"

    starts = [at for at, character in enumerate(text) if at == 0 or not is_mark(character)]
    for start, end in itertools.pairwise([*starts, len(text)]):
        tokens += encode(text[start:end])[:-1]
        for _ in range(4):
            mark = next_character()
            if not is_mark(mark) or mark in text[start + 1 : end]:
                break
            tokens += encode(mark)[:-1]
    return tokens


def log_prob_in_torch(model, text, tokens):
    labels = torch.tensor([[*tokens, 1]])
    return (
        -model(input_ids=torch.tensor([encode(text)]), labels=labels).loss.item() * labels.numel()
    )


@pytest.mark.parametrize(
    "flags", [["--engine", "native"], ["--no-draft"], ["--decoder", "kv"], ["--decoder", "plain"]]
)
def test_kept_letters_follow_the_rule(marking, flags):
    model, path = marking
    rows = translate(path, TEXTS, "--keep-letters", "--max-len", 1, *flags)
    for text, row in zip(TEXTS, rows, strict=True):
        assert row["tokens"] == keep_letters_in_torch(model, text) and not row["truncated"]
        assert row["log_prob"] == pytest.approx(
            log_prob_in_torch(model, text, row["tokens"]), rel=1e-4
        )
    assert 20 < sum(len(row["output"]) - len(row["input"]) for row in rows) < 140


def test_beams_keep_letters_alike_on_both_engines(marking):
    model, path = marking
    flags = ["--keep-letters", "--n-best", 4, "--engine"]
    native, onnx = (translate(path, TEXTS, *flags, engine) for engine in ENGINES)
    for text, row, other in zip(TEXTS, native, onnx, strict=True):
        outputs = [best["output"] for best in row["n_best"]]
        assert outputs == [best["output"] for best in other["n_best"]]
        assert {letters(output) for output in outputs} == {letters(text)}
        assert len(set(outputs)) == len(outputs)
        for best in row["n_best"]:
            expected = log_prob_in_torch(model, text, best["tokens"])
            assert best["log_prob"] == pytest.approx(expected, rel=1e-4)
    assert max(len(row["n_best"]) for row in native) == 4


def test_windows_and_a_prefix_keep_letters(marking, traced):
    text = " ".join(TEXTS[:4]) * 9
    for path in [marking[1], traced["fp32"]]:
        (row,) = translate(path, [text], "--keep-letters", "--window", 12, "--prefix", "x: ")
        assert letters(row["output"]) == text


def test_the_arabic_model_keeps_every_letter_and_its_good_rows(tmp_path):
    if not ARABIC.is_dir():
        pytest.skip("the Arabic checkpoint is not beside this checkout")
    path = export(ARABIC / "checkpoint", tmp_path)["fp32"]
    expected = json_lines((ARABIC / "expected.jsonl").read_text())
    rows = translate(path, [row["input"] for row in expected], "--keep-letters")
    assert [letters(row["output"]) for row in rows] == [row["input"] for row in expected]
    good = [i for i, row in enumerate(expected) if letters(row["output"]) == row["input"]]
    assert len(good) == 351
    assert [rows[i]["output"] for i in good] == [expected[i]["output"] for i in good]


@pytest.mark.parametrize("engine", ENGINES)
def test_valid_utf8_gives_distinct_whole_texts(marking, engine):
    def outputs(*flags):
        rows = translate(marking[1], TEXTS, "--max-len", 9, "--engine", engine, *flags)
        return [row.get("n_best", [row]) for row in rows]

    assert any("\ufffd" in best["output"] for (best,) in outputs())
    for count in [1, 8]:
        for ranked in outputs("--valid-utf8", "--n-best", count):
            texts = {bytes(token - 3 for token in best["tokens"]).decode() for best in ranked}
            assert texts == {best["output"] for best in ranked} and len(texts) == count


def test_valid_utf8_leaves_good_outputs_alone(example):
    texts = ["мир", "Αθήνα"]
    assert translate(example["fp32"], texts, "--valid-utf8") == translate(example["fp32"], texts)


def test_run_copies_white_space_and_golden_does_not(marking):
    model, path = marking
    blanks = [" ", "\t\u3000", "\u00a0\u200b"]
    for row in answers(path, blanks, "--n-best", 2, "--prefix", "x"):
        assert [best["output"] for best in [row, *row["n_best"]]] == [row["input"]] * 2
    done = imf("golden", path, "--inputs", "-", "--out", "-", "--max-len", 3, stdin=" \n")
    expected = model.generate(torch.tensor([encode(" ")]), max_new_tokens=3)[0, 1:].tolist()
    assert json.loads(done.stdout)["tokens"] == expected


def test_normalize(example):
    composed, decomposed = "чай", unicodedata.normalize("NFD", "чай")

    def outputs(*flags):
        rows = translate(example["fp32"], [composed, decomposed], *flags)
        assert [row["input"] for row in rows] == [composed, decomposed]
        return [row["output"] for row in rows]

    right, wrong = outputs()
    assert right == "chay" != wrong
    assert outputs("--normalize", "nfc") == [right, right]
    assert outputs("--normalize", "nfd") == [wrong, wrong]


def test_a_loop_is_not_blamed_on_the_cap(khmer):
    said = imf("run", khmer["fp32"], "ពីណាពីណី").stderr
    assert "repeats itself" in said and "--max-len" not in said


def test_python_takes_the_same_options(venv, example, tmp_path):
    (tmp_path / "a.csv").write_bytes("мир;x|mir\n".encode("cp1251"))
    script = f"""
import imfkit
model = imfkit.Model({str(example["fp32"])!r})
assert model.translate(["мир", " "], keep_letters=True) == ["мир", " "]
assert model.translate("ча\\u0438\\u0306", normalize="nfc", valid_utf8=True) == "chay"
assert model.n_best("мир", 2, keep_letters=True)[0].output == "мир"
result = imfkit.parity(
    {str(example["fp32"])!r}, {str(EXAMPLE / "checkpoint")!r}, ["a.csv", "a.csv"],
    encoding="cp1251", separator=";", header=False, target_separator="|",
)
assert (result.samples, result.cer_onnx, result.warnings) == (2, 0, []), result
"""
    run(venv / "python", "-c", script, cwd=tmp_path)
