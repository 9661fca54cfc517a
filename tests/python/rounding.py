"""The ways in which our users round the graphs of a traced zip, with ONNX Runtime's own tools."""

import logging
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType
from support import encode, members, rezip

logging.getLogger().setLevel(logging.ERROR)
PRODUCTS = {"op_types_to_quantize": ["MatMul"]}
FP32_HEAD = PRODUCTS | {"nodes_to_exclude": ["/lm_head/MatMul", "/head/MatMul"]}
UNSIGNED = {"activation_type": QuantType.QUInt8}
# A form with a `quant_format` is static. Its second entry, if any, is for the KV graph alone.
FORMS = {
    "fp32 head": [FP32_HEAD],
    "int8 head": [PRODUCTS],
    "head rebuilt": [PRODUCTS, FP32_HEAD],
    "by channel": [FP32_HEAD | {"per_channel": True}],
    "tables too": [{}],
    "zero points": [PRODUCTS | {"weight_type": QuantType.QUInt8, "per_channel": True}],
    "static kv": [FP32_HEAD, FP32_HEAD | UNSIGNED | {"quant_format": QuantFormat.QOperator}],
    "qdq": [PRODUCTS | UNSIGNED | {"quant_format": QuantFormat.QDQ, "per_channel": True}],
    "qdq everywhere": [{"quant_format": QuantFormat.QDQ}],
}


class Feeds(quantization.CalibrationDataReader):
    def __init__(self, graphs, name, texts):
        self.feeds = (self.feed(graphs, name, np.array([encode(text)])) for text in texts)

    @staticmethod
    def feed(graphs, name, ids):
        feed = {"input_ids": ids}
        for port in onnx.load_from_string(graphs[name]).graph.input[1:]:
            shape = [size.dim_value for size in port.type.tensor_type.shape.dim]
            if port.name == "plane_ids":
                feed[port.name] = ids % 3
            elif port.name == "encoder_hidden_states":
                encoder = ort.InferenceSession(graphs["encoder.onnx"])
                feed[port.name] = encoder.run(None, {"input_ids": ids})[0]
            else:
                feed[port.name] = np.zeros((1, shape[1], 1, shape[3]), np.float32)
        return feed

    def get_next(self):
        return next(self.feeds, None)


def quantized(source, out, form, texts=("Some text, ок",)):
    """Copies a traced fp32 zip in one of the forms. `texts` calibrate a static one."""
    graphs = {name: data for name, data in members(source).items() if name.endswith(".onnx")}
    files, label = {}, "int8"
    with tempfile.TemporaryDirectory() as scratch:
        floats, integers = Path(scratch, "floats.onnx"), Path(scratch, "integers.onnx")
        for name, data in graphs.items():
            floats.write_bytes(data)
            options = FORMS[form][-1 if name == "decoder-kv.onnx" else 0]
            if "quant_format" in options:
                label = "int8-static"
                feeds = Feeds(graphs, name, texts)
                quantization.quantize_static(floats, integers, feeds, **options)
            else:
                extra = {"DefaultTensorType": onnx.TensorProto.FLOAT}
                quantization.quantize_dynamic(floats, integers, extra_options=extra, **options)
            files[name] = integers.read_bytes()
    return rezip(source, out, files, {"precision": label})
