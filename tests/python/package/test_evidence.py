"""A parity record, a metric, a margins file and an index entry each vouch for particular graphs."""

import json
import shutil
import zipfile

import oracle
import pytest
import yaml
from support import (
    EXAMPLE,
    GRAPHS,
    ROOT,
    export,
    imf,
    members,
    metadata_of,
    refusal,
    rezip,
    snapshot,
    with_graph,
)

GATED = ["--id", "m-1.0", "--license", "MIT", "--test-data", EXAMPLE / "test.jsonl"]
OLD = ROOT / "tests/released/0.1/release/upper/upper-1.0-fp32.zip"


@pytest.fixture(scope="module")
def gated(tmp_path_factory):
    return export(EXAMPLE / "checkpoint", tmp_path_factory.mktemp("gated"), *GATED)["fp32"]


@pytest.fixture(scope="module")
def retrained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("retrained")
    model = oracle.load(EXAMPLE / "checkpoint")
    model.lm_head.weight[0, 0] += 1e-3
    model.save_pretrained(folder)
    return folder


def pack(source, metadata, folder, *, out="out.zip", status=0, force=False):
    (folder / "m.yaml").write_text(yaml.safe_dump(metadata))
    flags = ["--source", source, "--metadata", folder / "m.yaml", "--out", folder / out]
    return imf("pack", *flags, *["--force"] * force, status=status).stderr


def without(metadata, *keys):
    return {key: value for key, value in metadata.items() if key not in keys}


def nudge(model):
    weight = model.graph.initializer[-1]
    weight.raw_data = bytes([weight.raw_data[0] ^ 1]) + weight.raw_data[1:]


def test_records_name_their_graphs(gated):
    metadata = metadata_of(gated)
    margins = json.loads(gated.with_name("m-1.0-margins-fp32.json").read_text())
    assert sorted(metadata["sha256"]) == sorted(GRAPHS)
    for record in [metadata["parity"], metadata["metrics"][0], margins]:
        assert record["graphs_sha256"] == metadata["sha256"]
    assert metadata["imf_export"] == {"sha256": metadata["sha256"]}


@pytest.mark.parametrize("name", GRAPHS)
def test_records_do_not_pass_to_other_graphs(gated, name, tmp_path):
    edited = with_graph(gated, tmp_path / "edited.zip", name, nudge)
    said = refusal("validate", edited)
    assert "parity record belongs to other" in said and "metric 'cer' belongs to other" in said
    metadata = without(metadata_of(gated), "sha256", "imf_export")
    assert "parity record belongs" in pack(edited, without(metadata, "metrics"), tmp_path, status=1)
    assert "metric 'cer' belongs" in pack(edited, without(metadata, "parity"), tmp_path, status=1)

    assert f"{name} was edited" in pack(edited, without(metadata, "parity", "metrics"), tmp_path)
    assert b"Results" in members(edited)["README.md"]
    assert b"Results" not in members(tmp_path / "out.zip")["README.md"]
    seen = json.loads(imf("info", tmp_path / "out.zip", "--json").stdout)["members"]
    assert [member["name"] for member in seen if member.get("edited")] == [name]

    assert pack(gated, metadata, tmp_path) == ""
    assert members(tmp_path / "out.zip")["README.md"] == members(gated)["README.md"]
    assert imf("validate", tmp_path / "out.zip", "--strict").stderr == ""


def test_a_graph_added_after_the_gate_voids_its_record(example, tmp_path):
    plain = rezip(
        example["fp32"], tmp_path / "p.zip", {"decoder-kv.onnx": None}, {"decoder": "plain"}
    )
    imf(
        "parity",
        plain,
        "--checkpoint",
        EXAMPLE / "checkpoint",
        "--test-data",
        EXAMPLE / "test.jsonl",
    )
    metadata = without(metadata_of(plain), "sha256") | {"decoder": "kv"}
    assert "belongs to other graphs" in pack(example["fp32"], metadata, tmp_path, status=1)


