"""Our graphs beside traced ones, row by row in a plain onnxruntime loop, as other runtimes do."""

import statistics
import time

from bench.measure import note, save, spread, target
from bench.models import SENTENCES, WORDS, Workload, our_zip, traced_zip
from bench.plain_loop import PlainLoop, encode

# The rows to time, and the speed-up to reach.
CASES = {WORDS: (16, 1), SENTENCES: (1, 1.8)}


def seconds_per_row(loop: PlainLoop, workload: Workload, rows: int) -> float:
    loop.greedy(encode(["warm"]), 8)  # Meanwhile, the previous loop's threads stop spinning.
    started = time.perf_counter()
    for text in workload.texts(rows):
        loop.greedy(encode([text]), workload.output_tokens)
    return (time.perf_counter() - started) / rows


def graphs(rounds: int) -> None:
    note("\n## Graphs in a plain onnxruntime loop at ByT5-small shape, in seconds per row\n")
    figures = {}
    for precision in ["fp32", "int8"]:
        loops = {"traced": PlainLoop(traced_zip(precision))}
        if precision == "int8":
            loops["traced with reduce_range"] = PlainLoop(traced_zip(precision, reduce_range=True))
        loops["ours"] = PlainLoop(our_zip(precision))
        for workload, (rows, speedup) in CASES.items():
            times: dict[str, list[float]] = {name: [] for name in loops}
            for _ in range(rounds):
                for name, loop in loops.items():
                    times[name].append(seconds_per_row(loop, workload, rows))
            case = f"{precision} {workload.name}"
            note(f"- {case}: " + "; ".join(f"{name} {spread(times[name])}" for name in loops))
            *traced, ours = map(statistics.median, times.values())
            target(f"{case}, our graphs against traced", min(traced) / ours, at_least=speedup)
            figures[case] = times
        loops.clear()
    save("graphs", figures)
