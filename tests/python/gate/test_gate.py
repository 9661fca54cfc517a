"""The release gate: its figures, and the zips that it must not let through."""

import json
import shutil
import sys
import zipfile
from html.parser import HTMLParser

import numpy as np
import onnx
import oracle
import pytest
import torch
from gate.gating import CHECKPOINT, PAIRS, TEST_DATA, failed, gate
from support import (
    GRAPHS,
    IMF,
    PRECISIONS,
    Graphs,
    encode,
    export,
    forged,
    imf,
    json_lines,
    members,
    metadata_of,
    refusal,
    rezip,
    run,
    snapshot,
    tokens_of,
    translate,
    with_graph,
    write_jsonl,
)


def anonymous(path, out):
    """Without the digest of its weights, so that only its numbers can give it away."""
    graphs = {name: onnx.load_from_string(members(path)[name]) for name in GRAPHS}
    for graph in graphs.values():
        graph.metadata_props.pop()
    return rezip(path, out, {name: graph.SerializeToString() for name, graph in graphs.items()})


def changed_zip(tmp_path, change, precision="fp32", source=CHECKPOINT):
    model = oracle.load(source)
    change(model)
    model.save_pretrained(tmp_path / "changed")
    return export(tmp_path / "changed", tmp_path / "zips", precisions=[precision])[precision]


def levenshtein(a, b):
    row = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, row = row, [i]
        for j, y in enumerate(b, 1):
            row.append(min(above[j] + 1, row[-1] + 1, above[j - 1] + (x != y)))
    return row[-1]


def cer(token_rows, pairs):
    texts = [
        bytes((t - 3) % 256 for t in tokens if t > 2).decode(errors="replace")
        for tokens in token_rows
    ]
    rates = [
        levenshtein(text, gold) / len(gold) if gold else bool(text)
        for text, (_, gold) in zip(texts, pairs, strict=True)
    ]
    return 100 * np.mean(rates)


def test_figures_equal_those_of_the_plain_method(model, pristine, tmp_path):
    """A random model in int4 parts from the reference often, so drafts are often cut short."""
    path = export(pristine, tmp_path, precisions=["int4"])["int4"]
    pairs = [(pair["input"], pair["target"]) for pair in PAIRS[:30]] + [("x", "")]
    data = write_jsonl(tmp_path / "pairs.jsonl", [*pairs, ("", "empty")])
    result, _ = failed(path, "--max-len", 12, data=data, checkpoint=pristine)

    expected = [oracle.greedy(model, encode(text), 12) for text, _ in pairs]
    actual = tokens_of(
        translate(path, [text for text, _ in pairs], "--max-len", 12, "--engine", "onnx")
    )
    assert (
        result["token_mismatches"] == sum(a != b for a, b in zip(actual, expected, strict=True)) > 5
    )
    assert result["cer_reference"] == pytest.approx(
        cer([*expected, []], [*pairs, ("", "empty")]), abs=1e-4
    )
    assert result["cer_onnx"] == pytest.approx(
        cer([*actual, []], [*pairs, ("", "empty")]), abs=1e-4
    )

    graphs = Graphs(path)
    forced = [([encode(text)], [[0, *encode(gold)[:-1]]]) for text, gold in pairs]
    reference = torch.cat([torch.tensor(oracle.logits(model, *row)[0]) for row in forced]).double()
    ours = torch.cat([torch.tensor(graphs.logits(*row)[0]) for row in forced]).double()
    margins = -reference.topk(2).values.diff()[:, 0].numpy()
    flips = (reference.argmax(1) != ours.argmax(1)).numpy()
    p1, p10, p50 = np.percentile(margins, [1, 10, 50])
    kld = (
        (reference.softmax(1) * (reference.log_softmax(1) - ours.log_softmax(1)))
        .sum(1)
        .mean()
        .item()
    )
    assert result["margins"] == pytest.approx(
        {
            "samples": 32,
            "tokens": len(flips),
            "flipped_tokens": flips.sum(),
            "flip_rate": flips.mean(),
            "kld_mean": kld,
            "margin_p1": p1,
            "margin_p10": p10,
            "margin_p50": p50,
            "flip_low_margin_share": (margins[flips] < p10).mean(),
            "precision": "int4",
        },
        abs=1e-4,
    )


