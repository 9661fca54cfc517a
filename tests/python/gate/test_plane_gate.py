"""Releasing plane models: the gate, conformance vectors, builds and the index."""

import json
import shutil

import planes
import pytest
import yaml
from planes import INPUTS, PAIRS, PLANE, decode, export_plane, random_plane, source
from secryst.plane import from_zip
from support import (
    ARABIC,
    EXAMPLE,
    imf,
    json_lines,
    members,
    metadata_of,
    refusal,
    rezip,
    translate,
    write_jsonl,
)

from bench import traced_plane

DATA = ["--test-data", PLANE / "test.jsonl"]
AGAINST = ["--checkpoint", *source(PLANE), *DATA]


def parity(*arguments, status=0):
    return json_lines(imf("parity", *arguments, "--json", status=status).stdout)


@pytest.fixture(scope="module")
def gated(tmp_path_factory):
    out = tmp_path_factory.mktemp("gated")
    flags = ["--metadata", PLANE / "metadata.yaml", *DATA, "--report", out / "report.html"]
    return export_plane(PLANE, out, *flags, precisions=["fp32", "fp16", "int8"])


def test_a_gated_export_is_ready_for_release(gated):
    model = planes.trained()
    der = planes.der([decode(model, text) for text in INPUTS], [pair["target"] for pair in PAIRS])
    for path in gated.values():
        assert imf("validate", "--strict", path).stderr == ""
        metadata = metadata_of(path)
        (metric,), record = metadata["metrics"], metadata["parity"]
        assert (metric["name"], record["samples"], record["k_passes"]) == ("der", 600, 2)
        assert metric["value"] - record["der_delta"] == pytest.approx(der, abs=2e-4)
        assert record["graphs_sha256"] == metadata["members"]
    report = (gated["fp32"].parent / "report.html").read_text()
    assert "DER on ONNX Runtime" in report and "DER on the native engine" in report
    assert "max 0.25" in report and "decoder.onnx" not in report


def test_the_shared_models_int8_zip_passes(tmp_path):
    if not ARABIC.is_dir():
        pytest.skip("the Arabic plane model is not beside this checkout")
    path = export_plane(ARABIC / "plane", tmp_path, precisions=["int8"])["int8"]
    flags = ["--checkpoint", *source(ARABIC / "plane"), "--test-data", ARABIC / "test.jsonl"]
    (result,) = parity(path, *flags)
    assert result["der_reference"] == 6.8765 and result["warnings"] == []


def test_traced_zips_pass_against_the_checkpoint_or_the_fp32_zip(traced_planes, tmp_path):
    floats = shutil.copy(traced_planes["older"]["fp32"], tmp_path)
    integers = shutil.copy(traced_planes["newer"]["int8"], tmp_path)
    (result,) = parity(floats, *AGAINST)
    assert result["margins"]["tokens"] == 2 * len("".join(INPUTS).encode())
    parity(integers, "--reference", floats, *DATA)
    assert "members" not in metadata_of(integers) and metadata_of(integers)["parity"]["samples"]

    # The record outlasts the change to the other form.
    (tmp_path / "given.yaml").write_bytes(members(integers)["metadata.yaml"])
    flags = ["--metadata", tmp_path / "given.yaml", "--out", tmp_path / "packed.zip"]
    assert imf("pack", "--source", integers, *flags).stderr == ""


def changed_zip(tmp_path, change):
    """Traced, so that it records no digest of its weights."""
    change(model := planes.trained())
    traced_plane.export(model, tmp_path)
    return tmp_path / "traced-1.0-int8.zip"


def test_a_worse_der_fails_and_a_better_one_does_not(tmp_path):
    # This tips the near tie between active and passive verbs, and nothing else.
    path = changed_zip(tmp_path, lambda model: model.head.bias[1].sub_(3))
    before = path.read_bytes()
    (result,) = parity(path, *AGAINST, status=1)
    assert result["der_delta"] == pytest.approx(
        result["der_onnx"] - result["der_reference"], abs=2e-4
    )
    assert [failure[:24] for failure in result["failures"]] == ["DER limit: der_delta is "]
    assert path.read_bytes() == before

    own = [(row["input"], row["output"]) for row in translate(path, INPUTS)]
    flags = [
        "--checkpoint",
        *source(PLANE),
        "--test-data",
        write_jsonl(tmp_path / "own.jsonl", own),
    ]
    assert parity(path, *flags)[0]["der_delta"] < -0.25


