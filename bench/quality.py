"""The mean KL divergence from PyTorch: of our graphs, the native engine and quantize_dynamic."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from transformers import T5ForConditionalGeneration

from bench import traced
from bench.hub_model import VOCABULARY, cut_to_bytes
from bench.measure import IMF, SHARED, WORK, fresh, note, run, target
from bench.plain_loop import Array, PlainLoop, encode

KHMER = SHARED / "khm-latn"
Rows = list[tuple[Array, Array]]


def graph_logits(path: Path, rows: Rows) -> list[Array]:
    loop = PlainLoop(path)
    return [loop.forced_logits(*row)[0] for row in rows]


def native_logits(path: Path, rows: Rows) -> list[Array]:
    request = json.dumps([[ids[0].tolist(), fed[0].tolist()] for ids, fed in rows])
    return list(json.loads(run(IMF.with_name("imf_logits"), path, stdin=request).stdout))


def forced_rows(pairs: list[tuple[str, str]]) -> Rows:
    return [(encode([text]), np.insert(encode([gold])[:, :-1], 0, 0, 1)) for text, gold in pairs]


def log_probs_of(logits: list[Array]) -> torch.Tensor:
    return torch.tensor(np.concatenate(logits)).double().log_softmax(-1)


def mean_divergence(expected: torch.Tensor, logits: list[Array]) -> float:
    return float((expected.exp() * (expected - log_probs_of(logits))).sum(-1).mean())


def native_divergences(exact: Path, zips: list[Path], pairs: list[tuple[str, str]]) -> list[float]:
    rows = forced_rows(pairs)
    expected = log_probs_of(native_logits(exact, rows))
    return [mean_divergence(expected, native_logits(path, rows)) for path in zips]


def compare(name: str, checkpoint: Path, rows: Rows, limit: float) -> None:
    out = fresh(WORK / "scratch")
    run(IMF, "export", checkpoint, "--out", out, "--id", "ours-1.0", "--precision", "int8,int4")
    model = T5ForConditionalGeneration.from_pretrained(checkpoint).eval().requires_grad_(False)
    expected = torch.cat(
        [
            model(torch.tensor(ids), decoder_input_ids=torch.tensor(fed)).logits[0]
            for ids, fed in rows
        ]
    )
    expected = expected.double().log_softmax(-1)

    def divergence(path: Path, logits: Callable[[Path, Rows], list[Array]] = graph_logits) -> float:
        return mean_divergence(expected, logits(path, rows))

    full = divergence(traced.export_int8(checkpoint, out, reduce_range=False))
    reduced = divergence(traced.export_int8(checkpoint, out, reduce_range=True))
    ours, int4 = (divergence(out / f"ours-1.0-{precision}.zip") for precision in ["int8", "int4"])
    note(
        f"- {name}: quantize_dynamic {full:.2e}, with reduce_range {reduced:.2e}, "
        f"int8 {ours:.2e}, int4 {int4:.2e}"
    )
    target(f"int8 KL ratio on {name}", ours / min(full, reduced), at_most=limit)
    for precision, of_graph in [("int8", ours), ("int4", int4)]:
        native = divergence(out / f"ours-1.0-{precision}.zip", native_logits)
        note(f"- {name}: {precision} on the native engine {native:.2e}")
        target(
            f"{precision} native KL against the graph's on {name}", native / of_graph, at_most=1.1
        )


def quality(rounds: int) -> None:
    note("\n## Mean KL divergence from PyTorch, teacher-forced\n")
    if KHMER.is_dir():
        pairs = [json.loads(line) for line in (KHMER / "test.jsonl").read_text().splitlines()]
        rows = forced_rows([(pair["input"], pair["target"]) for pair in pairs])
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
