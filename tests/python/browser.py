"""Runs tests/js/browser.html in headless Chromium, with a software WebGPU adapter."""

import contextlib
import json
import mimetypes
import os
import queue
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from servers import serve
from support import ROOT

SCRIPTS = ROOT / "tests/js"
VIEWPORTS = [{"width": 1280, "height": 800}, {"width": 375, "height": 560}]
QUIET_FLAGS = [
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
HEADLESS_FLAGS = ["--headless", *QUIET_FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else [])]
FLAGS = [
    *HEADLESS_FLAGS,
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--disable-gpu-watchdog",
]


def find_browser():
    browser = os.environ.get("CHROMIUM") or next(
        filter(shutil.which, ["chromium", "chromium-browser", "google-chrome"]), None
    )
    if not browser:
        pytest.skip("no Chromium on PATH, and CHROMIUM is not set")
    return shutil.which(browser) or browser


@contextlib.contextmanager
def running(command):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **quiet, start_new_session=True) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def in_browser(bundle, providers, jobs):
    """For each job, its `logits` or its `error`, and how many shaders were dispatched."""
    browser = find_browser()
    answers = queue.Queue()
    zips = {job["zip"] for job in jobs}

    def answer(exchange):
        path = Path(exchange.path) if exchange.path in zips else SCRIPTS / exchange.path.lstrip("/")
        if exchange.path == "/request":
            request = {"bundle": bundle, "providers": providers, "jobs": jobs}
            exchange.reply(200, json.dumps(request).encode())
        elif exchange.path == "/answer":
            answers.put(json.loads(exchange.rfile.read(int(exchange.headers["Content-Length"]))))
            exchange.reply(204)
        elif path.is_file():
            exchange.reply(200, path.read_bytes(), {"Content-Type": mimetypes.guess_type(path)[0]})
        else:
            exchange.reply(404)

    with serve(answer) as server, tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        command = [browser, *FLAGS, f"--user-data-dir={home}", server.url + "/browser.html"]
        with running(command):
            results = answers.get(timeout=900)
    assert isinstance(results, list), results
    return results
