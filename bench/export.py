"""Exporting, beside tracing; and rebuilding a registry."""

import hashlib
import os
import shutil
import statistics
import time
from pathlib import Path

from bench.measure import EXAMPLE, IMF, WORK, fresh, note, run, run_module, spread, target
from bench.models import checkpoint


def sizes(folder: Path) -> str:
    return (
        ", ".join(
            f"{path.stem[-4:]} {path.stat().st_size / 1e6:.0f}"
            for path in sorted(folder.glob("*.zip"))
        )
        + " MB"
    )


def copy_and_hash(size: int, out: Path) -> float:
    """The floor: read, hash, write and flush that many bytes."""
    started = time.perf_counter()
    digest = hashlib.sha256()
    with (checkpoint() / "model.safetensors").open("rb") as source, out.open("wb") as copy:
        while copy.tell() < size:
            piece = source.read(1 << 20)
            if not piece:
                source.seek(0)
            digest.update(piece)
            copy.write(piece)
        copy.flush()
        os.fsync(copy.fileno())
    return time.perf_counter() - started


def export(rounds: int) -> None:
    note("\n## Export, three zips at ByT5-small shape\n")
    baseline = run_module("traced", checkpoint(), fresh(WORK / "traced"))
    note(
        f"- traced: {baseline.seconds:.0f} s, {baseline.peak_mb:.0f} MB peak; {sizes(WORK / 'traced')}"
    )
    out = WORK / "scratch"
    for mode, speedup in [("auto", 15), ("deflate", 6)]:
        runs = [
            run(IMF, "export", checkpoint(), "--out", fresh(out), "--compress", mode)
            for _ in range(rounds)
        ]
        seconds = [one.seconds for one in runs]
        size = sum(path.stat().st_size for path in out.iterdir())
        note(f"- --compress {mode}: {spread(seconds)} s; {sizes(out)}")
        fresh(out).mkdir()
        note(
            f"- merely copying and hashing as many bytes: {copy_and_hash(size, out / 'copy'):.1f} s"
        )
        target(
            f"speed-up with --compress {mode}",
            baseline.seconds / statistics.median(seconds),
            at_least=speedup,
        )
        target("peak MB", max(one.peak_mb for one in runs), at_most=600)
    larger_shape("byt5-base", "fp32,fp16,int8")


def larger_shape(shape: str, precisions: str) -> None:
    folder = fresh(WORK / "scratch")
    run(IMF, "fixture", "--out", folder / shape, "--shape", shape)
    done = run(IMF, "export", folder / shape, "--out", folder, "--precision", precisions)
    note(f"- {shape}: {done.seconds:.1f} s; {sizes(folder)}")
    target(f"peak MB at {shape} shape", done.peak_mb, at_most=600)


def large(rounds: int) -> None:
    note("\n## ByT5-large shape\n")
    larger_shape("byt5-large", "fp16,int8")
    for path in sorted((WORK / "scratch").glob("*.zip")):
        done = run(IMF, "run", path, "word", "--raw", "--max-len", 12, "--stats")
        note(
            f"- {path.stem[-4:]} runs: {done.stderr.split('stats: ')[1].strip()}, {done.peak_mb:.0f} MB peak"
        )
    shutil.rmtree(WORK / "scratch")


def rebuild(rounds: int) -> None:
    note("\n## A registry of three models, built twice\n")
    folder = fresh(WORK / "scratch")
    folder.mkdir()
    (folder / "small.yaml").write_text("id: small-1.0\n")
    gated = f"checkpoint: {EXAMPLE}/checkpoint, metadata: {EXAMPLE}/metadata.yaml, test_data: {EXAMPLE}/test.jsonl"
    (folder / "registry.yaml").write_text(
        f"models:\n  a: {{{gated}}}\n  b: {{{gated}}}\n  small: {{checkpoint: {checkpoint()}, metadata: small.yaml, max_len: 12}}\n"
    )
    first, *again = (
        run(IMF, "build", folder / "registry.yaml", "--out", folder).seconds
        for _ in range(1 + rounds)
    )
    note(f"- first {first:.1f} s, again {spread(again)} s")
    target("speed-up of a second build", first / statistics.median(again), at_least=5)
    shutil.rmtree(folder)
