import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from photale.graphs import download


class Publisher(ThreadingHTTPServer):
    """Serves `files`, meeting each request with the next of `faults` while there are any.

    A fault is a status to answer with, or ("cut", n) to hang up after n bytes of the body.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.faults, self.starts = {}, [], []
        self.ranges = True


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        fault = server.faults.pop(0) if server.faults else None
        content = server.files.get(self.path.partition("?")[0])
        if content is None or isinstance(fault, int):
            return self.send_error(fault or 404)
        tag = f'"{hash(content)}"'
        partial = server.ranges and self.headers["If-Range"] == tag
        start = int(self.headers["Range"][6:-1]) if partial else 0
        server.starts.append(start)
        self.send_response(416 if start == len(content) else 206 if partial else 200)
        if partial:
            span = "*" if start == len(content) else f"{start}-{len(content) - 1}"
            self.send_header("Content-Range", f"bytes {span}/{len(content)}")
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        return self.wfile.write(content[start:][: fault[1] if fault else None])

    def log_message(self, *_):
        pass


@pytest.fixture
def publisher(monkeypatch):
    monkeypatch.setattr(download, "PAUSES", (0, 0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Publisher() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
