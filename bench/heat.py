"""A heat: the contenders that are timed in turns on one course, at one precision of the peers."""

import time
from dataclasses import dataclass
from difflib import SequenceMatcher
from statistics import mean

from bench.courses import Course, Job
from bench.imf_run import imf_run
from bench.measure import COARSE
from bench.peers import PEERS, Outputs, Peer, Settings
from bench.standings import EQUAL_BATCH, RACES, Entry, fastest_peer, title

# A peer this far behind the fastest changes no ratio, and is timed only once.
OUT_OF_REACH = 0.7
LOADING_SECONDS = 10


@dataclass
class Turn:
    entry: Entry
    job: Job
    peer: Peer | None = None
    settings: Settings | None = None  # Without them, imf takes its default batch size.
    drafts: bool = True


def agreement(ours: Outputs, theirs: Outputs) -> float:
    """The mean share of a row's tokens that both outputs have, in order."""
    pairs = zip(ours, theirs, strict=True)
    return mean(SequenceMatcher(None, *pair, autojunk=False).ratio() for pair in pairs)


class Heat:
    def __init__(
        self, course: Course, modes: list[str], precisions: list[str], peers: list[str]
    ) -> None:
        self.course, self.modes, self.precisions = course, modes, precisions
        self.peers = [Peer(kind, RACES[precisions[0]], course) for kind in peers]
        self.turns: list[Turn] = []
        self.our_outputs: dict[str, Outputs] = {}
        self.engine = ""

    def entries(self) -> list[Entry]:
        return [turn.entry for turn in self.turns]

    def take(self, turn: Turn) -> None:
        entry, course, mode = turn.entry, self.course, turn.entry.cell[1]
        if turn.peer and turn.settings:
            seconds, outputs = turn.peer.decode(turn.job, turn.settings)
            # Random weights leave only near ties, so their outputs cannot be compared. Nor can the
            # outputs for running text, where only imf keeps the letters.
            if course.trained and mode != "text":
                entry.agreement = agreement(self.our_outputs[mode], outputs)
        else:
            model = course.zip(entry.precision, mode)
            batch = turn.settings.batch if turn.settings else None
            seconds, outputs, self.engine = imf_run(
                model, turn.job, batch, turn.drafts, is_raw=mode != "text"
            )
            self.our_outputs.setdefault(mode, outputs)
        if not course.trained and {len(row) for row in outputs} != {turn.job.cap}:
            raise RuntimeError(f"{entry.contender} did not produce {turn.job.cap} tokens a row")
        entry.tokens = sum(map(len, outputs))
        if not entry.tokens:
            raise RuntimeError(f"{entry.contender} produced no tokens")
        entry.speeds.append(entry.tokens / seconds)
        name = f"{entry.contender} {entry.precision} {entry.variant}".strip()
        print(f"  {title(entry.cell)}, {name}: {entry.speeds[-1]:.0f} tokens/s", flush=True)

    def enter(self, turn: Turn) -> None:
        self.turns.append(turn)
        self.take(turn)

    def our_turn(
        self, mode: str, precision: str, variant: str = "", batch: int | None = None
    ) -> Turn:
        course = self.course
        batch = 1 if mode == "alone" else batch
        settings = Settings(batch) if batch else None
        entry = Entry(
            (course.workload, mode), "imf", precision, str(settings or "default"), variant
        )
        job = course.job(mode, course.hard_pairs if "hard rows" in variant else None)
        job = Job(course.lines, 0) if mode == "text" else job
        return Turn(entry, job, None, settings, bool(course.trained) and "no drafts" not in variant)

    def draft_variants(self, mode: str, precision: str) -> list[str]:
        """File mode at float precisions is left out: it is slow, and drafts matter least there."""
        is_wanted = precision == "int8" or (precision, mode) == ("fp16", "alone")
        if self.course.workload != "sentences" or mode == "text" or not is_wanted:
            return []
        hard = ["hard rows", "hard rows, no drafts"] if self.course.hard_pairs else []
        return ["no drafts", *hard]

    def open_cell(self, mode: str) -> None:
        cell, job = (self.course.workload, mode), self.course.job(mode)
        precisions = [one for one in self.precisions if one != "int4" or cell == ("words", "alone")]
        if not precisions:
            return
        # The pieces of running text are like the sentences of a file.
        tuned = {peer: peer.tune("file" if mode == "text" else mode) for peer in self.peers}
        for precision in precisions:
            self.enter(self.our_turn(mode, precision))
        turns = [
            Turn(Entry(cell, PEERS[peer.kind], peer.precision, str(settings)), job, peer, settings)
            for peer, settings in tuned.items()
        ]
        for turn in turns:
            self.enter(turn)
        leader = max(turns, key=lambda turn: turn.entry.speed, default=None)
        for precision in precisions:
            if mode == "file" and precision != COARSE and leader and leader.settings:
                self.enter(self.our_turn(mode, precision, EQUAL_BATCH, leader.settings.batch))
            for variant in self.draft_variants(mode, precision):
                self.enter(self.our_turn(mode, precision, variant))

    def first_round(self) -> None:
        """Converts, tunes, and times everyone once."""
        for peer in self.peers:
            peer.convert()
        try:
            for mode in self.modes:
                self.open_cell(mode)
        finally:
            self.close()

    def is_repeated(self, turn: Turn) -> bool:
        entry = turn.entry
        rivals = [other for other in self.entries() if other.cell == entry.cell]
        leader = fastest_peer(rivals, entry.precision)
        return not (turn.peer and leader) or entry.speed >= OUT_OF_REACH * leader.speed

    def another_round(self, deadline: float) -> None:
        """Repeats each cell whose turns would all end before the deadline."""
        try:
            for mode in self.modes:
                turns = [t for t in self.turns if t.entry.cell[1] == mode and self.is_repeated(t)]
                seconds = sum(t.entry.tokens / t.entry.speed + LOADING_SECONDS for t in turns)
                if time.monotonic() + seconds < deadline:
                    for turn in turns:
                        self.take(turn)
        finally:
            self.close()

    def close(self) -> None:
        for peer in self.peers:
            peer.close()
