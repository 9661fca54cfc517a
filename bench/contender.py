"""One contender in a process of its own, so that its memory and its threads are its own.

Usage: python -m bench.contender KIND PATH PRECISION. It loads, prints the seconds that took, and
then answers each line of [texts, output tokens, batch size] with [seconds, peak MB].
"""

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

from bench.measure import THREADS
from bench.plain_loop import PlainLoop, encode

Decode = Callable[[list[str], int], int]
"""Decodes one batch to a fixed length, and returns the length that it produced."""


def load_loop(path: Path, precision: str) -> Callable[[], Decode]:
    def load() -> Decode:
        loop = PlainLoop(path)
        return lambda texts, length: loop.greedy(encode(texts), length).shape[1]

    return load


def load_generate(path: Path, precision: str) -> Callable[[], Decode]:
    import onnxruntime
    import torch
    from optimum.onnxruntime import ORTModelForSeq2SeqLM
    from transformers import T5ForConditionalGeneration

    def load() -> Decode:
        if (path / "encoder_model.onnx").exists():
            torch.set_num_threads(
                1
            )  # Its few tensor operations must not spin against ONNX Runtime.
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = THREADS
            model = ORTModelForSeq2SeqLM.from_pretrained(path, session_options=options)
        else:
            torch.set_num_threads(THREADS)
            model = T5ForConditionalGeneration.from_pretrained(path).eval()
        return lambda texts, length: (
            model.generate(torch.tensor(encode(texts)), max_new_tokens=length).shape[1] - 1
        )

    return load


def load_ctranslate2(path: Path, precision: str) -> Callable[[], Decode]:
    import ctranslate2

    def load() -> Decode:
        compute_type = {"fp32": "float32", "int8": "int8"}[precision]
        translator = ctranslate2.Translator(
            str(path), compute_type=compute_type, intra_threads=THREADS
        )

        def decode(texts: list[str], length: int) -> int:
            results = translator.translate_batch(
                [[*text, "</s>"] for text in texts],
                beam_size=1,
                max_input_length=0,
                max_decoding_length=length,
            )
            return len(results[0].hypotheses[0])

        return decode

    return load


def main() -> None:
    kind, path, precision = sys.argv[1:]
    # Imports are not part of the load time.
    load = {"loop": load_loop, "generate": load_generate, "ctranslate2": load_ctranslate2}[kind](
        Path(path), precision
    )
    started = time.perf_counter()
    decode = load()
    load_seconds = time.perf_counter() - started
    decode(["warm"], 2)
    print(load_seconds, flush=True)
    for line in sys.stdin:
        texts, length, batch = json.loads(line)
        started = time.perf_counter()
        for first in range(0, len(texts), batch):
            if decode(texts[first : first + batch], length) != length:
                raise RuntimeError(f"{kind} did not produce {length} tokens")
        seconds = time.perf_counter() - started
        (peak_kib,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        print(json.dumps([seconds, int(peak_kib) * 1024 / 1e6]), flush=True)


if __name__ == "__main__":
    main()
