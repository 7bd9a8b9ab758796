"""A server that takes notifications."""

import contextlib
import http.server
import json
import threading
import time
from collections import defaultdict

from agents import eventually


class Receiver(http.server.ThreadingHTTPServer):
    """`answers[path]` gives (status, headers) for each body, and may block. The usual answer is 200."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers = defaultdict(lambda: lambda body: (200, {}))
        self.tried = defaultdict(list)
        self.taken = defaultdict(list)
        self.closing = threading.Event()

    def target(self, kind, path, more=""):
        return f'[[hub.notify]]\n{kind} = "{self.url}{path}"\n{more}\n'

    def wait(self, path, count):
        eventually(lambda: len(self.taken[path]) >= count, seconds=60)
        return self.taken[path]

    def story(self, path, count):
        return [(body["event"], body["node"]) for body in self.wait(path, count)]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.tried[self.path].append((time.monotonic(), body))
        status, headers = self.server.answers[self.path](body) if self.headers["Content-Type"] == "application/json" else (415, {})
        if status == 200:
            self.server.taken[self.path].append(body)
        with contextlib.suppress(OSError):
            self.send_response(status)
            for name, value in {"Content-Length": "0", **headers}.items():
                self.send_header(name, value)
            self.end_headers()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def receiving():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
