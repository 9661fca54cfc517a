"""Exporting plane models: their logits, their zips, and checkpoints that do not fit."""

import hashlib
import json
import random
import shutil

import numpy as np
import oracle
import planes
import pytest
import torch
from planes import CLASSES, PLANE, export_plane, graph_logits, random_plane, source
from support import (
    ALL_PRECISIONS,
    EXAMPLE,
    edit_json,
    engine_logits,
    imf,
    members,
    metadata_of,
    refusal,
    snapshot,
)


@pytest.fixture
def run_folder(tmp_path):
    random_plane().save(tmp_path / "run/best")
    return tmp_path / "run/best"


def edit(folder, change):
    saved = torch.load(folder / "model.pt")
    change(saved)
    torch.save(saved, folder / "model.pt")


def graph_of(folder, out):
    return members(export_plane(folder, out)["fp32"])["plane.onnx"]


@pytest.mark.parametrize("seed", range(12))
def test_logits_match_pytorch_over_a_spread_of_shapes(seed, tmp_path):
    rng = random.Random(seed)
    classes = ["", *map(chr, range(0x300, 0x300 + rng.choice([1, 14, 63, 64, 200])))]
    model = random_plane(classes, seed=seed, **oracle.random_shape(seed))
    model.save(tmp_path)
    zips = export_plane(tmp_path, tmp_path / "out", precisions=ALL_PRECISIONS)
    rows = [
        (rng.choices(range(3, 259), k=length), rng.choices(range(len(classes) + 1), k=length))
        for length in [1, 17, 300]
    ]
    expected = np.concatenate([planes.logits(model, *row) for row in rows])
    ended = [([*ids, 1], fed) for ids, fed in rows]
    reference = engine_logits(tmp_path / "model.pt", ended, tmp_path / "backbone")
    np.testing.assert_allclose(np.concatenate(reference), expected, atol=1e-3)
    for precision, path in zips.items():
        of_graph = [graph_logits(path, [ids], [fed])[0] for ids, fed in rows]
        for actual in map(np.concatenate, [of_graph, engine_logits(path, ended)]):
            if precision == "fp32":
                np.testing.assert_allclose(actual, expected, atol=1e-3)
            budget = {"fp32": 1e-4, "fp16": 3e-3, "int8": 0.05, "int4": 0.2}[precision]
            assert np.abs(actual - expected).mean() < budget * expected.std(), precision


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_padding_with_id_0_leaves_a_row_as_it_is(plane, precision):
    ids, other = planes.ids_of("سنش"), planes.ids_of("مدقج على")
    alone = graph_logits(plane[precision], [ids], [[11] * 6])[0]
    both = graph_logits(plane[precision], [ids + [0] * 9, other], [[11] * 15] * 2)
    np.testing.assert_allclose(both[0, :6], alone, atol=1e-4 if precision == "fp32" else 0.1)


def test_the_zip_has_the_form_that_every_runtime_reads(tmp_path):
    imf("export", *source(PLANE), "--id", "mine-1.0", "--out", tmp_path, "--passes", 3)
    for precision in ["fp32", "fp16", "int8"]:
        path = tmp_path / f"mine-1.0-{precision}.zip"
        files, metadata = members(path), metadata_of(path)
        assert set(files) == {"plane.onnx", "classes.json", "README.md", "metadata.yaml"}
        assert json.loads(files["classes.json"]) == planes.trained().classes
        assert (
            metadata.pop("members")
            == metadata.pop("imf_export")["sha256"]
            == {
                name: hashlib.sha256(files[name]).hexdigest()
                for name in ["plane.onnx", "classes.json"]
            }
        )
        assert metadata == {
            "id": "mine-1.0",
            "kind": "plane",
            "task": "diacritization",
            "source_script": "Zyyy",
            "target": "Zyyy",
            "license": "",
            "trained_from": "model.pt",
            "precision": precision,
            "k_passes": 3,
        }
        imf("validate", path)


