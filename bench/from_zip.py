"""Exporting from a zip that the Python tool traced, beside exporting its checkpoint."""

import os
import statistics
import subprocess
import sys
import time
import zipfile
from pathlib import Path

from bench.measure import IMF, ROOT, WORK, fresh, note, run, spread, target
from bench.models import checkpoint

TRACE = """
import sys
from imf.export import export_zips, load_byte_seq2seq
export_zips(load_byte_seq2seq(sys.argv[1]), sys.argv[2], "# Old", sys.argv[3], ("fp32",))
"""
METADATA = """{format: imf-v1, id: old-1.0, task: translit, source_script: Zyyy, target: Zyyy,
  tokenizer: bytes, opset: 14, decoder: kv, precision: fp32, license: MIT, trained_from: a trace}"""


def old_zip() -> Path:
    path = WORK / "old/old-1.0-fp32.zip"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        metadata = path.with_name("metadata.yaml")
        metadata.write_text(METADATA)
        tool = f"PYTHONPATH={ROOT / '.envs/predecessor'}"
        run("/usr/bin/env", tool, sys.executable, "-c", TRACE, checkpoint(), metadata, path.parent)
    return path


def inflating(path: Path) -> float:
    """Seconds to read every member, as the runtimes do."""
    started = time.perf_counter()
    with zipfile.ZipFile(path) as archive:
        archive.testzip()
    return time.perf_counter() - started


def peak_before_the_check(path: Path, out: Path) -> float:
    """Returns the export's peak memory in MB, up to when its progress bar shows the check."""
    reader, terminal = os.openpty()
    with subprocess.Popen(
        [IMF, "export", path, "--out", out], stdout=terminal, stderr=terminal
    ) as export:
        os.close(terminal)
        peak_kib = 0
        while b"comparing" not in os.read(reader, 4096):
            status = Path(f"/proc/{export.pid}/status").read_text()
            peak_kib = int(status.split("VmHWM:")[1].split()[0])
        export.terminate()
    os.close(reader)
    return peak_kib * 1024 / 1e6


def from_zip(rounds: int) -> None:
    note("\n## Export from a traced zip, three zips at ByT5-small shape\n")
    path, out = old_zip(), WORK / "scratch"
    direct, mended, inflated = [], [], []
    for _ in range(rounds):
        direct.append(run(IMF, "export", checkpoint(), "--out", fresh(out)).seconds)
        mended.append(run(IMF, "export", path, "--out", fresh(out)))
        inflated.append(inflating(path))
    seconds = [one.seconds for one in mended]
    note(f"- from the checkpoint: {spread(direct)} s; inflating the zip: {spread(inflated)} s")
    note(f"- from the zip, with its check: {spread(seconds)} s, {mended[0].peak_mb:.0f} MB peak")
    allowed = 2 * statistics.median(direct) + statistics.median(inflated)
    target(
        "share of twice the checkpoint's time, plus inflating",
        statistics.median(seconds) / allowed,
        at_most=1,
    )
    target("peak MB before the check", peak_before_the_check(path, fresh(out)), at_most=1000)
