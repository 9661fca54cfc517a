"""What the gate asks of its test data."""

import shutil

import oracle
import pytest
import torch
from gate.gating import CHECKPOINT, PAIRS, TEST_DATA, failed, gate
from support import (
    export,
    imf,
    json_lines,
    refusal,
    rezip,
    snapshot,
    write_jsonl,
)


def test_499_samples_fail(example, tmp_path):
    assert failed(rezip(example["fp32"], tmp_path / "m.zip"), "--limit", 499)[1] == ["sample limit"]


@pytest.mark.parametrize(
    ("rows", "distinct"),
    [(PAIRS[:1] + [["", ""]] * 499, 1), (PAIRS[:1] * 500, 1), (PAIRS[:499] + PAIRS[:1], 499)],
)
def test_only_distinct_inputs_count_as_samples(example, tmp_path, rows, distinct):
    data = write_jsonl(tmp_path / "rows.jsonl", rows)
    result, limits = failed(rezip(example["fp32"], tmp_path / "m.zip"), data=data)
    assert (limits, result["samples"]) == (["sample limit"], 500)
    assert f"{distinct} distinct" in result["failures"][0]


def test_the_gate_fails_on_gold_that_a_given_cap_cuts(tmp_path):
    flags = ["--test-data", TEST_DATA, "--precision", "fp32", "--id", "m-1.0", "--out", tmp_path]
    longest = max(len(pair["target"]) for pair in PAIRS)
    said = refusal("export", CHECKPOINT, *flags, "--max-len", longest - 1)
    assert "length cap: " in said and "use --max-len auto" in said and not snapshot(tmp_path)
    imf("export", CHECKPOINT, *flags, "--max-len", longest)


def test_the_default_cap_is_256_only_where_all_the_gold_fits(tmp_path):
    model = oracle.random_model(num_layers=1, num_decoder_layers=1)
    model.lm_head.weight[:] = 0  # One of two letters always leads, so no output ever ends.
    model.lm_head.weight[100:102] = torch.randn(model.config.d_model) * torch.tensor([[1], [-1]])
    model.save_pretrained(tmp_path / "endless")
    path = export(tmp_path / "endless", tmp_path / "zips")["fp32"]
    for gold, cap, failures in [(256, 256, []), (257, 286, []), (287, 286, ["length cap"])]:
        data = write_jsonl(tmp_path / "d.jsonl", [("0123456789", "z" * gold)])
        result, limits = failed(path, checkpoint=tmp_path / "endless", data=data)
        assert result["cer_onnx"] == pytest.approx(100 * max(cap, gold) / gold, abs=1e-3)
        assert limits == ["sample limit", *failures]
    assert "use --max-len 287" in result["failures"][1]

    (tmp_path / "m.yaml").write_text("id: m-1.0\n")
    write_jsonl(data, [(f"{n:010}", "z" * (3 if n else 257)) for n in range(500)])
    model = "checkpoint: endless, metadata: m.yaml, test_data: d.jsonl, precisions: fp32"
    (tmp_path / "r.yaml").write_text(f"models: {{m: {{{model}}}}}")
    imf("build", tmp_path / "r.yaml", "--out", tmp_path)
    assert len(json_lines((tmp_path / "m/m-1.0-golden.jsonl").read_text())[1]["tokens"]) == 286


def test_gold_that_does_not_fit_the_inputs_gets_a_warning(example, tmp_path):
    inputs, targets = ([pair[key] for pair in PAIRS] for key in ["input", "target"])
    path = shutil.copy(example["fp32"], tmp_path)
    for columns, cause in [
        ((inputs, targets), None),
        ((targets, inputs), "swapped"),
        ((inputs, targets[1:] + targets[:1]), "out of step"),
        ((inputs, inputs), "its own input"),
    ]:
        (result,) = gate(
            path,
            "--max-len",
            40,
            data=write_jsonl(tmp_path / "d.jsonl", zip(*columns, strict=True)),
        )
        assert (
            any(cause in warning for warning in result["warnings"])
            if cause
            else not result["warnings"]
        )


@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        ("d.jsonl", '{"input": "a", "target": "b"}', ["--input-column", "target"]),
        ("d.jsonl", '{"x": "a"}', ["--input-column", "x", "--target-column", "X"]),
        ("d.jsonl", '["a", "b"]', ["--input-column", 2]),
        ("d.csv", "input,target\na,b", ["--target-column", 1]),
        ("d.tsv", "a\tb\nc\td", ["--input-column", 2, "--target-column", 2]),
    ],
)
def test_one_field_as_input_and_target_is_wrong_usage(tmp_path, name, text, flags):
    (tmp_path / name).write_text(text + "\n")
    flags = [*flags, "--test-data", tmp_path / name, "--out", tmp_path]
    assert "both the input and the target" in refusal("export", CHECKPOINT, *flags, status=2)
