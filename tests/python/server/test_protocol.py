"""`imf serve` as an HTTP server: what RFC 9110 and 9112 ask, and what the system does to it."""

import contextlib
import gzip
import json
import time

import pytest
from serving import JOB, LONG_JOB, reply_on, request_for, serving
from support import ROOT, refusal, run

BODY = json.dumps(JOB).encode()


def whole_response(server, request):
    """It ends only when the server closes the connection, and well before that would idle out."""
    with server.connect(request) as connection:
        connection.settimeout(4)
        return connection.makefile("rb").read()


def with_header(line):
    return request_for(JOB).replace(b"\r\n", b"\r\n" + line + b"\r\n", 1)


def test_content_codings(server):
    assert server.call("POST", "/infer", BODY, {"Content-Encoding": "Identity"})[0] == 200
    response = server.fetch("POST", "/infer", gzip.compress(BODY), {"Content-Encoding": "gzip"})
    assert (response.status, response.headers["Accept-Encoding"]) == (415, "identity")


@pytest.mark.parametrize("option", [b"Close", b"close", b"TE, CLOSE"])
def test_a_connection_closes_when_it_is_asked_to(server, option):
    assert whole_response(server, with_header(b"Connection: " + option)).endswith(b'"mir"}')


def test_requests_may_follow_each_other_without_waiting(server):
    head = b"HEAD /health HTTP/1.1\r\n\r\n"
    said = whole_response(
        server, request_for(JOB) + b"\r\n" + head + b"GET /health HTTP/1.0\r\n\r\n"
    )
    assert (said.count(b"HTTP/1.1 200 OK"), said.count(b'"ok":true')) == (3, 1)


def test_an_absolute_target_is_routed_and_names_the_host(server):
    for target, status in [
        (f"{server.url}/infer", 200),
        ("http://localhost/infer?x=http://a/b", 200),
        ("/infer?x=1", 200),
        ("http://localhost", 405),
        ("http://example.org/infer", 403),
        ("http:///infer", 400),
    ]:
        assert server.call("POST", target, BODY, {"Host": "localhost"})[0] == status, target


def test_a_wrong_method_is_told_the_right_ones(server):
    for method, route, status, allowed in [
        ("GET", "/infer", 405, "POST, OPTIONS"),
        ("DELETE", "/models", 405, "GET, HEAD, OPTIONS"),
        ("OPTIONS", "/infer", 204, "POST, OPTIONS"),
    ]:
        response = server.fetch(method, route)
        assert (response.status, response.headers["Allow"]) == (status, allowed)


def test_a_client_that_waits_for_leave_to_send_gets_it(server):
    head, body = with_header(b"Expect: 100-continue").split(b"\r\n\r\n")
    with server.connect(head + b"\r\n\r\n") as connection:
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(body)
        assert reply_on(connection)[1]["output"] == "mir"


def test_headers_are_limited(server):
    for lines, status in [
        ([b"X-%d: " % i + b"v" * 8000 for i in range(98)], 200),
        ([b"X: v"] * 100_000, 431),
        ([b"X: " + b"v" * 70_000], 431),
        ([b"X-%d: " % i + b"v" * 60_000 for i in range(20)], 431),
        ([b"Content-Length: 3"], 400),
        ([b"Transfer-Encoding: chunked"], 400),
        ([b"Transfer-Encoding: gzip"], 400),
    ]:
        with server.connect(with_header(b"\r\n".join(lines))) as connection:
            assert reply_on(connection)[0] == status, lines[0][:30]


@pytest.mark.parametrize(("route", "status"), [("/infer", 413), ("/other", 404)])
def test_a_refusal_reaches_a_client_that_is_still_sending(server, route, status):
    def slowly():
        for _ in range(30):
            time.sleep(0.035)
            yield b" " * (3 << 20 >> 5)

    headers = {"Content-Length": 30 * (3 << 20 >> 5)}
    assert server.call("POST", route, slowly(), headers)[0] == status


