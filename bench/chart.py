"""The chart of docs/performance.md."""

from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure


class Row(NamedTuple):
    workload: str
    contender: str
    at_batch_1: float
    at_best_batch: float


def draw(rows: list[Row], path: Path) -> None:
    workloads = list(dict.fromkeys(row.workload for row in rows))
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    for axes, workload in zip(
        figure.subplots(1, len(workloads), sharey=True), workloads, strict=True
    ):
        chosen = sorted(
            (row for row in rows if row.workload == workload), key=lambda row: row.contender[-4:]
        )[::-1]
        names = [row.contender for row in chosen]
        colours = ["#1f6fd0" if name.startswith(("imf", "our")) else "#6b7280" for name in names]
        axes.barh(names, [row.at_batch_1 for row in chosen], color=colours, alpha=0.35)
        axes.barh(names, [row.at_best_batch for row in chosen], color=colours, height=0.45)
        axes.set(title=workload, xlabel="seconds per row")
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(
        "Shorter is faster. Pale: batch 1. Solid: best batch. Blue: imf's graphs.", fontsize=10
    )
    figure.savefig(path, dpi=90)
