"""Every form of a checkpoint, as the real libraries write it."""

import copy
import hashlib
import json
import shutil
import struct
import zipfile
from pathlib import Path

import numpy as np
import oracle
import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from support import (
    GRAPHS,
    ROOT,
    Graphs,
    edit_json,
    encode,
    env_python,
    export,
    imf,
    members,
    refusal,
    run,
    translate,
)

EMBEDDINGS = ["shared", "encoder.embed_tokens", "decoder.embed_tokens"]


def graphs_of(checkpoint, out):
    zips = export(checkpoint, out, precisions=["fp32", "int8"])
    return [members(path)[name] for path in zips.values() for name in GRAPHS]


def assert_logits(checkpoint, expected, *flags):
    graphs = Graphs(export(checkpoint, Path(f"{checkpoint}-zips"), *flags)["fp32"])
    np.testing.assert_allclose(
        graphs.logits(oracle.SOURCE, oracle.FED), expected, atol=1e-3, rtol=0
    )


def save_torch(state, folder, **options):
    (folder / "model.safetensors").unlink()
    torch.save(state, folder / "pytorch_model.bin", **options)


def save_repacked(state, folder, compression):
    save_torch(state, folder)
    contents = members(folder / "pytorch_model.bin")
    with zipfile.ZipFile(folder / "pytorch_model.bin", "w", compression) as archive:
        for name, data in contents.items():
            with archive.open(name, "w", force_zip64=True) as member:
                member.write(data)


def save_shards(model, folder, **options):
    (folder / "model.safetensors").unlink()
    model.save_pretrained(folder, max_shard_size="100KB", **options)
    assert len(list(folder.glob("*-of-*"))) > 2


def as_views(model):
    """All tensors in one storage, at offsets, the matrices column by column with gaps."""
    state = model.state_dict()
    storage = torch.zeros(2 * sum(tensor.numel() for tensor in state.values()) + 3)
    views, offset = {}, 3
    for name, tensor in state.items():
        strides = (2, 2 * len(tensor))[: tensor.dim()]
        views[name] = storage.as_strided(tensor.shape, strides, offset).copy_(tensor)
        offset += 2 * tensor.numel()
    return views


def prefixed(model, prefix):
    return {prefix + name: tensor for name, tensor in model.state_dict().items()}


def keep_embedding_as(name):
    def save(model, folder):
        state = load_file(folder / "model.safetensors")
        state[f"{name}.weight"] = state.pop("shared.weight")
        save_file(state, folder / "model.safetensors")

    return save


def save_without_crcs(model, folder):
    torch.serialization.set_crc32_options(False)
    try:
        save_torch(model.state_dict(), folder)
    finally:
        torch.serialization.set_crc32_options(True)


def drop_default_keys(model, folder):
    keys = [
        "dense_act_fn",
        "is_gated_act",
        "layer_norm_epsilon",
        "pad_token_id",
        "eos_token_id",
        "relative_attention_max_distance",
        "relative_attention_num_buckets",
        "num_decoder_layers",
        "decoder_start_token_id",
        "transformers_version",
    ]
    edit_json(folder / "config.json", **dict.fromkeys(keys, ...))


def save_config_as_notepad_does(model, folder):
    path = folder / "config.json"
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-16"))


