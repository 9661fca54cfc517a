"""`imf serve` under many clients, against `imf run` on a file, and its memory over many requests."""

import json
import random
import re
import select
import socket
import statistics
import time
from pathlib import Path

from bench import courses
from bench.measure import EXAMPLE, IMF, WORK, note, run, spread, target
from bench.models import our_zip
from bench.serving import megabytes_of, post, serving

CLIENTS = 32
# At ByT5-small's shape. A model as it was trained is far smaller, and gets more rows and rounds.
ROWS = {"words": 500, "sentences": 96}


def exchange(port: int, requests: list[bytes]) -> list[tuple[int, bytes]]:
    """Each client sends the next request that is left, and waits for its status and body.

    The clients take CPU time from the server, so they are one loop over bare sockets.
    """
    left, replies = iter(enumerate(requests)), [(0, b"")] * len(requests)
    poller = select.epoll()
    waiting: dict[int, tuple[socket.socket, int, bytearray]] = {}

    def send_next(client: socket.socket | None) -> None:
        for index, request in left:
            if client is None:
                client = socket.create_connection(("127.0.0.1", port))
                poller.register(client, select.EPOLLIN)
            client.sendall(request)
            if b"X-Leaves" not in request:
                waiting[client.fileno()] = client, index, bytearray()
                return
            client.close()
            client = None
        if client:
            client.close()

    for _ in range(CLIENTS):
        send_next(None)
    while waiting:
        for number, _ in poller.poll():
            client, index, received = waiting[number]
            if not (piece := client.recv(65536)):
                raise RuntimeError("the server hung up")
            received += piece
            head, has_ended, body = bytes(received).partition(b"\r\n\r\n")
            if has_ended and b"Content-Length: %d\r" % len(body) in head + b"\r":
                replies[index] = int(head[9:12]), body
                del waiting[number]
                if not (stays := b"Keep-Alive" in head):
                    client.close()
                send_next(client if stays else None)
    return replies


def share_of_run(model: Path, texts: list[str], lists: int = 0) -> tuple[float, float]:
    """The server's rows per second, and that as a share of `imf run`'s. Both start cold.

    The rows are sent in `lists` lists, or one by one if that is 0.
    """
    inputs = WORK / "inputs.jsonl"
    inputs.write_text("".join(json.dumps({"input": text}) + "\n" for text in texts))
    done = run(IMF, "run", model, "--input", inputs, "--raw", "--max-len", "auto", "--stats")
    (run_seconds,) = re.findall(r"rows in (\S+) s", done.stderr)
    job = {"model": "small-1.0", "raw": True, "max_len": "auto"}
    size = len(texts) // lists if lists else 1
    requests = [post(job | {"input": texts[at : at + size]}) for at in range(0, len(texts), size)]
    with serving(model) as (_, port):
        started = time.perf_counter()
        replies = exchange(port, requests)
        seconds = time.perf_counter() - started
    outputs = [output for _, body in replies for output in json.loads(body)["output"]]
    if outputs != done.stdout.splitlines():
        raise RuntimeError("the server's answers differ from those of imf run")
    return len(texts) / seconds, float(run_seconds) / seconds


def check_speed(rounds: int) -> None:
    for course in [courses.words(), courses.sentences()]:
        sizes = {"at ByT5-small's shape": (our_zip("int8", course.model(), course.name), 1)}
        if course.trained:
            sizes["as trained"] = our_zip("int8", course.trained, f"{course.name}-as-trained"), 8
        for size, (model, factor) in sizes.items():
            rows = random.Random(0).choices(course.pairs, k=factor * ROWS[course.workload])
            texts = [text for text, _ in rows]
            for lists, sent in [(0, "a row at a time"), (4, "in 4 lists")]:
                repeats = rounds * (3 if factor > 1 else 1)
                timings = [share_of_run(model, texts, lists) for _ in range(repeats)]
                rates, shares = zip(*timings, strict=True)
                case = f"{course.workload}, {course.name} {size}, {sent}"
                note(f"- {case}: {spread(list(rates))} rows/s, {spread(list(shares))} of imf run")
                target(f"{case}, share of imf run's speed", statistics.median(shares), at_least=0.9)


def mixed_requests(count: int) -> list[tuple[bytes, int]]:
    """Returns requests, each with the status that it must get. Half are valid."""
    rng = random.Random(count)
    texts = [text for text, _ in courses.read_pairs(EXAMPLE / "test.jsonl")]

    def job(**more: object) -> dict[str, object]:
        return {"model": "small-1.0", "input": rng.choice(texts)} | more

    def any_request() -> tuple[bytes, int]:
        good = [job(), job(input=rng.sample(texts, 3)), job(n_best=2), job(keep_letters=True)]
        bad = [
            (post(b"{" + rng.randbytes(200)), 400),
            (post(job(beam=0)), 400),
            (post(job(model=str(rng.random()))), 404),
            (post(job(), f"/{rng.random()}"), 404),
            (post(job(input="x" * 5000, raw=True)), 413),
            (post(job(), headers="Origin: https://example.org\r\n"), 403),
            (b"no HTTP at all\r\n\r\n", 400),
            (post(job(), headers="X-Leaves: 1\r\n")[: rng.choice([-9, None])], 0),
        ]
        return rng.choice(bad) if rng.random() < 0.5 else (post(rng.choice(good)), 200)

    return [any_request() for _ in range(count)]


def check_memory() -> None:
    requests, statuses = zip(*mixed_requests(10_000), strict=True)
    megabytes = []
    with serving(our_zip("int8", EXAMPLE / "checkpoint", EXAMPLE.name)) as (process, port):
        for _ in range(11):
            replies = exchange(port, list(requests))
            if tuple(status for status, _ in replies) != statuses:
                raise RuntimeError("a request got the wrong status")
            time.sleep(0.5)
            megabytes.append(megabytes_of(process, "VmRSS"))
    note(f"- MB after each 10,000 requests: {', '.join(f'{size:.1f}' for size in megabytes)}")
    target("memory after 100,000 more requests", megabytes[-1] / megabytes[0], at_most=1.1)


def serve(rounds: int) -> None:
    note(f"\n## Serving {CLIENTS} clients, which share its cores\n")
    check_speed(rounds)
    check_memory()
