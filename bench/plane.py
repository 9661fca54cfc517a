"""Exporting and running a plane model at ByT5-small's shape, beside tracing and ONNX Runtime."""

import json
import random
import re
import statistics
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import numpy as np
import onnxruntime as ort
import torch
from transformers import AutoConfig

from bench import models
from bench.export import sizes
from bench.grow import BYT5_SMALL
from bench.measure import IMF, ROOT, THREADS, WORK, fresh, note, run, run_module, spread, target
from bench.traced_plane import Plane

EXAMPLE = ROOT / "examples/arab-plane"
FOLDER = WORK / "plane"
PASSES = 2


def checkpoint() -> list[Path]:
    """model.pt and its backbone. The weights are random, which changes none of the work."""
    paths = [FOLDER / "model.pt", FOLDER / "backbone"]
    if not paths[0].exists():
        torch.manual_seed(0)
        config = AutoConfig.from_pretrained(EXAMPLE / "backbone", **asdict(BYT5_SMALL))
        Plane(config, torch.load(EXAMPLE / "model.pt")["classes"]).save(FOLDER / "unfinished")
        for path in reversed(paths):
            (FOLDER / "unfinished" / path.name).rename(path)
    return paths


def our_zip(precision: str) -> Path:
    model, backbone = checkpoint()
    return models.our_zip(precision, model, "plane", "--base", backbone)


def texts_of(lengths: list[int]) -> list[str]:
    """The example's words, to at most these numbers of bytes."""
    rows = (EXAMPLE / "test.jsonl").read_text().splitlines()
    words = " ".join(json.loads(row)["input"] for row in rows).split()
    rng = random.Random(0)
    joined = [" ".join(rng.choices(words, k=length)).encode()[:length] for length in lengths]
    return [text.decode(errors="ignore").strip() for text in joined]


class Traced:
    """The runtimes' loop, in replicas that share the threads. The graph has no padding mask."""

    def __init__(self, path: Path, replicas: int) -> None:
        options = ort.SessionOptions()
        options.intra_op_num_threads = THREADS // replicas
        with zipfile.ZipFile(path) as archive:
            self.mask = len(json.loads(archive.read("classes.json")))
            self.session = ort.InferenceSession(archive.read("plane.onnx"), options)
        self.replicas = replicas

    def classify(self, texts: list[str]) -> list[list[int]]:
        """The texts have one length."""
        ids = np.array([list(text.encode()) for text in texts]) + 3
        planes = np.full_like(ids, self.mask)
        for _ in range(PASSES):
            planes = self.session.run(None, {"input_ids": ids, "plane_ids": planes})[0].argmax(-1)
        return list(planes.tolist())

    def seconds(self, texts: list[str]) -> float:
        """Rows of one length share a call, and the longest go first."""
        batches: dict[int, list[str]] = {}
        for text in texts:
            batches.setdefault(len(text.encode()), []).append(text)
        calls = [
            part
            for length, batch in sorted(batches.items(), reverse=True)
            for part in ([batch] if length < 500 else [[text] for text in batch])
        ]
        with ThreadPoolExecutor(self.replicas) as pool:
            list(pool.map(self.classify, calls[: self.replicas]))
            started = time.perf_counter()
            list(pool.map(self.classify, calls))
            return time.perf_counter() - started


def imf_seconds(path: Path, texts: list[str]) -> float:
    flags = ["--raw", "--engine", "native", "--threads", THREADS, "--stats"]
    done = run(IMF, "run", path, *flags, stdin="".join(text + "\n" for text in texts))
    (seconds,) = re.findall(rf"loaded in \S+ s; {len(texts)} rows in (\S+) s", done.stderr)
    return float(seconds)


def race_exports(rounds: int) -> None:
    model, backbone = checkpoint()
    export = [IMF, "export", model, "--base", backbone, "--id", "ours-1.0", "--out"]
    traced, two, three = [], [], []
    for _ in range(rounds):
        traced.append(run_module("traced_plane", model, backbone, fresh(FOLDER / "traced")))
        two.append(run(*export, fresh(FOLDER / "ours"), "--precision", "fp32,int8"))
        three.append(run(*export, fresh(FOLDER / "ours")))
    medians = []
    for name, runs in [("traced, fp32 and int8", traced), ("imf", two), ("with fp16", three)]:
        seconds = [one.seconds for one in runs]
        medians.append(statistics.median(seconds))
        note(f"- {name}: {spread(seconds)} s, {runs[0].peak_mb:.0f} MB peak")
    note(f"- traced: {sizes(FOLDER / 'traced')}; imf: {sizes(FOLDER / 'ours')}")
    target("export speed-up", medians[0] / medians[1], at_least=10)
    target("the same, with imf's fp16 zip on top", medians[0] / medians[2], at_least=10)


def race_runs(precision: str, ours: list[str], rounds: int) -> None:
    path = FOLDER / f"traced/traced-1.0-{precision}.zip"
    peers = [Traced(path, replicas) for replicas in sorted({1, THREADS})]
    rng = random.Random(0)
    for name, texts in [
        ("sentences", texts_of([rng.randint(50, 250) for _ in range(16)])),
        ("1400-byte windows", texts_of([1400] * THREADS)),
    ]:
        times: dict[str, list[float]] = {}
        for _ in range(rounds):
            for peer in peers:
                times.setdefault(f"{peer.replicas} at once", []).append(peer.seconds(texts))
            for own in ours:
                zip_path = FOLDER / f"ours/ours-1.0-{own}.zip"
                times.setdefault(own, []).append(imf_seconds(zip_path, texts))
        size = sum(len(text.encode()) for text in texts)
        rates = {key: [size / one for one in seconds] for key, seconds in times.items()}
        theirs = [key for key in rates if key not in ours]
        note(
            f"- {name}, bytes a second: traced {precision}, "
            + "; ".join(f"{key} {spread(rates[key], 4)}" for key in theirs)
            + "".join(f"; imf {key} {spread(rates[key], 4)}" for key in ours)
        )
        best = max(statistics.median(rates[key]) for key in theirs)
        for own in ours:
            target(f"{name} in {own}", statistics.median(rates[own]) / best, at_least=1.2)


def plane(rounds: int) -> None:
    note(f"\n## A plane model at ByT5-small's shape, in {PASSES} passes\n")
    race_exports(rounds)
    race_runs("int8", ["int8"], rounds)
    race_runs("fp32", ["fp32", "fp16"], rounds)
