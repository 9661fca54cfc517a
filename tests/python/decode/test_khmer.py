"""A trained model with many near ties, in our runtime and in those that we do not control."""

import shutil

import pytest
import secryst
from support import (
    ENGINES,
    EXAMPLE,
    KHMER,
    PRECISIONS,
    imf,
    in_oldest_runtime,
    json_lines,
    tokens_of,
    translate,
)

LEAST_ROWS = {"fp32": 895, "fp16": 893, "int8": 855}


@pytest.fixture(scope="module")
def expected(khmer):
    return json_lines((KHMER / "expected.jsonl").read_text())


def inputs_of(rows):
    return [row["input"] for row in rows]


def agreement(left, right):
    return sum(a == b for a, b in zip(left, right, strict=True))


@pytest.mark.parametrize("decoder", ["auto", "kv", "plain"])
@pytest.mark.parametrize("precision", PRECISIONS)
def test_reproduces_pytorch(khmer, expected, precision, decoder, record_property):
    rows = translate(khmer[precision], inputs_of(expected), "--decoder", decoder)
    same = agreement([{key: row[key] for key in expected[0]} for row in rows], expected)
    record_property(f"PyTorch on Khmer, {precision}, {decoder}", f"{same} of 895")
    assert same >= LEAST_ROWS[precision]
    words = imf("run", khmer[precision], "--decoder", decoder, "រោក", "សង់ផ្ទះ", "ភាសា").stdout
    assert words == "rok\nsangphteah\npheasaea\n"


@pytest.mark.parametrize("precision", [*PRECISIONS, "int4"])
def test_python_runtime_agrees_with_our_batches(khmer, expected, precision):
    texts = inputs_of(expected)
    model = secryst.Model.load(khmer[precision])
    rows = translate(khmer[precision], texts, "--engine", "onnx")
    assert [model.generate(text) for text in texts] == tokens_of(rows)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("precision", ["fp32", "int8", "int4"])
def test_a_row_does_not_depend_on_its_neighbours(khmer, expected, precision, engine):
    def answers(texts, *flags):
        return translate(khmer[precision], texts, "--engine", engine, *flags)

    texts = inputs_of(expected)[:300]
    texts += [" ".join(texts[: 3 * count]) for count in range(1, 8)]
    alone = answers(texts, "--batch-size", 1, "--threads", 1)
    assert answers(texts) == alone
    assert answers(texts[::-1], "--batch-size", 7)[::-1] == alone


@pytest.mark.parametrize("decoder", ["decoder-kv.onnx", "decoder.onnx"])
@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("name", ["example", "khmer"])
def test_oldest_onnx_runtime(request, name, precision, decoder):
    zip_path = request.getfixturevalue(name)[precision]
    folder = KHMER if name == "khmer" else EXAMPLE
    texts = inputs_of(json_lines((folder / "test.jsonl").read_text()))[1:41]
    result = in_oldest_runtime(zip_path, texts, decoder)
    assert result["version"].startswith("1.12")
    same = agreement(result["tokens"], tokens_of(translate(zip_path, texts, "--engine", "onnx")))
    assert same >= (38 if precision == "int8" else 40)


def test_the_default_precisions_pass_the_gate(khmer, tmp_path):
    zips = [shutil.copy(khmer[precision], tmp_path) for precision in PRECISIONS]
    flags = ["--checkpoint", KHMER / "checkpoint", "--test-data", KHMER / "test.jsonl", "--json"]
    done = imf("parity", *zips, *flags)
    results = json_lines(done.stdout)
    assert [(r["samples"], r["cer_reference"], r["passed"]) for r in results] == [
        (895, 44.0262, True)
    ] * 3
    assert results[0]["token_mismatches"] == 0
    assert "length cap" in done.stderr
    for path in zips:
        assert imf("validate", path, "--strict").stdout == f"{path}: OK (strict validation)\n"