def test_a_fault_that_only_the_second_pass_shows_fails(tmp_path):
    changed_zip(tmp_path, lambda model: model.plane_emb.weight[:-1].mul_(0.2))
    (result,) = parity(tmp_path / "traced-1.0-fp32.zip", *AGAINST, status=1)
    assert any(failure.startswith("KL limit") for failure in result["failures"])


def test_other_classes_fail_however_rare(plane, tmp_path):
    classes = planes.trained().classes
    classes[9] = classes[9][::-1]
    path = rezip(plane["fp32"], tmp_path / "a.zip", {"classes.json": json.dumps(classes).encode()})
    (result,) = parity(path, *AGAINST, status=1)
    assert result["failures"] == [
        "classes: its classes.json is not the list that the checkpoint has"
    ]


def test_what_cannot_be_gated(plane, example, tmp_path):
    path = shutil.copy(plane["int8"], tmp_path)
    assert "sample limit" in refusal("parity", path, *AGAINST, "--limit", 499)
    assert "--max-len has no meaning" in refusal("parity", path, *AGAINST, "--max-len", 9, status=2)
    assert "is a plane model, but" in refusal("parity", path, "--reference", example["fp32"], *DATA)
    assert "is a plane model, but" in refusal(
        "parity", path, "--checkpoint", EXAMPLE / "checkpoint", *DATA
    )
    assert "is a seq2seq model, but" in refusal("parity", example["int8"], *AGAINST, "--check-only")
    other = rezip(plane["fp32"], tmp_path / "other.zip", metadata={"k_passes": 3})
    assert "numbers of passes" in refusal("parity", path, other, *AGAINST, status=2)


def test_evidence_holds_only_for_its_number_of_passes(gated, tmp_path):
    path = rezip(gated["int8"], tmp_path / "a.zip", metadata={"k_passes": 1})
    errors = refusal("validate", path)
    assert "parity record is for 2 passes, but k_passes is 1" in errors and "metric 'der'" in errors
    imf("parity", path, *AGAINST, "--metrics", "der")
    imf("validate", "--strict", path)


def test_the_gate_runs_as_many_passes_and_windows_as_imf_run(tmp_path):
    (model := random_plane()).save(tmp_path)
    path = export_plane(tmp_path, tmp_path, "--passes", 3)["fp32"]
    texts = [*INPUTS[:499], " ".join(INPUTS[:80]), " "]
    golds = [row["output"] for row in translate(path, texts[:-1], "--window", 1400)] + [
        decode(model, " ", 3)
    ]
    data = write_jsonl(tmp_path / "own.jsonl", zip(texts, golds, strict=True))
    flags = ["--checkpoint", *source(tmp_path), "--test-data", data]
    imf("parity", path, *flags, "--shard", "1/2")
    (result,) = parity(path, *flags)
    assert result["der_onnx"] == result["der_reference"] == 0 < result["reused_rows"]
    # This model marks spaces and digits too, which a text profile never lets through.
    (warning,) = result["warnings"]
    assert "raw than when it is read by lines" in warning


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_the_published_runtime_gives_every_vector(precision, tmp_path):
    random_plane().save(tmp_path)
    path = export_plane(tmp_path, tmp_path, precisions=[precision])[precision]
    words = sorted(set(" ".join(INPUTS).split()))
    texts = [*(word[:1] for word in words), *(word[:2] for word in words), "12", "a" * 1401]
    inputs = write_jsonl(tmp_path / "inputs.jsonl", [{"input": text} for text in texts])
    note = imf("conformance", path, "--inputs", inputs, "--out", tmp_path / "v.json").stderr
    assert "whose bytes tie" in note and "1 longer than a window" in note
    file, runtime = json.loads((tmp_path / "v.json").read_text()), from_zip(path.read_bytes())
    assert len(file["vectors"]) > 5
    assert all(runtime.translate(row["src"]) == row["out"] for row in file["vectors"])
    imf("conformance", path, "--check", tmp_path / "v.json")
    file["vectors"][1]["out"] += "a"
    (tmp_path / "v.json").write_text(json.dumps(file))
    assert "plane.onnx gives" in refusal("conformance", path, "--check", tmp_path / "v.json")


