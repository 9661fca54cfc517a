"""The native engine against PyTorch and the graphs, and which zips it takes."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import oracle
import pytest
import torch
from support import (
    ALL_PRECISIONS,
    ARABIC,
    ENGINES,
    EXAMPLE,
    GRAPHS,
    IMF,
    KHMER,
    ROOT,
    Graphs,
    encode,
    engine_logits,
    export,
    forged,
    imf,
    json_lines,
    members,
    refusal,
    rezip,
    tokens_of,
    translate,
    with_graph,
)


def exported(model, folder, *flags, precisions=("fp32",)):
    model.save_pretrained(folder / "checkpoint")
    return export(folder / "checkpoint", folder, *flags, precisions=precisions)


def native_logits(path, ids=oracle.SOURCE, fed=oracle.FED):
    return engine_logits(path, [(ids[0], fed[0])])[0][None]


def engine_of(path, *flags):
    done = imf("run", path, "мир", "--stats", *flags)
    assert re.search(r"^stats: loaded in [\d.]+ s; 1 rows in [\d.]+ s$", done.stderr, re.M)
    return re.search(r"engine (\w+), instruction set \w", done.stderr)[1]


@pytest.mark.parametrize("seed", range(15))
def test_logits_match_transformers(seed, tmp_path):
    model = oracle.random_model(seed=seed, **oracle.random_shape(seed))
    rng = np.random.default_rng(seed)
    rows = [
        ([*rng.integers(3, 259, n).tolist(), 1], [0, *rng.integers(0, 259, m).tolist()])
        for n, m in [(0, 0), (600, 150), (20, 9)]
    ]
    zips = exported(model, tmp_path, precisions=ALL_PRECISIONS)
    for (ids, fed), actual in zip(rows, engine_logits(zips["fp32"], rows), strict=True):
        np.testing.assert_allclose(actual, oracle.logits(model, [ids], [fed])[0], atol=1e-3, rtol=0)

    expected = oracle.logits(model)
    for precision in ["fp16", "int8", "int4"]:
        of_graph = Graphs(zips[precision]).logits(oracle.SOURCE, oracle.FED)
        error = np.std(native_logits(zips[precision]) - expected)
        assert error < 1.3 * np.std(of_graph - expected)


def test_a_prefix_a_start_token_no_end_token_and_two_embeddings(tmp_path):
    model = oracle.random_model()
    model.decoder.embed_tokens = torch.nn.Embedding(384, 48).requires_grad_(False)
    flags = ["--prefix", "ab: ", "--start-token", 7, "--no-input-eos", "--assume-bytes"]
    path = exported(model, tmp_path, *flags)["fp32"]
    ids, fed = [encode("ab: ")[:-1] + oracle.SOURCE[0][:-1]], [[7, *oracle.FED[0][1:]]]
    np.testing.assert_allclose(native_logits(path), oracle.logits(model, ids, fed), atol=1e-3)


def test_huge_scores_and_a_tensor_beyond_fp16(tmp_path):
    model = oracle.random_model()
    for name, weight in model.named_parameters():
        if name.endswith(".q.weight"):
            weight *= 1e10
    model.encoder.block[0].layer[1].DenseReluDense.wi_1.weight[0, 0] = 1e5
    zips = exported(model, tmp_path, precisions=["fp32", "fp16"])
    np.testing.assert_allclose(native_logits(zips["fp32"]), oracle.logits(model), atol=1e-3)
    of_graph = Graphs(zips["fp16"]).logits(oracle.SOURCE, oracle.FED)
    # Such scores pick one key of several that are nearly equal, and the 16-bit cache may pick another.
    gaps = abs(native_logits(zips["fp16"]) - of_graph).max(-1)
    assert np.quantile(gaps, 0.9) < 1e-3
    assert gaps.max() < 0.1 * abs(of_graph - oracle.logits(model)).max()


def mean_kl(expected, actual):
    p, q = (torch.tensor(np.concatenate(x)).double().log_softmax(-1) for x in (expected, actual))
    return (p.exp() * (p - q)).sum(-1).mean().item()


@pytest.mark.parametrize(("folder", "count"), [(None, 60), (KHMER, 895), (ARABIC, 40)])
def test_integers_are_as_faithful_as_the_graphs(folder, count, tmp_path, record_property):
    if folder is None:
        model = oracle.random_model(d_model=128, d_ff=256, d_kv=32)
        rng = np.random.default_rng(0)
        rows = [[rng.integers(3, 259, 40).tolist() for _ in "ab"] for _ in range(count)]
        rows = [([*ids, 1], [0, *fed]) for ids, fed in rows]
    elif folder.is_dir():
        model = oracle.load(folder / "checkpoint")
        pairs = json_lines((folder / "test.jsonl").read_text())[:count]
        rows = [(encode(pair["input"]), [0, *encode(pair["target"])[:-1]]) for pair in pairs]
    else:
        pytest.skip(f"{folder.name} is not beside this checkout")
    expected = [oracle.logits(model, [ids], [fed])[0] for ids, fed in rows]
    for precision, path in exported(model, tmp_path, precisions=["int8", "int4"]).items():
        graphs = Graphs(path)
        of_graph = mean_kl(expected, [graphs.logits([ids], [fed])[0] for ids, fed in rows])
        native = mean_kl(expected, engine_logits(path, rows))
        case = f"PyTorch on {folder.name if folder else 'random weights'}, {precision}"
        record_property(case, f"KL {native:.3g} native, {of_graph:.3g} in the graph")
        assert native <= 1.1 * of_graph


@pytest.mark.parametrize(("folder", "cap"), [(KHMER, 256), (ARABIC, 512)])
def test_trained_models_give_pytorchs_answers(folder, cap, tmp_path):
    if not folder.is_dir():
        pytest.skip(f"{folder.name} is not beside this checkout")
    expected = json_lines((folder / "expected.jsonl").read_text())
    path = export(folder / "checkpoint", tmp_path)["fp32"]
    texts = [row["input"] for row in expected]
    rows = translate(path, texts, "--max-len", cap, "--engine", "native")
    assert tokens_of(rows) == tokens_of(expected)


def instruction_sets_with_fma(path):
    said = refusal("run", path, "a", status=2, env={"IMF_INSTRUCTION_SET": "?"})
    return re.findall(r"AVX[\w -]*\w", said.replace(" or ", ", "))


@pytest.mark.parametrize("precision", ALL_PRECISIONS)
def test_the_same_bits_however_it_is_run(example, precision):
    words = [pair["input"] for pair in json_lines((EXAMPLE / "test.jsonl").read_text())[:150]]
    # The model copies Latin letters, so these are drafted. Later on, it would have stopped trying.
    texts = ["stol i stul", "a-b-c-d", "moskva", "bib-лио-teka"] * 9
    texts += words + [" ".join(words[:count]) for count in range(2, 12)]
    stdin = "".join(text + "\n" for text in texts)

    def output(*flags, **env):
        return imf("run", example[precision], "--json", *flags, stdin=stdin, env=env).stdout

    for search in [[], ["--n-best", 3, "--max-len", 30]]:
        alone = output(*search, "--batch-size", 1, "--threads", 1, "--no-draft")
        assert output(*search) == alone
        for size, name in enumerate(instruction_sets_with_fma(example[precision]), 1):
            assert output(*search, "--batch-size", size**2, IMF_INSTRUCTION_SET=name) == alone


@pytest.mark.parametrize(
    ("engine", "size", "max_len"),
    [("native", 4096, "2"), ("native", 500, "auto"), ("onnx", 4096, "2")],
)
def test_a_long_rows_memory_is_given_back(engine, size, max_len, tmp_path):
    model = oracle.random_model(
        d_model=64, num_heads=8, d_kv=64, num_layers=1, num_decoder_layers=8
    )
    path = exported(model, tmp_path)["fp32"]
    command = [IMF, "run", path, "--engine", engine, "--max-len", max_len, "--raw", "--json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def megabytes_after(text):
            process.stdin.write(text + b"\n")
            process.stdin.flush()
            assert process.stdout.readline()
            status = Path(f"/proc/{process.pid}/status").read_text()
            return [int(re.search(rf"Vm{k}:\s*(\d+)", status)[1]) / 1e3 for k in ["RSS", "HWM"]]

        before, _ = megabytes_after(b"a")
        megabytes_after(b"a" * size)
        after, peak = megabytes_after(b"a")
    assert after - before < (peak - before) / 4


def test_auto_takes_only_graphs_that_are_as_imf_wrote_them(example, traced, tmp_path):
    ours = example["fp32"]
    assert {engine_of(path) for path in example.values()} == {"native"}
    assert engine_of(rezip(ours, tmp_path / "same.zip", metadata={"license": "MIT"})) == "native"
    assert {engine_of(ours, *f) for f in [["--engine", "onnx"], ["--decoder", "kv"]]} == {"onnx"}
    assert "--decoder" in refusal(
        "run", ours, "a", "--engine", "native", "--decoder", "kv", status=2
    )

    others = {
        "no record": [traced["fp32"], next((ROOT / "tests/released/0.1").rglob("*-fp32.zip"))],
        "not as imf exported it": [
            with_graph(
                ours, tmp_path / f"{name}.zip", name, lambda m: setattr(m, "doc_string", "x")
            )
            for name in GRAPHS
        ],
    }
    for cause, paths in others.items():
        for path in paths:
            assert engine_of(path) == "onnx"
            said = refusal("run", path, "a", "--engine", "native")
            assert cause in said and "--engine onnx" in said


def set_record(key, change):
    def apply(model):
        (entry,) = (entry for entry in model.metadata_props if entry.key == key)
        entry.value = change(entry.value)

    return apply


def set_config(**changes):
    return set_record("imf.config", lambda text: json.dumps(json.loads(text) | changes))


def test_a_layout_from_the_future_goes_to_onnx_runtime(example, tmp_path):
    path = forged(example["fp32"], tmp_path / "m.zip", set_record("imf.layout", lambda _: "999"))
    assert engine_of(path) == "onnx"
    assert "layout" in refusal("run", path, "a", "--engine", "native")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (set_config(d_model=65), "in the form that its record promises"),
        (set_config(num_layers=3), "encoder.onnx: lacks encoder.block.2"),
        (set_config(precision="int4"), "in the form that its record promises"),
        (set_config(d_ff=-1), "config cannot be read"),
        (set_config(num_layers=10**9), "config cannot be read"),
        (set_config(prefix_ids=[384]), "config cannot be read"),
        (set_config(dense_act_fn="mish"), "config cannot be read"),
        (lambda model: model.graph.initializer.reverse(), ".scale in the form"),
    ],
)
def test_a_false_record_is_refused(example, tmp_path, change, cause):
    path = forged(example["int8"], tmp_path / "m.zip", change)
    assert cause in refusal("run", path, "a", "--engine", "native")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", [*GRAPHS, "extra.onnx"])
def test_every_digest_is_checked_before_the_first_answer(example, tmp_path, name, engine):
    graph = members(example["int8"]).get(name, onnx.ModelProto().SerializeToString() + b"\0" * 9)
    for damaged in [graph[:-3] + b"\1\2\3", graph[: len(graph) // 2]]:
        path = rezip(example["int8"], tmp_path / "m.zip", {name: damaged}, digests=False)
        done = imf("run", path, "мир", "--engine", engine, status=1)
        assert name in done.stderr and "sha256" in done.stderr and not done.stdout
