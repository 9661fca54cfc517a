"""How much `imf run` slows other work on its machine, on each engine."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from bench.courses import read_pairs
from bench.measure import EXAMPLE, IMF, THREADS, WORK, note, target
from bench.models import WORDS, our_zip

WORDS_FILE = WORK / "words.txt"


class Piped:
    """A long-lived process that is asked one line at a time."""

    def __init__(self, model: Path, *flags: object) -> None:
        command = [str(part) for part in [IMF, "run", model, "--raw", *flags]]
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self.ask("мир")

    def ask(self, text: str) -> None:
        print(text, file=self.process.stdin, flush=True)
        if not (self.process.stdout and self.process.stdout.readline()):
            raise RuntimeError("imf run stopped")

    def cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    def resident_mb(self) -> float:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def percent_of_a_core(model: Path, engine: str, threads: int) -> float:
    piped = Piped(model, "--engine", engine, "--threads", threads)
    time.sleep(0.5)
    started, used = time.perf_counter(), piped.cpu_seconds()
    for _ in range(20):
        piped.ask("библиотека")
        time.sleep(0.1)
    share = (piped.cpu_seconds() - used) / (time.perf_counter() - started)
    piped.process.communicate()
    return 100 * share


def seconds_for_jobs(model: Path, engine: str, threads: int, jobs: int, cpus: int) -> float:
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cpus]))
    command = ["taskset", "-c", allowed, IMF, "run", model, "--raw", "--input", WORDS_FILE]
    command += ["--engine", engine, "--threads", str(threads)]
    started = time.perf_counter()
    running = [
        subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) for _ in range(jobs)
    ]
    if {process.wait() for process in running} != {0}:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - started


def against_one_thread(measure: Callable[[int], float], threads: int, rounds: int) -> float:
    return statistics.median(measure(threads) / measure(1) for _ in range(rounds))


def megabytes_kept(engine: str) -> float:
    piped = Piped(our_zip("int8"), "--engine", engine, "--max-len", 8)
    before = piped.resident_mb()
    for text in [*WORDS.texts(1, 4096), *WORDS.texts(3)]:
        piped.ask(text)
    kept = piped.resident_mb() - before
    piped.process.communicate()
    return kept


def check_engine(model: Path, engine: str, rounds: int) -> None:
    many, one = (percent_of_a_core(model, engine, threads) for threads in (THREADS, 1))
    note(
        f"- {engine}: a word every 100 ms takes {many:.1f} % of a core, and {one:.1f} on one thread"
    )
    target(f"{engine}, further % of a core", many - one, at_most=5)
    crowded = against_one_thread(lambda n: seconds_for_jobs(model, engine, n, 1, 1), 8, rounds)
    target(f"{engine}, time for 8 threads on one core, against one", crowded, at_most=1.25)
    shared = against_one_thread(lambda n: seconds_for_jobs(model, engine, n, 2, 2), 2, rounds)
    target(f"{engine}, time for two jobs on two cores, against a thread each", shared, at_most=1.25)
    target(f"{engine}, MB kept after a row of 4096 bytes", megabytes_kept(engine), at_most=100)


def neighbour(rounds: int) -> None:
    note("\n## Sharing a machine\n")
    model = our_zip("int8", EXAMPLE / "checkpoint", EXAMPLE.name)
    WORDS_FILE.write_text(
        "".join(text + "\n" for text, _ in read_pairs(EXAMPLE / "test.jsonl")) * 20
    )
    for engine in ["native", "onnx"]:
        check_engine(model, engine, rounds)
