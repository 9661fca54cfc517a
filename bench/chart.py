"""The chart of docs/reference/performance.md."""

from pathlib import Path

from matplotlib.figure import Figure

from bench.measure import COARSE
from bench.standings import EQUAL_BATCH, Entry, by_cell, title

OURS, THEIRS = "#1f6fd0", "#9aa1ac"


def draw(entries: list[Entry], path: Path) -> None:
    """In a file, imf is drawn at the fastest peer's batch size, if there is a peer. A coarse zip
    is left out, since its error must stand beside it."""
    shown = [entry for entry in entries if entry.variant in ("", EQUAL_BATCH)]
    shown = [entry for entry in shown if entry.precision != COARSE]
    cells = by_cell(list({(e.cell, e.contender, e.precision): e for e in shown}.values()))
    columns = {cell: "text" if cell[1] == "text" else cell[0] for cell in cells}
    across = list(dict.fromkeys(columns.values()))
    down = sorted({cell[1] != "alone" for cell in cells})
    figure = Figure(figsize=(max(6, 4 * len(across)), 3.6 * len(down)), layout="constrained")
    grid = figure.add_gridspec(len(down), len(across))
    for cell, chosen in cells.items():
        axes = figure.add_subplot(grid[down.index(cell[1] != "alone"), across.index(columns[cell])])
        # Floats stand a little apart from the integers.
        places = [row + 0.6 * one.precision.startswith("fp") for row, one in enumerate(chosen)]
        bars = axes.barh(
            places,
            [entry.speed for entry in chosen],
            color=[OURS if entry.contender == "imf" else THEIRS for entry in chosen],
            tick_label=[f"{entry.contender}, {entry.precision}" for entry in chosen],
        )
        axes.bar_label(bars, fmt="%.0f", padding=3, fontsize=9)
        axes.set(title=title(cell).capitalize(), xticks=[], xmargin=0.15)
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.suptitle("Output tokens a second. Longer is faster.", fontsize=11)
    figure.savefig(path, dpi=90)
