"""One peer in a process of its own, so that its memory, threads and switches are its own.

Usage: python -m bench.contender PEER PATH PRECISION REPLICAS. It loads, warms up, and then answers
each line of [texts, cap on tokens, rows at a time] with [seconds, each row's tokens].
"""

import json
import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, repeat
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from bench.measure import THREADS

END = 1
Decode = Callable[[list[list[int]], int, int], list[list[int]]]
"""Decodes rows of ids greedily, up to a cap, so many at a time. End tokens are left off."""


def load_ctranslate2(path: Path, precision: str, replicas: int) -> Decode:
    # Only CTranslate2's converters need these, and PyTorch would load a second OpenMP.
    sys.modules.update(dict.fromkeys(["torch", "transformers"]))  # type: ignore[arg-type]
    import ctranslate2

    translator = ctranslate2.Translator(
        str(path),
        compute_type={"fp32": "float32", "int8": "int8"}[precision],
        inter_threads=replicas,
        intra_threads=THREADS // replicas,
    )
    names = json.loads((path / "shared_vocabulary.json").read_text())
    ids = {name: index for index, name in enumerate(names)}

    def decode(rows: list[list[int]], cap: int, batch: int) -> list[list[int]]:
        # CTranslate2 sorts the rows by length itself, and divides the batches among its replicas.
        results = translator.translate_batch(
            [[names[token] for token in row] for row in rows],
            max_batch_size=max(1, batch // replicas),
            beam_size=1,
            max_input_length=0,
            min_decoding_length=0,
            max_decoding_length=cap,
        )
        return [[ids[name] for name in result.hypotheses[0]] for result in results]

    return decode


def with_generate(models: list[Any]) -> Decode:
    """transformers' `generate`, on padded batches of rows that are sorted by length."""
    import torch

    idle: SimpleQueue[Any] = SimpleQueue()
    for model in models:
        idle.put(model)
    replicas = ThreadPoolExecutor(len(models))

    def generate(rows: list[list[int]], cap: int) -> list[list[int]]:
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], True)
        model = idle.get()
        generated = model.generate(
            input_ids=ids,
            attention_mask=(ids != 0).long(),
            max_new_tokens=cap,
            num_beams=1,
            do_sample=False,
        )
        idle.put(model)
        return [row[: row.index(END)] if END in row else row for row in generated[:, 1:].tolist()]

    def decode(rows: list[list[int]], cap: int, batch: int) -> list[list[int]]:
        order = sorted(range(len(rows)), key=lambda row: -len(rows[row]))
        size = max(1, batch // len(models))
        batches = [[rows[row] for row in order[at : at + size]] for at in range(0, len(rows), size)]
        answers = chain.from_iterable(replicas.map(generate, batches, repeat(cap)))
        return [tokens for _, tokens in sorted(zip(order, answers, strict=True))]

    return decode


def load_optimum(path: Path, precision: str, replicas: int) -> Decode:
    import onnxruntime
    import torch
    from optimum.onnxruntime import ORTModelForSeq2SeqLM

    torch.set_num_threads(1)  # PyTorch's idle threads must not spin while ONNX Runtime works.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS // replicas
    # Nor must one graph's threads spin while the next graph runs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Optimum's IO binding fails on ByT5, since it assumes that a head is d_model / heads wide.
    load = ORTModelForSeq2SeqLM.from_pretrained
    return with_generate(
        [load(path, session_options=options, use_io_binding=False) for _ in range(replicas)]
    )


def load_openvino(path: Path, precision: str, replicas: int) -> Decode:
    import torch
    from optimum.intel import OVModelForSeq2SeqLM

    torch.set_num_threads(1)
    config = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": str(THREADS // replicas),
        "ENABLE_HYPER_THREADING": "YES",  # Otherwise it may use fewer threads than the others.
        "INFERENCE_PRECISION_HINT": "f32",  # Otherwise OpenVINO may choose bf16.
        "CACHE_DIR": "",
    }
    if replicas > 1:
        config["ENABLE_CPU_PINNING"] = "NO"  # Otherwise all replicas may take the first CPU.
    if precision == "fp32":
        config["KV_CACHE_PRECISION"] = "f32"
    else:
        group = "DYNAMIC_QUANTIZATION_GROUP_SIZE"
        config[group] = os.environ.get(group, "32")
    return with_generate(
        [OVModelForSeq2SeqLM.from_pretrained(path, ov_config=config) for _ in range(replicas)]
    )


def to_ids(texts: list[str]) -> list[list[int]]:
    return [[byte + 3 for byte in text.encode()] + [END] for text in texts]


def main() -> None:
    peer, path, precision, replicas = sys.argv[1:]
    # The libraries' own messages must not mix with the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    load = {"ctranslate2": load_ctranslate2, "optimum": load_optimum, "openvino": load_openvino}
    decode = load[peer](Path(path), precision, int(replicas))
    for batch in (1, 4):
        decode(to_ids(["warm", "up", "every", "replica"]), 3, batch)
    for line in sys.stdin:
        texts, cap, batch = json.loads(line)
        started = time.perf_counter()
        outputs = decode(to_ids(texts), cap, batch)
        print(json.dumps([time.perf_counter() - started, outputs]), file=answers, flush=True)


if __name__ == "__main__":
    main()
