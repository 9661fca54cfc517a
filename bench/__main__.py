"""Runs the benchmarks, and writes their figures to build/bench/results.md."""

import argparse
import logging
import warnings

from bench import export, gate, quality, race, step, stream
from bench.measure import THREADS, WORK, note

PARTS = {
    "export": export.export,
    "step": step.step,
    "quality": quality.quality,
    "gate": gate.gate,
    "stream": stream.stream,
    "rebuild": export.rebuild,
    "large": export.large,
    "race": race.race,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", choices=PARTS, help="default: all")
parser.add_argument("--rounds", type=int, default=3, help="how often to repeat a timing")
args = parser.parse_args()
warnings.simplefilter("ignore")
logging.disable(logging.WARNING)

WORK.mkdir(parents=True, exist_ok=True)
(WORK / "results.md").write_text("")
note(f"# Benchmarks, on {THREADS} threads")
for part in args.parts or PARTS:
    PARTS[part](args.rounds)
