"""A loopback HTTP server whose answers a test scripts."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Keeps a proxy that the machine may name away from loopback.
DIRECT = {"no_proxy": "127.0.0.1,localhost", "NO_PROXY": "127.0.0.1,localhost"}


class Exchange(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.command, self.path, dict(self.headers)))
        with contextlib.suppress(ConnectionError):
            self.server.answer(self)

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = do_GET

    def log_message(self, *args):
        pass

    def reply(self, status, body=b"", headers=None, cut_at=None):
        """Honours a Range header. `cut_at` closes the connection after that many bytes."""
        if status == 200 and (asked := self.headers["Range"]):
            start = int(asked.removeprefix("bytes=").rstrip("-"))
            headers = {
                **(headers or {}),
                "Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}",
            }
            status, body = 206, body[start:]
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:cut_at])


@contextlib.contextmanager
def serve(answer):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Exchange)
    server.answer, server.requests = answer, []
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


def serve_folder(folder):
    def answer(exchange):
        path = folder / exchange.path.lstrip("/")
        exchange.reply(*((200, path.read_bytes()) if path.is_file() else (404,)))

    return serve(answer)
