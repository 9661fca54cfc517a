"""The trained models that are shrunk, each with a sample, and with rows that are not in it."""

import json
import random
import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import onnxruntime as ort

from bench.measure import IMF, SHARED, WORK, Run, note, run, run_module
from bench.plain_loop import Array, PlainLoop, encode

Pair = tuple[str, str]


def pairs_in(path: Path) -> list[Pair]:
    return [(row["input"], row["target"]) for row in map(json.loads, path.read_text().splitlines())]


def write_pairs(path: Path, pairs: list[Pair]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps({"input": a, "target": b}) + "\n" for a, b in pairs))
    return path


def log_softmax(logits: Array) -> Array:
    shifted = logits.astype(np.float64) - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


@dataclass
class Subject:
    name: str
    source: list[object]
    sample: Path
    test: Path
    is_plane: bool = False

    def export(self, label: str, precision: str, *flags: object) -> tuple[Path, Run]:
        """A zip that fails its gate is absent."""
        path = WORK / "shrunk" / self.name / label / f"model-1.0-{precision}.zip"
        path.unlink(missing_ok=True)
        flags += ("--out", path.parent, "--id", "model-1.0", "--precision", precision)
        return path, run(IMF, "export", *self.source, *flags, may_fail=True)

    @cached_property
    def rows(self) -> list[Pair]:
        seen = {text for text, _ in pairs_in(self.sample)}
        return [pair for pair in pairs_in(self.test) if pair[0] not in seen]

    @cached_property
    def exact(self) -> Path:
        return self.export("exact", "fp32")[0]

    @cached_property
    def planes(self) -> list[list[Array]]:
        """What the exact model is fed in each of its two forward passes."""
        with zipfile.ZipFile(self.exact) as archive:
            mask = len(json.loads(archive.read("classes.json")))
        first = [np.full((1, len(text.encode())), mask) for text, _ in self.rows]
        return [first, [logits.argmax(-1) for logits in self.class_logits(self.exact, first)]]

    @cached_property
    def expected(self) -> Array:
        return self.log_probs(self.exact)

    def class_logits(self, path: Path, planes: list[Array]) -> list[Array]:
        with zipfile.ZipFile(path) as archive:
            session = ort.InferenceSession(archive.read("plane.onnx"))
        return [
            session.run(None, {"input_ids": encode([text])[:, :-1], "plane_ids": fed})[0]
            for (text, _), fed in zip(self.rows, planes, strict=True)
        ]

    def log_probs(self, path: Path) -> Array:
        """Computes log-probabilities on ONNX Runtime, teacher-forced with the gold text."""
        if self.is_plane:
            logits = [one for fed in self.planes for one in self.class_logits(path, fed)]
        else:
            loop = PlainLoop(path)
            logits = [
                loop.forced_logits(encode([text]), np.insert(encode([gold])[:, :-1], 0, 0, 1))
                for text, gold in self.rows
            ]
        return log_softmax(np.concatenate(logits, 1)[0])

    def divergence(self, path: Path) -> float:
        gaps = self.expected - self.log_probs(path)
        return float((np.exp(self.expected) * gaps).sum(-1).mean())


def random_pairs(count: int, seed: int) -> list[Pair]:
    """Texts of about 24 bytes, which cover printable ASCII and every UTF-8 continuation byte."""
    rng = random.Random(seed)
    characters = [chr(point) for point in [*range(0x21, 0x7F), *range(0xC0, 0x100)]]
    return [
        ("".join(rng.choices(characters, k=17)), "".join(rng.choices(characters, k=17)))
        for _ in range(count)
    ]


def flan() -> Subject:
    """This model's ids are subwords, so all byte-level texts are equally foreign to it."""
    folder = WORK / "flan-t5-small"
    if not folder.exists():
        run_module("hub_model", "google/flan-t5-small", folder)
    sample = write_pairs(WORK / "shrunk/random-sample.jsonl", random_pairs(850, 1))
    test = write_pairs(WORK / "shrunk/random-test.jsonl", random_pairs(200, 2))
    return Subject("flan-t5-small", [folder], sample, test)


def shared_subjects() -> list[Subject]:
    khmer, arabic = SHARED / "khm-latn", SHARED / "ara-diac"
    if not SHARED.is_dir():
        note("- skipped: the trained checkpoints are not beside this checkout")
        return []
    plane: list[object] = [arabic / "plane/model.pt", "--base", arabic / "plane/backbone"]
    data = (arabic / "sample.jsonl", arabic / "test.jsonl")
    return [
        Subject("Khmer", [khmer / "checkpoint"], khmer / "sample.jsonl", khmer / "test.jsonl"),
        Subject("Arabic", [arabic / "checkpoint"], *data),
        Subject("plane", plane, *data, is_plane=True),
    ]
