"""This build against release 0.2, in turns, in each cell of the race and in the gate.

Both run the same zips, except that a coarse zip races the int8 zip that release 0.2 could make.
"""

import os
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench import courses, plane
from bench.courses import Course, Job
from bench.gate import our_gate
from bench.heat import agreement
from bench.imf_run import imf_run
from bench.measure import COARSE, IMF, PRECISIONS, RELEASED, note, run, spread, target
from bench.models import SENTENCES, WORDS, our_zip

NO_SLOWER = 0.95
GOALS = {
    ("words", "alone", "int8"): 1.25,
    ("words", "alone", "fp16"): 1.25,
    ("words", "file", COARSE): 1.6,
    ("sentences", "alone", COARSE): 1.6,
    ("sentences", "file", COARSE): 1.6,
    ("paragraphs", "alone", "int8"): 1.3,
    ("paragraphs", "file", "int8"): 1.3,
    ("paragraphs", "alone", "fp16"): 1.15,
    ("paragraphs", "file", "fp16"): 1.15,
}
# Rounds after the first are left out of a cell that takes longer than this, in seconds.
LONGEST_REPEATED = 40


@contextmanager
def held_to_avx2(is_held: bool) -> Iterator[None]:
    if is_held:
        os.environ["IMF_INSTRUCTION_SET"] = "AVX2"
    try:
        yield
    finally:
        os.environ.pop("IMF_INSTRUCTION_SET", None)


def duel(case: str, seconds_of: Callable[[Path], float], rounds: int, goal: float) -> None:
    """The two programs take turns to go first."""
    ratios: list[float] = []
    for turn in range(rounds):
        seconds = {one: seconds_of(one) for one in [RELEASED, IMF][:: -1 if turn % 2 else 1]}
        ratios.append(seconds[RELEASED] / seconds[IMF])
        if sum(seconds.values()) > LONGEST_REPEATED:
            break
    note(f"- {case}: {spread(ratios)} times as fast; {seconds[IMF]:.3g} s in the last round")
    target(case, statistics.median(ratios), at_least=goal)


def cell(course: Course, mode: str, precision: str, rounds: int) -> None:
    texts, cap = course.job(mode)
    job, outputs = Job(list(dict.fromkeys(texts)), cap), {}

    def seconds_of(program: Path) -> float:
        model = course.zip("int8" if (program, precision) == (RELEASED, COARSE) else precision)
        batch = 1 if mode == "alone" else None
        seconds, outputs[program], _ = imf_run(model, job, batch, bool(course.trained), program)
        return seconds

    case = f"{len(job.texts)} {course.workload}, {mode}, {precision}"
    with held_to_avx2(precision == COARSE):
        duel(case, seconds_of, rounds, GOALS.get((course.workload, mode, precision), NO_SLOWER))
    if precision == "fp32" and outputs[IMF] != outputs[RELEASED]:
        raise RuntimeError(f"{case}: the answers differ from those of release 0.2")
    if course.trained:
        target(f"{case}, agreement", agreement(outputs[IMF], outputs[RELEASED]), at_least=0.9)


def plane_cell(precision: str, rounds: int) -> None:
    texts = plane.texts_of(list(range(50, 250, 25)))

    def seconds_of(program: Path) -> float:
        model = plane.our_zip("int8" if program == RELEASED else precision)
        return imf_run(model, Job(texts, 0), None, True, program).seconds

    with held_to_avx2(precision == COARSE):
        duel(
            f"a plane model, {precision}",
            seconds_of,
            rounds,
            1.6 if precision == COARSE else NO_SLOWER,
        )


def cache_memory() -> None:
    """Measures how much memory 24 rows take for 500 more tokens each."""

    def growth(program: Path, *flags: str) -> float:
        command = [program, "run", our_zip("int8"), "--no-draft", *flags, "--max-len"]
        texts = "\n".join(WORDS.texts(24))
        short, long = (run(*command, cap, stdin=texts).peak_mb for cap in (100, 600))
        return long - short

    theirs, ours = growth(RELEASED), growth(IMF, "--raw")
    note(f"- the KV cache of 12,000 tokens: {ours:.0f} MB, and {theirs:.0f} MB in release 0.2")
    target("the cache's memory over 0.2's", ours / theirs, at_most=0.55)


def lead(rounds: int) -> None:
    note("\n## The lead over release 0.2, at ByT5-small's shape\n")
    for course in [courses.words(), courses.sentences(), courses.paragraphs()]:
        for mode in ["alone", "file"]:
            for precision in [*PRECISIONS, *[COARSE] * bool(course.trained)]:
                cell(course, mode, precision, rounds)
    for precision in ["int8", COARSE]:
        plane_cell(precision, rounds)
    cache_memory()
    duel(
        "the gate on 12 sentences, fp32",
        lambda program: our_gate(SENTENCES, 12, ["fp32"], program).seconds,
        rounds,
        2.5,
    )
