"""Timing commands, and reporting ratios against their targets."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
IMF = ROOT / "build/bin/imf"
RELEASED = ROOT / "build-0.2/build/bin/imf"
WORK = ROOT / "build/bench"
EXAMPLE = ROOT / "examples/cyrl-grek-latn"
SHARED = ROOT.parent / "shared"
THREADS = len(os.sched_getaffinity(0))
PRECISIONS = ["fp32", "fp16", "int8"]
# int8, exported with --bits 4.
COARSE = "4 bits"

# A child's peak memory includes what its parent had at the fork, so a bare interpreter starts it.
LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
open(sys.argv[1], "w").write(f"{time.perf_counter() - started} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    stdout: str
    stderr: str


def run(*command: object, may_fail: bool = False, stdin: str = "") -> Run:
    WORK.mkdir(parents=True, exist_ok=True)
    usage = WORK / "usage.txt"
    launch = [sys.executable, "-S", "-c", LAUNCHER, usage, *command]
    done = subprocess.run(
        [str(part) for part in launch],
        input=stdin,
        capture_output=True,
        text=True,
        errors="replace",
        cwd=ROOT,
    )
    if done.returncode != 0 and not (may_fail and done.stdout):
        raise RuntimeError(f"{command} failed:\n{done.stderr[-3000:]}")
    seconds, peak_kib = map(float, usage.read_text().split())
    return Run(seconds, peak_kib * 1024 / 1e6, done.stdout, done.stderr)


def run_module(name: str, *arguments: object) -> Run:
    return run(sys.executable, "-m", f"bench.{name}", *arguments)


def fresh(folder: Path) -> Path:
    """Clears the folder, and waits until the disk has no pending writes."""
    shutil.rmtree(folder, ignore_errors=True)
    os.sync()
    time.sleep(1)
    return folder


def spread(values: list[float], digits: int = 3) -> str:
    """The median, and the range if there is more than one value."""
    median = f"{statistics.median(values):.{digits}g}"
    return (
        median
        if len(values) == 1
        else f"{median} ({min(values):.{digits}g} to {max(values):.{digits}g})"
    )


def note(text: str) -> None:
    print(text, flush=True)
    with (WORK / "results.md").open("a") as results:
        print(text, file=results)


def target(
    case: str, value: float, at_least: float | None = None, at_most: float | None = None
) -> None:
    is_met = value >= at_least if at_least is not None else at_most is not None and value <= at_most
    goal = f">= {at_least:g}" if at_least is not None else f"<= {at_most:g}"
    note(
        f"- {'met' if is_met else 'MISSED'}: {case}: {value:.{3 if abs(value) < 999 else 5}g} (target {goal})"
    )


def save(name: str, figures: object) -> None:
    (WORK / f"{name}.json").write_text(json.dumps(figures, indent=1))
