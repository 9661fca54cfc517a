"""Traces random models with the Python tool, and as a second exporter does. A script.

Usage: tracing.py FOLDER, with the models as JSON on standard input.
"""

import dataclasses
import json
import sys
from pathlib import Path

import oracle
import torch
from imf.export import export_graphs, export_zips, load_byte_seq2seq
from imf.pack import pack_zip
from imf.schema import Metric, ModelMetadata, Parity

METADATA = ModelMetadata(
    *["imf-v1", "old-1.0", "g2p", "Thai", "IPA", "bytes", 14, "kv", "fp32", "MIT", "a lost run"],
    metrics=(Metric("per", 9.25, "beam 4", "RESULTS.md#thai"),),
    parity=Parity(600, 0.0),
)


class Tagged(torch.nn.Module):
    """An encoder that puts one token's embedding before the input."""

    def __init__(self, encoder, token, is_folded):
        super().__init__()
        self.stack, self.token = encoder, token
        self.folded = encoder.embed_tokens.weight[token].detach()[None, None] if is_folded else None

    def forward(self, ids):
        embed = self.stack.embed_tokens
        if self.folded is None:
            tag = embed(torch.full((ids.shape[0], 1), self.token, dtype=torch.long))
        else:
            tag = self.folded.expand(ids.shape[0], -1, -1)
        return self.stack(inputs_embeds=torch.cat([tag, embed(ids)], 1))[0]


def trace(folder, tag=None, is_folded=False, fresh_norms=False, change="", rounded=(), **overrides):
    model = oracle.random_model(**overrides)
    for name, weight in model.named_parameters():
        if fresh_norms and "layer_norm" in name:
            weight.fill_(1)
    model.save_pretrained(folder / "checkpoint")
    model = load_byte_seq2seq(folder / "checkpoint")
    if change == "bias":
        model.lm_head.bias = torch.nn.Parameter(torch.randn(model.config.vocab_size))
    if change == "scaled attention":
        model.decoder.block[1].layer[1].EncDecAttention.q.register_forward_hook(
            lambda *call: call[-1] * 0.99
        )
    if rounded:
        (folder / "metadata.yaml").write_text(json.dumps(dataclasses.asdict(METADATA)))
        export_zips(model, folder / "metadata.yaml", "# Our old model\n", folder, rounded)
        return
    graphs = export_graphs(model, folder / "graphs")
    metadata = METADATA
    if tag is not None:
        graphs["decoder-kv.onnx"].unlink()
        metadata = dataclasses.replace(metadata, decoder="plain")
        ports = ["input_ids", "last_hidden_state"]
        torch.onnx.export(
            Tagged(model.encoder, tag, is_folded).eval(),
            (torch.tensor([[70, 71]]),),
            graphs["encoder.onnx"],
            input_names=ports[:1],
            output_names=ports[1:],
            dynamic_axes={port: {0: "batch", 1: f"{port}_seq"} for port in ports},
            opset_version=14,
            dynamo=False,
        )
    pack_zip(folder / "graphs", metadata, "# Our old model\n", folder / "old.zip")


if __name__ == "__main__":
    torch.set_num_threads(1)
    for name, options in json.load(sys.stdin).items():
        trace(Path(sys.argv[1]) / name, **options)
    print("null")
