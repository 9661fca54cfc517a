"""Serves an installed project, and its zips by rules that a scenario sets (tests/js/imfkit/kit.js)."""

import collections
import contextlib
import json
import mimetypes
import queue
import re
from urllib.parse import urlsplit

from servers import serve

ISOLATED = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
}
OPEN = {"Access-Control-Allow-Origin": "*"}


def send(exchange, status, body=b"", headers=None, cut_at=None):
    exchange.send_response(status)
    for name, value in {"Content-Length": len(body), **(headers or {})}.items():
        if value is not None:
            exchange.send_header(name, str(value))
    exchange.end_headers()
    if exchange.command == "GET" or status == 200 and exchange.command == "POST":
        exchange.wfile.write(body[:cut_at])


def send_by_rules(exchange, path, rules, log):
    start, end = re.fullmatch(
        r"bytes=(\d+)-(\d*)", exchange.headers["Range"] or "bytes=0-"
    ).groups()
    start, end = int(start), int(end) + 1 if end else None
    log.append({"file": path.name, "from": start, "until": end})
    is_zip = path.suffix == ".zip"
    headers = {
        **(OPEN if rules.get("cors", True) else {}),
        "Last-Modified": rules.get("modified", ""),
    }
    path = path.with_name(rules.get("alias", path.name))
    if rules.get("isUpdated"):
        path = path.with_name(path.name.replace("models.yaml", "updated.yaml"))
    if rules.get("isPortal"):
        return send(exchange, 200, b"\n<!doctype html>Sign in", {"Content-Type": "text/html"})
    if rules.get("hidesLength"):
        headers["Content-Length"] = None
    if rules.get("isDown"):
        return None
    if not path.is_file():
        return send(exchange, 404, b"", headers)

    body, status = bytearray(path.read_bytes()), 200
    if "flip" in rules and (path.name == rules["flipIn"] if "flipIn" in rules else is_zip):
        body[rules["flip"]] ^= 1
    body = body[: rules.get("length")]
    if exchange.headers["Range"] and rules.get("ranges") == "refused":
        return send(exchange, 400, b"", headers)
    if exchange.headers["Range"] and rules.get("ranges") != "ignored":
        if start >= len(body):
            return send(exchange, 416, b"", headers)
        body, status = body[start:end], 206
    cut_at = rules["cuts"].pop(0) if is_zip and rules.get("cuts") else None
    send(exchange, status, body, headers, cut_at)
    if cut_at is not None:
        # A browser drops what it has not yet handed on when a connection breaks.
        exchange.connection.settimeout(60 if rules.get("holds") else 0.4)
        with contextlib.suppress(TimeoutError):
            exchange.connection.recv(1)


@contextlib.contextmanager
def serve_project(project, files, page_headers=None):
    """The server's `results` get whatever a page posts."""
    rules, logs = collections.defaultdict(dict), collections.defaultdict(list)

    def answer(exchange):
        place, *rest = urlsplit(exchange.path).path[1:].split("/")
        if exchange.command == "POST":
            posted = json.loads(exchange.rfile.read(int(exchange.headers["Content-Length"])))
            if place == "results":
                server.results.put(posted)
                return send(exchange, 204)
            rules[rest[0]] = posted
            return send(exchange, 200, json.dumps(logs.pop(rest[0], [])).encode(), OPEN)
        if place == "site":
            return send_by_rules(exchange, files / rest[1], rules[rest[0]], logs[rest[0]])
        path = project.joinpath(place or "index.html", *rest)
        if not path.is_file():
            return send(exchange, 404)
        headers = {"Content-Type": mimetypes.guess_type(path)[0], **(page_headers or {})}
        return send(exchange, 200, path.read_bytes(), headers)

    with serve(answer) as server:
        server.results = queue.Queue()
        yield server
