"""The gate runs a zip on the native engine too, since that is what `imf run` uses."""

import json
import shutil

import pytest
from gate.gating import wrong_natively
from planes import PLANE
from support import (
    EXAMPLE,
    KHMER,
    imf,
    json_lines,
    snapshot,
)

SEQ2SEQ = ["--checkpoint", EXAMPLE / "checkpoint", "--test-data", EXAMPLE / "test.jsonl"]
OF_PLANE = ["--checkpoint", PLANE / "model.pt", "--base", PLANE / "backbone"]
OF_PLANE += ["--test-data", PLANE / "test.jsonl"]


def gate(path, *flags, status=0):
    return json.loads(imf("parity", path, *flags, "--json", status=status).stdout)


@pytest.mark.parametrize("kind", ["seq2seq", "in shares", "against a zip", "plane"])
def test_a_zip_that_is_wrong_only_natively_fails(example, plane, kind, tmp_path):
    path = wrong_natively((plane if kind == "plane" else example)["int8"], tmp_path / "m.zip")
    flags = OF_PLANE if kind == "plane" else [*SEQ2SEQ, "--max-len", 40]
    if kind == "against a zip":
        flags = ["--reference", example["fp32"], *flags[2:]]
    before = snapshot(tmp_path)
    for share in ["1/2", "2/2"] * (kind == "in shares"):
        gate(path, *flags, "--shard", share)
    limit = ["--der-max" if kind == "plane" else "--cer-max", 10]
    result = gate(path, *flags, *limit, status=1)
    assert result["reused_rows"] == (600 if kind == "in shares" else 0)
    assert result["confident_flip_rate"] == 0 and result["native"]["confident_flip_rate"] > 0.01
    causes = {failure.split(":")[0] for failure in result["failures"]}
    assert {"on the native engine, margin limit", "on the native engine, quality limit"} <= causes
    assert all(cause.startswith("on the native engine") for cause in causes)
    assert snapshot(tmp_path) == before


def test_both_engines_scores_are_shown_and_are_those_of_eval(khmer, tmp_path):
    data = ["--test-data", KHMER / "test.jsonl"]
    flags = ["--checkpoint", KHMER / "checkpoint", *data, "--check-only"]
    result = gate(khmer["int8"], *flags)
    scores = {
        engine: json.loads(
            imf("eval", khmer["int8"], *data, "--raw", "--engine", engine, "--json").stdout
        )["cer"]
        for engine in ["onnx", "native"]
    }
    assert result["cer_reference"] == 44.0262
    assert {"onnx": result["cer_onnx"], "native": result["native"]["cer"]} == scores
    assert result["native"]["scores"]["cer"] == scores["native"]

    said = imf("parity", khmer["int8"], *flags, "--report", tmp_path / "r.html").stdout
    assert f"cer_onnx {scores['onnx']:.4f}" in said
    assert f"native engine: cer {scores['native']:.4f}" in said
    page = (tmp_path / "r.html").read_text()
    assert f"ONNX Runtime</th><td>{scores['onnx']:.4f}" in page
    assert f"native engine</th><td>{scores['native']:.4f}" in page


def test_a_zip_that_the_native_engine_leaves_alone_has_no_such_figures(example, traced, tmp_path):
    zips = [shutil.copy(path, tmp_path) for path in [example["fp32"], traced["fp32"]]]
    ours, theirs = json_lines(imf("parity", *zips, *SEQ2SEQ, "--json").stdout)
    assert ours["native"]["kld_mean"] < 1e-9 and theirs["native"] is None
