"""Exporting from a traced zip in fp16 or int8, and from a traced plane zip."""

import json
import shutil

import numpy as np
import onnx
import oracle
import planes
import pytest
import yaml
from rounding import FORMS, quantized
from support import (
    ROOT,
    Graphs,
    export,
    imf,
    in_predecessor,
    members,
    metadata_of,
    refusal,
    rezip,
    snapshot,
    translate,
    with_graph,
    write_jsonl,
)

from bench import traced_plane

SMALL = {"num_layers": 1, "num_decoder_layers": 1}
MODELS = {
    "untied": SMALL | {"rounded": ["fp32", "fp16", "int8"]},
    # It is as wide as ByT5, whose lists of scales take 16 kB and are not stored as raw bytes.
    "tied": SMALL | {"tie_word_embeddings": True, "d_ff": 3968, "d_model": 16, "rounded": ["fp32"]},
}
IDS, PLANES = [oracle.SOURCE[0][:-1]], [[i % 6 for i in range(len(oracle.SOURCE[0]) - 1)]]


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """The Python tool's own zips, by model and precision, with the checkpoints beside them."""
    folder = tmp_path_factory.mktemp("rounded")
    script = f"import runpy, sys; sys.path.append('{ROOT}/tests/python'); runpy.run_module('tracing', run_name='__main__')"
    in_predecessor(script, folder, stdin=json.dumps(MODELS))
    return {
        name: {one: folder / name / f"old-1.0-{one}.zip" for one in options["rounded"]}
        for name, options in MODELS.items()
    }


@pytest.fixture(scope="module")
def old_plane(tmp_path_factory):
    """A random plane model's zips in the newer form, whose graph has another name."""
    folder = tmp_path_factory.mktemp("rounded-plane")
    traced_plane.export(planes.random_plane(num_layers=1), folder, is_newer_form=True)
    traced_plane.trace(planes.random_plane(num_layers=1).half(), folder / "fp16.onnx", 14)
    traced_plane.write_zip(folder / "fp16.onnx", planes.CLASSES, folder, is_newer_form=False)
    return {one: folder / f"traced-1.0-{one}.zip" for one in ["fp32", "fp16", "int8"]}


def checkpoint_of(zips):
    return zips["fp32"].with_name("checkpoint")


def rounded(model, precision):
    """What is left of the weights, worked out apart from ONNX."""
    if precision == "fp16":
        return model.half().float()
    for name, weight in model.named_parameters():
        if precision == "int8" and weight.dim() == 2 and "block" in name and "bias" not in name:
            step = weight.abs().max() / 127
            weight.copy_((weight / step).round() * step)
    return model


def gap(ours, expected):
    return np.abs(ours - expected).max() / np.abs(expected).max()


def recovered_logits(source, out):
    return Graphs(export(source, out)["fp32"]).logits(oracle.SOURCE, oracle.FED)


@pytest.mark.parametrize("precision", ["fp16", "int8"])
def test_the_weights_are_those_that_the_python_tool_rounded(old, precision, tmp_path):
    model = rounded(oracle.load(checkpoint_of(old["untied"])), precision)
    assert gap(recovered_logits(old["untied"][precision], tmp_path), oracle.logits(model)) < 2e-5


@pytest.mark.parametrize(
    ("name", "form"),
    [("untied", form) for form in FORMS] + [("tied", "tables too"), ("tied", "qdq")],
)
def test_every_form_of_int8_gives_the_checkpoints_logits_but_for_rounding(
    old, name, form, tmp_path
):
    source = quantized(old[name]["fp32"], tmp_path / "old.zip", form)
    expected = oracle.logits(oracle.load(checkpoint_of(old[name])))
    assert 0 < gap(recovered_logits(source, tmp_path / "new"), expected) < 0.05


@pytest.mark.parametrize("precision", ["fp32", "fp16", "int8"])
def test_a_plane_zip_gives_the_weights_that_it_holds(old_plane, precision, tmp_path):
    source = rezip(old_plane[precision], tmp_path / "old.zip", metadata={"k_passes": 3})
    path = export(source, tmp_path)["fp32"]
    expected = planes.logits(rounded(planes.random_plane(num_layers=1), precision), *IDS, *PLANES)
    assert gap(planes.graph_logits(path, IDS, PLANES)[0], expected) < 2e-5
    assert json.loads(members(path)["classes.json"]) == planes.CLASSES
    metadata = metadata_of(path)
    assert metadata["k_passes"] == 3
    assert ("recovered_from" in metadata["imf_export"]) == (precision != "fp32")
    imf("validate", path)


