"""The baseline: IMF zips made the usual way, by tracing PyTorch.

Usage: python -m bench.traced CHECKPOINT OUT
"""

import argparse
import hashlib
import logging
import tempfile
import warnings
import zipfile
from pathlib import Path

import onnx
import torch
import yaml
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import DynamicCache, EncoderDecoderCache, T5ForConditionalGeneration

GRAPHS = ["encoder.onnx", "decoder.onnx", "decoder-kv.onnx"]


class Encoder(torch.nn.Module):
    def __init__(self, model: T5ForConditionalGeneration) -> None:
        super().__init__()
        self.encoder = model.encoder
        self.eval()

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.encoder(input_ids=ids).last_hidden_state.float()


class Decoder(torch.nn.Module):
    """With pasts, it caches self-attention and returns the presents too."""

    def __init__(self, model: T5ForConditionalGeneration, scale: float) -> None:
        super().__init__()
        self.decoder, self.head, self.scale = model.decoder, model.lm_head, scale
        self.eval()

    def forward(
        self, ids: torch.Tensor, source: torch.Tensor, *pasts: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        dtype = self.head.weight.dtype
        cache = None
        start = 0
        if pasts:
            pairs = [(pasts[i].to(dtype), pasts[i + 1].to(dtype)) for i in range(0, len(pasts), 2)]
            cache = EncoderDecoderCache(DynamicCache(), DynamicCache())
            for index, (keys, values) in enumerate(pairs):
                # The cache's own update would copy each past once more.
                cache.self_attention_cache.update(keys, values, index)
                layer = cache.self_attention_cache.layers[index]
                layer.keys, layer.values = keys, values
            start = pasts[0].shape[2]
        # Spelled out, because transformers' own mask would be traced for one length only.
        positions = torch.arange(start, start + ids.shape[1])
        is_ahead = torch.arange(start + ids.shape[1]) > positions[:, None]
        hidden = self.decoder(
            input_ids=ids,
            attention_mask=(is_ahead.to(dtype) * torch.finfo(dtype).min)[None, None],
            encoder_hidden_states=source.to(dtype),
            past_key_values=cache,
            cache_position=positions,
            use_cache=bool(pasts),
        ).last_hidden_state
        outputs = [self.head(hidden * self.scale)]
        for layer in cache.self_attention_cache.layers if cache else []:
            outputs += [layer.keys, layer.values]
        return tuple(output.float() for output in outputs)


def output_scale(model: T5ForConditionalGeneration) -> float:
    return float(model.config.d_model**-0.5) if model.config.tie_word_embeddings else 1.0


def trace(model: T5ForConditionalGeneration, scale: float, folder: Path) -> None:
    config = model.config
    cached = [f"{kind}_{i}" for i in range(config.num_decoder_layers) for kind in ("key", "value")]
    ids = torch.tensor([[0, 70, 71]])
    source = torch.randn(1, 5, config.d_model)
    pasts = [torch.randn(1, config.num_heads, 2, config.d_kv) for _ in cached]
    decoder_inputs = ["input_ids", "encoder_hidden_states"]
    folder.mkdir()
    for name, module, arguments, inputs, outputs in [
        (GRAPHS[0], Encoder(model), [ids], ["input_ids"], ["last_hidden_state"]),
        (GRAPHS[1], Decoder(model, scale), [ids, source], decoder_inputs, ["logits"]),
        (
            GRAPHS[2],
            Decoder(model, scale),
            [ids, source, *pasts],
            decoder_inputs + [f"past_{port}" for port in cached],
            ["logits"] + [f"present_{port}" for port in cached],
        ),
    ]:
        axes = {port: {0: "batch", 1: f"{port}_seq"} for port in inputs + outputs}
        for tense in ("past", "present"):
            axes |= {
                port: {0: "batch", 2: f"{tense}_seq"} for port in axes if port.startswith(tense)
            }
        torch.onnx.export(
            module,
            tuple(arguments),
            folder / name,
            input_names=inputs,
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=14,
            dynamo=False,
        )


def quantize(source: Path, folder: Path, reduce_range: bool = False) -> None:
    """MatMul only, with the output head left in fp32. The full range saturates without VNNI."""
    folder.mkdir()
    for name in GRAPHS:
        quantize_dynamic(
            source / name,
            folder / name,
            op_types_to_quantize=["MatMul"],
            weight_type=QuantType.QInt8,
            reduce_range=reduce_range,
            nodes_to_exclude=["/head/MatMul"],
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )


def write_zip(folder: Path, precision: str, out: Path) -> None:
    digests = {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in GRAPHS}
    metadata = {
        "format": "imf-v1",
        "id": "traced-1.0",
        "task": "translit",
        "source_script": "Zyyy",
        "target": "Zyyy",
        "tokenizer": "bytes",
        "opset": 14,
        "decoder": "kv",
        "precision": precision,
        "license": "BSD-3-Clause",
        "trained_from": "a trace",
        "sha256": digests,
    }
    with zipfile.ZipFile(out / f"traced-1.0-{precision}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("metadata.yaml", yaml.safe_dump(metadata))
        archive.writestr("README.md", "# Traced\n")
        for name in GRAPHS:
            archive.write(folder / name, name)


def export(checkpoint: Path, out: Path, shrink_logits: bool = False) -> None:
    model = T5ForConditionalGeneration.from_pretrained(checkpoint).eval().requires_grad_(False)
    scale = model.config.d_model**-0.5 if shrink_logits else output_scale(model)
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        work = Path(scratch)
        trace(model, scale, work / "fp32")
        trace(model.half(), scale, work / "fp16")
        del model
        quantize(work / "fp32", work / "int8")
        for precision in ("fp32", "fp16", "int8"):
            write_zip(work / precision, precision, out)


def export_int8(checkpoint: Path, out: Path, reduce_range: bool) -> Path:
    model = T5ForConditionalGeneration.from_pretrained(checkpoint).eval().requires_grad_(False)
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        work = Path(scratch)
        trace(model, output_scale(model), work / "fp32")
        del model
        quantize(work / "fp32", work / "int8", reduce_range)
        write_zip(work / "int8", "int8", out)
    return out / "traced-1.0-int8.zip"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--shrink-logits", action="store_true", help="scale by d_model^-0.5 always")
    parser.add_argument("--reduce-range", action="store_true", help="only int8, in 7 bits")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    if args.reduce_range:
        export_int8(args.checkpoint, args.out, reduce_range=True)
    else:
        export(args.checkpoint, args.out, args.shrink_logits)
