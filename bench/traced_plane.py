"""The baseline for plane models: PyTorch, traced, and quantized by ONNX Runtime's tool.

Usage: python -m bench.traced_plane MODEL.pt BACKBONE OUT
"""

import argparse
import hashlib
import json
import logging
import tempfile
import warnings
import zipfile
from pathlib import Path

import onnx
import torch
import yaml
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForTextEncoding, PretrainedConfig

MODULES = ["encoder", "plane_emb", "head"]


class Plane(nn.Module):
    def __init__(self, config: PretrainedConfig, classes: list[str]) -> None:
        super().__init__()
        self.classes = classes
        self.encoder = AutoModelForTextEncoding.from_config(config).encoder
        self.plane_emb = nn.Embedding(len(classes) + 1, config.d_model)
        self.head = nn.Linear(config.d_model, len(classes))
        self.eval().requires_grad_(False)

    def forward(self, ids: Tensor, planes: Tensor) -> Tensor:
        embedded = self.encoder.embed_tokens(ids) + self.plane_emb(planes)
        return self.head(self.encoder(inputs_embeds=embedded)[0])

    def save(self, folder: Path) -> None:
        """Saves the model as model.pt and backbone/config.json."""
        self.encoder.config.save_pretrained(folder / "backbone")
        parts = {name: getattr(self, name).state_dict() for name in MODULES}
        torch.save(parts | {"classes": self.classes}, folder / "model.pt")


def load(checkpoint: Path, backbone: Path) -> Plane:
    saved = torch.load(checkpoint)
    with torch.device("meta"):
        model = Plane(AutoConfig.from_pretrained(backbone), saved["classes"])
    for name in MODULES:
        getattr(model, name).load_state_dict(saved[name], assign=True)
    return model


def trace(model: Plane, path: Path, opset: int) -> None:
    ports = ["input_ids", "plane_ids", "class_logits"]
    torch.onnx.export(
        model,
        (torch.arange(40, 49)[None], torch.zeros(1, 9, dtype=torch.int64)),
        path,
        input_names=ports[:2],
        output_names=ports[2:],
        dynamic_axes={port: {0: "batch", 1: "seq"} for port in ports},
        opset_version=opset,
        dynamo=False,
    )


def write_zip(graph: Path, classes: list[str], out: Path, is_newer_form: bool) -> None:
    precision = graph.stem
    members = {
        f"plane-{precision}.onnx" if is_newer_form else "plane.onnx": graph.read_bytes(),
        "classes.json": json.dumps(classes).encode(),
    }
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in members.items()}
    metadata = {"id": "traced-1.0", "kind": "plane", "precision": precision, "k_passes": 2}
    metadata["sha256" if is_newer_form else "members"] = digests
    with zipfile.ZipFile(out / f"traced-1.0-{precision}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("metadata.yaml", yaml.safe_dump(metadata))
        for name, data in members.items():
            # fp32 is stored, as imf does, since deflating floats takes long and saves little.
            archive.writestr(name, data, zipfile.ZIP_STORED if precision == "fp32" else None)


def export(model: Plane, out: Path, is_newer_form: bool = False) -> None:
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        floats, integers = Path(scratch) / "fp32.onnx", Path(scratch) / "int8.onnx"
        trace(model, floats, 17 if is_newer_form else 14)
        quantize_dynamic(
            floats,
            integers,
            op_types_to_quantize=["MatMul"],
            weight_type=QuantType.QInt8,
            nodes_to_exclude=["/head/MatMul"],
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
        for graph in (floats, integers):
            write_zip(graph, model.classes, out, is_newer_form)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("checkpoint", "backbone", "out"):
        parser.add_argument(argument, type=Path)
    parser.add_argument("--newer-form", action="store_true", help="opset 17, and a sha256 table")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    export(load(args.checkpoint, args.backbone), args.out, args.newer_form)
