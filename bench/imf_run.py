"""One timing of `imf run`, in a new process, so that its drafter has learned nothing."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from bench.courses import Job
from bench.measure import IMF, THREADS, WORK, run


class Timing(NamedTuple):
    seconds: float  # Without loading.
    outputs: list[list[int]]
    engine: str


def imf_run(
    model: Path, job: Job, batch: int | None, drafts: bool, program: Path = IMF, is_raw: bool = True
) -> Timing:
    """Without a batch size, imf uses its default."""
    inputs = WORK / "inputs.jsonl"
    inputs.write_text("".join(json.dumps({"input": text}) + "\n" for text in job.texts))
    flags: list[object] = ["--engine", "native", "--threads", THREADS, "--json", "--stats"]
    flags += ["--max-len", job.cap] if job.cap else []
    # Release 0.2 always decodes raw, and has no such flag.
    flags += ["--raw"] if is_raw and program == IMF else []
    flags += ["--batch-size", batch] if batch else []
    flags += [] if drafts else ["--no-draft"]
    done = run(program, "run", model, "--input", inputs, *flags)
    (seconds,) = re.findall(r"loaded in \S+ s; \d+ rows in (\S+) s", done.stderr)
    outputs = [json.loads(line)["tokens"] for line in done.stdout.split("\n") if line]
    return Timing(float(seconds), outputs, "".join(re.findall(r"stats: (engine .*)", done.stderr)))
