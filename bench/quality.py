"""int8's mean KL divergence from PyTorch, beside that of quantize_dynamic."""

import json
from pathlib import Path

import numpy as np
import torch
from transformers import T5ForConditionalGeneration

from bench import traced
from bench.hub_model import VOCABULARY, cut_to_bytes
from bench.measure import IMF, ROOT, WORK, fresh, note, run, target
from bench.plain_loop import Array, PlainLoop, encode

KHMER = ROOT.parent / "shared/khm-latn"
Rows = list[tuple[Array, Array]]


def compare(name: str, checkpoint: Path, rows: Rows, limit: float) -> None:
    out = fresh(WORK / "scratch")
    run(IMF, "export", checkpoint, "--out", out, "--id", "ours-1.0", "--precision", "int8,int4")
    model = T5ForConditionalGeneration.from_pretrained(checkpoint).eval().requires_grad_(False)
    traced.trace(model, traced.output_scale(model), out / "fp32")
    traced.quantize(out / "fp32", out / "int8")
    traced.write_zip(out / "int8", "int8", out)
    expected = torch.cat(
        [
            model(torch.tensor(ids), decoder_input_ids=torch.tensor(fed)).logits[0]
            for ids, fed in rows
        ]
    )
    expected = expected.double().log_softmax(-1)

    def divergence(zip_name: str) -> float:
        loop = PlainLoop(out / zip_name)
        actual = torch.tensor(np.concatenate([loop.forced_logits(*row)[0] for row in rows]))
        return float((expected.exp() * (expected - actual.double().log_softmax(-1))).sum(-1).mean())

    theirs, ours, int4 = map(
        divergence, ["traced-1.0-int8.zip", "ours-1.0-int8.zip", "ours-1.0-int4.zip"]
    )
    note(f"- {name}: quantize_dynamic {theirs:.2e}, int8 {ours:.2e}, int4 {int4:.2e}")
    target(f"int8 KL ratio on {name}", ours / theirs, at_most=limit)


def quality(rounds: int) -> None:
    note("\n## Mean KL divergence from PyTorch, teacher-forced\n")
    if KHMER.is_dir():
        pairs = [json.loads(line) for line in (KHMER / "test.jsonl").read_text().splitlines()]
        rows = [
            (encode([pair["input"]]), np.insert(encode([pair["target"]])[:, :-1], 0, 0, 1))
            for pair in pairs
        ]
        compare("khm-latn", KHMER / "checkpoint", rows, 0.25)
    else:
        note("- skipped: the Khmer checkpoint is not beside this checkout")

    rng = np.random.default_rng(0)
    rows = [
        (np.insert(ids, 24, 1, 1), np.insert(fed, 0, 0, 1))
        for ids, fed in rng.integers(3, VOCABULARY, (40, 2, 1, 24))
    ]
    for name in ["google/flan-t5-small", "google-t5/t5-small"]:
        try:
            cut_to_bytes(name, WORK / "hub")
        except OSError as error:
            note(f"- skipped {name}: {str(error).splitlines()[0]}")
        else:
            compare(name, WORK / "hub", rows, 0.1)