@pytest.mark.parametrize("form", ["tables too", "qdq everywhere"])
def test_a_plane_zip_whose_every_tensor_is_quantized(old_plane, form, tmp_path):
    path = export(quantized(old_plane["fp32"], tmp_path / "old.zip", form), tmp_path)["fp32"]
    expected = planes.logits(planes.random_plane(num_layers=1), *IDS, *PLANES)
    assert 0 < gap(planes.graph_logits(path, IDS, PLANES)[0], expected) < 0.05


def test_a_trained_plane_model_keeps_its_answers_on_the_native_engine(traced_planes, tmp_path):
    source = traced_planes["older"]["int8"]
    imf("export", source, "--out", tmp_path)
    (path,) = tmp_path.glob("*.zip")
    assert "engine native" in imf("run", path, "سنش", "--stats").stderr
    new, before = (translate(one, planes.INPUTS[:40]) for one in (path, source))
    assert planes.der(*([row["output"] for row in rows] for rows in (new, before))) < 1


def swapped(model):
    """Keys and values trade their names, by which the reader knows them."""
    for node in model.graph.node:
        key, value = "SelfAttention/k/", "SelfAttention/v/"
        node.name = (
            node.name.replace(key, value) if key in node.name else node.name.replace(value, key)
        )


def rescaled(model):
    """One product grows by 2 %, in a place where the reader looks for no scale."""
    nodes = model.graph.node
    place = max(i for i, node in enumerate(nodes) if "/wo/" in node.name)
    output = nodes[place].output[0]
    nodes[place].output[0] = "smaller"
    dtype = np.float32 if "quant" in nodes[place].name else np.float16
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(1.02, dtype), "gain"))
    nodes.insert(place + 1, onnx.helper.make_node("Mul", ["smaller", "gain"], [output]))


@pytest.mark.parametrize("change", [swapped, rescaled])
@pytest.mark.parametrize("precision", ["fp16", "int8"])
def test_weights_that_are_misread_are_caught(old, old_plane, change, precision, tmp_path):
    for source in [old["untied"][precision], old_plane[precision]]:
        graph = next(name for name in members(source) if name.startswith(("encoder", "plane")))
        path = with_graph(source, tmp_path / "old.zip", graph, change)
        assert "gives other logits" in refusal("export", path, "--out", tmp_path / "out")
        assert snapshot(tmp_path / "out") == {}


def test_the_fp32_zip_of_a_plane_model_is_checked_too(old_plane, tmp_path):
    path = with_graph(old_plane["fp32"], tmp_path / "old.zip", "plane-fp32.onnx", swapped)
    assert "gives other logits" in refusal("export", path, "--out", tmp_path / "out")


def test_zips_that_cannot_be_recovered_name_the_cause(old, old_plane, tmp_path):
    def first(model, ending):
        return next(one for one in model.graph.initializer if one.name.endswith(ending))

    def larger_scale(model):
        first(model, "_scale").float_data[0] *= 1.1

    def no_scale(model):
        model.graph.initializer.remove(first(model, "_scale"))

    def two_scales(model):
        first(model, "_scale").dims.append(2)
        first(model, "_scale").float_data.append(1)

    def cut_short(model):
        tensor = max(model.graph.initializer, key=lambda one: len(one.raw_data))
        tensor.raw_data = tensor.raw_data[:-1]

    def elsewhere(model):
        first(model, "_quantized").data_location = onnx.TensorProto.EXTERNAL

    source, path = old["untied"]["int8"], tmp_path / "old.zip"
    for make, reason in [
        (lambda: with_graph(source, path, "decoder.onnx", larger_scale), "two decoders differ"),
        (lambda: with_graph(source, path, "encoder.onnx", no_scale), "but 0 scales"),
        (lambda: with_graph(source, path, "encoder.onnx", two_scales), "but 2 scales"),
        (lambda: with_graph(source, path, "encoder.onnx", cut_short), "no whole tensor"),
        (lambda: with_graph(source, path, "encoder.onnx", elsewhere), "a file of its own"),
        (lambda: rezip(source, path, metadata={"precision": "int4"}), "fp16 or int8 zip"),
        (lambda: rezip(old_plane["int8"], path, {"classes.json": b'["", "a"]'}), "classes"),
    ]:
        said = refusal("export", make(), "--out", tmp_path / "out")
        assert str(path) in said and reason in said


