"""Exporting from an fp32 zip: one that the Python tool traced, or one of ours."""

import json
import resource
import shutil

import numpy as np
import oracle
import pytest
import yaml
from support import (
    GRAPHS,
    ROOT,
    Graphs,
    export,
    imf,
    in_predecessor,
    members,
    metadata_of,
    record_of,
    refusal,
    rezip,
    snapshot,
    tokens_of,
    translate,
    with_graph,
)

SMALL = {"num_layers": 1, "num_decoder_layers": 1}
KNOWN = {
    "untied": {"fresh_norms": True},
    "tied": SMALL | {"tie_word_embeddings": True, "feed_forward_proj": "relu", "vocab_size": 259},
    "umt5": {"family": "umt5", "feed_forward_proj": "gated-silu", "num_layers": 1},
    "odd": SMALL
    | {"family": "mt5", "feed_forward_proj": "gelu", "layer_norm_epsilon": 0.01, "d_model": 33}
    | {"relative_attention_num_buckets": 14, "relative_attention_max_distance": 41},
}
TAGGED = {
    "tag": SMALL | {"tag": 385, "vocab_size": 386},
    "folded": SMALL | {"tag": 300, "is_folded": True},
}
UNKNOWN = {
    "bias": SMALL | {"change": "bias"},
    "scaled": {"change": "scaled attention", "num_layers": 1},
}


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder = tmp_path_factory.mktemp("old")
    script = f"import runpy, sys; sys.path.append('{ROOT}/tests/python'); runpy.run_module('tracing', run_name='__main__')"
    in_predecessor(script, folder, stdin=json.dumps(KNOWN | TAGGED | UNKNOWN))
    return folder


def digest_of(path):
    return record_of(members(path)["encoder.onnx"])["imf.weights_sha256"]


@pytest.mark.parametrize("name", KNOWN)
def test_a_traced_zip_gives_the_checkpoints_logits_and_digest(old, name, tmp_path):
    path = export(old / name / "old.zip", tmp_path / "new")["fp32"]
    expected = oracle.logits(oracle.load(old / name / "checkpoint"))
    assert np.abs(Graphs(path).logits(oracle.SOURCE, oracle.FED) - expected).max() < 1e-3
    assert digest_of(path) == digest_of(
        export(old / name / "checkpoint", tmp_path / "direct")["fp32"]
    )
    assert "engine native" in imf("run", path, "a", "--max-len", 2, "--stats").stderr


@pytest.mark.parametrize("name", TAGGED)
def test_a_prefix_token_is_kept_and_a_kv_graph_is_gained(old, name, tmp_path):
    path = export(old / name / "old.zip", tmp_path, "--prefix", "<he:")["fp32"]
    tagged = [[TAGGED[name]["tag"], *oracle.SOURCE[0]]]
    expected = oracle.logits(oracle.load(old / name / "checkpoint"), tagged)
    assert np.abs(Graphs(path).logits(oracle.SOURCE, oracle.FED) - expected).max() < 1e-3
    assert (metadata_of(path)["decoder"], metadata_of(path)["imf_export"]["prefix"]) == (
        "kv",
        "<he:",
    )
    rows = [translate(one, ["abc", "é"], "--max-len", 9) for one in (path, old / name / "old.zip")]
    assert tokens_of(rows[0]) == tokens_of(rows[1])


def test_what_is_kept_and_what_is_dropped(old, tmp_path):
    source = rezip(
        old / "untied/old.zip", tmp_path / "old.zip", {"LICENSE": b"ours"}, {"team": ["x"]}
    )
    (tmp_path / "more.yaml").write_text("license: Apache-2.0\n")
    flags = ["--precision", "int8", "--id", "old-1.1", "--metadata", tmp_path / "more.yaml"]
    said = imf("export", source, "--out", tmp_path, *flags).stderr
    assert "parity record is for its own graphs" in said and "false for its untied head" in said
    before, after = metadata_of(source), metadata_of(tmp_path / "old-1.1-int8.zip")
    changed = {key for key in before | after if before.get(key) != after.get(key)}
    assert (
        changed == {"id", "license", "precision", "sha256", "parity", "imf_export"}
        and "parity" not in after
    )
    kept = members(tmp_path / "old-1.1-int8.zip")
    assert (kept["README.md"], kept["LICENSE"]) == (b"# Our old model\n", b"ours")
    imf("validate", tmp_path / "old-1.1-int8.zip")


def test_the_scale_can_be_kept(old, tmp_path):
    path = export(old / "untied/old.zip", tmp_path, "--head", "untied-scaled")["fp32"]
    ours, theirs = (Graphs(one) for one in (path, old / "untied/old.zip"))
    hidden = theirs.encode(oracle.SOURCE)
    assert (
        np.abs(
            ours.logits(oracle.SOURCE, oracle.FED) - theirs.plain_logits(hidden, oracle.FED)
        ).max()
        < 1e-4
    )


@pytest.mark.parametrize("precision", ["fp32", "int8"])
@pytest.mark.parametrize(
    ("name", "reason"), [("bias", "lm_head.bias"), ("scaled", "gives other logits")]
)
def test_a_graph_that_is_no_t5_is_refused_with_the_reason(old, name, reason, precision, tmp_path):
    said = refusal("export", old / name / "old.zip", "--out", tmp_path, "--precision", precision)
    assert "is not a T5 that imf knows" in said and reason in said
    assert snapshot(tmp_path) == {}


def test_other_zips_that_cannot_be_the_source(old, example, tmp_path):
    def nameless(model):
        for node in model.graph.node:
            node.name = ""

    def hidden_scale(model):
        (scale,) = [node for node in model.graph.node if node.name == "/Mul"]
        scale.op_type = "Div"

    source = old / "tied/old.zip"
    plain = rezip(source, tmp_path / "plain.zip", metadata={"decoder": "plain"})
    other_kv = {"decoder-kv.onnx": members(old / "folded/old.zip")["decoder.onnx"]}
    for path, reason in [
        (example["int8"], "name the model's fp32 zip"),
        (
            rezip(example["fp16"], tmp_path / "a.zip", metadata={"precision": "fp32"}),
            "cannot be exported again",
        ),
        (with_graph(source, tmp_path / "b.zip", "encoder.onnx", nameless), "no node reads weights"),
        (rezip(source, tmp_path / "c.zip", {"decoder.onnx": b"x"}, digests=False), "has sha256"),
        (rezip(source, tmp_path / "d.zip", other_kv), "gives other logits"),
        (rezip(source, tmp_path / "e.zip", metadata={"task": "odd"}), "override such keys"),
        (with_graph(plain, tmp_path / "f.zip", "decoder.onnx", hidden_scale), "gives other logits"),
        (tmp_path / "absent.zip", "absent.zip: cannot open it"),
    ]:
        assert reason in refusal("export", path, "--out", tmp_path / "out", "--precision", "fp32")
    for flags in [["--start-token", 2], ["--prefix", "x"], ["--no-input-eos"]]:
        assert flags[0] in refusal("export", source, "--out", tmp_path / "out", *flags, status=2)
    in_place = shutil.copy(source, tmp_path / "old-1.0-fp32.zip")
    assert "would overwrite" in refusal("export", in_place, "--out", tmp_path, status=2)


def test_our_own_zip_gives_every_precision_byte_for_byte(example, tmp_path):
    for precision, path in export(example["fp32"], tmp_path, precisions=list(example)).items():
        assert path.read_bytes() == example[precision].read_bytes()


@pytest.mark.skipif(
    resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY,
    reason="the limit on stacks cannot be raised",
)
def test_one_thread_starts_no_other(example, tmp_path):
    def forbid_threads():
        # A new thread gets a stack of this size, for which no address space has room.
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 47, resource.RLIM_INFINITY))

    command = ["export", example["fp32"], "--out", tmp_path, "--precision", "fp32", "--threads"]
    refusal(*command, 2, preexec_fn=forbid_threads)
    imf(*command, 1, preexec_fn=forbid_threads)


