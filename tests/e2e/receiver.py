"""A webhook's far side, on loopback."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = bytes(range(32))
SECRET = "whsec_" + base64.b64encode(KEY).decode()


class Receiver(ThreadingHTTPServer):
    """`tries` has the headers and bytes of every post, and `taken` the JSON of those that got 2xx.
    `status` picks the answer to each."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook?from=test"
        self.tries, self.taken = [], []
        self.status = lambda _: 200
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        message = json.loads(body)
        status = self.server.status(message)
        self.server.tries.append((self.headers, body))
        if status < 300:
            self.server.taken.append(message)
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass
