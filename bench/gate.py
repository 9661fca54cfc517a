"""imf parity, beside the same checks in PyTorch and onnxruntime."""

import json
import shutil
import time
from pathlib import Path

import numpy as np
import torch
from transformers import T5ForConditionalGeneration

from bench.measure import IMF, PRECISIONS, THREADS, WORK, Run, note, run, target
from bench.models import SENTENCES, WORDS, Workload, checkpoint, our_zip, traced_zip
from bench.plain_loop import PlainLoop, encode

BATCH = 32
# Each case has a workload, and row counts for the uncached checks, the batched checks and imf.
CASES = [(WORDS, 10, 128, 500), (SENTENCES, 1, 12, 12)]


def pairs_of(workload: Workload, rows: int) -> list[tuple[str, str]]:
    return list(
        zip(workload.texts(rows), workload.texts(rows, workload.output_tokens), strict=True)
    )


def uncached_seconds_per_row(workload: Workload, rows: int) -> float:
    """PyTorch's uncached greedy loop, an onnxruntime loop, and a teacher-forced pass of each."""
    torch.set_num_threads(THREADS)
    model = T5ForConditionalGeneration.from_pretrained(checkpoint()).eval().requires_grad_(False)
    model.generate(torch.ones(1, 4).long(), max_new_tokens=1)
    loop = PlainLoop(traced_zip("fp32"))
    started = time.perf_counter()
    for text, gold in pairs_of(workload, rows):
        ids, fed = encode([text]), np.insert(encode([gold])[:, :-1], 0, 0, 1)
        source = model.encoder(torch.tensor(ids))
        tokens = torch.zeros(1, 1).long()
        for _ in range(workload.output_tokens):
            logits = model(encoder_outputs=source, decoder_input_ids=tokens, use_cache=False).logits
            tokens = torch.cat([tokens, logits[:, -1:].argmax(-1)], 1)
        loop.greedy(ids, workload.output_tokens)
        model(torch.tensor(ids), decoder_input_ids=torch.tensor(fed), use_cache=False)
        loop.forced_logits(ids, fed)
    return (time.perf_counter() - started) / rows


def batched_seconds_per_row(workload: Workload, rows: int) -> float:
    """The same checks done well: in batches, with cached `generate`, and on our own graphs."""
    torch.set_num_threads(THREADS)
    model = T5ForConditionalGeneration.from_pretrained(checkpoint()).eval().requires_grad_(False)
    model.generate(torch.ones(1, 4).long(), max_new_tokens=1)
    loop = PlainLoop(our_zip("fp32"))
    pairs = pairs_of(workload, rows)
    started = time.perf_counter()
    for first in range(0, rows, BATCH):
        texts, golds = map(list, zip(*pairs[first : first + BATCH], strict=True))
        ids, fed = encode(texts), np.insert(encode(golds)[:, :-1], 0, 0, 1)
        source = model.encoder(torch.tensor(ids))
        model.generate(encoder_outputs=source, max_new_tokens=workload.output_tokens)
        model(encoder_outputs=source, decoder_input_ids=torch.tensor(fed), use_cache=False)
        feed = loop.start(ids)
        loop.decoder.run(None, feed | {"input_ids": fed})
        loop.greedy_from(feed, workload.output_tokens)
    return (time.perf_counter() - started) / rows


def our_gate(workload: Workload, rows: int, precisions: list[str], program: Path = IMF) -> Run:
    """With fewer than 500 rows the verdict is a failure, but all the work is done."""
    data = WORK / "pairs.jsonl"
    data.write_text("".join(json.dumps(pair) + "\n" for pair in pairs_of(workload, rows)))
    (WORK / "gated").mkdir(exist_ok=True)
    zips = [WORK / "gated" / our_zip(precision).name for precision in precisions]
    for path, precision in zip(zips, precisions, strict=True):
        path.hardlink_to(our_zip(precision))
    try:
        done = run(
            program,
            "parity",
            *zips,
            "--checkpoint",
            checkpoint(),
            "--test-data",
            data,
            "--json",
            "--max-len",
            workload.output_tokens,
            may_fail=True,
        )
    finally:
        shutil.rmtree(WORK / "gated")
    if any(json.loads(line)["samples"] != rows for line in done.stdout.splitlines()):
        raise RuntimeError(f"the gate did not run:\n{done.stderr}")
    return done


def gate(rounds: int) -> None:
    note("\n## The gate at ByT5-small shape, in seconds per row. Only ours counts its loading.\n")
    peaks = []
    for workload, uncached_rows, batched_rows, rows in CASES:
        uncached = uncached_seconds_per_row(workload, uncached_rows)
        batched = batched_seconds_per_row(workload, batched_rows)
        ours = our_gate(workload, rows, ["fp32"])
        peaks.append(ours.peak_mb)
        note(
            f"- {workload.name}: uncached and row by row {uncached:.3g} ({uncached_rows} rows), "
            f"cached and batched {batched:.3g} ({batched_rows} rows), "
            f"ours {ours.seconds / rows:.3g} ({rows} rows), {ours.peak_mb:.0f} MB peak"
        )
        case = f"speed against cached and batched, on {workload.name}"
        target(case, batched * rows / ours.seconds, at_least=1)
    tenth = our_gate(WORDS, 50, ["fp32"])
    together = our_gate(WORDS, 50, PRECISIONS)
    note(
        f"- 50 words: fp32 {tenth.seconds:.0f} s, {tenth.peak_mb:.0f} MB; three zips {together.seconds:.0f} s, {together.peak_mb:.0f} MB"
    )
    budget = 3 * (checkpoint() / "model.safetensors").stat().st_size / 1e6 + 1000
    target("peak MB", max(*peaks, together.peak_mb), at_most=round(budget))
    target("peak with ten times the rows", peaks[0] / tenth.peak_mb, at_most=1.05)
