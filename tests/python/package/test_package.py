"""validate, info and pack, and what loading accepts."""

import json
import zipfile

import onnx
import pytest
import yaml
from support import GRAPHS, imf, members, metadata_of, refusal, rezip, with_graph

RELEASED = {
    "metrics": [{"name": "cer", "value": 1.5, "protocol": "greedy", "source": "README.md#results"}],
    "parity": {"samples": 500, "cer_delta": 0.2},
}


def faults(path, *flags):
    report = json.loads(imf("validate", path, "--json", *flags, status=None).stdout)
    assert report["ok"] == (not report["errors"])
    return report["errors"]


def half_output(model):
    graph = model.graph
    graph.node[-1].output[0] = "wide"
    graph.node.append(
        onnx.helper.make_node("Cast", ["wide"], [graph.output[0].name], to=onnx.TensorProto.FLOAT16)
    )
    graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT16


def external_data(model):
    onnx.external_data_helper.set_external_data(model.graph.initializer[-1], "weights.bin")
    model.graph.initializer[-1].ClearField("raw_data")


def extra_input(model):
    model.graph.input.append(
        onnx.helper.make_tensor_value_info("attention_mask", onnx.TensorProto.INT64, [1, 1])
    )


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("encoder.onnx", half_output, "fp16 input or output last_hidden_state"),
        ("encoder.onnx", extra_input, "they must be [input_ids]"),
        ("decoder.onnx", external_data, "external data"),
        ("decoder.onnx", lambda m: m.graph.node.pop(3), "rejected by ONNX's checker"),
        ("decoder.onnx", lambda m: setattr(m.opset_import[0], "version", 15), "has opset 15"),
        ("decoder.onnx", lambda m: setattr(m, "ir_version", 10), "IR version 10"),
        (
            "decoder.onnx",
            lambda m: setattr(m.graph.node[0], "domain", "com.microsoft"),
            "default domain",
        ),
        (
            "decoder.onnx",
            lambda m: setattr(m.metadata_props[-1], "value", "0" * 64),
            "different checkpoints",
        ),
        ("decoder-kv.onnx", lambda m: m.graph.output.pop(), "has the outputs"),
        ("decoder-kv.onnx", lambda m: m.ClearField("metadata_props"), "as numbers"),
    ],
)
def test_graph_faults(example, tmp_path, name, change, cause):
    assert cause in faults(with_graph(example["fp32"], tmp_path / "bad.zip", name, change))[0]


def test_every_fault_is_listed(example, tmp_path):
    digests = {**metadata_of(example["fp32"])["sha256"], "encoder.onnx": "0" * 64}
    metadata = {
        "id": "Bad",
        "task": "x",
        "tokenizer": "spm",
        "precision": "fp8",
        "target": 3,
        "sha256": digests,
    }
    files = {"README.md": None, "decoder-kv.onnx": None, "extra.onnx": b"not onnx"}
    path = rezip(example["fp32"], tmp_path / "bad.zip", files, metadata)
    causes = [
        "id is 'Bad'",
        "task is",
        "target is",
        "tokenizer is",
        "precision is",
        "README.md is missing",
        "decoder-kv.onnx is missing",
        "decoder-kv.onnx, which is absent",
        "encoder.onnx has sha256",
        "extra.onnx has no sha256",
        "extra.onnx is not an ONNX model",
    ]
    for cause, fault in zip(causes, faults(path), strict=True):
        assert cause in fault
    done = imf("validate", path, status=1)
    assert (done.stdout, done.stderr.count("error: ")) == (
        f"{path}: FAILED (validation)\n",
        len(causes),
    )


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_damage(example, tmp_path, precision):
    whole = example[precision].read_bytes()
    path = tmp_path / "bad.zip"
    for at, member in [(len(whole) // 2, "decoder.onnx"), (whole.index(b"## Usage"), "README.md")]:
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        assert faults(path)[0].startswith(f"{member}: is damaged")
    for size in [0, 100, len(whole) - 30]:
        path.write_bytes(whole[:size])
        assert "not a zip" in faults(path)[0]
    assert "No such file" in faults(tmp_path / "absent.zip")[0]


def test_legacy_and_unused_kv(example, tmp_path):
    legacy = rezip(
        example["fp32"], tmp_path / "old.zip", {"vocabs.yaml": "{}", "metadata.yaml": "name: x"}
    )
    assert "re-export" in faults(legacy)[0] and "re-export" in refusal("run", legacy, "a")
    plain = rezip(example["fp32"], tmp_path / "plain.zip", metadata={"decoder": "plain"})
    assert "warning: " in imf("validate", plain).stderr


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({}, None),
        ({"license": ""}, "no license"),
        ({"metrics": []}, "no metrics"),
        ({"metrics": [{**RELEASED["metrics"][0], "source": "README.md"}]}, "no # anchor"),
        ({"parity": None}, "no parity"),
        ({"parity": {"samples": 499, "cer_delta": 0}}, "fewer than 500"),
        ({"parity": {"samples": 500, "cer_delta": 0.2001}}, "over the fp32 limit of 0.2"),
    ],
)
def test_strict(example, tmp_path, change, cause):
    path = rezip(example["fp32"], tmp_path / "m.zip", metadata=RELEASED | change)
    assert not faults(path)
    assert [cause in fault for fault in faults(path, "--strict")] == ([True] if cause else [])


