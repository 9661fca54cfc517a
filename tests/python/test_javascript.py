"""Every precision under onnxruntime-node, and under onnxruntime-web in a browser."""

import json
import mimetypes
import os
import queue
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from servers import serve
from support import EXAMPLE, ROOT, json_lines, run, tokens_of, translate

SCRIPTS = ROOT / "tests/js"
TEXTS = [row["input"] for row in json_lines((EXAMPLE / "test.jsonl").read_text())[:100]]
# The model never saw such text, so these have the close calls.
TEXTS += ["hello", "два слова", "ΑΘΗΝΑ", "ёлка", "12", "電車"]


def jobs_for(example):
    return [
        (str(path), decoder)
        for path in example.values()
        for decoder in ["decoder-kv.onnx", "decoder.onnx"]
    ]


def check(example, results, runtime, record_property):
    for (path, decoder), actual in zip(jobs_for(example), results, strict=True):
        expected = tokens_of(
            translate(path, TEXTS, "--decoder", "kv" if "kv" in decoder else "plain")
        )
        same = sum(a == b for a, b in zip(actual, expected, strict=True))
        record_property(f"{runtime}, {Path(path).stem[-4:]}, {decoder}", f"{same} of {len(TEXTS)}")
        assert same >= (100 if "-int" in Path(path).name else len(TEXTS))


def test_node(example, record_property):
    request = json.dumps({"texts": TEXTS, "jobs": jobs_for(example)})
    done = run(ROOT / ".envs/node/bin/node", SCRIPTS / "node.js", stdin=request)
    check(example, json.loads(done.stdout), "node", record_property)


def test_browser(example, tmp_path, record_property):
    browser = os.environ.get("CHROMIUM") or next(
        filter(shutil.which, ["chromium", "chromium-browser", "google-chrome"]), None
    )
    if not browser:
        pytest.skip("no Chromium on PATH, and CHROMIUM is not set")
    answers = queue.Queue()
    zips = {str(path) for path in example.values()}

    def answer(exchange):
        path = Path(exchange.path) if exchange.path in zips else SCRIPTS / exchange.path.lstrip("/")
        if exchange.path == "/request":
            exchange.reply(200, json.dumps({"texts": TEXTS, "jobs": jobs_for(example)}).encode())
        elif exchange.path == "/answer":
            answers.put(json.loads(exchange.rfile.read(int(exchange.headers["Content-Length"]))))
            exchange.reply(204)
        elif path.is_file():
            exchange.reply(200, path.read_bytes(), {"Content-Type": mimetypes.guess_type(path)[0]})
        else:
            exchange.reply(404)

    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"--user-data-dir={tmp_path}",
    ]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    with serve(answer) as server:
        command = [browser, *flags, server.url + "/browser.html"]
        with subprocess.Popen(
            command, stderr=subprocess.DEVNULL, start_new_session=True
        ) as process:
            try:
                results = answers.get(timeout=300)
            finally:
                os.killpg(process.pid, signal.SIGKILL)
    assert isinstance(results, list), results
    check(example, results, "browser", record_property)
