"""Runs the benchmarks, and writes their figures to build/bench/results.md."""

import argparse
import logging
import warnings
from collections.abc import Callable

from bench import (
    browser,
    cold,
    export,
    from_zip,
    gate,
    graphs,
    lead,
    letters,
    neighbour,
    plane,
    products,
    quality,
    race,
    released,
    serve,
    serve_load,
    shrink,
    step,
    stream,
    text,
)
from bench.measure import THREADS, WORK, note

PARTS: dict[str, Callable[[int], None]] = {
    "export": export.export,
    "zip": from_zip.from_zip,
    "step": step.step,
    "quality": quality.quality,
    "shrink": shrink.shrink,
    "smallest": shrink.smallest,
    "calibration": shrink.calibration,
    "gate": gate.gate,
    "stream": stream.stream,
    "text": text.text,
    "rebuild": export.rebuild,
    "large": export.large,
    "graphs": graphs.graphs,
    "cold": cold.cold,
    "released": released.released,
    "lead": lead.lead,
    "products": products.products,
    "neighbour": neighbour.neighbour,
    "letters": letters.letters,
    "serve": serve.serve,
    "load": serve_load.serve_load,
    "plane": plane.plane,
    "browser": browser.browser,
    "race": lambda rounds: race.race(args),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", choices=PARTS, help="default: all")
parser.add_argument("--rounds", type=int, default=3, help="how often to repeat a timing")
race.add_options(parser)
args: argparse.Namespace = parser.parse_args()
if args.rounds < 1:
    parser.error("--rounds must be at least 1")
race.check_options(parser, args)
warnings.simplefilter("ignore")
logging.disable(logging.WARNING)

WORK.mkdir(parents=True, exist_ok=True)
(WORK / "results.md").write_text("")
note(f"# Benchmarks, on {THREADS} threads")
for part in args.parts or PARTS:
    PARTS[part](args.rounds)
