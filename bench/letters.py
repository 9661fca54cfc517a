"""What `--keep-letters` does for a diacritizer that often loses its place."""

import json
import unicodedata
from itertools import zip_longest

from bench.courses import read_pairs
from bench.measure import IMF, SHARED, note, run, target
from bench.models import our_zip


def units(text: str) -> list[str]:
    """Each character with the marks after it."""
    found: list[str] = []
    for character in text:
        if found and unicodedata.category(character).startswith("M"):
            found[-1] += character
        else:
            found.append(character)
    return found


def der(outputs: list[str], golds: list[str]) -> float:
    wrong: list[bool] = [
        unit != gold_unit
        for output, gold in zip(outputs, golds, strict=True)
        for unit, gold_unit in zip_longest(units(output), units(gold))
        if gold_unit is not None
    ]
    return 100 * sum(wrong) / len(wrong)


def letters(rounds: int) -> None:
    note("\n## Keeping letters\n")
    folder = SHARED / "ara-diac"
    if not folder.is_dir():
        note("- skipped: the Arabic checkpoint is not beside this checkout")
        return
    model = our_zip("fp32", folder / "checkpoint", "ara-diac-as-trained")
    pairs = read_pairs(folder / "test.jsonl")
    kept = []
    for flags in ["--max-len 512", "--keep-letters", "--keep-letters --beam 4"]:
        done = run(
            IMF, "run", model, "--input", folder / "test.jsonl", "--json", "--raw", *flags.split()
        )
        outputs = [json.loads(line)["output"] for line in done.stdout.splitlines()]
        kept.append(
            {
                (row, output)
                for row, output in enumerate(outputs)
                if "".join(unit[0] for unit in units(output)) == pairs[row][0]
            }
        )
        score = der(outputs, [gold for _, gold in pairs])
        note(f"- {flags}: {len(kept[-1])} rows keep their letters, DER {score:.2f}")
    target("rows that keep their letters", len(kept[1]), at_least=len(pairs))
    target("good rows that changed", len(kept[0] - kept[1]), at_most=0)
