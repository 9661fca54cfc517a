"""A running `imf serve`, and requests for it."""

import contextlib
import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench.measure import IMF


def post(body: object, path: str = "/infer", headers: str = "") -> bytes:
    data = body if isinstance(body, bytes) else json.dumps(body, ensure_ascii=False).encode()
    head = (
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{headers}Content-Length: {len(data)}\r\n\r\n"
    )
    return head.encode() + data


@contextlib.contextmanager
def serving(model: Path, *flags: str) -> Iterator[tuple[int, int]]:
    """Starts a server, and yields its process id and its port."""
    command = [str(IMF), "serve", str(model), "--port", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            first_line = process.stdout.readline() if process.stdout else ""
            yield process.pid, int(first_line.rpartition(":")[2])
        finally:
            process.terminate()


def megabytes_of(process: int, field: str) -> float:
    (kibibytes,) = re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(kibibytes) * 1024 / 1e6