def test_metadata_of_imf_v1_or_of_an_earlier_zip_serves(plane, tmp_path):
    given = tmp_path / "metadata.yaml"
    given.write_text("format: imf-v1\nid: a-1.0\ndecoder: kv\nopset: 14\nK_Passes: 4\nnote: kept\n")
    metadata = metadata_of(export_plane(PLANE, tmp_path / "a", "--metadata", given)["fp32"])
    assert (metadata["k_passes"], metadata["note"]) == (4, "kept")
    assert not {"format", "decoder", "opset"} & set(metadata)
    flags = ["--metadata", given, "--passes", 1]
    assert metadata_of(export_plane(PLANE, tmp_path / "b", *flags)["fp32"])["k_passes"] == 1

    given.write_bytes(members(plane["int8"])["metadata.yaml"])
    again = export_plane(PLANE, tmp_path / "c", "--metadata", given)["fp32"]
    assert again.read_bytes() == plane["fp32"].read_bytes()
    cause = refusal("export", EXAMPLE / "checkpoint", "--metadata", given, "--out", tmp_path)
    assert "metadata.yaml: says 'kind: plane'" in cause


def test_inspect():
    info = json.loads(imf("inspect", *source(PLANE), "--json").stdout)
    model = planes.trained()
    assert (info["kind"], info["classes"], info["num_decoder_layers"]) == (
        "plane",
        model.classes,
        0,
    )
    assert info["parameters"] == sum(weight.numel() for weight in model.parameters())
    assert "11 classes" in imf("inspect", *source(PLANE)).stdout


def test_every_way_to_save_it_gives_the_same_graph(run_folder, tmp_path):
    expected = graph_of(run_folder, tmp_path / "plain")
    saved = torch.load(run_folder / "model.pt")
    compiled = {"_orig_mod." + name: weight for name, weight in saved["encoder"].items()}
    flat = {f"module.{name}": weight for name, weight in random_plane().state_dict().items()}
    optimizer = {"state": {0: {"exp_avg": torch.zeros(3)}}, "param_groups": [{"lr": 0.1}]}
    for name, (state, options) in {
        "legacy": (saved, {"_use_new_zipfile_serialization": False}),
        "compiled": (saved | {"encoder": compiled, "classes": tuple(CLASSES)}, {}),
        "flat": ({"state_dict": flat, "classes": CLASSES}, {}),
        "more": (saved | {"optimizer": optimizer, "corpus": {"gold": 5}, 7: {}}, {}),
    }.items():
        torch.save(state, run_folder / "model.pt", **options)
        assert graph_of(run_folder, tmp_path / name) == expected, name

    config = run_folder / "backbone/config.json"
    edit_json(config, architectures=["T5EncoderModel"], is_encoder_decoder=False)
    shutil.copy(config, run_folder)
    done = imf("export", run_folder, "--base", run_folder, "--out", tmp_path / "folder")
    assert "warning" not in done.stderr
    assert members(next((tmp_path / "folder").glob("*fp32.zip")))["plane.onnx"] == expected


def test_a_mid_run_save_takes_its_classes_from_the_run(run_folder, tmp_path):
    edit(run_folder, lambda saved: saved.pop("classes"))
    flags = ["--base", "backbone", "--out", tmp_path / "out", "--id", "a-1.0"]
    inventory = run_folder.parent / "inventory.json"
    assert f"{inventory} is missing" in refusal("export", "model.pt", *flags, cwd=run_folder)
    for text, cause in [
        ('{"a": 1}', "inventory.json: is not a JSON array of strings"),
        ('["", 1]', "inventory.json: is not a JSON array of strings"),
        ('[""]', "inventory.json: lists 1 classes"),
        ('["a", "b"]', "inventory.json: its first class is 'a'"),
        (json.dumps(CLASSES[:4]), f"the 4 classes in {inventory} imply [4, 48]"),
    ]:
        inventory.write_text(text)
        assert cause in refusal("export", "model.pt", *flags, cwd=run_folder)
    for encoding in ["utf-8", "utf-8-sig", "utf-16"]:
        inventory.write_text(json.dumps(CLASSES, ensure_ascii=False, indent=1), encoding)
        imf("export", "model.pt", *flags, cwd=run_folder)
        assert json.loads(members(tmp_path / "out/a-1.0-int8.zip")["classes.json"]) == CLASSES