def test_a_pass_is_recorded_without_touching_the_graphs(example, tmp_path):
    source = rezip(
        example["fp32"], tmp_path / "a.zip", {"notes.txt": "kept"}, {"custom": ["1.0", 2]}
    )
    zips = [source, shutil.copy(example["int8"], tmp_path)]
    before = [(members(path), metadata_of(path)) for path in zips]
    results = gate(*zips, "--limit", 500)
    for path, (contents, metadata), result in zip(zips, before, results, strict=True):
        measured = {"graphs_sha256": metadata["sha256"]}
        profile = metadata_of(path)["imf_text"]
        assert metadata_of(path) == metadata | {
            "parity": {"samples": 500, "cer_delta": 0.0} | measured,
            "imf_text": profile,
            "imf_text_learned": profile,
        }
        assert members(path) | {"metadata.yaml": b""} == contents | {"metadata.yaml": b""}
        report = tmp_path / f"cyrl-grek-latn-1.0-margins-{metadata['precision']}.json"
        assert json.loads(report.read_text()) == result["margins"] | measured
    with zipfile.ZipFile(zips[1]) as archive:
        end = archive.getinfo("metadata.yaml").header_offset
    assert (tmp_path / example["int8"].name).read_bytes()[:end] == example["int8"].read_bytes()[
        :end
    ]
    assert not list(tmp_path.glob(".*"))


def test_zips_of_another_exporter_pass(traced, tmp_path):
    results = gate(*[shutil.copy(traced[precision], tmp_path) for precision in PRECISIONS])
    assert [result["token_mismatches"] for result in results] == [0, 0, 0]
    assert "d_model^-0.5" in results[0]["warnings"][0] and results[0]["margins"]["kld_mean"] < 1e-9


def test_slightly_different_weights_fail(pristine, tmp_path):
    def nudge(model):
        for weight in model.parameters():
            weight *= 1 + 0.002 * torch.randn_like(weight)

    assert failed(changed_zip(tmp_path / "a", nudge, "int8"))[1] == ["weights digest"]
    path = anonymous(changed_zip(tmp_path / "b", nudge, source=pristine), tmp_path / "m.zip")
    assert "KL limit" in failed(path, "--max-len", 8, checkpoint=pristine)[1]


def test_a_zeroed_layer_fails(tmp_path):
    path = changed_zip(
        tmp_path, lambda m: m.encoder.block[0].layer[0].SelfAttention.o.weight.zero_(), "int8"
    )
    assert {"CER limit", "margin limit"} <= set(
        failed(anonymous(path, tmp_path / "m.zip"), "--max-len", 32)[1]
    )


def test_a_broken_plain_decoder_beside_a_good_kv_graph_fails(example, tmp_path):
    other = changed_zip(
        tmp_path, lambda m: m.decoder.block[0].layer[1].EncDecAttention.o.weight.zero_()
    )
    broken = members(anonymous(other, tmp_path / "other.zip"))["decoder.onnx"]
    result, limits = failed(rezip(example["fp32"], tmp_path / "m.zip", {"decoder.onnx": broken}))
    assert (limits, result["token_mismatches"]) == (["margin limit of decoder.onnx"], 0)


def test_a_zip_that_cannot_run_fails_alone(example, tmp_path):
    bad = rezip(example["fp32"], tmp_path / "bad.zip", {"decoder.onnx": b"nonsense"})
    results = gate(
        bad, shutil.copy(example["fp16"], tmp_path), "--report", tmp_path / "r.html", status=1
    )
    assert [result["passed"] for result in results] == [False, True]
    assert "decoder.onnx" in results[0]["failures"][0]


