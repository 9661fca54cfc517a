"""Validating, describing and packing plane zips, in both of their forms."""

import json

import onnx
import pytest
import yaml
from secryst.plane import from_zip
from support import imf, members, metadata_of, refusal, rezip, translate, with_graph


def verdict(path, *flags):
    return json.loads(imf("validate", path, "--json", *flags, status=None).stdout)


@pytest.mark.parametrize("form", ["older", "newer"])
def test_their_zips_are_valid_but_lack_what_a_release_needs(traced_planes, form):
    for path in traced_planes[form].values():
        assert (verdict(path)["errors"], len(verdict(path)["warnings"])) == ([], form == "newer")
        errors = " ".join(verdict(path, "--strict")["errors"])
        for need in [
            "task",
            "source_script",
            "target",
            "trained_from",
            "license",
            "metrics",
            "parity",
        ]:
            assert f"no {need}" in errors
        assert "README.md is missing" in errors


@pytest.mark.parametrize(
    "change, cause, runs",
    [
        ({"files": {"classes.json": None}}, "classes.json", False),
        ({"files": {"plane.onnx": None}}, "plane.onnx", False),
        ({"files": {"classes.json": b'["", "a"]'}}, "lists 2 classes, but the graph has 11", False),
        ({"files": {"classes.json": json.dumps([""] * 12).encode()}}, "lists 12 classes", False),
        ({"files": {"classes.json": b"{}"}}, "classes.json: is not a JSON array", False),
        ({"files": {"classes.json": "[]"}, "digests": False}, "classes.json has sha256", False),
        ({"files": {"plane.onnx": "a"}, "digests": False}, "plane.onnx has sha256", False),
        ({"metadata": {"members": {}}}, "has no sha256", False),
        ({"metadata": {"k_passes": 0}}, "k_passes is '0'", False),
        ({"metadata": {"k_passes": "two"}}, "k_passes is 'two'", False),
        ({"metadata": {"k_passes": None}}, "k_passes is ", False),
        ({"metadata": {"k_passes": "010"}}, "k_passes is '010'", False),
        ({"metadata": {"kind": "Plane"}}, "needs 'kind: plane'", False),
        ({"metadata": {"precision": "int8"}}, "but the graphs are fp32", True),
        ({"metadata": {"task": "poetry"}}, "task is 'poetry'", True),
        ({"metadata": {"parity": {"samples": 600, "cer_delta": 0}}}, "parity.der_delta", True),
    ],
)
def test_faults(plane, traced_planes, tmp_path, change, cause, runs):
    for good in [plane["fp32"], traced_planes["older"]["fp32"]]:
        path = rezip(good, tmp_path / "bad.zip", **change)
        assert cause in " ".join(verdict(path)["errors"])
        done = imf("run", path, "a", status=0 if runs else 1)
        assert runs or cause in done.stderr


def test_a_graph_must_keep_the_contract(plane, tmp_path):
    def renamed(model):
        model.graph.input[1].name = "classes"
        for node in model.graph.node:
            node.input[:] = ["classes" if name == "plane_ids" else name for name in node.input]

    path = with_graph(plane["fp32"], tmp_path / "a.zip", "plane.onnx", renamed)
    assert "must be [input_ids, plane_ids]" in verdict(path)["errors"][0]
    assert "does not take input_ids and plane_ids" in refusal("run", path, "a")

    def with_another_output(model):
        model.graph.node.append(onnx.helper.make_node("Neg", ["class_logits"], ["other"]))
        model.graph.output.append(model.graph.output[0])
        model.graph.output[0].name = "other"

    path = with_graph(plane["fp32"], tmp_path / "a.zip", "plane.onnx", with_another_output)
    assert "does not give class_logits first" in refusal("run", path, "a")

    def newer(model):
        model.opset_import[0].CopyFrom(onnx.helper.make_opsetid("", 18))

    path = with_graph(plane["fp32"], tmp_path / "b.zip", "plane.onnx", newer)
    stray = rezip(path, tmp_path / "c.zip", metadata={"opset": 18, "decoder": "kv"})
    assert "has opset 18, but runtimes read at most 17" in verdict(path)["errors"][0]
    assert verdict(stray)["errors"] == verdict(path)["errors"]


def test_runtimes_take_two_passes_for_granted(plane, tmp_path):
    metadata = metadata_of(plane["fp32"])
    del metadata["k_passes"]
    path = rezip(plane["fp32"], tmp_path / "a.zip", {"metadata.yaml": yaml.safe_dump(metadata)})
    assert verdict(path)["ok"] and translate(path, ["سنش"]) == translate(plane["fp32"], ["سنش"])


@pytest.mark.parametrize("delta, passes", [(0.25, True), (-3, True), (0.2501, False)])
def test_strict_validation_limits_the_rise_in_der_alone(plane, tmp_path, delta, passes):
    metric = {"name": "der", "value": 1, "protocol": "ours", "source": "README.md#results"}
    claims = {"metrics": [metric], "parity": {"samples": 500, "der_delta": delta, "cer_delta": 9}}
    errors = verdict(rezip(plane["int8"], tmp_path / "a.zip", metadata=claims), "--strict")[
        "errors"
    ]
    assert [error[:16] for error in errors] == ([] if passes else ["parity der_delta"])


def test_info_checks_both_members_and_prints_metadata_that_pack_takes(plane, tmp_path):
    info = json.loads(imf("info", plane["int8"], "--json").stdout)
    assert info["sha256"] == metadata_of(plane["int8"])["members"] and info["weights_sha256"]
    assert [member["name"] for member in info["members"]] == list(members(plane["int8"]))
    (tmp_path / "info.yaml").write_text(imf("info", plane["int8"]).stdout)
    flags = ["--metadata", tmp_path / "info.yaml", "--out", tmp_path / "again.zip"]
    imf("pack", "--source", plane["int8"], *flags)
    assert members(tmp_path / "again.zip") == members(plane["int8"])

    bad = rezip(plane["int8"], tmp_path / "bad.zip", {"classes.json": "[]"}, digests=False)
    assert "classes.json has sha256" in refusal("info", bad)


def test_pack_writes_the_form_that_every_runtime_reads(traced_planes, tmp_path):
    newer, folder = traced_planes["newer"]["int8"], tmp_path / "folder"
    folder.mkdir()
    for name, data in members(newer).items():
        (folder / name).write_bytes(b"\xef\xbb\xbf" * (name == "classes.json") + data)
    flags = ["--metadata", folder / "metadata.yaml", "--out", tmp_path / "out.zip"]
    for given in [newer, folder]:
        assert imf("pack", "--source", given, *flags).stderr == ""
        assert list(metadata_of(tmp_path / "out.zip")["members"]) == ["plane.onnx", "classes.json"]
        loaded = from_zip((tmp_path / "out.zip").read_bytes())
        assert loaded.translate("سنش") == translate(newer, ["سنش"])[0]["output"]

    (folder / "other.onnx").write_text("")
    assert "has one graph" in refusal("pack", "--source", folder, *flags)
    (folder / "other.onnx").unlink()
    (folder / "classes.json").unlink()
    assert "classes.json is missing" in refusal("pack", "--source", folder, *flags)


def test_an_imf_v1_zip_may_have_keys_of_these_names(example, tmp_path):
    keys = {"kind": "plane", "k_passes": "many", "members": {"team": "two"}}
    path = rezip(example["int8"], tmp_path / "a.zip", metadata=keys)
    assert verdict(path)["ok"] and imf("run", path, "мир").stdout == "mir\n"
