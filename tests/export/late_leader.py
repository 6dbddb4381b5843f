"""A broker that has yet to hear of a topic when a producer's first batch comes, but takes the next.

It is the real broker, behind a proxy that misspells the topic once.
"""

import contextlib
import socket
import socketserver
import struct
import threading

PRODUCE = b"\0\0"


def frames(connection):
    with contextlib.suppress(OSError), connection.makefile("rb") as stream:
        while size := stream.read(4):
            yield size + stream.read(int.from_bytes(size, "big"))


class LateLeader(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, topic):
        super().__init__(("127.0.0.1", 0), Usher)
        host, port = topic.broker.address.split(":")
        self.broker = (host, int(port))
        self.address = "{}:{}".format(*self.server_address)
        self.name = topic.name.encode()
        self.batches = 0
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Usher(socketserver.BaseRequestHandler):
    def handle(self):
        proxy, held = self.server, b""
        with socket.create_connection(proxy.broker) as broker:
            threading.Thread(target=self.answer, args=[broker], daemon=True).start()
            for request in frames(self.request):
                proxy.batches += request[4:6] == PRODUCE
                if request[4:6] == PRODUCE and proxy.batches == 1:
                    held = request.replace(proxy.name, proxy.name.upper(), 1)
                elif held and request[4:6] != PRODUCE:
                    held += request
                else:
                    broker.sendall(held + request)
                    held = b""
            broker.shutdown(socket.SHUT_RDWR)

    def answer(self, broker):
        """The broker advertises itself, so we put our port for its own."""
        proxy = self.server
        its, ours = (
            host.encode() + struct.pack(">i", port)
            for host, port in (proxy.broker, proxy.server_address)
        )
        with contextlib.suppress(OSError):
            for reply in frames(broker):
                self.request.sendall(reply.replace(its, ours))
