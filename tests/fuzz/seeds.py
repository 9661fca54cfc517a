"""Writes small files of each kind with the real libraries, for the fuzzers to start from."""

import sys
from pathlib import Path

import peft
import torch
import transformers
from safetensors.torch import save_file

corpus = Path(sys.argv[1])
for name in ["pickle", "safetensors", "config"]:
    (corpus / name).mkdir(parents=True, exist_ok=True)

matrix = torch.arange(6.0).reshape(2, 3)
state = {"a": matrix, "b": matrix[0].half(), "c": matrix.bfloat16()}
save_file(state, corpus / "safetensors/seed", {"format": "pt"})
state |= {"view": matrix.T[1:], "parameter": torch.nn.Parameter(matrix)}
for is_zip in [False, True]:
    for protocol in [2, 4]:
        path = corpus / f"pickle/seed-{is_zip}-{protocol}"
        torch.save(
            {"state_dict": state},
            path,
            pickle_protocol=protocol,
            _use_new_zipfile_serialization=is_zip,
        )
for family in ["t5", "mt5", "umt5"]:
    transformers.AutoConfig.for_model(family, vocab_size=384).to_json_file(
        corpus / "config" / family
    )
peft.LoraConfig().save_pretrained(corpus / "config")