OLD_BIAS = "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight"
LEGACY = {"_use_new_zipfile_serialization": False}
SAME_WEIGHTS = {
    "torch zip": lambda m, f: save_torch(m.state_dict(), f),
    "torch zip64": lambda m, f: save_repacked(m.state_dict(), f, zipfile.ZIP_STORED),
    "torch deflated views": lambda m, f: save_repacked(as_views(m), f, zipfile.ZIP_DEFLATED),
    "torch without CRCs": save_without_crcs,
    "torch before 1.6": lambda m, f: save_torch(m.state_dict(), f, **LEGACY),
    "torch protocol 4": lambda m, f: save_torch(m.state_dict(), f, pickle_protocol=4),
    "torch views": lambda m, f: save_torch(as_views(m), f),
    "torch views before 1.6": lambda m, f: save_torch(as_views(m), f, **LEGACY),
    "torch parameters": lambda m, f: save_torch(dict(m.named_parameters()), f),
    "torch shards": lambda m, f: save_shards(m, f, safe_serialization=False),
    "safetensors shards": save_shards,
    "stacked prefixes": lambda m, f: save_torch(prefixed(m, "module._orig_mod.model."), f),
    "state_dict wrapper": lambda m, f: save_torch(
        {"epoch": 3, "lr": [1e-3], "state_dict": prefixed(m, "model.")}, f
    ),
    "old cross-attention bias": lambda m, f: save_torch(
        {**m.state_dict(), OLD_BIAS: torch.randn(32, 4)}, f
    ),
    "absent keys": drop_default_keys,
    "null decoder depth": lambda m, f: edit_json(f / "config.json", num_decoder_layers=None),
    "T5Tokenizer named": lambda m, f: edit_json(f / "config.json", tokenizer_class="T5Tokenizer"),
    "ByT5 tokenizer files": lambda m, f: transformers.ByT5Tokenizer().save_pretrained(f),
    "UTF-16 config": save_config_as_notepad_does,
    **{f"embedding as {name}": keep_embedding_as(name) for name in EMBEDDINGS[1:]},
}


@pytest.fixture(scope="module")
def pristine_graphs(pristine, tmp_path_factory):
    return graphs_of(pristine, tmp_path_factory.mktemp("graphs"))


@pytest.mark.parametrize("form", SAME_WEIGHTS)
def test_forms_of_the_same_weights_give_the_same_graphs(form, model, checkpoint, pristine_graphs):
    SAME_WEIGHTS[form](model, checkpoint)
    assert graphs_of(checkpoint, checkpoint.parent) == pristine_graphs


@pytest.mark.parametrize("container", ["safetensors", "torch"])
def test_each_tensor_is_read_by_its_own_type(container, checkpoint, tmp_path):
    state = load_file(checkpoint / "model.safetensors")
    types = [torch.float16, torch.bfloat16, torch.float32]
    mixed = {name: tensor.to(types[i % 3]) for i, (name, tensor) in enumerate(state.items())}
    save_file(
        {name: tensor.float() for name, tensor in mixed.items()}, checkpoint / "model.safetensors"
    )
    expected = graphs_of(checkpoint, tmp_path / "widened")
    if container == "torch":
        save_torch(mixed, checkpoint)
    else:
        save_file(mixed, checkpoint / "model.safetensors")
    assert graphs_of(checkpoint, tmp_path / "mixed") == expected
    assert_logits(checkpoint, oracle.logits(oracle.load(checkpoint)))


@pytest.mark.parametrize(
    ("family", "overrides", "edits"),
    [
        ("t5", {"tie_word_embeddings": True}, {}),
        (
            "t5",
            {"tie_word_embeddings": True, "feed_forward_proj": "relu"},
            dict.fromkeys(
                ["tie_word_embeddings", "feed_forward_proj", "dense_act_fn", "is_gated_act"], ...
            ),
        ),
        (
            "mt5",
            {},
            dict.fromkeys(
                ["tie_word_embeddings", "feed_forward_proj", "dense_act_fn", "is_gated_act"], ...
            ),
        ),
        ("mt5", {"tie_word_embeddings": True}, {}),
        ("umt5", {"tie_word_embeddings": True}, {"tie_word_embeddings": ...}),
        ("umt5", {}, {}),
        ("t5", {}, {"dense_act_fn": "relu"}),
        ("t5", {}, {"dense_act_fn": "gelu"}),
        ("t5", {}, {"feed_forward_proj": "relu", "is_gated_act": True, "dense_act_fn": "silu"}),
        ("t5", {"layer_norm_epsilon": 0.1}, {}),
    ],
)
def test_configs_of_transformers_4(family, overrides, edits, tmp_path):
    folder = tmp_path / "checkpoint"
    oracle.random_model(family, **overrides).save_pretrained(folder)
    edit_json(folder / "config.json", **edits)
    assert_logits(folder, oracle.logits(oracle.load(folder)))


