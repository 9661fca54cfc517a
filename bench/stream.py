"""The memory of imf run as its input grows. The model is tiny, so that any growth shows."""

import shutil

from bench.measure import EXAMPLE, IMF, WORK, fresh, note, run, target


def stream(rounds: int) -> None:
    note("\n## Streaming through the example model\n")
    folder = fresh(WORK / "scratch")
    run(IMF, "export", EXAMPLE / "checkpoint", "--out", folder, "--precision", "int8")
    (model,) = folder.glob("*.zip")
    rows = (EXAMPLE / "test.jsonl").read_text()
    peaks = []
    for copies in [20, 200]:
        (folder / "inputs.jsonl").write_text(rows * copies)
        # The rows repeat, and only raw decoding computes each of them.
        done = run(IMF, "run", model, "--raw", "--input", folder / "inputs.jsonl")
        note(f"- {len(done.stdout.splitlines())} lines: {done.peak_mb:.0f} MB peak")
        peaks.append(done.peak_mb)
    target("peak with ten times the lines", peaks[1] / peaks[0], at_most=1.05)
    shutil.rmtree(folder)