def test_edited_weights_do_not_pass_for_the_original(example, short_words, tmp_path):
    def tripled(model):
        tensor = next(one for one in model.graph.initializer if one.name.endswith("wo.weight"))
        tensor.raw_data = (3 * np.frombuffer(tensor.raw_data, np.float32)).tobytes()

    edited = with_graph(example["fp32"], tmp_path / "edited.zip", "encoder.onnx", tripled)
    repacked = rezip(edited, tmp_path / "repacked.zip", metadata={"imf_export": None})
    for source in [edited, repacked]:
        assert digest_of(export(source, tmp_path / "new")["fp32"]) != digest_of(example["fp32"])

    for name in GRAPHS:
        repacked = with_graph(repacked, tmp_path / f"{name}.zip", name, without_record)
    gate = [
        "parity",
        shutil.copy(example["int8"], tmp_path),
        "--test-data",
        short_words,
        "--limit",
        20,
    ]
    imf(*gate, "--checkpoint", example["fp32"], "--shard", "1/1")
    done = imf(*gate, "--checkpoint", repacked, "--json", status=1)
    assert json.loads(done.stdout)["reused_rows"] == 0


def test_a_zip_cannot_vouch_for_itself(example, short_words, tmp_path):
    path = shutil.copy(example["fp32"], tmp_path)
    said = imf("parity", path, "--checkpoint", path, "--test-data", short_words).stderr
    assert "no parity is recorded" in said and "parity" not in metadata_of(path)


def without_record(model):
    """As release 0.1 wrote it."""
    kept = [
        entry for entry in model.metadata_props if entry.key not in ("imf.config", "imf.layout")
    ]
    model.ClearField("metadata_props")
    model.metadata_props.extend(kept)


def test_all_that_an_export_built_in_survives(tmp_path):
    shape = {"tie_word_embeddings": True, "relative_attention_num_buckets": 10, "d_model": 50}
    oracle.random_model(**shape).save_pretrained(tmp_path / "checkpoint")
    flags = ["--start-token", 2, "--no-input-eos"]
    first = export(
        tmp_path / "checkpoint", tmp_path / "a", *flags, "--prefix", "<x>", "--any-past-shape"
    )["fp32"]
    assert export(first, tmp_path / "b")["fp32"].read_bytes() == first.read_bytes()

    first = stripped = export(tmp_path / "checkpoint", tmp_path / "c", *flags)["fp32"]
    for name in GRAPHS:
        stripped = with_graph(stripped, tmp_path / f"{name}.zip", name, without_record)
    again = export(stripped, tmp_path / "d")["fp32"]
    expected = Graphs(first).logits(oracle.SOURCE, oracle.FED)
    assert np.array_equal(Graphs(again).logits(oracle.SOURCE, oracle.FED), expected)


def test_a_zip_of_the_first_release_is_built_again_and_passes_its_checkpoint(tmp_path):
    released = ROOT / "tests/released/0.1"
    model = {
        "checkpoint": "upper.zip",
        "test_data": str(released / "test.tsv"),
        "precisions": "int8",
    }
    shutil.copy(released / "release/upper/upper-1.0-fp32.zip", tmp_path / "upper.zip")
    (tmp_path / "registry.yaml").write_text(yaml.safe_dump({"models": {"upper": model}}))
    imf("build", tmp_path / "registry.yaml", "--out", tmp_path)
    path = tmp_path / "upper/upper-1.0-int8.zip"
    imf("validate", path, "--strict")
    imf(
        "parity",
        path,
        "--checkpoint",
        released / "checkpoint",
        "--test-data",
        released / "test.tsv",
    )
    assert metadata_of(path)["team"] == {"size": 3, "code": "007"}
    assert members(path)["README.md"].count(b"| cer |") == 1
