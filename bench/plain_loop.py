"""A zip in a plain onnxruntime loop, as the IMF runtimes run it."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort

from bench.measure import THREADS

Array = Any


def encode(texts: list[str]) -> Array:
    """The texts must be of one length."""
    return np.array([[byte + 3 for byte in text.encode()] + [1] for text in texts])


class PlainLoop:
    def __init__(self, path: Path) -> None:
        options = ort.SessionOptions()
        options.intra_op_num_threads = THREADS
        with zipfile.ZipFile(path) as archive:
            self.encoder = ort.InferenceSession(archive.read("encoder.onnx"), options)
            self.decoder = ort.InferenceSession(archive.read("decoder-kv.onnx"), options)
        self.pasts = self.decoder.get_inputs()[2:]
        # A graph that takes any past shape declares the true shape only for its present outputs.
        shapes = [self.pasts[0].shape, self.decoder.get_outputs()[1].shape]
        self.shape = next(shape for shape in shapes if isinstance(shape[1], int))

    def start(self, ids: Array, past_length: int = 0) -> dict[str, Array]:
        _, heads, _, d_kv = self.shape
        feed = {
            port.name: np.zeros((len(ids), heads, past_length, d_kv), np.float32)
            for port in self.pasts
        }
        feed["encoder_hidden_states"] = self.encoder.run(None, {"input_ids": ids})[0]
        return feed | {"input_ids": np.zeros((len(ids), 1), np.int64)}

    def greedy(self, ids: Array, length: int) -> Array:
        return self.greedy_from(self.start(ids), length)

    def greedy_from(self, feed: dict[str, Array], length: int) -> Array:
        tokens = []
        for _ in range(length):
            logits, *presents = self.decoder.run(None, feed)
            feed["input_ids"] = logits.argmax(-1)
            tokens.append(feed["input_ids"])
            feed.update(zip((port.name for port in self.pasts), presents, strict=True))
        return np.concatenate(tokens, 1)

    def forced_logits(self, ids: Array, fed: Array) -> Array:
        return self.decoder.run(None, self.start(ids) | {"input_ids": fed})[0]
