"""The npm package in Chromium at ByT5-small's shape, beside onnxruntime-web on traced int8 graphs."""

import json
import os
import shutil
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import courses, plane, traced
from bench.measure import COARSE, ROOT, THREADS, WORK, note, run, run_module, spread, target

NODE = ROOT / ".envs/wasm/bin/node"
PEER = "onnxruntime-web"
# How many times as fast as the peer each of our two binaries should be.
GOALS = {
    "sentences": {"relaxed": 6, "plain": 4.5},
    "words": {"relaxed": 1.8, "plain": 1.5},
    "plane sentences": {"relaxed": 1.25, "plain": 1},
    "a plane window": {"relaxed": 1.25, "plain": 1},
}
Figures = dict[str, Any]


@dataclass(frozen=True)
class Heat:
    ours: Path
    coarse: Path
    theirs: Path
    first: str
    workloads: dict[str, list[str]]
    cap: int = 0
    passes: int = 0

    def run(self, contender: str, threads: int) -> Figures:
        job = {
            "browser": os.environ.get("CHROMIUM") or shutil.which("chromium"),
            "contender": "relaxed" if contender == COARSE else contender,
            "zip": str({PEER: self.theirs, COARSE: self.coarse}.get(contender, self.ours)),
            "threads": threads,
            "passes": self.passes,
            "cap": self.cap,
            "first": self.first,
            "workloads": self.workloads,
        }
        figures: Figures = json.loads(
            run(NODE, ROOT / "bench/web/heat.ts", stdin=json.dumps(job)).stdout
        )
        return figures

    def rate(self, workload: str, figures: Figures) -> float:
        """In output tokens a second, or in input bytes for a plane model."""
        result = figures["warm"]["workloads"][workload]
        texts = self.workloads[workload] if self.passes else result["outputs"]
        return len("".join(texts).encode()) / float(result["seconds"])


def seq2seq_heat(course: courses.Course) -> Heat:
    theirs = WORK / "traced-web" / course.name / "traced-1.0-int8.zip"
    if not theirs.exists():
        traced.export_int8(course.model(), theirs.parent, reduce_range=False)
    texts, cap = course.job("alone")
    first = next(text for text, _ in course.pairs if text not in texts).split()[0]
    return Heat(
        course.zip("int8"), course.zip(COARSE), theirs, first, {course.workload: texts}, cap=cap
    )


def plane_heat() -> Heat:
    model, backbone = plane.checkpoint()
    folder = WORK / "traced-web/plane"
    if not folder.exists():
        run_module("traced_plane", model, backbone, folder)
    first, window, *sentences = plane.texts_of([12, 1400, 60, 120, 180, 240])
    workloads = {"plane sentences": sentences, "a plane window": [window]}
    ours, theirs = plane.our_zip("int8"), folder / "traced-1.0-int8.zip"
    return Heat(ours, plane.our_zip(COARSE), theirs, first, workloads, passes=plane.PASSES)


def peak(figures: Figures) -> float:
    """Returns the tab's peak memory beyond an empty page's, in the first or the cached visit."""
    return max(float(visit["tab"] - visit["emptyTab"]) for visit in figures.values())


def report(heat: Heat, results: dict[tuple[str, int], list[Figures]]) -> None:
    names = " | ".join(f"{name.capitalize()}, a second" for name in heat.workloads)
    note(f"\n| Contender | Threads | {names} | First answer, s | From the cache, s | Peak, MB |")
    note("|---" * (5 + len(heat.workloads)) + "|")
    for (contender, threads), rounds in results.items():
        cells = [
            *(spread([heat.rate(name, one) for one in rounds]) for name in heat.workloads),
            *(
                spread([one[visit]["firstAnswerSeconds"] for one in rounds])
                for visit in ["cold", "warm"]
            ),
            f"{max(map(peak, rounds)):.0f} over {rounds[0]['warm']['emptyTab']:.0f}",
        ]
        note(f"| {contender}: {rounds[0]['warm']['kernels']} | {threads} | {' | '.join(cells)} |")
    note("")

    peer = results[PEER, 1]
    for contender in ["relaxed", "plain"]:
        own = results[contender, 1]
        for name in heat.workloads:
            ours, theirs = (
                statistics.median(heat.rate(name, one) for one in side) for side in (own, peer)
            )
            target(f"{name}, {contender}", ours / theirs, at_least=GOALS[name][contender])
        ours, theirs = (
            statistics.median(one["warm"]["firstAnswerSeconds"] for one in side)
            for side in (own, peer)
        )
        target(f"from the cache to the first answer, {contender}", theirs / ours, at_least=1)
        target(f"peak in MB, {contender}", max(map(peak, own)), at_most=400)
    for name in heat.workloads:
        coarse, fine = (
            statistics.median(heat.rate(name, one) for one in results[side, 1])
            for side in (COARSE, "relaxed")
        )
        target(f"{name}, {COARSE} against int8, both relaxed", coarse / fine, at_least=1.4)
        outputs = {
            key: rounds[0]["warm"]["workloads"][name]["outputs"] for key, rounds in results.items()
        }
        if any(
            outputs[key] != outputs["plain", 1] for key in outputs if key[0] not in (PEER, COARSE)
        ):
            raise RuntimeError(f"our binaries disagree on {name}")
        same = sum(a == b for a, b in zip(outputs[PEER, 1], outputs["plain", 1], strict=True))
        if not heat.passes:  # The plane model's weights are random, so its classes are near ties.
            note(f"- {name}: the peer gives {same} of our {len(outputs[PEER, 1])} answers")


def browser(rounds: int) -> None:
    note("\n## In Chromium, at ByT5-small's shape, in int8\n")
    for path in sorted((ROOT / "build-wasm/imfkit").glob("*.wasm")):
        target(f"{path.name} in MB", path.stat().st_size / 1e6, at_most=1.2)
    entries = list(
        dict.fromkeys([(PEER, 1), ("relaxed", 1), (COARSE, 1), ("plain", 1), ("relaxed", THREADS)])
    )
    for heat in [seq2seq_heat(courses.sentences()), seq2seq_heat(courses.words()), plane_heat()]:
        results: dict[tuple[str, int], list[Figures]] = {entry: [] for entry in entries}
        for _ in range(rounds):
            for entry in entries:
                results[entry].append(heat.run(*entry))
        report(heat, results)
