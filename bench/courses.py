"""What the race runs: a model and its rows, for words, sentences and paragraphs."""

import hashlib
import json
import math
import random
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from bench.measure import EXAMPLE, IMF, SHARED, WORK, run
from bench.models import PARAGRAPHS, checkpoint, grown, our_zip

Pair = tuple[str, str]
# In "text" mode, imf gets lines of running text with no flags, and the peers get the pieces that
# imf splits those lines into.
MODES = ["alone", "file", "text"]
TEXT_LINES = 12


class Sizes(NamedTuple):
    alone: int
    file: int
    first_batch: int  # Where the tuning of a peer starts.
    shrink: int  # Tuning divides the length of each row by this.


SIZES = {
    "words": Sizes(alone=32, file=192, first_batch=32, shrink=4),
    "sentences": Sizes(alone=4, file=32, first_batch=16, shrink=8),
    "paragraphs": Sizes(alone=1, file=4, first_batch=4, shrink=24),
}
# A user's pairs count as sentences from this mean input length on, in bytes.
SENTENCE_BYTES = 64


class Job(NamedTuple):
    texts: list[str]
    cap: int  # 0 leaves it to imf.


class RunningText(NamedTuple):
    lines: list[str]
    profile: dict[str, object]  # As the gate learns it from the model's test set.


def read_pairs(path: Path) -> list[Pair]:
    rows = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    if not rows or not all(
        isinstance(row, dict) and {"input", "target"} <= set(row) for row in rows
    ):
        raise ValueError(f"{path} must be JSONL, with an input and a target on each line")
    return [(row["input"], row["target"]) for row in rows]


def sample(pairs: list[Pair], count: int, mode: str) -> list[Pair]:
    """Picks rows and shuffles them.

    Rows that run alone are spread over the lengths. A file gets the rows of middle length, so that
    a peer that sorts them pads as little as it would in a long file.
    """
    ordered = sorted(pairs, key=lambda pair: len(pair[0].encode()))
    count = min(count, len(ordered))
    if mode == "alone":
        chosen = [ordered[int((rank + 0.5) * len(ordered) / count)] for rank in range(count)]
    else:
        chosen = ordered[(len(ordered) - count) // 2 :][:count]
    random.Random(0).shuffle(chosen)
    return chosen


def longest_target(pairs: list[Pair]) -> int:
    return max(len(target.encode()) for _, target in pairs)


@dataclass(frozen=True)
class Course:
    workload: str
    name: str  # The name of the model's folders under build/bench.
    origin: str
    pairs: list[Pair]
    trained: Path | None = None  # Otherwise weights are random, and lengths fixed.
    hard_pairs: list[Pair] | None = None  # Rows on which drafts often go wrong.
    text: RunningText | None = None
    scale: float = 1

    def model(self) -> Path:
        return grown(self.trained, self.name) if self.trained else checkpoint()

    def zip(self, precision: str, mode: str = "file") -> Path:
        if not self.text or mode != "text":
            return our_zip(precision, self.model(), self.name)
        metadata = WORK / "profile.yaml"
        metadata.write_text(json.dumps({"imf_text": self.text.profile}))
        return our_zip(precision, self.model(), f"{self.name}-profiled", "--metadata", metadata)

    @property
    def lines(self) -> list[str]:
        return self.text.lines[: math.ceil(TEXT_LINES * self.scale)] if self.text else []

    @cached_property
    def pieces(self) -> list[str]:
        program, model = IMF.with_name("imf_pieces"), self.zip("int8", "text")
        return list(json.loads(run(program, model, stdin=json.dumps(self.lines)).stdout))

    def rows(self, mode: str, pairs: list[Pair]) -> list[Pair]:
        return sample(pairs, math.ceil(getattr(SIZES[self.workload], mode) * self.scale), mode)

    def job(self, mode: str, pairs: list[Pair] | None = None) -> Job:
        if mode == "text":
            return Job(self.pieces, self.job("file").cap)
        pairs = pairs or self.pairs
        cap = longest_target(pairs)
        if self.trained:
            cap = max(64, 1 << cap.bit_length())
        return Job([text for text, _ in self.rows(mode, pairs)], cap)

    def probe(self, mode: str) -> Job:
        """The job with every row cut short. Its lengths are as uneven, and it is far cheaper."""
        rows, shrink = self.rows(mode, self.pairs), SIZES[self.workload].shrink
        texts = [text[: math.ceil(len(text) / shrink)] for text, _ in rows]
        return Job(texts, math.ceil(longest_target(rows) / shrink) + 1)


def words() -> Course:
    folder = SHARED / "khm-latn" if (SHARED / "khm-latn").is_dir() else EXAMPLE
    pairs = read_pairs(folder / "test.jsonl")
    return Course("words", folder.name, folder.name, pairs, folder / "checkpoint")


def arabic_text() -> RunningText:
    """The first lines of the Tashkeela benchmark, without their marks."""
    lines = re.sub("[\u064b-\u0652]", "", (SHARED / "tashkeela/gold.txt").read_text()).splitlines()
    profile = {"unit": "line", "scripts": ["Arab"], "adds_marks": True, "longest": 227}
    return RunningText(lines, profile)


def sentences() -> Course:
    folder = SHARED / "ara-diac"
    if folder.is_dir():
        faithful, hard = (read_pairs(folder / f"{name}.jsonl") for name in ["faithful", "test"])
        origin = f"{folder.name}, on the rows where it keeps every letter"
        model = folder / "checkpoint"
        return Course("sentences", folder.name, origin, faithful, model, hard, arabic_text())
    pairs, rng = read_pairs(EXAMPLE / "test.jsonl"), random.Random(0)
    groups = [rng.sample(pairs, rng.randint(3, 15)) for _ in pairs]
    joined = [(" ".join(a for a, _ in group), " ".join(b for _, b in group)) for group in groups]
    origin = f"{EXAMPLE.name} on joined words, though it learned single ones and may stop or loop"
    return Course("sentences", EXAMPLE.name, origin, joined, EXAMPLE / "checkpoint")


def paragraphs() -> Course:
    pairs = [(text, "x" * PARAGRAPHS.output_tokens) for text in PARAGRAPHS.texts(64)]
    return Course("paragraphs", "byt5-small", "random weights, with no drafts", pairs)


def own(model: Path, pairs_file: Path) -> Course:
    model, pairs = model.resolve(), read_pairs(pairs_file)
    # A checkpoint that has changed must not be raced from the cache.
    stamp = repr([(path, path.stat().st_mtime_ns) for path in sorted(model.iterdir())])
    name = f"{model.name}-{hashlib.sha256(stamp.encode()).hexdigest()[:8]}"
    is_long = mean(len(text.encode()) for text, _ in pairs) >= SENTENCE_BYTES
    origin = f"{model} on {pairs_file.name}"
    return Course("sentences" if is_long else "words", name, origin, pairs, model)
