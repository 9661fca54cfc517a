"""What one client can take from the others: turns, memory and CPU. bench/ times the same."""

import contextlib
import json
import random
import select

import pytest
from serving import JOB, LONG_JOB, reply_on, serving, wait_until
from support import ENGINES

RUSSIAN = "абвгдежзиклмнопрстуфхцчшэюя"


def prose(size, seed):
    rng = random.Random(seed)
    words = ("".join(rng.choices(RUSSIAN, k=rng.randint(3, 9))) for _ in range(size // 7))
    return " ".join(words).encode()[:size].decode(errors="ignore")


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "heavy",
    [
        {"input": ["a sentence"] * 3, "beam": 16, "max_len": 12256},
        {"input": ["a" * 4000] * 200, "keep_letters": True, "max_len": None},
        {},
    ],
    ids=["beams", "letters", "rows"],
)
def test_short_requests_pass_heavy_ones(endless, engine, heavy):
    with serving(endless, "--engine", engine) as server, contextlib.ExitStack() as clients:
        waiting = [clients.enter_context(server.begin(LONG_JOB | heavy)) for _ in range(4)]
        wait_until(server.is_working)
        for words in [2, 100]:
            status, reply = server.infer(LONG_JOB | {"input": ["ab"] * words, "max_len": 5})
            assert (status, len(reply["output"])) == (200, words)
        assert select.select(waiting, [], [], 0)[0] == []


def test_a_crowds_memory_is_bounded_and_given_back(example):
    job = JOB | {"input": [prose(64_000, seed) for seed in range(16)], "window": 4, "beam": 16}
    with serving(example["int8"]) as server:
        at_start = server.megabytes()
        with contextlib.ExitStack() as clients:
            for _ in range(60):
                clients.enter_context(server.begin(job))
            wait_until(lambda: server.cpu_seconds() > 6)
        # Each client holds its body as text and as a job.
        assert server.megabytes("VmHWM") - at_start < 60 * 5
        wait_until(lambda: server.megabytes() - at_start < 25)


def test_long_rows_on_onnx_runtime_take_turns_with_their_memory(example):
    text = prose(4000, 0)
    with serving(example["int8"], example["fp32"], "--engine", "onnx") as server:
        at_start = server.megabytes()
        assert server.infer(JOB | {"input": text, "keep_letters": True})[1]["output"]
        assert server.megabytes("VmHWM") - at_start < 250
        raw = JOB | {"input": text, "raw": True, "max_len": 1}
        assert server.infer(raw)[0] == 200
        alone = server.megabytes("VmHWM")
        others = [raw, raw | {"beam": 16}, raw | {"model": JOB["model"] + "-int8"}]
        for client in [server.begin(job) for job in others]:
            with client:
                assert reply_on(client)[0] == 200
        assert server.megabytes("VmHWM") < 1.3 * alone
        wait_until(lambda: server.megabytes() - at_start < 250)


def bad_body(rng):
    """Nearly 1 MiB of some small thing, with a fault that shows as late as can be."""
    atoms = [
        "{}",
        "[]",
        "0",
        "1e-300",
        '""',
        "null",
        '"\\u0301"',
        '"a"',
        "[[[[0]]]]",
        '{"a":{}}',
        "9" * 400,
    ]
    letters = rng.choice(
        [RUSSIAN, "ab\u0301\u0323", "\ufdfa\ufefb", "\u1100\u1161각", "abcdefghij"]
    )

    def word():
        return "".join(rng.choices(letters, k=rng.choice([3, 6, 60])))

    def many(make, between=","):
        items, size = [], 0
        while size < 1_030_000:
            items.append(make())
            size += len(items[-1].encode()) + len(between)
        return between.join(items)

    def fields(name, value):
        return many(lambda: f'"{name()}":{value()}')

    def number():
        return hex(rng.getrandbits(20))[2:]

    atom, key = rng.choice(atoms), rng.choice(["input", "prefix", "lexicon", "beam", "model", "x"])
    form = rng.choice(["nfc", "nfd"])
    members = rng.choice(
        [
            lambda: f'"{key}":[{many(lambda: atom)}]',
            lambda: f'"{key}":{{{fields(number, lambda: atom)}}}',
            lambda: fields(number, lambda: atom),
            lambda: '"lexicon":{' + fields(word, lambda: f'"{word()}"') + "}",
            lambda: '"lexicon":{' + fields(number, lambda: '"a"') + ',"\U0010ffff":""}',
            lambda: f'"input":"{many(word, "")}","raw":true,"normalize":"{form}"',
            lambda: f'"{key}":{many(lambda: "1", "")}',
        ]
    )()
    body = bytearray(f'{{"model":"absent","input":"a",{members}}}'.encode())
    if rng.random() < 0.2:
        body[-rng.randint(1, 99)] = rng.getrandbits(8)
    return bytes(body)


def test_no_body_is_costly_to_refuse(example):
    def cost(body):
        before = server.cpu_seconds()
        status, reply = server.call("POST", "/infer", body)
        assert status in (400, 404, 413) and len(json.dumps(reply)) < 1000, body[:80]
        return server.cpu_seconds() - before

    rng = random.Random(33)
    with serving(example["fp32"]) as server:
        for _ in range(60):
            body = bad_body(rng)
            assert len(body) <= 1 << 20
            # Other tests share the CPU's caches, so a costly body is tried again.
            assert any(cost(body) <= 0.1 for _ in range(5)), body[:80]
