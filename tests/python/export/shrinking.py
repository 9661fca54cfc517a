"""What the tests of smaller zips share. PyTorch is the oracle of what a zip loses."""

import numpy as np
import onnx
import oracle
import torch
from support import (
    EXAMPLE,
    Graphs,
    encode,
    export,
    json_lines,
    members,
)

CHECKPOINT, SAMPLE, TEST = EXAMPLE / "checkpoint", EXAMPLE / "sample.jsonl", EXAMPLE / "test.jsonl"
CALIBRATED = ["--calibrate", SAMPLE]
SAMPLE_PAIRS, TEST_PAIRS = (
    [(row["input"], row["target"]) for row in json_lines(path.read_text())]
    for path in (SAMPLE, TEST)
)


def int8(out, *flags, checkpoint=CHECKPOINT):
    return export(checkpoint, out, *flags, precisions=["int8"])["int8"]


def divergence(expected, actual):
    """At a temperature of 4, since the example models are sure of nearly everything."""
    own, other = (
        torch.tensor(np.concatenate(part)).double().div(4).log_softmax(-1)
        for part in (expected, actual)
    )
    return float((own.exp() * (own - other)).sum(-1).mean())


def losses(zips, pairs=TEST_PAIRS[:60], checkpoint=CHECKPOINT):
    """Of each zip's KV graph on ONNX Runtime, with the gold text fed."""
    rows = [([encode(text)], [[0, *encode(gold)[:-1]]]) for text, gold in pairs]
    model = oracle.load(checkpoint)
    expected = [oracle.logits(model, *row)[0] for row in rows]
    return [
        divergence(expected, [graphs.logits(*row)[0] for row in rows])
        for graphs in map(Graphs, zips)
    ]


def matrices_in(path):
    return [
        onnx.numpy_helper.to_array(tensor)
        for name, data in members(path).items()
        if name.endswith(".onnx")
        for tensor in onnx.load_from_string(data).graph.initializer
        if len(tensor.dims) == 2 and ".weight" in tensor.name and "bias" not in tensor.name
    ]