@pytest.mark.parametrize(
    "change, cause",
    [
        (lambda saved: saved["head"].pop("bias"), "lacks the tensor head.bias"),
        (lambda saved: saved.pop("plane_emb"), "lacks the tensor plane_emb.weight"),
        (lambda saved: saved.pop("head"), "lacks the tensor head.weight"),
        (
            lambda saved: [saved.pop(key) for key in ["head", "plane_emb"]],
            "lacks the tensor head.weight",
        ),
        (lambda saved: saved["classes"].pop(), "head.weight has shape [5, 48], but"),
        (lambda saved: saved["head"].update(bias=torch.zeros(4)), "head.bias has shape [4]"),
        (
            lambda saved: saved["plane_emb"].update(weight=torch.zeros(5, 48)),
            "plane_emb.weight has shape [5, 48], but",
        ),
        (lambda saved: saved["head"].update(gain=torch.ones(5)), "holds the tensor head.gain"),
        (lambda saved: saved["head"]["bias"].fill_(float("nan")), "head.bias holds NaN"),
        (
            lambda saved: saved.update(classes=[0, 1, 2, 3, 4]),
            "its 'classes' is no list of strings",
        ),
    ],
)
def test_a_checkpoint_at_odds_with_itself_is_refused(run_folder, tmp_path, change, cause):
    edit(run_folder, change)
    assert cause in (error := refusal("export", *source(run_folder), "--out", tmp_path / "out"))
    assert "model.pt: " in error and not snapshot(tmp_path / "out")


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"d_model": 64}, "encoder.embed_tokens.weight has shape [384, 48], but in"),
        ({"num_heads": 2, "d_kv": 16}, "relative_attention_bias.weight has shape [32, 4]"),
        ({"num_layers": 3}, "lacks the tensor encoder.block.2.layer.0.layer_norm.weight"),
        ({"num_layers": 1}, "holds the tensor encoder.block.1."),
    ],
)
def test_a_backbone_of_another_shape_is_refused(run_folder, tmp_path, change, cause):
    edit_json(run_folder / "backbone/config.json", **change)
    error = refusal("export", *source(run_folder), "--out", tmp_path / "out")
    assert cause in error and str(run_folder / "backbone") in error and "--base" in error


def test_other_slips_name_their_cause(run_folder, plane, tmp_path):
    out = ["--out", tmp_path / "out"]
    assert "--base google/byt5-small" in refusal("export", run_folder / "model.pt", *out)
    assert "has no config.json" in refusal("export", run_folder, "--base", tmp_path, *out)
    assert "cannot be exported again" in refusal("export", plane["fp32"], *out)
    for count in [0, 65]:
        assert "--passes must be" in refusal(
            "export", *source(run_folder), *out, "--passes", count, status=2
        )
    edit(run_folder, lambda saved: saved.update(crf={"transitions": torch.zeros(5, 5)}))
    assert "(crf.transitions)" in refusal("export", *source(run_folder), *out)
    imf("export", *source(run_folder), *out, "--drop-tensors")
    shutil.rmtree(tmp_path / "out")
    (run_folder / "model.pt").write_bytes((run_folder / "model.pt").read_bytes()[:-500])
    error = refusal("export", *source(run_folder), *out, "--passes", 2)
    assert "model.pt: " in error and "--passes" not in error


@pytest.mark.parametrize(
    "flag",
    [
        "--head tied",
        "--start-token 0",
        "--no-input-eos",
        "--prefix a",
        "--assume-bytes",
        "--any-past-shape",
        "--max-len 512",
    ],
)
def test_an_option_of_the_other_kind_is_a_usage_error(flag, tmp_path):
    error = refusal("export", *source(PLANE), "--out", tmp_path, *flag.split(), status=2)
    assert f"is a plane model, for which {flag.split()[0]} has no meaning" in error


def test_passes_mean_nothing_to_imf_v1(tmp_path):
    error = refusal("export", EXAMPLE / "checkpoint", "--out", tmp_path, "--passes", 2, status=2)
    assert "is a seq2seq model, for which --passes has no meaning" in error