def test_configs_of_transformers_5(tmp_path):
    jobs = [
        (str(tmp_path / f"{family}-{tied}"), family, {"tie_word_embeddings": tied})
        for family in ["t5", "mt5", "umt5"]
        for tied in [True, False]
    ]
    run(env_python("transformers5"), Path(oracle.__file__), stdin=json.dumps(jobs))
    config = json.loads((tmp_path / "t5-False/config.json").read_text())
    assert config["transformers_version"].startswith("5.")
    assert (config["tie_word_embeddings"], config["scale_decoder_outputs"]) == (True, False)
    for folder, _, _ in jobs:
        assert_logits(folder, np.load(f"{folder}/logits.npy"))


def reference_logits(checkpoint, *options):
    rows = json.dumps([(oracle.SOURCE[0], oracle.FED[0])])
    return json.loads(run(ROOT / "build/bin/imf_logits", checkpoint, *options, stdin=rows).stdout)


def test_another_start_token(tmp_path):
    model = oracle.random_model(decoder_start_token_id=259)
    model.save_pretrained(tmp_path / "checkpoint")
    expected = oracle.logits(model, fed=[[259, *oracle.FED[0][1:]]])
    assert_logits(tmp_path / "checkpoint", expected)
    np.testing.assert_allclose(reference_logits(tmp_path / "checkpoint"), expected, atol=1e-3)

    # Only position 0 is the start: a later id 0 is itself.
    graphs = Graphs(next(tmp_path.glob("*/*.zip")))
    hidden = graphs.encode(oracle.SOURCE)
    later = graphs.step(hidden, [[0]], graphs.step(hidden, [[0]])[1])[0]
    np.testing.assert_allclose(later, oracle.logits(model, fed=[[259, 0]])[:, 1:], atol=1e-3)


def test_no_input_eos(model, checkpoint):
    expected = oracle.logits(model, [oracle.SOURCE[0][:-1]])
    assert_logits(checkpoint, expected, "--no-input-eos")
    np.testing.assert_allclose(reference_logits(checkpoint, "no-input-eos"), expected, atol=1e-3)


def test_flags_settle_ambiguous_configs(model, checkpoint):
    edit_json(checkpoint / "config.json", tie_word_embeddings=True)
    edit_json(
        checkpoint / "generation_config.json", _from_model_config=False, decoder_start_token_id=5
    )
    assert "ambiguous" in (message := refusal("inspect", checkpoint)) and "--start-token" in message
    assert "--head untied" in refusal("inspect", checkpoint, "--start-token", 0)
    assert_logits(checkpoint, oracle.logits(model), "--start-token", 0, "--head", "untied")

    edit_json(checkpoint / "config.json", model_type="mt5", transformers_version=...)
    state = load_file(checkpoint / "model.safetensors")
    save_file(
        {k: v for k, v in state.items() if k != "lm_head.weight"}, checkpoint / "model.safetensors"
    )
    assert "transformers 4 and 5 disagree" in refusal("inspect", checkpoint, "--start-token", 0)


def save_adapter(model, base, folder, safe_serialization=True, **options):
    config = peft.LoraConfig(
        **{"r": 4, "lora_alpha": 12, "target_modules": ["q", "v", "wo"], **options}
    )
    adapted = peft.get_peft_model(copy.deepcopy(model), config).eval()
    with torch.no_grad():
        for weight in adapted.parameters():
            if weight.requires_grad:
                weight += 0.05 * torch.randn_like(weight)
    adapted.save_pretrained(
        folder, safe_serialization=safe_serialization, save_embedding_layers=False
    )
    edit_json(folder / "adapter_config.json", base_model_name_or_path=str(base))
    return adapted


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"safe_serialization": False, "task_type": "SEQ_2_SEQ_LM"},
        {"use_rslora": True},
        {"use_dora": True},
        {
            "rank_pattern": {"wo": 2, r"decoder\.block\.1.*\.q": 7},
            "alpha_pattern": {"SelfAttention.v": 3, r"(?!Self)\w+Attention\.k": 5},
        },
        {"modules_to_save": ["lm_head", "final_layer_norm"]},
        {"target_modules": ["embed_tokens", "lm_head", "k"]},
        {"target_modules": "all-linear"},
    ],
    ids=str,
)
def test_lora_is_merged(options, model, pristine, tmp_path):
    expected = oracle.logits(save_adapter(model, pristine, tmp_path / "adapter", **options))
    assert np.abs(expected - oracle.logits(model)).max() > 0.1
    assert_logits(tmp_path / "adapter", expected)