def test_a_record_without_digests_is_kept_with_a_warning(tmp_path):
    metadata = metadata_of(OLD)
    assert "parity record does not name the graphs" in pack(OLD, metadata, tmp_path)
    assert metadata_of(tmp_path / "out.zip") == metadata
    assert "warning: " in imf("validate", tmp_path / "out.zip", "--strict").stderr

    edited = with_graph(OLD, tmp_path / "edited.zip", "encoder.onnx", nudge)
    assert "metric 'cer' belongs" in pack(edited, without(metadata, "parity"), tmp_path, status=1)
    plain = rezip(OLD, tmp_path / "plain.zip", metadata={"decoder": "plain"})
    assert "only the plain decoder" in pack(plain, metadata, tmp_path, status=1)


@pytest.mark.parametrize("exporter", ["example", "traced"])
def test_a_false_precision_is_a_fault(exporter, request, tmp_path):
    for true, path in request.getfixturevalue(exporter).items():
        for claimed in {"fp32", "fp16", "int8", "int4"} - {true}:
            relabelled = rezip(path, tmp_path / "m.zip", metadata={"precision": claimed})
            assert f"but the graphs are {true}" in refusal("validate", relabelled)
        assert "but the graphs are" in pack(path, metadata_of(relabelled), tmp_path, status=1)


def test_a_false_prefix_is_a_fault(example, tmp_path):
    path = rezip(example["fp32"], tmp_path / "m.zip", metadata={"imf_export": {"prefix": "[lo]"}})
    assert "gives the prefix '[lo]', but the encoder has ''" in refusal("validate", path)


@pytest.mark.parametrize("release", ["this", "0.1"])
def test_our_metrics_are_measured_again_or_dropped(gated, retrained, release, tmp_path):
    source = gated if release == "this" else OLD
    theirs = {"name": "wer", "value": 3, "protocol": "by hand", "source": "paper#3"}
    reused = yaml.safe_load(imf("info", source).stdout)
    reused["metrics"].append(theirs)
    (tmp_path / "m.yaml").write_text(yaml.safe_dump(reused))
    (tmp_path / "README.md").write_bytes(members(source)["README.md"])
    flags = ["--metadata", tmp_path / "m.yaml", "--readme", tmp_path / "README.md"]
    path = tmp_path / "m-1.0-fp32.zip"

    assert (
        "is dropped" in imf("export", retrained, "--out", tmp_path, *flags, "--id", "m-1.0").stderr
    )
    assert metadata_of(path)["metrics"] == [theirs] and b"Results" not in members(path)["README.md"]
    assert not {"members", "weights_sha256", "parity"} & metadata_of(path).keys()

    export(retrained, tmp_path, *flags, *GATED, "--limit", 555)
    kept, measured = metadata_of(path)["metrics"]
    assert (kept, measured["graphs_sha256"]) == (theirs, metadata_of(path)["sha256"])
    readme = members(path)["README.md"].decode()
    assert readme.count("this zip,") == readme.count("555 test rows") == 1


def test_an_export_of_the_same_graphs_keeps_their_evidence(gated, tmp_path):
    folder = shutil.copytree(gated.parent, tmp_path / "zips")
    before = snapshot(folder)
    export(EXAMPLE / "checkpoint", folder, *GATED[:4])
    assert snapshot(folder) == before

    (tmp_path / "m.yaml").write_text("license: Zlib\ntask: g2p\nimf_text: {longest: 40}\n")
    flags = ["--id", "m-1.0", "--metadata", tmp_path / "m.yaml", "--force"]
    path = export(EXAMPLE / "checkpoint", folder, *flags)["fp32"]
    old = metadata_of(gated)
    assert metadata_of(path) == old | {
        "license": "Zlib",
        "task": "g2p",
        "imf_text": old["imf_text"] | {"longest": 40},
        "imf_text_learned": without(old["imf_text_learned"], "longest"),
    }
    assert snapshot(folder).keys() == before.keys()
    imf("validate", path, "--strict")


