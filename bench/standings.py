"""The race's figures, as tables and against their targets."""

import statistics
from dataclasses import dataclass, field

from bench.measure import COARSE, note, spread, target

# The peers' precision that each of ours races.
RACES = {"int8": "int8", COARSE: "int8", "int4": "int8", "fp16": "fp32", "fp32": "fp32"}
CELLS = {
    ("words", "alone"): {"int8": 2, "fp16": 1.6, "fp32": 1},
    ("words", "file"): {"int8": 1.15, "fp16": 1.25, "fp32": 1},
    ("sentences", "alone"): {"int8": 4.5, "fp16": 3.5, "fp32": 1},
    ("sentences", "file"): {"int8": 1.4, "fp16": 1.25, "fp32": 1},
    ("paragraphs", "alone"): {"int8": 1.5, "fp16": 1.3, "fp32": 1},
    ("paragraphs", "file"): {"int8": 1.5, "fp16": 1.3, "fp32": 1},
    ("sentences", "text"): {"int8": 1.4, "fp16": 1.25, "fp32": 1},
}
LEAST_AGREEMENT = 0.9
EQUAL_BATCH = "at an equal batch size"
Cell = tuple[str, str]


@dataclass
class Entry:
    """One contender in one cell."""

    cell: Cell
    contender: str
    precision: str
    settings: str
    variant: str = ""
    speeds: list[float] = field(default_factory=list)  # Output tokens a second, for each round.
    tokens: int = 0
    agreement: float | None = None  # How closely a peer's outputs match imf's.

    @property
    def speed(self) -> float:
        return statistics.median(self.speeds)


def title(cell: Cell) -> str:
    return {"alone": f"{cell[0]}, alone", "file": f"{cell[0]}, in a file"}.get(
        cell[1], "running text"
    )


def ours(entries: list[Entry], precision: str, variant: str = "") -> Entry | None:
    wanted = ("imf", precision, variant)
    return next((e for e in entries if (e.contender, e.precision, e.variant) == wanted), None)


def fastest_peer(entries: list[Entry], precision: str) -> Entry | None:
    peers = [e for e in entries if e.contender != "imf" and e.precision == RACES[precision]]
    return max(peers, key=lambda entry: entry.speed, default=None)


def print_table(entries: list[Entry]) -> None:
    note("| Contender | Settings | Tokens | Tokens a second | To the fastest peer | Agreement |")
    note("|---" * 6 + "|")
    for entry in entries:
        peer = fastest_peer(entries, entry.precision)
        has_ratio = entry.contender == "imf" and not entry.variant.startswith("hard")
        cells = [
            ", ".join(filter(None, [entry.contender, entry.precision, entry.variant])),
            entry.settings,
            str(entry.tokens),
            spread(entry.speeds, 4),
            f"{entry.speed / peer.speed:.2f}" if peer and has_ratio else "",
            "" if entry.agreement is None else f"{entry.agreement:.3f}",
        ]
        note(f"| {' | '.join(cells)} |")
    note("")


def print_targets(cell: Cell, entries: list[Entry]) -> None:
    for precision, goal in CELLS[cell].items():
        entry, peer = ours(entries, precision), fastest_peer(entries, precision)
        if entry and peer:
            case = f"{title(cell)}, {precision} against {peer.contender}"
            target(case, entry.speed / peer.speed, at_least=goal)
            if equal := ours(entries, precision, EQUAL_BATCH):
                # The batch size is that of the first round's fastest peer, which may not be the
                # fastest now.
                both = f"imf at {equal.settings} and the peer at {peer.settings}"
                note(f"- {case}, {both}: {equal.speed / peer.speed:.3g}")
    int4, int8 = ours(entries, "int4"), ours(entries, "int8")
    if int4 and int8:
        target(f"{title(cell)}, int4 against int8", int4.speed / int8.speed, at_least=1)
    if agreements := [entry.agreement for entry in entries if entry.agreement is not None]:
        target(f"{title(cell)}, least agreement", min(agreements), at_least=LEAST_AGREEMENT)


def by_cell(entries: list[Entry]) -> dict[Cell, list[Entry]]:
    cells = {cell: [entry for entry in entries if entry.cell == cell] for cell in CELLS}
    return {cell: chosen for cell, chosen in cells.items() if chosen}


def report(entries: list[Entry]) -> None:
    for cell, chosen in by_cell(entries).items():
        note(f"\n### {title(cell).capitalize()}\n")
        print_table(chosen)
        print_targets(cell, chosen)
