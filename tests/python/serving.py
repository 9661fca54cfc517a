"""A running `imf serve`, and a client for it."""

import contextlib
import http.client
import json
import os
import socket
import subprocess
from pathlib import Path

from support import IMF


class Server:
    def __init__(self, process):
        self.process = process
        self.port = int(process.stdout.readline().rpartition(":")[2])
        self.url = f"http://127.0.0.1:{self.port}"

    def call(self, method, path, body=None, headers=None):
        """The status, and the JSON of the reply."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 60)) as client:
            client.request(method, path, body, headers or {})
            response = client.getresponse()
            return response.status, json.loads(response.read())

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


def request_for(job):
    body = json.dumps(job).encode()
    return (
        b"POST /infer HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(body) + body
    )


def reply_on(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, json.loads(response.read())


@contextlib.contextmanager
def serving(*arguments, env=None):
    command = [str(part) for part in [IMF, "serve", "--port", 0, *arguments]]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, env={**os.environ, **(env or {})}, **pipes) as process:
        try:
            yield Server(process)
        finally:
            process.kill()
