"""The graphs against PyTorch."""

import numpy as np
import onnx
import onnxruntime as ort
import oracle
import pytest
import torch
from onnx import numpy_helper
from support import (
    GRAPHS,
    PRECISIONS,
    Graphs,
    encode,
    engine_logits,
    export,
    imf,
    members,
    tokens_of,
    translate,
)

PROBES = ["he", "hello", "abc", "ភាសា"]


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-3, rtol=0)


def exported(model, folder, precisions=("fp32",)):
    model.save_pretrained(folder / "checkpoint")
    return export(folder / "checkpoint", folder, precisions=precisions)


def test_fixture_gives_the_same_tokens_everywhere(tmp_path):
    imf("fixture", "--out", tmp_path / "fixture", "--seed", 42)
    model = oracle.load(tmp_path / "fixture")
    expected = [oracle.greedy(model, encode(text), 16) for text in PROBES]
    assert len({tuple(tokens) for tokens in expected}) == len(PROBES)
    assert all(len(tokens) == 16 and len(set(tokens)) > 8 for tokens in expected)
    for zip_path in export(tmp_path / "fixture", tmp_path, precisions=PRECISIONS).values():
        imf("validate", zip_path)
        for decoder in ["auto", "kv", "plain"]:
            rows = translate(zip_path, PROBES, "--max-len", 16, "--decoder", decoder)
            assert tokens_of(rows) == expected


@pytest.mark.parametrize("seed", range(12))
def test_logits_match_transformers(seed, tmp_path):
    model = oracle.random_model(seed=seed, **oracle.random_shape(seed))
    graphs = Graphs(exported(model, tmp_path)["fp32"])
    rng = np.random.default_rng(seed)
    for lengths in [[1], [600], [2, 150, 37]]:
        ids = np.zeros((len(lengths), max(lengths)), np.int64)
        for row, length in enumerate(lengths):
            ids[row, :length] = [*rng.integers(3, 259, length - 1), 1]
        fed = rng.integers(0, 259, (len(lengths), 150))
        fed[:, 0] = 0
        alone = [oracle.logits(model, ids[[i], :n], fed[[i]]) for i, n in enumerate(lengths)]
        expected = np.concatenate(alone)

        hidden = graphs.encode(ids)
        assert not hidden[ids == 0].any()
        assert_close(graphs.plain_logits(hidden, fed), expected)
        pasts = None
        for start, end in [(0, 1), (1, 2), (2, 7), (7, 140), (140, 141), (141, 150), (20, 23)]:
            pasts = pasts and [np.ascontiguousarray(past[:, :, :start]) for past in pasts]
            logits, pasts = graphs.step(hidden, fed[:, start:end], pasts)
            assert_close(logits, expected[:, start:end])


@pytest.mark.parametrize("seed", range(12))
def test_reference_matches_transformers(seed, tmp_path):
    model = oracle.random_model(seed=seed, **oracle.random_shape(seed))
    model.save_pretrained(tmp_path)
    rng = np.random.default_rng(seed)
    rows = [
        ([*rng.integers(3, 259, n).tolist(), 1], [0, *rng.integers(3, 259, m).tolist()])
        for n, m in [(1, 0), (300, 150), (20, 9)]
    ]
    for (ids, fed), actual in zip(rows, engine_logits(tmp_path, rows), strict=True):
        assert_close(actual, oracle.logits(model, [ids], [fed])[0])


@pytest.mark.parametrize("seed", range(6))
def test_every_precision_stays_close_at_odd_shapes(seed, tmp_path):
    model = oracle.random_model(seed=seed, **oracle.random_shape(seed))
    expected = oracle.logits(model)
    zips = exported(model, tmp_path, ["fp16", "int8", "int4"])
    for precision, limit in [("fp16", 0.005), ("int8", 0.06), ("int4", 0.5)]:
        graphs = Graphs(zips[precision])
        hidden = graphs.encode(oracle.SOURCE)
        for actual in [graphs.step(hidden, oracle.FED)[0], graphs.plain_logits(hidden, oracle.FED)]:
            assert np.std(actual - expected) < limit * np.std(expected)


