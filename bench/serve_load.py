"""`imf serve` under the heaviest requests that it takes: short requests' latency, and memory."""

import contextlib
import http.client
import json
import random
import socket
import statistics
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from bench import courses
from bench.measure import SHARED, note, target
from bench.models import our_zip
from bench.serving import megabytes_of, post, serving

HEAVY_CLIENTS = 4
SHORT_REQUESTS = 100
Job = dict[str, object]


def prose(sentences: list[str], size: int, rng: random.Random, between: str = " ") -> str:
    """Words in a new order, so that no piece is answered from the cache."""
    words = " ".join(sentences).split()
    lines = (" ".join(rng.choices(words, k=40)) for _ in range(size // 100 + 1))
    return between.join(lines).encode()[:size].decode(errors="ignore")


def heavy_jobs(sentences: list[str]) -> dict[str, Job]:
    """Most jobs fill the request body. The two small jobs are as heavy as their size allows."""
    rng = random.Random(0)
    rows = [prose(sentences, 4000, rng) for _ in range(260)]
    widest: Job = {"beam": 16, "max_len": 12256}
    return {
        "3 sentences, 16 beams, the highest cap": widest | {"input": sentences[:3], "raw": True},
        "raw rows of 4000 bytes, 16 beams": widest | {"input": rows, "raw": True},
        "such rows with their letters kept": {"input": rows, "raw": True, "keep_letters": True},
        "a document, its 16 best answers": {
            "input": prose(sentences, 1_000_000, rng, "\n"),
            "n_best": 16,
            "confidence": True,
        },
        "texts of 6 kB": {"input": prose(sentences, 6000, rng)},
        "windows of 4 bytes": {"input": [prose(sentences, 64_000, rng)] * 16, "window": 4},
    }


def short_jobs(sentences: list[str]) -> list[Job]:
    """In turn a word, a list of 2 words, a sentence, a list of 100 words, and one of 3 sentences."""
    rng, words = random.Random(1), " ".join(sentences).split()
    kinds = [(words, 0), (words, 2), (sentences, 0), (words, 100), (sentences, 3)]
    return [
        {"input": rng.sample(texts, count) if count else rng.choice(texts)}
        for texts, count in kinds * (SHORT_REQUESTS // len(kinds))
    ]


@contextlib.contextmanager
def sending(port: int, jobs: list[Job]) -> Iterator[None]:
    """A client for each job, which sends it again whenever it is answered."""
    clients = [socket.create_connection(("127.0.0.1", port)) for _ in jobs]
    refusals = []

    def repeat(client: socket.socket, request: bytes) -> None:
        with contextlib.suppress(OSError, http.client.HTTPException):
            while True:
                client.sendall(request)
                response = http.client.HTTPResponse(client)
                response.begin()
                if (body := response.read()) and response.status not in (200, 499):
                    return refusals.append(body)

    threads = [
        threading.Thread(target=repeat, args=[client, post(job)])
        for client, job in zip(clients, jobs, strict=True)
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        for client, thread in zip(clients, threads, strict=True):
            client.shutdown(socket.SHUT_RDWR)
            thread.join()
            client.close()
    if refusals:
        raise RuntimeError(f"a heavy request was refused: {refusals[0]!r}")


def waits(port: int, jobs: list[Job]) -> list[float]:
    seconds = []
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port)) as client:
        for job in jobs:
            started = time.perf_counter()
            client.request("POST", "/infer", json.dumps(job))
            if "output" not in json.load(client.getresponse()):
                raise RuntimeError("a short request was refused")
            seconds.append(time.perf_counter() - started)
    return seconds


def slowest_wait(model: Path, engine: str, heavy: dict[str, list[Job]], short: list[Job]) -> float:
    slowest = 0.0
    for name, jobs in [("nothing", []), *heavy.items()]:
        with serving(model, "--engine", engine) as (process, port), sending(port, jobs):
            time.sleep(1)
            seconds = waits(port, short)
            peak = megabytes_of(process, "VmHWM")
        slowest = max(slowest, *seconds)
        note(
            f"  - beside {name}: median {statistics.median(seconds):.3f} s,"
            f" slowest {max(seconds):.3f} s, peak {peak:.0f} MB"
        )
    return slowest


def check_crowd(model: Path, job: Job) -> None:
    with serving(model) as (process, port):
        at_start = megabytes_of(process, "VmRSS")
        with sending(port, [job] * 60):
            time.sleep(20)
        time.sleep(4)
        peak, kept = megabytes_of(process, "VmHWM"), megabytes_of(process, "VmRSS")
    note(f"- 60 clients with 1 MB each: {at_start:.0f} MB, {peak:.0f} at most, and then {kept:.0f}")
    target("share of the crowd's memory that is kept", (kept - at_start) / peak, at_most=0.1)


def serve_load(_rounds: int) -> None:
    course = courses.sentences()
    if not course.trained:
        return note("\nWithout the Arabic model, the server is not put under heavy load.")
    note(f"\n## Short requests beside {HEAVY_CLIENTS} heavy clients\n")
    sentences = [text for text, _ in course.pairs]
    jobs, short = heavy_jobs(sentences), short_jobs(sentences)
    mixed = {"one of each of the first four": list(jobs.values())[:HEAVY_CLIENTS]}
    heavy = {name: [job] * HEAVY_CLIENTS for name, job in jobs.items()} | mixed
    metadata = ("--metadata", SHARED / "ara-diac/metadata.yaml")
    trained = our_zip("int8", course.trained, "ara-diac-served", *metadata)
    note("- the Arabic model on the native engine")
    target("seconds for the slowest", slowest_wait(trained, "native", heavy, short), at_most=1)
    note("- the Arabic plane model")
    plane = SHARED / "ara-diac/plane"
    marking = our_zip("int8", plane / "model.pt", "plane-served", "--base", plane / "backbone")
    documents: dict[str, list[Job]] = {
        f"texts of {size} bytes": [{"input": prose(sentences, size, random.Random(0))}]
        * HEAVY_CLIENTS
        for size in [6000, 1_000_000]
    }
    target("seconds for the slowest", slowest_wait(marking, "native", documents, short), at_most=1)
    note("- the Arabic model on ONNX Runtime")
    slowest_wait(trained, "onnx", mixed, short)
    note("- at ByT5-small's shape, with 10 short requests")
    slowest_wait(course.zip("int8", "text"), "native", mixed, short[:10])
    check_crowd(trained, jobs["windows of 4 bytes"])
