"""Every way to run the model, in turns, on the same texts and threads."""

import json
import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from bench.chart import Row, draw
from bench.measure import IMF, ROOT, THREADS, WORK, note, run, run_module, save, spread, target
from bench.models import PARAGRAPHS, SENTENCES, WORDS, Workload, checkpoint, our_zip, traced_zip

BATCHES = {WORDS: [1, 16, 64], SENTENCES: [1, 16], PARAGRAPHS: [1, 4]}
LEAST_ROWS = {WORDS: 8, SENTENCES: 1, PARAGRAPHS: 1}
# A longer run averages out noise by itself, and repeating all of them would take hours.
LONGEST_REPEATED_SECONDS = 100


class Contender:
    def __init__(self, name: str, precision: str, can_batch: bool) -> None:
        self.name, self.precision, self.can_batch = name, precision, can_batch
        self.load_seconds: list[float] = []
        self.peak_mb = 0.0
        self.seconds_per_row: dict[Workload, dict[int, list[float]]] = {
            load: {} for load in BATCHES
        }

    def decode(self, texts: list[str], length: int, batch: int) -> float:
        raise NotImplementedError

    def median(self, workload: Workload, batch: int) -> float:
        return statistics.median(self.seconds_per_row[workload][batch])

    def best_batch(self, workload: Workload) -> int:
        return min(self.seconds_per_row[workload], key=lambda batch: self.median(workload, batch))

    def best(self, workload: Workload) -> float:
        return self.median(workload, self.best_batch(workload))

    def take_turn(self, workload: Workload, batch: int) -> None:
        rows = max(batch, LEAST_ROWS[workload])
        known = self.seconds_per_row[workload]
        if batch > 1 and not self.can_batch:
            return
        if batch in known:
            is_wanted = batch in (1, self.best_batch(workload))
            if not is_wanted or known[batch][0] * rows > LONGEST_REPEATED_SECONDS:
                return
        seconds = self.decode(workload.texts(rows), workload.output_tokens, batch)
        known.setdefault(batch, []).append(seconds / rows)
        print(
            f"  {workload.name} x{batch}, {self.name} {self.precision}: {seconds / rows:.3g} s",
            flush=True,
        )


class ImfRun(Contender):
    def decode(self, texts: list[str], length: int, batch: int) -> float:
        (WORK / "inputs.txt").write_text("\n".join(texts))
        done = run(
            IMF,
            "run",
            our_zip(self.precision),
            "--input",
            WORK / "inputs.txt",
            "--max-len",
            length,
            "--batch-size",
            batch,
            "--threads",
            THREADS,
            "--json",
            "--stats",
        )
        if {len(json.loads(line)["tokens"]) for line in done.stdout.splitlines()} != {length}:
            raise RuntimeError(f"imf did not produce {length} tokens")
        ((load, seconds),) = re.findall(r"loaded in (\S+) s; \d+ rows in (\S+) s", done.stderr)
        self.load_seconds.append(float(load))
        self.peak_mb = max(self.peak_mb, done.peak_mb)
        return float(seconds)


class InPython(Contender):
    def start(self, kind: str, path: Path, processes: ExitStack) -> "InPython":
        command = [
            sys.executable,
            "-W",
            "ignore",
            "-m",
            "bench.contender",
            kind,
            str(path),
            self.precision,
        ]
        self.process = processes.enter_context(
            subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=ROOT
            )
        )
        self.load_seconds.append(float(self.read_line()))
        return self

    def read_line(self) -> str:
        line = self.process.stdout.readline() if self.process.stdout else ""
        if not line:
            raise RuntimeError(f"{self.name} stopped")
        return line

    def decode(self, texts: list[str], length: int, batch: int) -> float:
        print(json.dumps([texts, length, batch]), file=self.process.stdin, flush=True)
        seconds, self.peak_mb = json.loads(self.read_line())
        return float(seconds)


def converted(kind: str) -> Path:
    if not (WORK / kind).exists():
        run_module("convert", kind, checkpoint(), WORK / kind)
    return WORK / kind


def start_all(processes: ExitStack) -> Iterator[Contender]:
    """The plain loops take one row at a time, as the IMF runtimes do: traced graphs cannot pad."""
    for precision in ["fp32", "int8"]:
        yield InPython("traced loop", precision, False).start(
            "loop", traced_zip(precision), processes
        )
        yield InPython("our loop", precision, False).start("loop", our_zip(precision), processes)
        yield ImfRun("imf run", precision, True)
        yield InPython("CTranslate2", precision, True).start(
            "ctranslate2", converted("ctranslate2"), processes
        )
    yield ImfRun("imf run", "int4", False)
    yield InPython("Optimum", "fp32", True).start("generate", converted("optimum"), processes)
    yield InPython("PyTorch", "fp32", True).start("generate", checkpoint(), processes)


def print_table(contenders: list[Contender]) -> None:
    columns = [
        f"{workload.name}, {kind}" for workload in BATCHES for kind in ("batch 1", "best batch")
    ]
    note(
        "| Contender | "
        + " | ".join([*columns, "load, s", "peak, MB"])
        + " |\n"
        + "|---" * (len(columns) + 3)
        + "|"
    )
    for one in contenders:
        cells = [f"{one.name}, {one.precision}"]
        for workload, times in one.seconds_per_row.items():
            best = one.best_batch(workload)
            cells += [spread(times[1]), f"{spread(times[best])} x{best}" if one.can_batch else "-"]
        note(
            "| "
            + " | ".join(
                [*cells, f"{statistics.median(one.load_seconds):.1f}", f"{one.peak_mb:.0f}"]
            )
            + " |"
        )
    note("")


def print_targets(by_name: dict[str, Contender], precision: str) -> None:
    traced, loop, ours, rival = (
        by_name[name] for name in ["traced loop", "our loop", "imf run", "CTranslate2"]
    )
    on_file = {WORDS: 4, SENTENCES: 7} if precision == "fp32" else {WORDS: 2.5, SENTENCES: 4.5}
    for workload, speedup in {WORDS: 1, SENTENCES: 1.8, PARAGRAPHS: 4}.items():
        case = f"{precision} {workload.name}"
        target(
            f"{case}, our graphs against traced",
            traced.best(workload) / loop.best(workload),
            at_least=speedup,
        )
        if workload in on_file:
            target(
                f"{case}, imf run against traced",
                traced.best(workload) / ours.best(workload),
                at_least=on_file[workload],
            )
        target(
            f"{case}, against CTranslate2 at batch 1",
            rival.median(workload, 1) / ours.median(workload, 1),
            at_least=1,
        )
        target(
            f"{case}, against CTranslate2 at best batch",
            rival.best(workload) / ours.best(workload),
            at_least=1,
        )


def race(rounds: int) -> None:
    note("\n## Running at ByT5-small shape, in seconds per row\n")
    with ExitStack() as processes:
        contenders = list(start_all(processes))
        for workload, batches in BATCHES.items():
            for _ in range(rounds):
                for batch in batches:
                    for contender in contenders:
                        contender.take_turn(workload, batch)
    print_table(contenders)
    for precision in ["fp32", "int8"]:
        print_targets(
            {one.name: one for one in contenders if one.precision == precision}, precision
        )
    rows = [
        Row(
            workload.name,
            f"{one.name}, {one.precision}",
            one.median(workload, 1),
            one.best(workload),
        )
        for workload in BATCHES
        for one in contenders
    ]
    save("race", rows)
    draw(rows, WORK / "performance.png")