@pytest.mark.parametrize(("buckets", "reach"), [(32, 128), (16, 64), (64, 256), (10, 50), (8, 27)])
def test_position_table_at_every_distance(buckets, reach, tmp_path):
    model = oracle.random_model(
        relative_attention_num_buckets=buckets, relative_attention_max_distance=reach
    )
    contents = members(exported(model, tmp_path)["fp32"])
    for stack, graph in [(model.encoder, "encoder.onnx"), (model.decoder, "decoder-kv.onnx")]:
        tensors = onnx.load_from_string(contents[graph]).graph.initializer
        table = next(numpy_helper.to_array(t) for t in tensors if "relative_attention" in t.name)
        size = 2 * reach + 1
        expected = stack.block[0].layer[0].SelfAttention.compute_bias(size, size)[0, :, reach]
        visible = reach + 1 if stack.is_decoder else size
        np.testing.assert_array_equal(table[:, :visible], expected[:, :visible].numpy())


def test_masks_hold_against_huge_scores_and_zero_norm_weights(tmp_path):
    model = oracle.random_model()
    model.encoder.final_layer_norm.weight[:40] = 0
    for name, weight in model.named_parameters():
        if name.endswith(".q.weight"):
            weight *= 1e10
    graphs = Graphs(exported(model, tmp_path)["fp32"])
    alone = graphs.logits(oracle.SOURCE, oracle.FED)
    assert_close(alone, oracle.logits(model))
    assert_close(graphs.logits([oracle.SOURCE[0] + [0] * 30], oracle.FED), alone)


def test_int8_weights_cannot_saturate(example):
    for name in GRAPHS:
        graph = onnx.load_from_string(members(example["int8"])[name]).graph
        tensors = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        weights = [tensors[node.input[1]] for node in graph.node if node.op_type == "MatMulInteger"]
        assert weights
        for weight in weights:
            sums = np.abs(weight[0::2].astype(int)) + np.abs(weight[1::2].astype(int))
            assert 120 < sums.max() <= 127
        assert name == "encoder.onnx" or tensors["lm_head.weight"].dtype == np.float32


def test_int8_is_unharmed_by_outlier_channels(tmp_path):
    def error(model, folder):
        actual = Graphs(exported(model, folder, ["int8"])["int8"]).logits(oracle.SOURCE, oracle.FED)
        return np.std(actual - oracle.logits(model))

    model = oracle.random_model(d_model=64)
    plain = error(model, tmp_path / "plain")
    for block in [*model.encoder.block, *model.decoder.block]:
        norm, dense = block.layer[-1].layer_norm, block.layer[-1].DenseReluDense
        norm.weight[:3] *= 40
        dense.wi_0.weight[:, :3] /= 40
        dense.wi_1.weight[:, :3] /= 40
        dense.wi_1.weight[:3] *= 40
        dense.wo.weight[:, :3] /= 40
    assert error(model, tmp_path / "outliers") < 1.3 * plain


def test_a_tensor_beyond_fp16_stays_fp32(tmp_path):
    model = oracle.random_model()
    model.encoder.block[1].layer[1].DenseReluDense.wo.weight[3, 5] = 1e5
    zip_path = exported(model, tmp_path, ["fp16"])["fp16"]
    tensors = onnx.load_from_string(members(zip_path)["encoder.onnx"]).graph.initializer
    types = [tensor.data_type for tensor in tensors if ".wo." in tensor.name]
    assert types == [onnx.TensorProto.FLOAT16, onnx.TensorProto.FLOAT]
    actual = Graphs(zip_path).logits(oracle.SOURCE, oracle.FED)
    torch.testing.assert_close(actual, oracle.logits(model), atol=0.2, rtol=0)


@pytest.mark.parametrize("precision", [*PRECISIONS, "int4"])
def test_graphs_pass_the_checker_and_are_fused(example, precision, tmp_path):
    for name in GRAPHS:
        graph = members(example[precision])[name]
        model = onnx.load_from_string(graph)
        onnx.checker.check_model(model, full_check=True)
        assert (model.ir_version, model.opset_import[0].version) == (7, 14)
        assert len(model.opset_import) == (2 if precision == "int4" else 1)

        options = ort.SessionOptions()
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(tmp_path / name)
        ort.InferenceSession(graph, options)
        operators = {node.op_type for node in onnx.load(tmp_path / name).graph.node}
        assert {"SimplifiedLayerNormalization", "FastGelu"} <= operators
        assert not {"Pow", "Tanh"} & operators
        assert ("MatMulIntegerToFloat" in operators) == precision.startswith("int")