def test_vectors_name_the_graph_as_the_zip_does(traced_planes, tmp_path):
    path, out = traced_planes["newer"]["int8"], tmp_path / "v.json"
    imf("conformance", path, "--inputs", PLANE / "test.jsonl", "--limit", 20, "--out", out)
    digests = json.loads(out.read_text())["candidate"]["onnx_member_sha256"]
    assert digests == metadata_of(path)["sha256"]
    assert imf("conformance", path, "--check", out).stderr == ""


def test_build_index_and_run_by_id(tmp_path):
    entry = {
        "checkpoint": str(PLANE / "model.pt"),
        "base": str(PLANE / "backbone"),
        "metadata": str(PLANE / "metadata.yaml"),
        "test_data": str(PLANE / "test.jsonl"),
        "precisions": ["int8"],
        "der_max": 2,
        "probes": [{"input": PAIRS[0]["input"], "output": PAIRS[0]["target"]}],
    }
    out, registry = tmp_path / "out", tmp_path / "registry.yaml"
    for passes, status in [(2, "built"), (2, "up-to-date"), (3, "built")]:
        registry.write_text(yaml.safe_dump({"models": {"plane": entry | {"passes": passes}}}))
        done = imf("build", registry, "--out", out)
        assert status in done.stdout and done.stderr == ""
    path = out / "plane/arab-plane-1.0-int8.zip"
    assert metadata_of(path)["k_passes"] == 3
    imf("conformance", path, "--check", out / "plane/arab-plane-1.0-vectors.json")
    golden = out / "plane/arab-plane-1.0-golden.jsonl"
    assert imf("golden", path, "--inputs", golden, "--out", "-").stdout == golden.read_text()

    assert imf("index", out, "--base-url", f"file://{out}").stderr == ""
    models = yaml.safe_load((out / "models.yaml").read_text())["models"]
    assert [model["kind"] for model in models.values()] == ["plane", "plane"]
    flags = [PAIRS[0]["input"], "--index", out / "models.yaml"]
    done = imf("run", "arab-plane-1.0-int8", *flags, env={"SECRYST_CACHE": tmp_path / "cache"})
    assert done.stdout == PAIRS[0]["target"] + "\n"


def test_a_reference_zip_is_run_as_often_as_the_zip(plane, tmp_path):
    path = rezip(plane["fp16"], tmp_path / "a.zip", metadata={"k_passes": 3})
    (result,) = parity(path, "--reference", plane["fp32"], *DATA)
    assert result["margins"]["tokens"] > 2.9 * len("".join(INPUTS).encode())


def test_vectors_hold_only_for_their_number_of_passes(gated, tmp_path):
    other = rezip(gated["fp32"], tmp_path / "three.passes", metadata={"k_passes": 3})
    path, vectors = shutil.copy(gated["fp32"], tmp_path), tmp_path / "arab-plane-1.0-vectors.json"
    imf("conformance", other, "--inputs", PLANE / "test.jsonl", "--limit", 9, "--out", vectors)
    assert "made with another k_passes" in imf("conformance", path, "--check", vectors).stderr
    assert "other graphs or passes" in imf("index", tmp_path, "--base-url", "file:///m").stderr


def test_a_golden_file_takes_long_text_whole_as_the_runtimes_do(tmp_path):
    (model := random_plane()).save(tmp_path)
    path, text = export_plane(tmp_path, tmp_path)["fp32"], " ".join(INPUTS[:50])
    done = imf("golden", path, "--inputs", "-", "--out", "-", stdin=text)
    assert (
        json.loads(done.stdout)["output"]
        == decode(model, text)
        == translate(path, [text])[0]["output"]
    )
