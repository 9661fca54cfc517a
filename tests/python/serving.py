"""A running `imf serve`, and a client for it."""

import contextlib
import http.client
import json
import os
import re
import socket
import subprocess
import time
from pathlib import Path

from support import IMF

MODEL = "cyrl-grek-latn-1.0"
JOB = {"model": MODEL, "input": "мир"}
# Minutes of work.
LONG_JOB = {"model": "endless-1.0", "input": ["a"] * 1000, "max_len": 12000, "raw": True}


class Server:
    def __init__(self, process):
        self.process = process
        self.port = int(process.stdout.readline().rpartition(":")[2])
        self.url = f"http://127.0.0.1:{self.port}"

    def fetch(self, method, path, body=None, headers=None):
        """The response, with its bytes as `body`."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 60)) as client:
            client.request(method, path, body, headers or {})
            response = client.getresponse()
            response.body = response.read()
            return response

    def call(self, *request):
        """The status, and the JSON of the reply."""
        response = self.fetch(*request)
        return response.status, json.loads(response.body)

    def infer(self, job, headers=None):
        return self.call("POST", "/infer", json.dumps(job), headers)

    def connect(self, sent=b""):
        connection = socket.create_connection(("127.0.0.1", self.port), 60)
        connection.sendall(sent)
        return connection

    def begin(self, job):
        """A connection on which a job has been sent."""
        return self.connect(request_for(job))

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, field="VmRSS"):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024

    def is_working(self):
        before = self.cpu_seconds()
        time.sleep(0.3)
        return self.cpu_seconds() - before > 0.02

    def read_until(self, words):
        """The lines of its output, up to the first that has these words."""
        lines = ""
        while words not in lines:
            lines += (line := self.process.stdout.readline())
            assert line, lines
        return lines


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def request_for(job):
    body = json.dumps(job, ensure_ascii=False).encode()
    return (
        b"POST /infer HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(body) + body
    )


def reply_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, json.loads(response.read())


@contextlib.contextmanager
def serving(*arguments, env=None, port=0, shell=":"):
    """`shell` runs first, in the process that then becomes the server."""
    start = ["bash", "-c", f'{shell}; exec "$@"', "bash", IMF, "serve", "--port", port]
    command = [str(part) for part in [*start, *arguments]]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, env={**os.environ, **(env or {})}, **pipes) as process:
        try:
            yield Server(process)
        finally:
            process.kill()