def test_loading_is_lenient_but_checks_every_digest(example, tmp_path):
    source = example["fp32"]
    sparse = rezip(
        source, tmp_path / "a.zip", {"README.md": None}, {"task": "odd", "source_script": None}
    )
    assert imf("run", sparse, "мир").stdout == "mir\n"
    unused = rezip(source, tmp_path / "b.zip", {"decoder.onnx": b"changed"}, digests=False)
    assert "decoder.onnx has sha256" in refusal("run", unused, "мир")
    assert "fp16 input or output" in refusal(
        "run", with_graph(source, tmp_path / "c.zip", "encoder.onnx", half_output), "a"
    )


def test_zip64_is_read(example, tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    path = rezip(example["fp32"], tmp_path / "m.zip")
    assert b"PK\x06\x06" in path.read_bytes()[-200:]
    assert not faults(path)
    assert imf("run", path, "мир").stdout == "mir\n"


def test_zips_of_another_exporter_validate(traced):
    assert [faults(path) for path in traced.values()] == [[]] * 3
    assert "weights_sha256: not recorded" in imf("info", traced["fp32"]).stdout


def test_info(example):
    info = json.loads(imf("info", example["int8"], "--json").stdout)
    assert metadata_of(example["int8"]).items() <= info.items()
    sizes = {name: len(data) for name, data in members(example["int8"]).items()}
    assert {member["name"]: member["size"] for member in info["members"]} == sizes
    assert (
        yaml.safe_load(imf("info", example["int8"]).stdout)["weights_sha256"]
        == info["weights_sha256"]
    )


def test_pack(example, tmp_path):
    source = example["int8"]
    with zipfile.ZipFile(source) as archive:
        archive.extractall(tmp_path / "graphs")
    metadata = {**metadata_of(source), "sha256": {"gone.onnx": "0"}, "custom": [1, "2"]}
    (tmp_path / "m.yaml").write_text(yaml.safe_dump(metadata))
    (tmp_path / "README.md").write_text("# Mine\n")
    out = tmp_path / "out.zip"
    flags = ["--metadata", tmp_path / "m.yaml", "--out", out]
    for origin in [tmp_path / "graphs", source, out]:
        imf("pack", "--source", origin, *flags, "--readme", tmp_path / "README.md")
        assert metadata_of(out) == {**metadata_of(source), "custom": [1, "2"]}
        assert [members(out)[name] for name in GRAPHS] == [members(source)[name] for name in GRAPHS]
        assert members(out)["README.md"] == b"# Mine\n"

    before = out.read_bytes()
    (tmp_path / "graphs/decoder.onnx").write_text("broken")
    assert "decoder.onnx is not an ONNX model" in refusal(
        "pack", "--source", tmp_path / "graphs", *flags
    )
    (tmp_path / "m.yaml").write_text(yaml.safe_dump(metadata | RELEASED))
    assert "parity record belongs to other graphs" in refusal("pack", "--source", source, *flags)
    assert out.read_bytes() == before


def test_pack_replaces_unquoted_placeholders_for_digests(example, tmp_path):
    metadata = metadata_of(example["fp32"])
    zeros = "".join(f"  {name}: {'0' * 64}\n" for name in metadata["sha256"])
    rest = {key: value for key, value in metadata.items() if key != "sha256"}
    (tmp_path / "m.yaml").write_text(yaml.safe_dump(rest) + "sha256:\n" + zeros)
    imf("pack", "--source", example["fp32"], "--metadata", "m.yaml", "--out", "p.zip", cwd=tmp_path)
    assert metadata_of(tmp_path / "p.zip") == metadata
