"""Every precision under onnxruntime-node, and in a browser under WASM and WebGPU."""

import json
from pathlib import Path

import numpy as np
import onnx
import oracle
import pytest
from browser import SCRIPTS, in_browser
from support import (
    ALL_PRECISIONS,
    EXAMPLE,
    GRAPHS,
    ROOT,
    Graphs,
    encode,
    export,
    json_lines,
    members,
    run,
)

DECODERS = ["decoder-kv.onnx", "decoder.onnx"]
PAIRS = json_lines((EXAMPLE / "test.jsonl").read_text())[:100]
GOLD_ROWS = [(encode(pair["input"]), [0, *encode(pair["target"])[:-1]]) for pair in PAIRS]
# The largest difference in any logit, as a share of the logits' standard deviation; the mean may be
# a tenth of it. In integer graphs a last bit can move a rounding, and int4 kernels differ in
# whether they round activations.
TOLERANCE = {"fp32": 1e-4, "fp16": 1e-4, "int8": 0.2, "int4": 0.2}
WASM = ("ort.wasm.min.mjs", ["wasm"])


def jobs_for(zips, rows):
    return [{"zip": str(path), "decoder": name, "rows": rows} for path in zips for name in DECODERS]


def assert_same_logits(job, actual, expected):
    actual, expected = (np.concatenate(rows, axis=None, dtype=float) for rows in (actual, expected))
    errors = np.abs(actual - expected) / expected.std()
    tolerance = TOLERANCE[Path(job["zip"]).stem[-4:]]
    assert errors.max() < tolerance, (job["zip"], job["decoder"])
    assert errors.mean() < tolerance / 10, (job["zip"], job["decoder"])


def in_python(job):
    graphs = Graphs(job["zip"])
    if job["decoder"] == "decoder.onnx":
        return [graphs.plain_logits(graphs.encode([ids]), [fed]) for ids, fed in job["rows"]]
    return [graphs.logits([ids], [fed]) for ids, fed in job["rows"]]


def assert_as_in_python(jobs, results):
    for job, rows in zip(jobs, results, strict=True):
        assert_same_logits(job, rows, in_python(job))
        for (_, fed), logits in zip(job["rows"], rows, strict=True):
            assert np.reshape(logits, (len(fed), -1)).argmax(1).tolist() == [*fed[1:], 1]


def logits_in(results):
    assert [result["error"] for result in results if "error" in result] == []
    return [result["logits"] for result in results]


def under_node(jobs):
    done = run(ROOT / ".envs/node/bin/node", SCRIPTS / "node.js", stdin=json.dumps(jobs))
    return json.loads(done.stdout)


def test_node(example):
    jobs = jobs_for(example.values(), GOLD_ROWS)
    assert_as_in_python(jobs, under_node(jobs))


def test_wasm(example):
    jobs = jobs_for(example.values(), GOLD_ROWS)
    assert_as_in_python(jobs, logits_in(in_browser(*WASM, jobs)))


def test_the_comparison_notices_one_wrong_head(tmp_path):
    model = oracle.load(EXAMPLE / "checkpoint")
    model.decoder.block[1].layer[0].SelfAttention.o.weight[:, :24] = 0
    model.save_pretrained(tmp_path / "changed")
    good, bad = (
        jobs_for(export(folder, tmp_path / name, precisions=ALL_PRECISIONS).values(), GOLD_ROWS[:3])
        for folder, name in [(EXAMPLE / "checkpoint", "good"), (tmp_path / "changed", "bad")]
    )
    for job, rows in zip(good, under_node(bad), strict=True):
        with pytest.raises(AssertionError):
            assert_as_in_python([job], [rows])


def random_zips(folder, heads, *flags, precisions=ALL_PRECISIONS):
    sizes = {"d_model": 64, "d_ff": 128, "d_kv": 16, "num_layers": 1, "num_decoder_layers": 1}
    oracle.random_model(num_heads=heads, **sizes).save_pretrained(folder / f"h{heads}")
    return list(
        export(folder / f"h{heads}", folder / f"h{heads}", *flags, precisions=precisions).values()
    )


RANDOM_ROWS = [(oracle.SOURCE[0][-12:], oracle.FED[0][:4])]


@pytest.mark.parametrize("bundle", ["ort.min.mjs", "ort.webgpu.min.mjs"])
def test_webgpu_gives_the_logits_of_wasm(bundle, tmp_path):
    jobs = jobs_for(random_zips(tmp_path, 6) + random_zips(tmp_path, 12), RANDOM_ROWS)
    results = in_browser(bundle, ["webgpu", "wasm"], jobs)
    expected = logits_in(in_browser(*WASM, jobs))
    for job, actual, rows in zip(jobs, logits_in(results), expected, strict=True):
        assert_same_logits(job, actual, rows)
    assert all(result["dispatches"] > 50 for result in results)


@pytest.mark.parametrize("heads", [7, 9, 16, 40])
def test_no_node_binds_more_buffers_than_webgpu_allows(heads, tmp_path):
    floats, integers = random_zips(tmp_path, heads, precisions=["fp32", "int8"])
    for graph in [members(path)[name] for path in (floats, integers) for name in GRAPHS]:
        for node in onnx.load_from_string(graph).graph.node:
            assert len(node.input) + len(node.output) <= 8
            assert node.op_type != "Split" or len(node.input) == 2
    expected = oracle.logits(oracle.load(floats.parent))
    np.testing.assert_allclose(
        Graphs(floats).logits(oracle.SOURCE, oracle.FED), expected, atol=1e-3
    )


@pytest.mark.parametrize("bundle", ["ort.min.mjs", "ort.webgpu.min.mjs"])
def test_any_past_shape_takes_the_past_of_the_typescript_runtime(bundle, tmp_path):
    fixed = random_zips(tmp_path / "fixed", 12, "--no-any-past-shape", precisions=["int8"])
    lenient = random_zips(tmp_path / "lenient", 12, precisions=["int8"])
    jobs = [job | {"past": [6, 64]} for job in jobs_for(fixed + lenient, RANDOM_ROWS)[::2]]
    refused, taken = in_browser(bundle, ["webgpu", "wasm"], jobs)
    assert "past_" in refused["error"] and taken["dispatches"] > 50
    assert_same_logits(jobs[1], logits_in([taken])[0], in_python(jobs[0]))