def test_without_descriptors_for_more_connections_the_answer_is_503(example):
    with (
        serving(example["fp32"], shell="ulimit -n 256") as server,
        contextlib.ExitStack() as clients,
    ):
        waiting = [
            clients.enter_context(server.connect(b"GET /health HTTP/1.1\r\n")) for _ in range(262)
        ]
        status, reply = reply_on(waiting[-1])
        assert status == 503 and "connections" in reply["error"]
        for connection in waiting[:200]:
            connection.sendall(b"\r\n")
            assert reply_on(connection)[0] == 200


def test_it_goes_on_when_accept_fails(example, tmp_path):
    (tmp_path / "accept.c").write_text("""
        #include <errno.h>
        #include <unistd.h>
        int accept4(int, void*, void*, int);
        int accept(int socket, void* address, void* size) {
          static const int faults[] = {ECONNABORTED, ENFILE, ENOBUFS, EMFILE, ENOMEM, EPROTO};
          static int calls;
          if (calls == 6) return accept4(socket, address, size, 0);
          errno = faults[calls++];
          write(1, "failed\\n", 7);
          return -1;
        }""")
    compiler = next((ROOT / ".envs/build/bin").glob("*-conda-linux-gnu-cc"))
    run(compiler, "-shared", "-fPIC", tmp_path / "accept.c", "-o", tmp_path / "accept.so")
    with serving(example["fp32"], env={"LD_PRELOAD": str(tmp_path / "accept.so")}) as server:
        assert server.infer(JOB)[1]["output"] == "mir"
        server.process.terminate()
        assert (server.process.wait(30), server.process.stdout.read().count("failed")) == (0, 6)


def test_progress_comes_in_lines_before_the_reply(server):
    lines = {"Accept": "application/x-ndjson"}
    request = request_for(LONG_JOB).replace(
        b"\r\n", b"\r\nAccept: application/x-ndjson, */*\r\n", 1
    )
    with server.connect(request) as connection, connection.makefile("rb") as response:
        head = b"".join(iter(response.readline, b"\r\n"))
        assert b"200 OK" in head and b"application/x-ndjson" in head
        assert json.loads(response.readline()) == {"progress": 0}
    *before, reply = map(json.loads, server.fetch("POST", "/infer", BODY, lines).body.splitlines())
    assert reply["output"] == "mir" and all("progress" in line for line in before)


ALLOWED = ["--allow-origin", "HTTPS://App.example:443/", "--allow-origin", "http://localhost:5173"]


def test_only_allowed_origins_may_call(example):
    with serving(example["fp32"], *ALLOWED, env={"IMF_API_KEY": "k"}) as server:
        for origin, is_allowed in [
            ("https://app.example", True),
            ("http://localhost:5173", True),
            ("http://app.example", False),
            ("https://app.example.org", False),
            ("null", False),
        ]:
            site = {"Origin": origin, "Sec-Fetch-Site": "cross-site"}
            asking = {
                "Access-Control-Request-Method": "POST",
                "Access-Control-Request-Headers": "x-api-key",
            }
            responses = [
                server.fetch("OPTIONS", "/infer", None, site | asking),
                server.fetch("POST", "/infer", BODY, site | {"X-API-Key": "k"}),
                server.fetch("POST", "/infer", BODY, site),
            ]
            assert [one.status for one in responses] == (
                [204, 200, 401] if is_allowed else [403] * 3
            )
            for one in responses:
                assert one.headers["Access-Control-Allow-Origin"] == (
                    origin if is_allowed else None
                )


@pytest.mark.parametrize(
    "origin",
    [
        "example.org",
        "https://a.org/app",
        "null",
        "https://a.org,https://b.org",
        "https://*.a.org",
        "",
    ],
)
def test_what_is_no_origin_is_refused(example, origin):
    said = refusal("serve", example["fp32"], "--port", 0, "--allow-origin", origin, status=2)
    assert "--allow-origin takes a scheme and a host" in said