def test_outputs_that_differ_at_an_equal_cer_fail(tmp_path):
    def swap_vowels(model):
        a, o = encode("ao")[:2]
        for weight in [model.lm_head.weight, model.shared.weight]:
            weight[[a, o]] = weight[[o, a]]

    # Both vowels are wrong against this gold, so the two error rates are the same.
    gold = [(pair["input"], pair["target"].replace("a", "j").replace("o", "j")) for pair in PAIRS]
    path = anonymous(changed_zip(tmp_path, swap_vowels, "int8"), tmp_path / "m.zip")
    result, limits = failed(path, data=write_jsonl(tmp_path / "gold.jsonl", gold))
    assert result["cer_delta"] == 0 and result["token_mismatches"] > 200
    assert "margin limit" in limits


def spoil_past(model):
    for node in model.graph.node:
        node.input[:] = ["negated" if name == "past_value_0" else name for name in node.input]
    model.graph.node.insert(0, onnx.helper.make_node("Neg", ["past_value_0"], ["negated"]))


def test_a_kv_graph_that_forgets_its_past_fails(example, tmp_path):
    """One call on the whole gold feeds no past, so it cannot show this."""
    path = with_graph(example["fp16"], tmp_path / "m.zip", "decoder-kv.onnx", spoil_past)
    result, limits = failed(path, "--max-len", 32)
    assert result["margins"]["flipped_tokens"] == 0 and "margin limit in greedy decoding" in limits
    assert failed(path, "--max-len", 1)[1] == ["margin limit through the pasts", "length cap"]


def spoil_steps_after(length):
    def spoil(model):
        spoil_past(model)
        make, constant = onnx.helper.make_node, onnx.numpy_helper.from_array
        model.graph.node[0].output[0] = "minus"
        numbers = {"n1": 1, "n2": 2, "longest": length}
        nodes = [
            *(make("Constant", [], [k], value=constant(np.int64(n))) for k, n in numbers.items()),
            make("Shape", ["input_ids"], ["ids_shape"]),
            make("Shape", ["past_value_0"], ["past_shape"]),
            make("Gather", ["ids_shape", "n1"], ["new_tokens"]),
            make("Gather", ["past_shape", "n2"], ["old_tokens"]),
            make("Equal", ["new_tokens", "n1"], ["is_step"]),
            make("Greater", ["old_tokens", "longest"], ["is_late"]),
            make("And", ["is_step", "is_late"], ["is_spoiled"]),
            make("Where", ["is_spoiled", "minus", "past_value_0"], ["negated"]),
        ]
        for node in reversed(nodes):
            model.graph.node.insert(1, node)

    return spoil


@pytest.mark.parametrize("length", [None, 0, 41, 70])
def test_drafts_leave_the_figures_of_plain_steps(length, pristine, tmp_path):
    """The native engine drafts for these graphs, as it would if the exporter itself had the fault.
    One pass over a draft meets no fault, and nor do steps along a gold text that ends before it."""
    path = export(pristine, tmp_path)["fp32"]
    if length is not None:
        path = forged(path, tmp_path / "m.zip", spoil_steps_after(length), ["decoder-kv.onnx"])
    texts = [pair["input"] for pair in PAIRS[:20]]
    data = write_jsonl(tmp_path / "pairs.jsonl", [(text, "abc") for text in texts])
    result, _ = failed(path, "--max-len", 80, data=data, checkpoint=pristine)
    of_graph, native = (
        tokens_of(translate(path, texts, "--max-len", 80, "--engine", engine))
        for engine in ["onnx", "native"]
    )
    differing = sum(a != b for a, b in zip(of_graph, native, strict=True))
    assert result["token_mismatches"] == differing and result["native"]["token_mismatches"] == 0
    assert differing > 5 if length is not None else differing == 0


