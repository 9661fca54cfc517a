"""Each bad checkpoint gets an error that names the file, the cause and the fix, and no zip."""

import json
import os

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from support import edit_json, refusal

WO = "encoder.block.1.layer.1.DenseReluDense.wo.weight"


def refused(checkpoint):
    out = checkpoint.parent / "out"
    message = refusal("export", checkpoint, "--out", out)
    assert not out.exists()
    assert str(checkpoint) in message
    return message


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ({"vocab_size": 32128}, "subword model with a vocabulary of 32128"),
        ({"vocab_size": 100}, "too small for 3 special ids and 256 bytes"),
        ({"model_type": "longt5"}, "is a longt5 model"),
        ({"model_type": "bart"}, "is a bart model"),
        ({"model_type": "mrt5"}, "MrT5"),
        ({"architectures": ["MrT5ForConditionalGeneration"]}, "MrT5"),
        ({"tokenizer_class": "MyT5Tokenizer"}, "MyT5"),
        ({"pad_token_id": 256}, "pad_token_id is 256"),
        ({"eos_token_id": [1, 2]}, "eos_token_id is [1,2]"),
        ({"dense_act_fn": "mish"}, "activation 'mish'"),
        ({"decoder_start_token_id": 384}, "start token 384"),
        ({"d_model": 10**12}, "d_model is 1000000000000; it must be a whole number from 1 to 8192"),
        ({"num_heads": "4"}, "num_heads"),
        ({"d_ff": 81}, "has shape [80, 48], but the config implies [81, 48]"),
        ({"num_layers": 3}, "lacks the tensor encoder.block.2.layer.0.layer_norm.weight"),
        ({"num_layers": 1}, "unknown tensor encoder.block.1."),
    ],
)
def test_bad_config(checkpoint, edits, cause):
    edit_json(checkpoint / "config.json", **edits)
    assert cause in refused(checkpoint)


@pytest.mark.parametrize(
    ("file", "cause"), [("spiece.model", "subword model"), ("byte_maps.json", "MyT5")]
)
def test_other_tokenizers(checkpoint, file, cause):
    (checkpoint / file).write_text("{}")
    assert cause in refused(checkpoint)


def test_encoder_only(model, tmp_path):
    folder = tmp_path / "checkpoint"
    transformers.T5EncoderModel(transformers.T5Config(**model.config.to_dict())).save_pretrained(
        folder
    )
    assert "encoder-only" in refused(folder)
    edit_json(folder / "config.json", architectures=..., is_encoder_decoder=...)
    assert "encoder-only" in refused(folder)


@pytest.mark.parametrize("container", ["safetensors", "torch"])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda w: w.to(torch.int8), f"{WO} is stored as I8"),
        (lambda w: w.to(torch.float8_e4m3fn), f"{WO} is stored as F8_E4M3"),
        (lambda w: w.index_fill(0, torch.tensor(3), torch.nan), f"{WO} holds NaN or infinity"),
        (lambda w: (w * 1e9).half(), f"{WO} holds NaN or infinity"),
        (lambda w: w.T.contiguous(), f"{WO} has shape [80, 48]"),
    ],
)
def test_bad_tensor(checkpoint, container, change, cause):
    state = load_file(checkpoint / "model.safetensors")
    state[WO] = change(state[WO])
    (checkpoint / "model.safetensors").unlink()
    if container == "torch":
        torch.save(state, checkpoint / "pytorch_model.bin")
    else:
        save_file(state, checkpoint / "model.safetensors")
    assert cause in refused(checkpoint)


def test_a_pickle_is_never_executed(checkpoint, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (checkpoint / "model.safetensors").unlink()
    torch.save({"weight": MakesFolder()}, checkpoint / "pytorch_model.bin")
    assert "refers to posix.mkdir" in refused(checkpoint)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("form", ["safetensors", "zip", "legacy"])
def test_cut_off_downloads_and_lfs_pointers(model, checkpoint, form):
    path = checkpoint / "model.safetensors"
    if form != "safetensors":
        path.unlink()
        path = checkpoint / "pytorch_model.bin"
        torch.save(model.state_dict(), path, _use_new_zipfile_serialization=form == "zip")
    whole = path.read_bytes()
    for size in [len(whole) - 1, len(whole) // 2, 100, 0]:
        path.write_bytes(whole[:size])
        assert "cut off" in (message := refused(checkpoint)) and path.name in message
    path.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n")
    assert "Git LFS pointer" in refused(checkpoint)


def test_damage_inside_a_torch_zip(model, checkpoint):
    (checkpoint / "model.safetensors").unlink()
    path = checkpoint / "pytorch_model.bin"
    torch.save(model.state_dict(), path)
    data = bytearray(path.read_bytes())
    data[data.index(model.state_dict()[WO].numpy().tobytes())] ^= 1
    path.write_bytes(data)
    assert "CRC" in refused(checkpoint)


def test_shards(model, checkpoint):
    (checkpoint / "model.safetensors").unlink()
    model.save_pretrained(checkpoint, max_shard_size="100KB")
    shard = sorted(checkpoint.glob("*-of-*"))[1]
    outside = shard.rename(checkpoint.parent / shard.name)
    assert f"the shard {shard.name} is missing" in refused(checkpoint)

    index = checkpoint / "model.safetensors.index.json"
    text = index.read_text()
    for name in [f"../{shard.name}", str(outside), f"a/../../{shard.name}"]:
        index.write_text(text.replace(json.dumps(shard.name), json.dumps(name)))
        assert "not a file in the checkpoint's own folder" in refused(checkpoint)


def test_folders_without_a_model(checkpoint, tmp_path):
    (checkpoint / "model.safetensors").unlink()
    assert "has no model.safetensors, pytorch_model.bin or shard index" in refused(checkpoint)
    assert "no such folder" in refused(tmp_path / "absent")
    for step in [1000, 500]:
        (tmp_path / f"run/checkpoint-{step}").mkdir(parents=True)
    assert "export one of: checkpoint-500, checkpoint-1000" in refused(tmp_path / "run")


def test_a_mistyped_path_is_not_looked_up_on_the_hub(tmp_path):
    (tmp_path / "runs").mkdir()
    assert "no such folder" in refusal(
        "inspect", "runs/bset", cwd=tmp_path, env={"HF_HUB_OFFLINE": 1}
    )
