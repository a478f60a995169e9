"""HTTP servers on loopback that can be told to fail."""

import json
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

DROP = "drop"  # send half of the body, then hang up


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        self.route, self.body = (
            unquote(urlsplit(self.path).path),
            self.rfile.read(int(self.headers.get("Content-Length", 0))),
        )
        self.server.requests.append((self.command, self.route))
        time.sleep(self.server.latency)
        self.fault = self.server.fault(self)
        if isinstance(self.fault, int):
            self.reply({"error": "injected"}, self.fault, {"Retry-After": "0"})
        else:
            self.server.answer(self)

    do_HEAD = do_POST = do_PUT = do_GET

    def reply(self, content, status=200, headers=None):
        data = content if isinstance(content, (bytes, memoryview)) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), "Content-Type": "application/json", **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            data, self.close_connection = (data[: len(data) // 2], True) if self.fault == DROP else (data, False)
            with self.server.lock:
                self.server.sent += len(data)
            self.wfile.write(data)

    def reply_file(self, data, headers):
        data = memoryview(data)
        headers = {"Content-Type": "application/octet-stream", "Accept-Ranges": "bytes", **headers}
        if asked := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            start, end = int(asked[1]), min(int(asked[2] or len(data)) + 1, len(data))
            self.reply(data[start:end], 206, {**headers, "Content-Range": f"bytes {start}-{end - 1}/{len(data)}"})
        else:
            self.reply(data, 200, headers)


class Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.sent, self.lock = [], 0, threading.Lock()
        self.latency = 0  # seconds that are added to every request
        self.fault = lambda request: None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def fail_in_turn(self, faults, when=lambda request: True):
        """The next requests that fit meet these faults; None lets one pass. Returns those still to come."""
        left = list(faults)
        self.fault = lambda request: left.pop(0) if left and when(request) else None
        return left


class FileServer(Server):
    """Serves a folder with ranges and, like a bucket, lists nothing."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    def answer(self, request):
        path = self.folder / request.route.lstrip("/")
        if path.is_file():
            request.reply_file(path.read_bytes(), {"ETag": f'"{path.stat().st_mtime_ns}"'})
        else:
            request.reply({}, 404)