def test_lora_base_and_refusals(model, pristine, tmp_path):
    folder = tmp_path / "adapter"
    expected = oracle.logits(save_adapter(model, "/gone/base", folder))
    assert "name it with --base" in refusal("inspect", folder)
    assert_logits(folder, expected, "--base", pristine)

    oracle.random_model(num_layers=1).save_pretrained(tmp_path / "other")
    assert "fits no tensor of the base" in refusal("inspect", folder, "--base", tmp_path / "other")
    for init in ["pissa", "pissa_niter_4", "olora", "loftq"]:
        edit_json(folder / "adapter_config.json", init_lora_weights=init)
        assert "changes the base weights" in refusal("inspect", folder, "--base", pristine)
    edit_json(folder / "adapter_config.json", peft_type="IA3")
    assert "merges LoRA only" in refusal("inspect", folder, "--base", pristine)


def test_tying_is_refused_only_where_it_changes_the_merge(model, pristine, tmp_path):
    for name, modules, status in [("inner", ["q"], 0), ("head", ["lm_head"], 1)]:
        save_adapter(model, pristine, tmp_path / name, target_modules=modules)
        edit_json(tmp_path / name / "adapter_config.json", ensure_weight_tying=True)
        said = imf("inspect", tmp_path / name, status=status).stderr
        assert ("ensure_weight_tying" in said) == bool(status)


def test_an_adapters_own_tokenizer_counts(model, pristine, tmp_path):
    folder = tmp_path / "adapter"
    expected = oracle.logits(save_adapter(model, pristine, folder))
    tokenizer = transformers.ByT5Tokenizer(extra_ids=0)
    tokenizer.add_tokens(["[tag]"])
    tokenizer.save_pretrained(folder)
    assert "added tokens ([tag])" in imf("inspect", folder).stderr
    (folder / "spiece.model").write_text("")
    assert "subword model" in refusal("inspect", folder)
    assert_logits(folder, expected, "--assume-bytes")


def test_token_table_is_that_of_byt5(example):
    texts = ["é", "ភាសា", "a\tb 😀"]
    assert [encode(text) for text in texts] == transformers.ByT5Tokenizer()(texts).input_ids
    (row,) = translate(example["fp32"], ["Москва"])
    assert row["tokens"] == transformers.ByT5Tokenizer()("Moskva").input_ids[:-1]


def test_inspect(model, checkpoint, tmp_path):
    save_shards(model, checkpoint)
    seen = json.loads(imf("inspect", checkpoint, "--json").stdout)
    assert seen["parameters"] == model.num_parameters()
    assert (seen["family"], seen["head"], seen["output_scale"]) == ("t5", "untied", 1)
    assert seen["file_form"].startswith("safetensors, ")
    for precision, path in export(checkpoint, tmp_path, precisions=list(seen["zips"])).items():
        assert seen["zips"][precision]["bytes"] == sum(len(members(path)[name]) for name in GRAPHS)
    assert "d_model 48, d_ff 80, 4 heads x d_kv 8" in imf("inspect", checkpoint).stdout


def test_weights_digest_is_as_documented(model, checkpoint, tmp_path):
    epsilon = struct.pack(">f", 1e-6).hex()
    text = f"imf-weights-1 4 128 {epsilon} gelu_new 0 0 1\n"
    for name, tensor in sorted(model.state_dict().items()):
        if name != "shared.weight":
            shape = "x".join(map(str, tensor.shape))
            text += f"{name} {shape} {hashlib.sha256(tensor.numpy().tobytes()).hexdigest()}\n"
    for path in export(checkpoint, tmp_path, precisions=["fp32", "int8"]).values():
        assert (
            f"weights_sha256: {hashlib.sha256(text.encode()).hexdigest()}"
            in imf("info", path).stdout
        )


def test_cached_files_may_be_links_that_lead_outside(checkpoint, pristine_graphs, tmp_path):
    shutil.move(checkpoint / "model.safetensors", tmp_path / "blob")
    (checkpoint / "model.safetensors").symlink_to("../blob")
    assert graphs_of(checkpoint, tmp_path) == pristine_graphs
