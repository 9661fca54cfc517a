"""A new process that answers one word: its time and its memory.

The weights are random, because those of a grown model repeat and would inflate too fast.
"""

import hashlib
import statistics
import time
import zipfile
from pathlib import Path

from bench.measure import IMF, Run, note, run, save, spread, target
from bench.models import WORDS, our_zip

PEAK_MB = {"int8": 450, "fp16": 800, "fp32": 1450}
LONG_INPUT_BYTES = 4096


def inflate_and_hash(path: Path) -> float:
    started = time.perf_counter()
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            digest = hashlib.sha256()
            with archive.open(name) as member:
                while piece := member.read(1 << 20):
                    digest.update(piece)
    return time.perf_counter() - started


def answer(path: Path, source_bytes: int, tokens: int) -> Run:
    return run(IMF, "run", path, *WORDS.texts(1, source_bytes), "--raw", "--max-len", tokens)


def cold(rounds: int) -> None:
    note("\n## One word from a new process, at ByT5-small shape\n")
    figures = {}
    for precision, limit in PEAK_MB.items():
        path = our_zip(precision)
        inflate_and_hash(path)  # Both sides then find the zip in the page cache.
        floors, runs = [], []
        for _ in range(rounds):
            floors.append(inflate_and_hash(path))
            runs.append(answer(path, WORDS.source_bytes, WORDS.output_tokens))
        seconds = [one.seconds for one in runs]
        peak = max(one.peak_mb for one in runs)
        extra = answer(path, LONG_INPUT_BYTES, 8).peak_mb - peak
        note(f"- {precision}: {spread(seconds)} s; inflating and hashing takes {spread(floors)} s")
        ratio = statistics.median(seconds) / statistics.median(floors)
        target(f"{precision} time against inflating and hashing", ratio, at_most=1)
        target(f"{precision} peak MB", round(peak), at_most=limit)
        target(f"{precision} further MB for {LONG_INPUT_BYTES} bytes", round(extra), at_most=300)
        figures[precision] = {
            "seconds": seconds,
            "inflate_and_hash_seconds": floors,
            "peak_mb": peak,
            "long_input_extra_mb": extra,
        }
    save("cold", figures)