@pytest.mark.parametrize(
    ("precision", "label", "written"),
    [("fp16", "fp16", ["fp16", "int8"]), ("int8", "int8", ["int8"]), ("int8", "fp32", ["int8"])],
)
def test_by_default_no_zip_claims_more_than_its_source(old, precision, label, written, tmp_path):
    source = rezip(old["untied"][precision], tmp_path / "old.zip", metadata={"precision": label})
    said = imf("export", source, "--out", tmp_path / "new").stderr
    assert f"rounded to {precision}" in said and "its metrics" in said
    assert list(snapshot(tmp_path / "new")) == [f"old-1.0-{one}.zip" for one in written]

    path, digests = tmp_path / "new/old-1.0-int8.zip", metadata_of(source)["sha256"]
    info = json.loads(imf("info", path, "--json").stdout)
    assert info["imf_export"]["recovered_from"] == {
        "precision": precision,
        "graphs_sha256": digests,
    }
    assert not {"metrics", "parity"} & set(info)
    readme = members(path)["README.md"].decode()
    assert readme.startswith("# Our old model\n") and f"from a zip in {precision}" in readme
    assert all(digest in readme for digest in digests.values())
    assert "engine native" in imf("run", path, "a", "--max-len", 2, "--stats").stderr


def test_no_later_step_makes_it_parity_with_the_checkpoint(traced_planes, tmp_path):
    source = traced_planes["newer"]["int8"]
    words = [[pair[key].split()[0] for key in ("input", "target")] for pair in planes.PAIRS]
    gate = ["--test-data", write_jsonl(tmp_path / "words.jsonl", words)]
    flags = ["--metadata", planes.PLANE / "metadata.yaml"]
    zips = export(source, tmp_path / "a", *flags, precisions=["fp32", "fp16"])
    origin = metadata_of(zips["fp16"])["imf_export"]["recovered_from"]

    for reference in [["--checkpoint", source], ["--reference", zips["fp32"]]]:
        path = shutil.copy(zips["fp16"], tmp_path)
        imf("parity", path, *reference, *gate, "--metrics", "der")
        assert metadata_of(path)["parity"]["reference_precision"] == "int8"
        assert "not with the checkpoint" in imf("validate", path, "--strict").stderr
    assert members(path)["README.md"].count(b"## Origin") == 1
    done = imf("parity", path, "--checkpoint", *planes.source(planes.PLANE), *gate, status=1)
    assert "other weights" in done.stdout + done.stderr

    (tmp_path / "README.md").write_text("# Ours\n")
    (tmp_path / "bare.yaml").write_text("{id: ours-1.0, kind: plane, precision: fp32}")
    flags = ["--readme", tmp_path / "README.md", "--metadata", tmp_path / "bare.yaml"]
    imf("pack", "--source", zips["fp32"], *flags, "--out", tmp_path / "packed.zip")
    assert metadata_of(tmp_path / "packed.zip")["imf_export"]["recovered_from"] == origin
    assert b"## Origin" in members(tmp_path / "packed.zip")["README.md"]


def test_a_build_from_the_new_fp32_zip_remembers_the_rounding(old, tmp_path):
    zips = export(old["untied"]["int8"], tmp_path, precisions=["fp32", "fp16", "int8"])
    registry = {"models": {"again": {"checkpoint": zips["fp32"].name}}}
    (tmp_path / "registry.yaml").write_text(yaml.safe_dump(registry))
    imf("build", tmp_path / "registry.yaml", "--out", tmp_path)
    (path,) = (tmp_path / "again").glob("*.zip")
    assert path.read_bytes() == zips["int8"].read_bytes()
