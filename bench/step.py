"""One KV step in a plain onnxruntime loop: our graphs, traced ones, and the memory's limit."""

import statistics
import time
import zipfile

import torch

from bench.measure import THREADS, note, spread, target
from bench.models import WORDS, our_zip, traced_zip
from bench.plain_loop import Array, PlainLoop, encode

PAST_LENGTH = 16


def step_ms(loop: PlainLoop, feed: dict[str, Array]) -> float:
    time.sleep(0.05)  # The previous session's threads stop spinning meanwhile.
    times = []
    for _ in range(7):
        started = time.perf_counter()
        loop.decoder.run(None, feed)
        times.append(1e3 * (time.perf_counter() - started))
    return statistics.median(times)


def read_gb_per_second() -> float:
    torch.set_num_threads(THREADS)
    values = torch.ones(100_000_000)
    best = 0.0
    for _ in range(10):
        started = time.perf_counter()
        values.sum()
        best = max(best, 0.4 / (time.perf_counter() - started))
    return best


def unpacked_size(precision: str, suffix: str) -> int:
    with zipfile.ZipFile(our_zip(precision)) as archive:
        return sum(info.file_size for info in archive.infolist() if info.filename.endswith(suffix))


def step(rounds: int) -> None:
    note("\n## One KV step at ByT5-small shape, in ms\n")
    for precision in ["fp32", "int8"]:
        loops = {"traced": PlainLoop(traced_zip(precision)), "ours": PlainLoop(our_zip(precision))}
        if precision == "int8":
            loops["int4"] = PlainLoop(our_zip("int4"))
        for source_bytes, speedup in [(24, None), (512, 3), (1400, 5)]:
            feed = loops["ours"].start(encode(WORDS.texts(1, source_bytes)), PAST_LENGTH)
            times: dict[str, list[float]] = {name: [] for name in loops}
            for _ in range(3 * rounds):
                for name, loop in loops.items():
                    times[name].append(step_ms(loop, feed))
            median = {name: statistics.median(values) for name, values in times.items()}
            note(
                f"- {precision}, {source_bytes} bytes: "
                + "; ".join(f"{name} {spread(times[name])}" for name in loops)
            )
            if speedup:
                target(
                    f"{precision} step at {source_bytes} bytes",
                    median["traced"] / median["ours"],
                    at_least=speedup,
                )
                continue
            bandwidth = read_gb_per_second()
            floor = unpacked_size(precision, "-kv.onnx") / bandwidth / 1e6
            note(
                f"- reading its weights once at {bandwidth:.1f} GB/s takes {floor:.1f}; the step takes {median['ours'] / floor:.2f}x that"
            )
            if "int4" in loops:
                target("int4 step against int8", median["ours"] / median["int4"], at_least=1)
    target(
        "int4 size against int8",
        unpacked_size("int4", ".onnx") / unpacked_size("int8", ".onnx"),
        at_most=0.65,
    )