def test_other_graphs_replace_a_gated_zip_only_by_force(gated, retrained, tmp_path):
    folder = shutil.copytree(gated.parent, tmp_path / "m")
    before = snapshot(folder)
    flags = ["--out", folder, "--id", "m-1.0", "--precision", "int8,fp32"]
    assert "evidence with --force" in refusal("export", retrained, *flags)
    assert snapshot(folder) == before
    other = export(retrained, folder, "--id", "m-1.0", "--force")["fp32"]
    assert list(folder.iterdir()) == [other]

    packed = shutil.copytree(gated.parent, tmp_path / "packed")
    pack(gated, metadata_of(gated), packed, out=gated.name)
    before = snapshot(packed)
    for source in [gated, other]:
        unproven = without(metadata_of(source), "parity")
        assert "evidence with --force" in pack(source, unproven, packed, out=gated.name, status=1)
    assert snapshot(packed) | {"m.yaml": b""} == before | {"m.yaml": b""}
    pack(other, unproven, packed, out=gated.name, force=True)
    assert not (packed / "m-1.0-margins-fp32.json").exists()

    shutil.copy(gated, folder)
    (tmp_path / "m.yaml").write_text("id: m-1.0\n")
    model = {"checkpoint": str(retrained), "metadata": "m.yaml", "precisions": "fp32"}
    for force in [False, True]:
        (tmp_path / "r.yaml").write_text(
            yaml.safe_dump({"models": {"m": model | {"force": force}}})
        )
        said = imf("build", tmp_path / "r.yaml", "--out", tmp_path, status=int(not force)).stderr
        assert ("with 'force: true'" in said) == ("parity" in metadata_of(other)) == (not force)


def weights_by_key(folder):
    models = yaml.safe_load((folder / "models.yaml").read_text())["models"]
    paths = {key: next(folder.rglob(entry["filename"])) for key, entry in models.items()}
    return {key: imf("info", path).stdout.split()[-1] for key, path in paths.items()}


def test_one_id_leads_to_one_set_of_weights(retrained, tmp_path):
    def release(checkpoint, precisions):
        model = {"checkpoint": str(checkpoint), "metadata": "m.yaml", "precisions": precisions}
        model["test_data"] = str(EXAMPLE / "test.jsonl")
        (tmp_path / "r.yaml").write_text(yaml.safe_dump({"models": {"m": model}}))
        imf("build", tmp_path / "r.yaml", "--out", out)
        imf("index", out, "--base-url", "https://example.org")
        return weights_by_key(out)

    out = tmp_path / "out"
    (tmp_path / "m.yaml").write_text("id: m-1.0\nlicense: MIT\n")
    before = release(EXAMPLE / "checkpoint", ["fp32", "int8"])
    assert release(EXAMPLE / "checkpoint", ["int8"]) == before
    old_zip = (out / "m/m-1.0-fp32.zip").read_bytes()
    after = release(retrained, ["int8"])
    assert after["m-1.0"] == after["m-1.0-int8"] != before["m-1.0"]
    (aside,) = out.glob("m/*fp32.zip*")
    assert (out / f"m/m-1.0-margins-fp32.json{aside.suffix}").is_file()
    assert aside.read_bytes() == old_zip

    aside.rename(out / "m/m-1.0-fp32.zip")
    assert "has other weights than" in refusal("index", out, "--base-url", "https://example.org")
    assert weights_by_key(out) == after
    (out / "m/m-1.0-int8.zip").unlink()
    said = imf("index", out, "--base-url", "https://elsewhere.example").stderr
    assert "m-1.0-int8 is dropped" in said and list(weights_by_key(out)) == ["m-1.0"]


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_info_fails_on_one_flipped_bit(example, precision, tmp_path):
    whole = example[precision].read_bytes()
    name = whole.rindex(b"decoder-kv.onnx")
    for at in [len(whole) // 6, len(whole) // 2, whole.index(b"## Usage"), name, name + 14]:
        (tmp_path / "m.zip").write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        done = imf("info", tmp_path / "m.zip", status=1)
        assert "error: " in done.stderr and "id: cyrl-grek-latn-1.0" in done.stdout
    swapped = rezip(example[precision], tmp_path / "m.zip", {"decoder.onnx": b""}, digests=False)
    assert zipfile.ZipFile(swapped).testzip() is None
    assert "decoder.onnx has sha256" in refusal("info", swapped, "--json")
