"""What the text handling costs, and what its cache saves."""

import json
import random
import re
import statistics
from pathlib import Path

from bench import courses
from bench.measure import EXAMPLE, IMF, RELEASED, SHARED, WORK, Run, note, run, spread, target

FOLDER = WORK / "text"


def exported(source: Path, name: str, *flags: object) -> Path:
    out = FOLDER / name
    metadata = ["--metadata", source / "metadata.yaml"]
    run(
        IMF, "export", source / "checkpoint", *metadata, "--out", out, "--precision", "int8", *flags
    )
    (path,) = out.glob("*.zip")
    return path


def answer(program: Path, model: Path, lines: list[str], *flags: object) -> Run:
    (FOLDER / "in.txt").write_text("".join(line + "\n" for line in lines))
    return run(program, "run", model, "--input", FOLDER / "in.txt", "--stats", *flags)


def decoding_seconds(done: Run) -> float:
    (seconds,) = re.findall(r"rows in (\S+) s", done.stderr)
    return float(seconds)


def repeated_names(name: str, model: Path, words: list[str], rounds: int) -> None:
    rows = random.Random(0).choices(words[:25], k=50_000)
    pairs = [(answer(RELEASED, model, rows), answer(IMF, model, rows)) for _ in range(rounds)]
    if any(old.stdout != new.stdout for old, new in pairs):
        raise RuntimeError("the answers differ from those of release 0.2")
    old, new = ([done.seconds for done in runs] for runs in zip(*pairs, strict=True))
    note(f"- 50,000 rows of 25 names, {name}: {spread(new)} s, and {spread(old)} s in release 0.2")
    share = statistics.median(new) / statistics.median(old)
    target(f"{name}, time over release 0.2's, loading included", share, at_most=1 / 20)


def against_raw(name: str, model: Path, rows: list[str], rounds: int) -> None:
    """Raw decoding gets a cap that cuts nothing, so that both write the same tokens."""
    raw = ["--raw", "--max-len", "auto"]
    usual, plain = (answer(IMF, model, rows, *flags).stdout.split("\n") for flags in [[], raw])
    rows = [row for row, one, other in zip(rows, usual, plain, strict=False) if one == other]
    ratios = []
    # A shared machine's speed drifts by far more than the limit, so many short runs take turns.
    for turn in range(20 * rounds):
        order: list[list[str]] = [[], raw] if turn % 2 == 0 else [raw, []]
        seconds = {
            bool(flags): decoding_seconds(answer(IMF, model, rows, *flags)) for flags in order
        }
        ratios.append(seconds[False] / seconds[True])
    note(f"- {len(rows)} {name}: {spread(ratios)} of the time with --raw")
    target(f"{name}, time over --raw", statistics.median(ratios), at_most=1.05)


def new_words(count: int) -> list[str]:
    """No word comes twice, so that the cache saves nothing and must evict."""
    rng, words = random.Random(count), dict[str, None]()
    while len(words) < count:
        words["".join(rng.choices("абвгдезиклмнопрсту", k=rng.randint(5, 10)))] = None
    return list(words)


def page_of(count: int) -> list[str]:
    words = new_words(count)
    return [f"<p>{', '.join(words[at : at + 8])}.</p>" for at in range(0, count, 8)]


def growing_document(name: str, model: Path) -> None:
    """The short page runs before and after the long one, so that a drift in speed cancels."""
    short, long = page_of(30_000), page_of(300_000)
    runs = [
        answer(IMF, model, lines, "--out", FOLDER / "out.html")
        for lines in [short] * 4 + [long] + [short] * 4
    ]
    large = runs.pop(4)
    seconds = statistics.mean(one.seconds for one in runs)
    peak = statistics.median(one.peak_mb for one in runs)
    note(f"- a page of 30,000 distinct words, {name}: {seconds:.3g} s, {peak:.3g} MB")
    note(f"- one of 300,000: {large.seconds:.3g} s, {large.peak_mb:.3g} MB")
    target(f"{name}, time for ten times the document", large.seconds / seconds, at_most=11)
    target(f"{name}, peak for ten times the document", large.peak_mb / peak, at_most=1.1)


def text(rounds: int) -> None:
    note("\n## Text handling\n")
    FOLDER.mkdir(parents=True, exist_ok=True)
    names = [word for word, _ in courses.read_pairs(EXAMPLE / "test.jsonl") if word.istitle()]
    models = {
        "the example with no profile": exported(EXAMPLE, "bare"),
        "the example with its profile": exported(
            EXAMPLE, "gated", "--test-data", EXAMPLE / "test.jsonl"
        ),
    }
    for name, model in models.items():
        repeated_names(name, model, names, rounds)
        against_raw(f"distinct words, {name}", model, new_words(3000), rounds)
    if (SHARED / "ara-diac").is_dir():
        lines = (SHARED / "ara-diac/faithful.jsonl").read_text().splitlines()
        sentences = [json.loads(line)["input"] for line in lines[:100]]
        against_raw("clean sentences", exported(SHARED / "ara-diac", "arabic"), sentences, rounds)
    else:
        note("- skipped sentences: the Arabic checkpoint is not beside this checkout")
    for name, model in models.items():
        growing_document(name, model)
