"""imf beside CTranslate2, OpenVINO and Optimum, in turns, on the same rows and threads."""

import argparse
import json
import statistics
import time
from dataclasses import asdict, replace
from pathlib import Path

from bench import courses
from bench.chart import draw
from bench.courses import MODES, SIZES, Course
from bench.grow import BYT5_SMALL
from bench.heat import Heat
from bench.imf_run import imf_run
from bench.measure import COARSE, IMF, THREADS, WORK, note, run, save, spread, target
from bench.models import shape_of
from bench.peers import PEERS
from bench.quality import native_divergences
from bench.standings import CELLS, RACES, report, title


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the race").add_argument
    cells = [*SIZES, *("-".join(cell) for cell in CELLS)]
    add("--cells", nargs="+", choices=cells, default=list(SIZES), help="default: all")
    add("--precisions", nargs="+", choices=RACES, default=list(RACES), help="default: all")
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="default: all")
    add("--scale", type=float, default=1, help="multiplies the numbers of rows")
    add("--minutes", type=float, default=42, help="repeat only cells that end by then")
    add("--checkpoint", type=Path, metavar="DIR", help="race this model, grown if it is small")
    add("--pairs", type=Path, metavar="FILE", help="its {input, target} pairs, as JSONL")


def check_options(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    if bool(args.checkpoint) != bool(args.pairs):
        parser.error("--checkpoint and --pairs go together")
    if args.checkpoint and not (args.checkpoint / "config.json").is_file():
        parser.error(f"{args.checkpoint} has no config.json")
    if not args.scale > 0:
        parser.error("--scale must be above 0")
    try:
        if not chosen_heats(args):
            parser.error("these options leave nothing to race")
    except (OSError, ValueError) as error:
        parser.error(str(error))


def chosen_heats(args: argparse.Namespace) -> list[Heat]:
    if args.checkpoint:
        offered = [courses.own(args.checkpoint, args.pairs)]
    else:
        offered = [courses.words(), courses.sentences(), courses.paragraphs()]
    heats = []
    for course in offered:
        name = course.workload
        modes = [mode for mode in MODES if {name, f"{name}-{mode}"} & set(args.cells)]
        modes = [mode for mode in modes if mode != "text" or course.text]
        # Random weights have no error to show beside a coarse zip.
        suits = {"int4": name == "words" and "alone" in modes, COARSE: bool(course.trained)}
        wanted = [one for one in RACES if one in args.precisions and suits.get(one, True)]
        for theirs in ["int8", "fp32"]:
            precisions = [one for one in wanted if RACES[one] == theirs]
            if modes and precisions:
                heats.append(Heat(replace(course, scale=args.scale), modes, precisions, args.peers))
    return heats


def describe(course: Course) -> str:
    shape = shape_of(course.model())
    size = "ByT5-small's shape" if shape == BYT5_SMALL else "its own shape"
    verb = "grown to" if course.trained not in (None, course.model()) else "at"
    alone, file = (course.job(mode) for mode in ["alone", "file"])
    length = statistics.mean(len(text.encode()) for text in file.texts)
    return (
        f"{course.workload}: {course.origin}; {verb} {size} ({shape}); {len(alone.texts)} rows "
        f"alone and {len(file.texts)} in a file, of {length:.0f} bytes, up to {file.cap} tokens out"
    )


def describe_text(course: Course) -> str:
    size = sum(len(line.encode()) for line in course.lines)
    return (
        f"running text: {len(course.lines)} lines of {size} bytes, in {len(course.pieces)} pieces"
    )


def report_errors(course: Course) -> None:
    zips = [course.zip(precision) for precision in ["fp32", "int8", COARSE]]
    pairs = course.rows("file" if course.workload == "words" else "alone", course.pairs)
    fine, coarse = native_divergences(zips[0], zips[1:], pairs)
    note(
        f"- {course.workload}: KL from the fp32 zip is {fine:.2e} in int8, {coarse:.2e} in {COARSE}"
    )


def draft_costs(course: Course, mode: str, pairs: int) -> list[float]:
    """The extra time with drafts, in %, from neighbouring runs that take turns to go first."""
    model, job = course.zip("int8"), course.job(mode)
    costs = []
    for pair in range(pairs):
        if mode == "alone":
            command = [IMF.with_name("imf_profile"), model, THREADS, job.cap, "both"]
            seconds = json.loads(run(*command, stdin=json.dumps(job.texts)).stdout)
        else:
            order = ["with", "without"][:: -1 if pair % 2 else 1]
            seconds = {one: imf_run(model, job, None, one == "with").seconds for one in order}
        costs.append(100 * (seconds["with"] / seconds["without"] - 1))
    return costs


def race(args: argparse.Namespace) -> None:
    started = time.monotonic()
    note("\n## The race, in output tokens a second\n")
    heats = chosen_heats(args)
    descriptions = list(dict.fromkeys(describe(heat.course) for heat in heats))
    descriptions += {describe_text(heat.course) for heat in heats if "text" in heat.modes}
    for description in descriptions:
        note(f"- {description}")
    costs = {}
    for heat in heats:
        heat.first_round()
        if COARSE in heat.precisions:
            report_errors(heat.course)
        if heat.course.workload == "words" and "int8" in heat.precisions:
            for mode in heat.modes:
                costs[title(("words", mode))] = draft_costs(heat.course, mode, 2 * args.rounds - 1)
    for _ in range(args.rounds - 1):
        for heat in heats:
            heat.another_round(started + 60 * args.minutes)

    entries = [entry for heat in heats for entry in heat.entries()]
    note(f"- imf: {heats[0].engine}")
    report(entries)
    note("\n### Other targets\n")
    for cell, values in costs.items():
        note(f"- {cell}, int8: drafts add {spread(values, 2)} % to the time")
        target(f"{cell}, cost of drafts in %", statistics.median(values), at_most=3)
    minutes = (time.monotonic() - started) / 60
    target("minutes for the race", minutes, at_most=45)
    figures = {
        "threads": THREADS,
        "engine": heats[0].engine,
        "workloads": descriptions,
        "entries": [asdict(entry) for entry in entries],
        "draft_costs": costs,
        "minutes": minutes,
    }
    save("race", figures)
    draw(entries, WORK / "performance.png")
