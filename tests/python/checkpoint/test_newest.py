"""Checkpoints as the newest transformers and PEFT, and training frameworks, write them."""

import json
import shutil
from pathlib import Path

import numpy as np
import oracle
import pytest
import torch
from support import Graphs, edit_json, env_python, export, imf, refusal, run


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("newest")
    run(env_python("newest"), Path(oracle.__file__).with_name("newest_forms.py"), folder)
    return folder


def assert_logits(checkpoint, folder_with_logits, out, *flags):
    actual = Graphs(export(checkpoint, out, *flags)["fp32"]).logits(oracle.SOURCE, oracle.FED)
    np.testing.assert_allclose(actual, np.load(folder_with_logits / "logits.npy"), atol=1e-3)


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("family", ["t5", "mt5", "umt5"])
def test_the_output_is_scaled_as_the_library_does(forms, family, tied, tmp_path):
    folder = forms / f"{family}-{tied}"
    if family == "mt5":
        edit_json(folder / "config.json", scale_decoder_outputs=True)  # Its model ignores the key.
    else:
        assert json.loads((folder / "config.json").read_text())["scale_decoder_outputs"] == tied
    assert_logits(folder, folder, tmp_path)


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("tables", ["shared encoder decoder", "encoder decoder", "shared decoder"])
def test_each_stack_uses_its_own_embedding(forms, tables, tied, tmp_path):
    folder = forms / f"tables {tables} {tied}"
    assert_logits(folder, folder, tmp_path)


def test_an_adapter_with_two_possible_bases_is_refused_until_one_is_named(forms, tmp_path):
    folder = shutil.copytree(forms / "adapter and model", tmp_path / "both")
    edit_json(folder / "adapter_config.json", base_model_name_or_path=str(forms / "t5-False"))
    assert "or this folder with --base" in refusal("inspect", folder)
    assert_logits(folder, folder, tmp_path, "--base", folder)
    assert_logits(folder, forms / "plain", tmp_path, "--base", forms / "t5-False")
    edit_json(folder / "adapter_config.json", base_model_name_or_path=str(folder))
    assert_logits(folder, folder, tmp_path)


def test_peft_variants_are_refused_by_name(forms, tmp_path):
    assert_logits(forms / "plain", forms / "plain", tmp_path)
    for name in ["VeLoRA", "KaSA", "MonteCLoRA"]:
        assert f"uses {name} (" in refusal("inspect", forms / name)
    later = shutil.copytree(forms / "plain", tmp_path / "later")
    edit_json(later / "adapter_config.json", use_a=False, b_config=None, c_modules=[])
    imf("inspect", later)
    edit_json(later / "adapter_config.json", b_config={"rank": 2})
    assert "uses the option b_config" in refusal("inspect", later)


@pytest.mark.parametrize(
    "name", ["last-2.ckpt", "last-4.ckpt", "last-5.ckpt", "legacy.ckpt", "bare.pt"]
)
def test_a_trainers_file_is_read_with_the_config_of_its_base(forms, name, tmp_path):
    assert "with --base" in refusal("inspect", forms / name)
    (tmp_path / "base").mkdir()
    shutil.copy(forms / "t5-False/config.json", tmp_path / "base")
    assert_logits(forms / name, forms / "t5-False", tmp_path, "--base", tmp_path / "base")
    assert imf("inspect", forms / name, "--base", tmp_path / "base").stderr == ""


def test_a_layer_outside_the_model_is_refused(model, pristine, tmp_path):
    weights = {f"t5.{name}": tensor for name, tensor in model.state_dict().items()}
    further = {"criterion.weight": torch.ones(3), "reranker.weight": torch.ones(3)}
    torch.save(weights | further, tmp_path / "last.pt")
    flags = ["inspect", tmp_path / "last.pt", "--base", pristine]
    assert "(reranker.weight)" in (said := refusal(*flags)) and "--drop-tensors" in said
    assert imf(*flags, "--drop-tensors").stderr == ""


def test_a_pickled_model_is_refused_with_the_way_out(forms):
    message = refusal("inspect", forms / "whole.pt", "--base", forms / "t5-False")
    assert "T5ForConditionalGeneration" in message and "state_dict" in message
