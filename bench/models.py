"""The models and texts that the benchmarks share. Each model is made once, under build/bench."""

import random
from dataclasses import dataclass
from pathlib import Path

from safetensors.numpy import load_file, save_file
from transformers import AutoConfig

from bench.grow import BYT5_SMALL, Shape
from bench.measure import COARSE, IMF, WORK, run, run_module


@dataclass(frozen=True)
class Workload:
    name: str
    source_bytes: int
    output_tokens: int

    def texts(self, count: int, length: int | None = None) -> list[str]:
        rng = random.Random(count)
        return [
            "".join(rng.choices("abcdefghijklmnop", k=length or self.source_bytes))
            for _ in range(count)
        ]


WORDS = Workload("words", 24, 12)
SENTENCES = Workload("sentences", 200, 380)
PARAGRAPHS = Workload("paragraphs", 1400, 1400)


def checkpoint() -> Path:
    """ByT5-small's shape. It never chooses the end token, so outputs have fixed lengths."""
    folder = WORK / "byt5-small"
    if not folder.exists():
        scratch = WORK / "unfinished"
        run(IMF, "fixture", "--out", scratch, "--shape", "byt5-small")
        weights = load_file(scratch / "model.safetensors")
        weights["lm_head.weight"][1] = 0
        save_file(weights, scratch / "model.safetensors", {"format": "pt"})
        scratch.rename(folder)
    return folder


def grown(small: Path, name: str) -> Path:
    """At ByT5-small's shape, unless the model is too large to grow to it."""
    if not shape_of(small).can_grow_to(BYT5_SMALL):
        return small
    folder = WORK / "grown" / name
    if not folder.exists():
        run_module("grow", small, folder)
    return folder


def shape_of(model: Path) -> Shape:
    return Shape.of(AutoConfig.from_pretrained(model))


def our_zip(
    precision: str, model: Path | None = None, name: str = "byt5-small", *flags: object
) -> Path:
    """Exported again whenever imf has been rebuilt. `precision` may also be COARSE."""
    stored = "int8" if precision == COARSE else precision
    folder = name + "-coarse" * (precision == COARSE)
    path = WORK / "ours" / folder / f"small-1.0-{stored}.zip"
    library = IMF.parents[1] / "lib/libimf.so"
    if not path.exists() or path.stat().st_mtime < library.stat().st_mtime:
        flags += ("--out", path.parent, "--id", "small-1.0", "--precision", stored)
        flags += ("--bits", 4) if precision == COARSE else ()
        run(IMF, "export", model or checkpoint(), *flags)
    return path


def traced_zip(precision: str, reduce_range: bool = False) -> Path:
    path = WORK / ("traced-reduced" if reduce_range else "traced") / f"traced-1.0-{precision}.zip"
    if not path.exists():
        run_module("traced", checkpoint(), path.parent, *["--reduce-range"] * reduce_range)
    return path