def test_a_kv_graph_is_gated_although_the_zip_says_plain(example, tmp_path):
    good = rezip(example["fp16"], tmp_path / "good.zip", metadata={"decoder": "plain"})
    bad = with_graph(good, tmp_path / "bad.zip", "decoder-kv.onnx", spoil_past)
    result, limits = failed(bad, "--max-len", 32)
    assert result["token_mismatches"] == 0
    assert "with decoder-kv.onnx, margin limit in greedy decoding" in limits
    assert len(gate(good)) == 1


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_the_weights_digest_is_found_after_the_weights(precision, tmp_path):
    path = changed_zip(tmp_path, lambda m: m.lm_head.weight[0].add_(1e-6), precision)
    resaved = {
        name: onnx.load_from_string(members(path)[name]).SerializeToString() for name in GRAPHS
    }
    assert b"imf.weights_sha256" in resaved["encoder.onnx"][-200:]
    moved = rezip(path, tmp_path / "m.zip", resaved)
    assert failed(moved)[1] == ["weights digest"]
    assert imf("info", moved).stdout.split()[-1] == imf("info", path).stdout.split()[-1]


PEAK_KB = """
import resource, subprocess, sys
print(subprocess.run(sys.argv[1:], capture_output=True, text=True).stdout.strip())
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.mark.parametrize("decoder", ["kv", "plain"])
def test_the_longest_row_is_gated_in_bounded_memory(example, tmp_path, decoder):
    data = write_jsonl(tmp_path / "long.jsonl", [("ми" * 1024, "mira" * 2048)])
    path = rezip(example["fp32"], tmp_path / "m.zip", metadata={"decoder": decoder})
    command = [IMF, "parity", path, "--checkpoint", CHECKPOINT, "--test-data", data, "--json"]
    command += ["--max-len", 256]
    result, peak = json_lines(run(sys.executable, "-S", "-c", PEAK_KB, *command).stdout)
    assert result["margins"]["tokens"] == {"kv": 8193, "plain": 2048}[decoder]
    assert result["margins"]["kld_mean"] < 1e-7 and len(result["failures"]) == 2
    assert peak * 1024 < 1.5e9


def test_export_gates_as_it_goes(pristine, short_words, tmp_path):
    (tmp_path / "README.md").write_text("# Mine\n")
    flags = ["--test-data", TEST_DATA, "--license", "MIT", "--readme", tmp_path / "README.md"]
    for path in export(CHECKPOINT, tmp_path / "good", *flags, precisions=PRECISIONS).values():
        imf("validate", path, "--strict")
        assert members(path)["README.md"].startswith(b"# Mine\n\n## Results")

    flags = [
        "--test-data",
        short_words,
        "--id",
        "m-1.0",
        "--precision",
        "fp32,int4",
        "--max-len",
        8,
    ]
    assert "m-1.0-int4.zip is not written" in refusal(
        "export", pristine, "--out", tmp_path / "mixed", *flags
    )
    assert list(snapshot(tmp_path / "mixed")) == ["m-1.0-fp32.zip", "m-1.0-margins-fp32.json"]


def test_the_report_keeps_text_as_text(pristine, tmp_path):
    class Page(HTMLParser):
        tags, text = set(), ""

        def handle_starttag(self, tag, attributes):
            self.tags |= {tag, *(name for name, _ in attributes)}

        def handle_data(self, data):
            self.text += data

    hostile = '<script src=x></script><img onerror="x"> مرحبا'
    path = export(pristine, tmp_path, precisions=["int4"])["int4"].rename(tmp_path / "<iframe>.zip")
    data = write_jsonl(tmp_path / "<embed>.jsonl", [(f"{hostile} {n}", hostile) for n in range(20)])
    gate(path, "--report", tmp_path / "gate.html", "--max-len", 20, data=data, status=1)
    page = Page()
    page.feed((tmp_path / "gate.html").read_text())
    assert {"svg", "mark", "dir"} <= page.tags
    assert not page.tags & {"script", "img", "iframe", "embed", "src", "href"}
    assert hostile in page.text and "Failed" in page.text
