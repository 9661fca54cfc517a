"""Writes small files of each kind with the real libraries, for the fuzzers to start from."""

import csv
import hashlib
import io
import json
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import onnx
import onnx.parser
import peft
import torch
import transformers
from onnxruntime.quantization import quantize_dynamic
from safetensors.torch import save_file

corpus = Path(sys.argv[1])
for target in Path(__file__).parent.glob("*.cpp"):
    (corpus / target.stem).mkdir(parents=True, exist_ok=True)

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
torch.save({"encoder": state, "head": state, "classes": ["", "a"]}, corpus / "pickle/plane")
for family in ["t5", "mt5", "umt5"]:
    transformers.AutoConfig.for_model(family, vocab_size=384).to_json_file(
        corpus / "config" / family
    )
peft.LoraConfig().save_pretrained(corpus / "config")

# The first byte of these holds the reader's options.
rows = [{"input": 'a,"b"\nc', "target": "é", "word": "😀"}] * 2
texts = {
    "json_records/lines": "".join(json.dumps(row) + "\n" for row in rows),
    "json_records/array": json.dumps([list(row.values())[:2] for row in rows], indent=1),
}
for dialect in ["excel", "excel-tab"]:
    table = io.StringIO()
    csv.writer(table, dialect).writerows([rows[0], *(row.values() for row in rows)])
    texts[f"table_records/{dialect}"] = table.getvalue()
for name, text in texts.items():
    for encoding in ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]:
        (corpus / f"{name}-{encoding}").write_bytes(b"\0" + text.encode(encoding))

decoder = onnx.parser.parse_model("""
<ir_version: 7, opset_import: ["": 14]>
decoder (int64[b, s] input_ids, float[b, n, 4] encoder_hidden_states, float[b, 1, p, 2] past_key_0)
    => (float[b, s, 2] logits)
<float[2, 4] table = {1, 2, 3, 4, 8, 6, 7, 5}, float scale = {0.5}> {
    embedded = Gather(table, input_ids)
    scaled = Mul(embedded, scale)
    head = Transpose(table)
    logits = MatMul(scaled, head)
}""")
onnx.save(decoder, corpus / "onnx_reader/traced.onnx")
onnx.helper.set_model_props(
    decoder, {"imf.weights_sha256": "a" * 64, "imf.config": '{"prefix": "x"}'}
)
onnx.save(decoder, corpus / "onnx_reader/recorded.onnx")
decoder.graph.initializer.append(onnx.numpy_helper.from_array(torch.zeros(8200).numpy(), "raw"))
onnx.save(decoder, corpus / "initializers/raw.onnx")


class Stack(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, ids, source=None):
        if source is None:
            return self.model.encoder(ids)[0]
        return self.model.lm_head(self.model.decoder(ids, encoder_hidden_states=source)[0] * 0.5)


sizes = {"d_model": 4, "d_ff": 2, "d_kv": 2, "num_heads": 1, "num_layers": 1, "vocab_size": 259}
stack = Stack(transformers.T5ForConditionalGeneration(transformers.T5Config(**sizes))).eval()
ids = torch.tensor([[3, 4]])
for name, dtype in [("traced", torch.float32), ("traced-fp16", torch.float16)]:
    traces = [io.BytesIO(), io.BytesIO()]
    for trace, inputs in zip(
        traces, [(ids,), (ids, torch.ones(1, 2, 4, dtype=dtype))], strict=True
    ):
        torch.onnx.export(stack.to(dtype), inputs, trace, opset_version=14, dynamo=False)
    (corpus / "zip_weights" / name).write_bytes(b"<decoder>".join(one.getvalue() for one in traces))
with tempfile.NamedTemporaryFile(suffix=".onnx") as scratch:
    graphs = []
    for graph in (corpus / "zip_weights/traced").read_bytes().split(b"<decoder>"):
        quantize_dynamic(onnx.load_from_string(graph), scratch.name, per_channel=True)
        graphs.append(Path(scratch.name).read_bytes())
(corpus / "zip_weights/traced-int8").write_bytes(b"<decoder>".join(graphs))
with zipfile.ZipFile(
    Path(__file__).parents[1] / "released/0.1/release/upper/upper-1.0-fp32.zip"
) as own:
    graphs = [own.read(name) for name in ["encoder.onnx", "decoder.onnx"]]
(corpus / "zip_weights/own").write_bytes(b"<decoder>".join(graphs))


def without_nodes(graph):
    """The record and then the weights, which are all that the native engine reads."""
    model = onnx.load_from_string(graph)
    record = onnx.ModelProto(metadata_props=model.metadata_props)
    weights = onnx.ModelProto(graph=onnx.GraphProto(initializer=model.graph.initializer))
    return record.SerializeToString() + weights.SerializeToString()


def write_runtime_seeds(path):
    """As a list of members, and as zips with each form of header."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if "kv" not in name}
    del members["README.md"]
    marked = metadata = members.pop("metadata.yaml")
    for name, old in members.items():
        members[name] = without_nodes(old) if name.endswith(".onnx") else old
        digest, new = (hashlib.sha256(one).hexdigest().encode() for one in [old, members[name]])
        marked = marked.replace(digest, f"@{name}@".encode())
        metadata = metadata.replace(digest, new)
    listed = (members | {"metadata.yaml": marked}).items()
    seed = corpus / "runtime_zip" / path.stem
    seed.write_bytes(b"".join(f"\0<zip:{name}>\0".encode() + data for name, data in listed))
    with zipfile.ZipFile(f"{seed}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (members | {"metadata.yaml": metadata}).items():
            with archive.open(name, "w", force_zip64="int8" in path.stem) as member:
                member.write(data)


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    config = transformers.T5Config(
        **sizes, relative_attention_max_distance=20, decoder_start_token_id=0
    )
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder / "t5")
    parts = {
        "encoder": transformers.T5EncoderModel(config).encoder,
        "plane_emb": torch.nn.Embedding(3, 4),
        "head": torch.nn.Linear(4, 2),
    }
    state = {name: part.state_dict() for name, part in parts.items()}
    torch.save(state | {"classes": ["", "\u064e"]}, folder / "plane.pt")
    for name, flags in [("t5", []), ("plane.pt", ["--base", folder / "t5"])]:
        flags += ["--id", f"{name[:2]}-1.0", "--precision", "fp32,fp16,int8,int4", "--out", folder]
        subprocess.run(
            [sys.argv[2], "export", folder / name, *flags], check=True, capture_output=True
        )
    for path in folder.glob("*.zip"):
        write_runtime_seeds(path)
