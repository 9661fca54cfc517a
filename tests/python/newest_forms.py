"""Writes checkpoints in forms that need the newest libraries. Usage: newest_forms.py FOLDER"""

import argparse
import collections
import copy
import datetime
import shutil
import sys
from pathlib import Path

import numpy as np
import omegaconf
import oracle
import peft
import torch
from safetensors.torch import load_file, save_file

out = Path(sys.argv[1])


def with_logits(folder):
    np.save(folder / "logits.npy", oracle.logits(oracle.load(folder)))


for family in ["t5", "mt5", "umt5"]:
    for tied in [True, False]:
        oracle.save_with_logits(out / f"{family}-{tied}", family, {"tie_word_embeddings": tied})

for tables in ["shared encoder decoder", "encoder decoder", "shared decoder"]:
    for tied in [True, False]:
        folder = out / f"tables {tables} {tied}"
        oracle.save_with_logits(folder, "t5", {"tie_word_embeddings": tied})
        state = load_file(folder / "model.safetensors")
        like = state.pop("shared.weight")
        for table in tables.split():
            name = "shared.weight" if table == "shared" else f"{table}.embed_tokens.weight"
            state[name] = torch.randn_like(like)
        save_file(state, folder / "model.safetensors", {"format": "pt"})
        with_logits(folder)

model = oracle.load(out / "t5-False")
for name, options in {
    "plain": {},
    "VeLoRA": {"velora_config": peft.VeloraConfig(num_groups=4)},
    "KaSA": {"kasa_config": peft.KasaConfig()},
    "MonteCLoRA": {"monteclora_config": peft.MontecloraConfig()},
}.items():
    config = peft.LoraConfig(r=4, target_modules=["q", "v"], **options)
    adapted = peft.get_peft_model(copy.deepcopy(model), config).eval()
    if not options:
        for key, weight in adapted.named_parameters():
            if "lora_B" in key:
                weight.data.normal_(std=0.1)
    adapted.save_pretrained(out / name)
    if not options:
        np.save(out / name / "logits.npy", oracle.logits(adapted))

both = shutil.copytree(out / "plain", out / "adapter and model")
oracle.random_model(seed=5).save_pretrained(both)
with_logits(both)


class AttributeDict(dict):
    """Lightning keeps its hyperparameters in one."""


weights = {f"net.t5.{name}": tensor for name, tensor in model.state_dict().items()}
lightning = {
    "epoch": 3,
    "state_dict": collections.OrderedDict(weights | {"loss.weight": torch.ones(3)}),
    "hyper_parameters": AttributeDict(
        args=argparse.Namespace(lr=1e-3, out=Path("runs"), tags=frozenset("ab"), seed=2**4000),
        config=omegaconf.OmegaConf.create({"data": {"files": ["a", "b"], "raw": None}}),
        model=model.config,
    ),
    "callbacks": {"best": np.float64(0.5), "at": datetime.datetime(2026, 1, 1), "b": bytearray(3)},
    "optimizer_states": [{"state": {0: {"step": torch.tensor(1.0)}}}],
}
for protocol in [2, 4, 5]:
    torch.save(lightning, out / f"last-{protocol}.ckpt", pickle_protocol=protocol)
torch.save(lightning, out / "legacy.ckpt", _use_new_zipfile_serialization=False)
torch.save(model.state_dict() | {"args": argparse.Namespace(), "step": 7}, out / "bare.pt")
torch.save(model, out / "whole.pt")
