"""This build against release 0.2, in turns: the first answer and an export.

The first answer is also timed through the C interface.
"""

import json
import statistics
from collections.abc import Callable

from bench.measure import IMF, RELEASED, ROOT, WORK, Run, fresh, note, run, spread, target
from bench.models import WORDS, checkpoint, our_zip

FIRST_ANSWER = ROOT / "build/bin/imf_first_answer"
NOISE = 1.05


def in_turns(rounds: int, jobs: dict[str, Callable[[], Run]]) -> dict[str, list[Run]]:
    runs: dict[str, list[Run]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            runs[name].append(job())
    for name, each in runs.items():
        peak = max(one.peak_mb for one in each)
        note(f"- {name}: {spread([one.seconds for one in each])} s, {peak:.0f} MB peak")
    return runs


def ratio(runs: list[Run], baseline: list[Run]) -> float:
    return statistics.median(a.seconds / b.seconds for a, b in zip(runs, baseline, strict=True))


def first_answer(rounds: int) -> None:
    note("\nOne word from a new process, in int8:\n")
    path, (word,), tokens = our_zip("int8"), WORDS.texts(1), WORDS.output_tokens
    options = json.dumps({"raw": True, "max_len": tokens})
    runs = in_turns(
        rounds,
        {
            "0.2": lambda: run(RELEASED, "run", path, word, "--max-len", tokens),
            "imf run": lambda: run(IMF, "run", path, word, "--max-len", tokens, "--raw"),
            "C, file": lambda: run(FIRST_ANSWER, "file", path, word, options),
            "C, stream": lambda: run(FIRST_ANSWER, "stream", path, word, options),
        },
    )
    target("imf run's time over 0.2's", ratio(runs["imf run"], runs["0.2"]), at_most=1)
    target("C's time over imf run's", ratio(runs["C, file"], runs["imf run"]), at_most=1.5)
    for name in ["C, file", "C, stream"]:
        target(f"{name}, peak MB", max(one.peak_mb for one in runs[name]), at_most=350)


def export(rounds: int) -> None:
    note("\nExporting three zips:\n")
    out = WORK / "scratch"
    runs = in_turns(
        rounds,
        {
            "0.2": lambda: run(RELEASED, "export", checkpoint(), "--out", fresh(out)),
            "now": lambda: run(IMF, "export", checkpoint(), "--out", fresh(out)),
        },
    )
    target("time over 0.2's", ratio(runs["now"], runs["0.2"]), at_most=NOISE)


def released(rounds: int) -> None:
    note("\n## Against release 0.2, at ByT5-small shape")
    for part in [first_answer, export]:
        part(rounds)
