"""Calibrated, coarse and pruned zips, against the zips that an export makes without a sample."""

import json
import re
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, NullFormatter

from bench import models
from bench.measure import IMF, SHARED, WORK, Run, fresh, note, run, save, target
from bench.subjects import Subject, flan, pairs_in, random_pairs, shared_subjects, write_pairs

Point = tuple[float, float]
"""Megabytes, and the mean KL divergence."""

CURVE_BITS = [3, 4, 5]
LARGE_SAMPLE_BYTES = 20_000


def measure(subject: Subject, all_bits: list[int]) -> dict[str, Point]:
    calibrated = ["--calibrate", subject.sample]
    cases: dict[str, tuple[str, list[object]]] = {
        "int8": ("int8", []),
        "int4": ("int4", []),
        "calibrated int8": ("int8", calibrated),
        "calibrated int4": ("int4", calibrated),
    }
    for bits in all_bits:
        cases[f"{bits} bits"] = ("int8", ["--bits", bits])
        cases[f"calibrated {bits} bits"] = ("int8", ["--bits", bits, *calibrated])
    points = {}
    for label, (precision, flags) in cases.items():
        path, _ = subject.export("case", precision, *flags)
        points[label] = size, divergence = path.stat().st_size / 1e6, subject.divergence(path)
        note(f"- {subject.name}, {label}: {size:.3f} MB, KL {divergence:.2e}")

    def ratio(label: str, baseline: str, part: int) -> float:
        return points[label][part] / points[baseline][part]

    name, coarse = subject.name, "calibrated 4 bits"
    target(f"calibrated int8's KL on {name}", ratio("calibrated int8", "int8", 1), at_most=0.65)
    target(f"calibrated int4's KL on {name}", ratio("calibrated int4", "int4", 1), at_most=0.5)
    target(f"4 bits against int4's size on {name}", ratio(coarse, "int4", 0), at_most=1)
    target(f"4 bits against int4's KL on {name}", ratio(coarse, "int4", 1), at_most=1)
    return points


def draw(curves: dict[str, dict[str, Point]], path: Path) -> None:
    figure = Figure(figsize=(3.1 * len(curves), 3.5), layout="constrained")
    for place, (name, points) in enumerate(curves.items(), 1):
        axes = figure.add_subplot(1, len(curves), place)
        for lead, colour, label in [
            ("", "#7b828d", "no sample"),
            ("calibrated ", "#1f6fd0", "with --calibrate"),
        ]:
            marks = [*(f"{bits} bits" for bits in CURVE_BITS), "int8"]
            sizes, divergences = zip(*(points[lead + mark] for mark in marks), strict=True)
            axes.plot(sizes, divergences, "o-", color=colour, label=label)
            axes.plot(*points[lead + "int4"], "s", color=colour)
            for mark in [*marks, "int4"] if not lead else ["int4"]:
                offset = {"xytext": (5, 3), "textcoords": "offset points"}
                axes.annotate(mark, points[lead + mark], fontsize=8, color=colour, **offset)
        axes.set(title=name, xlabel="Size of the zip, MB", yscale="log", xmargin=0.18, ymargin=0.1)
        axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel("Mean KL divergence; lower is better")
    figure.axes[0].legend(fontsize=8, frameon=False, loc="lower left")
    figure.savefig(path, dpi=90)


def shrink(rounds: int) -> None:
    note("\n## Size against the mean KL divergence, on rows that calibration did not see\n")
    curves = {subject.name: measure(subject, CURVE_BITS) for subject in shared_subjects()}
    save("shrink", curves)
    if curves:
        draw(curves, WORK / "sizes.png")
    try:
        with_outliers = flan()
    except RuntimeError as error:
        note(f"- skipped flan-t5-small: {str(error).splitlines()[-1]}")
    else:
        measure(with_outliers, [4])


def kept_letters_der(subject: Subject, path: Path) -> float:
    """The Arabic model often loses its place, which would hide the errors in its marks."""
    flags = ["--test-data", subject.test, "--raw", "--keep-letters", "--json"]
    return float(json.loads(run(IMF, "eval", path, *flags).stdout)["der"])


def smallest(rounds: int) -> None:
    note("\n## The search for the smallest zip\n")
    for subject in shared_subjects():
        usual, _ = subject.export("usual", "int8")
        flags = ["--smallest", "--calibrate", subject.sample, "--test-data", subject.test]
        path, done = subject.export("smallest", "int8", *flags)
        note(f"{subject.name}, in {done.seconds:.0f} s:\n\n```text\n{done.stdout}```\n")
        note("".join(f"- {line}\n" for line in re.findall("error: .*", done.stderr)))
        if subject.name == "Arabic" and path.exists():
            rates = [f"{kept_letters_der(subject, one):.2f} %" for one in (subject.exact, path)]
            note(f"- with its letters kept, its DER goes from {' to '.join(rates)}")
        if subject.name == "Arabic":
            share = path.stat().st_size / usual.stat().st_size if path.exists() else float("inf")
            target("the smallest Arabic zip that passes, against int8's size", share, at_most=0.5)


def large_sample() -> Path:
    arabic = SHARED / "ara-diac/sample.jsonl"
    pairs = pairs_in(arabic) if arabic.exists() else random_pairs(1000, 1)
    while sum(len(text.encode()) for text, _ in pairs[:-1]) >= LARGE_SAMPLE_BYTES:
        pairs.pop()
    return write_pairs(WORK / "shrunk/large-sample.jsonl", pairs)


def calibration(rounds: int) -> None:
    note("\n## Shrinking ByT5-small's shape\n")

    def export(label: str, model: Path, *flags: object) -> tuple[Run, float]:
        out = fresh(WORK / "scratch")
        done = run(IMF, "export", model, "--out", out, "--bits", 4, *flags)
        size = next(out.glob("*.zip")).stat().st_size / 1e6
        note(f"- {label}: {size:.0f} MB, in {done.seconds:.1f} s and {done.peak_mb:.0f} MB")
        return done, size

    target("MB at 4 bits", export("4 bits", models.checkpoint())[1], at_most=210)
    _, size = export("without the KV graph", models.checkpoint(), "--decoder", "plain")
    target("MB at 4 bits without the KV graph", size, at_most=165)
    # Random weights soon loop, and so would give the decoder less work than a diacritizer's outputs.
    arabic = SHARED / "ara-diac/checkpoint"
    model = models.grown(arabic, "ara-diac") if arabic.is_dir() else models.checkpoint()
    done, _ = export("calibrated", model, "--calibrate", large_sample())
    target(f"minutes to calibrate on {LARGE_SAMPLE_BYTES} bytes", done.seconds / 60, at_most=10)
    target("GB to calibrate", done.peak_mb / 1000, at_most=4)
