"""Converts a checkpoint for a peer, at the precision that is raced.

Usage: python -m bench.convert PEER CHECKPOINT OUT PRECISION...
Each model is written to OUT/PEER-PRECISION. Optimum and OpenVINO make int8 from their fp32.
"""

import shutil
import sys
import tempfile
from pathlib import Path

TASK = "text2text-generation-with-past"


def to_ctranslate2(checkpoint: Path, out: Path, precision: str) -> None:
    from ctranslate2.converters import TransformersConverter
    from transformers import ByT5Tokenizer

    with tempfile.TemporaryDirectory() as with_tokenizer:
        for path in checkpoint.resolve().iterdir():
            if "token" not in path.name:
                (Path(with_tokenizer) / path.name).symlink_to(path)
        ByT5Tokenizer().save_pretrained(with_tokenizer)
        TransformersConverter(with_tokenizer).convert(
            str(out), quantization={"fp32": "float32", "int8": "int8"}[precision], force=True
        )


def to_optimum(checkpoint: Path, out: Path) -> None:
    from optimum.exporters.onnx import main_export

    main_export(str(checkpoint), out, task=TASK, do_validation=False, no_post_process=True)


def quantize_optimum(fp32: Path, out: Path) -> None:
    from optimum.onnxruntime import AutoQuantizationConfig, ORTQuantizer

    # The reduced range costs no time, and keeps products from saturating without VNNI.
    config = AutoQuantizationConfig.avx512(
        is_static=False, per_channel=True, reduce_range=True, operators_to_quantize=["MatMul"]
    )
    for graph in fp32.glob("*.onnx"):
        ORTQuantizer.from_pretrained(fp32, graph.name).quantize(config, out, file_suffix=None)


def to_openvino(checkpoint: Path, out: Path) -> None:
    from optimum.exporters.openvino import main_export
    from optimum.intel import OVConfig

    main_export(str(checkpoint), out, task=TASK, ov_config=OVConfig(dtype="fp32"))


def quantize_openvino(fp32: Path, out: Path) -> None:
    import nncf
    import openvino

    for graph in fp32.glob("*.xml"):
        model = nncf.compress_weights(openvino.Core().read_model(graph))
        openvino.save_model(model, out / graph.name, compress_to_fp16=False)


def convert(peer: str, checkpoint: Path, folder: Path, precision: str) -> Path:
    out = folder / f"{peer}-{precision}"
    if out.exists():
        return out
    unfinished = folder / f"{out.name}.unfinished"
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    if peer == "ctranslate2":
        to_ctranslate2(checkpoint, unfinished, precision)
    elif precision == "fp32":
        {"optimum": to_optimum, "openvino": to_openvino}[peer](checkpoint, unfinished)
    else:
        fp32 = convert(peer, checkpoint, folder, "fp32")
        for config in fp32.glob("*.json"):
            shutil.copy(config, unfinished)
        {"optimum": quantize_optimum, "openvino": quantize_openvino}[peer](fp32, unfinished)
    return unfinished.rename(out)


if __name__ == "__main__":
    for wanted in sys.argv[4:]:
        convert(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), wanted)
