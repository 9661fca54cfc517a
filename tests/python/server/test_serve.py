"""`imf serve`: its API, who may use it, and its limits."""

import contextlib
import itertools
import json
import select
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from serving import JOB, LONG_JOB, MODEL, reply_on, request_for, serving, wait_until
from support import ENGINES, EXAMPLE, answers, json_lines, refusal, translate

PAIRS = json_lines((EXAMPLE / "test.jsonl").read_text())


def test_the_users_api(server):
    assert server.call("GET", "/health") == (200, {"ok": True, "models": [MODEL, "endless-1.0"]})
    reply = JOB | {"task": "translit", "source_script": "Cyrl, Grek", "output": "mir"}
    assert server.infer(JOB) == (200, reply)
    assert server.infer(JOB | {"input": ["Αθήνα", "", " "]})[1]["output"] == ["Athina", "", " "]
    assert server.infer(JOB | {"input": []})[1]["output"] == []


def test_the_cap_grows_with_the_input(server, endless):
    (row,) = answers(endless, ["abcd"], "--max-len", 288)
    _, reply = server.infer({"model": "endless-1.0", "input": "abcd"})
    assert (reply["output"], reply["truncated"]) == (row["output"], True)


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"max_len": 3, "valid_utf8": True}, ["--max-len", 3, "--valid-utf8"]),
        ({"window": 8, "prefix": "а", "draft": False}, ["--window", 8, "--prefix", "а"]),
        ({"keep_letters": True, "beam": 2}, ["--keep-letters", "--beam", 2]),
        ({"normalize": "nfd", "beam": None}, ["--normalize", "nfd"]),
        ({"raw": True, "loop_guard": True}, ["--raw", "--loop-guard"]),
        ({"unit": "line"}, ["--unit", "line"]),
        ({"n_best": 3}, ["--n-best", 3]),
    ],
)
def test_decoding_options_are_those_of_run(server, example, options, flags):
    texts = ["чай и мир", "θάλασσα"]
    rows = answers(example["fp32"], texts, *flags)
    _, reply = server.infer(JOB | {"input": texts} | options)
    assert reply["output"] == [row["output"] for row in rows]
    assert reply.get("truncated", [False, False]) == [row["truncated"] for row in rows]
    for ranked, row in zip(reply.get("n_best", [[], []]), rows, strict=True):
        assert [best["log_prob"] for best in ranked] == [
            b["log_prob"] for b in row.get("n_best", [])
        ]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not a JSON object"),
        (b'{"model": "\xff"}', 400, "UTF-8"),
        (b'{"model": "m", "input": "\\ud800"}', 400, "UTF-8"),
        (b'{"input":' + b"[" * 100_000, 400, "nests deeper"),
        ({"input": "a"}, 400, '"model"'),
        (JOB | {"input": ["a", 1]}, 400, "list of strings"),
        (JOB | {"keep_leters": True}, 400, "keep_letters"),
        (JOB | {"beam": 17}, 400, "1 to 16"),
        (JOB | {"beam": 2**32 + 1}, 400, "1 to 16"),
        (JOB | {"beam": 2, "n_best": 3}, 400, '"n_best" must be from 1 to "beam"'),
        (JOB | {"normalize": "x"}, 400, "nfc"),
        (JOB | {"model": "other"}, 404, MODEL),
        (JOB | {"input": "я" * 2000 + "a", "raw": True}, 413, "4001 bytes"),
        (JOB | {"input": ["a", "й" * 2000], "normalize": "nfd", "raw": True}, 413, "index 1"),
        (JOB | {"batch_size": 2}, 400, "unknown key"),
        (JOB | {"input": ["a"] * 1001}, 413, "1000 inputs"),
        (JOB | {"input": [{}] * 250_000}, 413, "1000 inputs"),
        (JOB | {"input": "я " * 20_000, "lexicon": {"я": "b" * 4000}}, 400, "16 MiB"),
        (JOB | {"lexicon": {"a": "b", "c": ["d"]}}, 400, "an object of words"),
        (JOB | {"lexicon": {"z": "b", "c": ""}}, 400, "entry 2"),
        (JOB | {"input": [["a"]]}, 400, "list of strings"),
        (JOB | {"input": {"a": "b"}}, 400, "list of strings"),
        ([JOB], 400, "not a JSON object"),
        (b" " * (3 << 20), 413, "1 MiB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_job_is_refused_with_its_cause(server, body, status, cause):
    given, reply = server.call("POST", "/infer", body if type(body) is bytes else json.dumps(body))
    assert given == status and cause in reply["error"]


def test_the_largest_job_is_taken(server):
    lexicon = {f"{i:x}": "x" for i in range(70_000)} | {"мир": "peace", "&": "x" * 4000}
    job = JOB | {"input": ["мир"] * 1000, "prefix": [""] * 1000, "lexicon": lexicon}
    assert server.infer(job)[1]["output"] == ["peace"] * 1000


def test_one_text_may_be_as_long_as_the_body(server):
    _, reply = server.infer(JOB | {"input": "да, мир\n" * 25_000})
    assert reply["output"] == "da, mir\n" * 25_000


def test_bodies_as_clients_send_them(server):
    job = json.dumps(JOB | {"input": " " * 4000}).encode() + b" " * 10_000
    form = {"Content-Type": "application/x-www-form-urlencoded", "Range": "bytes=0-3"}
    assert server.call("POST", "/infer", job, form)[0] == 200
    assert server.call("POST", "/infer", iter([job[:9], job[9:]]))[0] == 200
    assert server.call("POST", "/infer", iter([b" " * 65536] * 17))[0] == 413
    with server.connect(request_for(JOB)) as connection:
        connection.shutdown(socket.SHUT_WR)
        assert reply_on(connection)[1]["output"] == "mir"
    with server.connect(b"POST /infer HTTP/1.1\r\nContent-Length: 9999999999\r\n\r\n") as unsent:
        assert reply_on(unsent)[0] == 413
    with server.connect(b"no HTTP\r\n\r\n") as connection:
        assert reply_on(connection)[0] == 400


def test_other_routes(server):
    calls = [("GET", "/x"), ("POST", "/a/b"), ("GET", "/infer"), ("POST", "/health"), ("PUT", "/")]
    assert [server.call(*call)[0] for call in calls] == [404, 404, 405, 405, 405]


def test_another_site_is_refused(server):
    for headers in [
        {"Origin": "https://example.org"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "example.org", "Origin": "http://example.org", "Sec-Fetch-Site": "same-origin"},
        {"Host": "127.0.0.1.example.org"},
    ]:
        assert (
            server.infer(JOB, headers)[0] == server.call("GET", "/health", None, headers)[0] == 403
        )
    for headers in [{"Origin": server.url}, {"Host": "[::1]:1"}, {"Host": "LOCALHOST"}]:
        assert server.infer(JOB, headers)[0] == 200


def test_keys(example, tmp_path):
    # The address is refused before anything is bound.
    assert "--key-file" in refusal("serve", example["fp32"], "--host", "0.0.0.0", status=2)
    (tmp_path / "key").write_bytes("s3cret \r\n".encode("utf-16"))
    for flags, variable in [(["--key-file", tmp_path / "key"], "other"), ([], "s3cret")]:
        with serving(example["fp32"], *flags, env={"IMF_API_KEY": variable}) as server:
            keys = ["s3cret", "", "s3cre", "s3crets3cret", "other"]
            statuses = [
                server.infer(JOB, {"X-API-Key": key, "Host": "a.example"})[0] for key in keys
            ]
            assert statuses == [200, 401, 401, 401, 401]
            assert server.call("GET", "/health") == (200, {"ok": True, "models": 1})
            assert server.call("GET", "/health", None, {"X-API-Key": "s3cret"})[1]["models"] == [
                MODEL
            ]
    for content in ["\n", "two\nlines"]:
        (tmp_path / "key").write_text(content)
        assert "one line" in refusal("serve", example["fp32"], "--key-file", tmp_path / "key")


def test_names_and_ports(server, example):
    assert "--port" in refusal("serve", example["fp32"], "--port", server.port)
    assert "two models" in refusal("serve", "--port", 0, *[example["fp32"]] * 2, status=2)
    with serving(example["fp32"], example["int8"]) as both:
        assert both.call("GET", "/health")[1]["models"] == [f"{MODEL}-fp32", f"{MODEL}-int8"]


def test_a_key_is_taken_as_it_is_in_either_header(example):
    key = "a%2Bb+c/d="
    with serving(example["fp32"], env={"IMF_API_KEY": key}) as server:
        for headers, status in [
            ({"X-API-Key": key}, 200),
            ({"Authorization": f"Bearer {key}"}, 200),
            ({"Authorization": f"bearer  {key}", "X-API-Key": "a proxy's"}, 200),
            ({"X-API-Key": "a+b+c/d="}, 401),
            ({"Authorization": f"Basic {key}"}, 401),
            ({"Authorization": "Bearer"}, 401),
        ]:
            assert server.infer(JOB, headers)[0] == status, headers
            for route in ["/models", "/metrics"]:
                assert server.fetch("GET", route, None, headers).status == status
        assert server.fetch("GET", "/models").headers["WWW-Authenticate"].startswith("Bearer")


def test_a_model_answers_to_its_key_in_an_index_and_alone_to_no_name(example):
    def answering(server, name):
        """The model that answered, as the log names it."""
        status, reply = server.infer({"model": name, "input": "мир"})
        line = json.loads(server.read_until('"status"').splitlines()[-1])
        assert status != 200 or (reply["output"], reply["model"]) == ("mir", name or line["model"])
        return line["model"] or status

    int8, fp16, fp32 = (f"{MODEL}-{precision}" for precision in ["int8", "fp16", "fp32"])
    for precisions, expected in [
        (["int8"], {None: MODEL, MODEL: MODEL, int8: MODEL, fp16: 404}),
        (["int8", "fp32"], {None: 400, MODEL: fp32, int8: int8, fp32: fp32}),
        (["int8", "fp16"], {MODEL: 404, fp16: fp16}),
    ]:
        with serving(*[example[one] for one in precisions], "--access-log") as server:
            assert {name: answering(server, name) for name in expected} == expected


@pytest.mark.parametrize("engine", ENGINES)
def test_many_clients_get_their_own_answers(example, engine):
    with serving(example["int8"], "--engine", engine) as server, ThreadPoolExecutor(32) as pool:
        jobs = [JOB | {"input": p["input"], "beam": 1 + i % 2} for i, p in enumerate(PAIRS[:300])]
        outputs = [reply["output"] for _, reply in pool.map(server.infer, jobs)]
    assert outputs == [pair["target"] for pair in PAIRS[:300]]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_client_that_leaves_frees_its_work(endless, engine):
    (row,) = translate(endless, ["b"], "--max-len", 300, "--engine", engine)
    with serving(endless, "--engine", engine) as server:
        with server.begin(LONG_JOB):
            wait_until(server.is_working)
            other = server.begin(LONG_JOB | {"input": "b", "max_len": 300})
        with other:
            assert reply_on(other)[1]["output"] == row["output"]
        wait_until(lambda: not server.is_working())


def test_a_full_queue_refuses_at_once(example, endless):
    with serving(example["fp32"], endless) as server, contextlib.ExitStack() as clients:
        job = LONG_JOB | {"input": ["a"] * 50}
        waiting = [clients.enter_context(server.begin(job)) for _ in range(129)]
        (refused,), _, _ = select.select(waiting, [], [], 60)
        status, reply = reply_on(refused)
        assert status == 503 and "128 requests" in reply["error"]
        assert server.call("GET", "/health")[0] == 200
        clients.close()
        wait_until(lambda: server.infer(JOB)[0] == 200)


def test_slow_clients_are_limited_in_number_and_in_time(example):
    request = request_for(JOB | {"input": " " * 900})
    with serving(example["fp32"]) as server, contextlib.ExitStack() as clients:
        idle = clients.enter_context(server.connect())
        starts = [4, 30, len(request) - 800] * 86
        slow = [clients.enter_context(server.connect(request[:start])) for start in starts]
        while not select.select(slow[2:3], [], [], 0.2)[0]:
            slow[2].sendall(b" ")
        statuses = [reply_on(connection)[0] for connection in slow]
        assert (statuses.count(408), statuses.count(503)) == (255, 3)
        assert idle.recv(1) == b"" and server.infer(JOB)[0] == 200


def test_sigterm_finishes_what_has_begun_and_no_text_is_logged(example):
    job = JOB | {"input": [pair["input"] for pair in PAIRS]}
    request = request_for(job)
    with serving(example["fp32"]) as server, server.connect() as idle:
        with server.connect(request[:-5]) as begun:
            assert server.infer(JOB | {"input": 7, "secret": "мир"})[0] == 400
            server.process.terminate()
            assert idle.recv(1) == b""
            begun.sendall(request[-5:])
            assert reply_on(begun)[1]["output"] == [pair["target"] for pair in PAIRS]
        assert server.process.wait(30) == 0
        assert server.process.stdout.read() == f"  {MODEL} (native engine)\n"


@pytest.mark.parametrize("signals", itertools.product([signal.SIGTERM, signal.SIGINT], repeat=2))
def test_a_second_signal_of_either_kind_kills(endless, signals):
    def is_closed():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", server.port)) != 0

    with serving(endless) as server, server.begin(LONG_JOB):
        wait_until(server.is_working)
        server.process.send_signal(signals[0])
        wait_until(is_closed)
        assert server.process.poll() is None
        server.process.send_signal(signals[1])
        assert server.process.wait(30) == -signals[1]
