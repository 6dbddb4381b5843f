"""Just enough of each protocol to send bytes that were encoded beforehand, and check the replies.

The usual Python clients cost many times what the servers do, and would set the pace.
"""

import json
import socket
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from harness import PATIENCE_SECONDS, BenchError, Server, require

T = TypeVar("T")


def chunks(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


class Connection:
    def __init__(self, server: Server) -> None:
        self.socket = socket.create_connection(("127.0.0.1", server.port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # The kernel's time-out, since Python's costs a poll before every call.
        patience = struct.pack("ll", PATIENCE_SECONDS, 0)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, patience)
        if server.tls:
            self.socket = server.tls.wrap_socket(self.socket, server_hostname="127.0.0.1")
        self.send: Callable[..., None] = self.socket.sendall
        self.input = b""
        self.at = 0
        self.received = 0

    def __del__(self) -> None:
        if hasattr(self, "socket"):
            self.socket.close()

    def fill(self) -> None:
        more = self.socket.recv(1 << 16)
        require(more, "the server closed the connection")
        self.input, self.at = self.input[self.at :] + more, 0
        self.received += len(more)

    def take(self, size: int) -> bytes:
        while len(self.input) - self.at < size:
            self.fill()
        self.at += size
        return self.input[self.at - size : self.at]

    def take_until(self, mark: bytes) -> bytes:
        while (end := self.input.find(mark, self.at)) < 0:
            self.fill()
        start, self.at = self.at, end + len(mark)
        return self.input[start:end]

    def reply(self) -> Any:  # noqa: ANN401
        raise NotImplementedError

    def ask(self, requests: Sequence[bytes], depth: int = 256) -> list[Any]:
        """Sends `depth` requests at a time, and returns all the replies."""
        replies = []
        for window in chunks(requests, depth):
            self.send(b"".join(window))
            replies += [self.reply() for _ in window]
        return replies


class Recording:
    """Requests whose replies do not change. Once those are known, a replay only counts bytes."""

    def __init__(self, connection: Connection, requests: Sequence[bytes], depth: int) -> None:
        self.connection = connection
        self.replies: list[Any] = []
        self.windows: list[tuple[bytes, int]] = []
        for window in chunks(requests, depth):
            before = connection.received
            self.replies += connection.ask(window, depth)
            self.windows.append((b"".join(window), connection.received - before))

    def replay(self) -> None:
        for requests, size in self.windows:
            self.connection.send(requests)
            self.connection.take(size)


def get(target: str, headers: str = "") -> bytes:
    return f"GET {target} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode()


def post(target: str, body: object, headers: str = "") -> bytes:
    text = json.dumps(body, separators=(",", ":"))
    headers += f"Content-Type: application/json\r\nContent-Length: {len(text)}\r\n"
    return f"POST {target} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n{text}".encode()


def signed(requests: bytes, token: str | None) -> bytes:
    line_end = b" HTTP/1.1\r\n"
    header = f"Authorization: Bearer {token}\r\n".encode()
    return requests.replace(line_end, line_end + header) if token else requests


class Http(Connection):
    def __init__(self, server: Server) -> None:
        super().__init__(server)
        if server.token:
            send = self.send
            self.send = lambda requests: send(signed(requests, server.token))

    def reply(self) -> bytes:
        """The body of the next reply, which must be a success."""
        head = self.take_until(b"\r\n\r\n").lower()
        body = self.take(int(head.partition(b"content-length:")[2].partition(b"\r")[0]))
        if not head.startswith(b"http/1.1 2"):
            raise BenchError(f"HTTP {head[9:12].decode()}: {body[:300].decode()}")
        return body

    def json(self, requests: Sequence[bytes], depth: int = 256) -> list[Any]:
        return [json.loads(body) for body in self.ask(requests, depth)]


def command(*words: str) -> bytes:
    return (f"*{len(words)}\r\n" + "".join([f"${len(w)}\r\n{w}\r\n" for w in words])).encode()


class Resp(Connection):
    def reply(self) -> Any:  # noqa: ANN401
        line = self.take_until(b"\r\n")
        kind, rest = line[:1], line[1:]
        if kind == b"*":
            return [self.reply() for _ in range(int(rest))]
        if kind == b"$":
            return None if rest == b"-1" else self.take(int(rest) + 2)[:-2].decode()
        if kind == b"-":
            raise BenchError(f"the peer says: {rest.decode()}")
        return rest.decode()


class Grpc(Connection):
    """Calls one method of the location service. A request is a protobuf message."""

    DATA, HEADERS, RST_STREAM, SETTINGS, GOAWAY, WINDOW_UPDATE = 0, 1, 3, 4, 7, 8
    END_STREAM, ACK, END_HEADERS = 1, 1, 4
    FRAME_MAX = 16384

    def __init__(self, server: Server, method: str = "BatchDriverLocations") -> None:
        super().__init__(server)
        self.stream = -1
        fields = {
            ":path": f"/uber.dispatch.v1.LocationIngestionService/{method}",
            ":authority": "localhost",
            "content-type": "application/grpc",
            "te": "trailers",
        }
        # HPACK. After POST and http, the first call spells its fields out and the rest cite them.
        self.headers = b"\x83\x86" + b"".join(
            b"\x40%c%s%c%s" % (len(name), name.encode(), len(value), value.encode())
            for name, value in fields.items()
        )
        # A token is spelled out in every call, as careful clients keep it out of the table.
        self.authorization = b""
        if server.token:
            value = f"Bearer {server.token}".encode()
            self.authorization = b"\x1f\x08\x7f%c%s" % (len(value) - 0x7F, value)
        self.send(
            b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
            + self.frame(self.SETTINGS, 0, 0, b"")
            + self.frame(self.WINDOW_UPDATE, 0, 0, (1 << 30).to_bytes(4))
        )
        self.next_frame()
        self.send(self.frame(self.SETTINGS, self.ACK, 0, b""))

    @staticmethod
    def frame(kind: int, flags: int, stream: int, payload: bytes) -> bytes:
        return struct.pack(">IBI", len(payload) << 8 | kind, flags, stream) + payload

    def next_frame(self) -> tuple[int, int, bytes]:
        size_and_kind, flags, _ = struct.unpack(">IBI", self.take(9))
        return size_and_kind & 0xFF, flags, self.take(size_and_kind >> 8)

    def call(self, message: bytes) -> bytes:
        self.stream += 2
        head = self.headers + self.authorization
        frames = [self.frame(self.HEADERS, self.END_HEADERS, self.stream, head)]
        self.headers = b"\x83\x86\xc1\xc0\xbf\xbe"
        body = struct.pack(">BI", 0, len(message)) + message
        for start in range(0, len(body), self.FRAME_MAX):
            end = start + self.FRAME_MAX
            flags = self.END_STREAM if end >= len(body) else 0
            frames.append(self.frame(self.DATA, flags, self.stream, body[start:end]))
        return b"".join(frames)

    def reply(self) -> bytes:
        """The next DriverLocationResponse, which must acknowledge every ping."""
        message = b""
        while True:
            kind, flags, payload = self.next_frame()
            require(kind not in (self.RST_STREAM, self.GOAWAY), "the gRPC call was cut off")
            if kind == self.DATA:
                message = payload[5:]
            elif kind == self.HEADERS and flags & self.END_STREAM:
                if message[:-1] != b"\x08\x01\x10":
                    raise BenchError(f"pings were refused: {(message or payload)[:200]!r}")
                return message

    def ask(self, requests: Sequence[bytes], depth: int = 1) -> list[Any]:
        replies = []
        for window in chunks(requests, depth):
            replies += super().ask([self.call(message) for message in window], depth)
        return replies


class WebSocket(Connection):
    TEXT, PING, PONG = 1, 9, 10
    HANDSHAKE = (
        "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
        "Sec-WebSocket-Key: aGFpbGVyIGJlbmNobWFyaw==\r\n"
    )

    def __init__(self, server: Server, target: str) -> None:
        super().__init__(server)
        self.send(signed(get(target, self.HANDSHAKE), server.token))
        head = self.take_until(b"\r\n\r\n")
        require(head.startswith(b"HTTP/1.1 101"), f"{target}: {head[:40].decode()}")

    @staticmethod
    def frame(payload: bytes, opcode: int = TEXT) -> bytes:
        """A short message, masked as a client's must be."""
        assert len(payload) < 126
        mask = b"\x5a\xc3\x17\x9e" * 32
        masked = int.from_bytes(payload) ^ int.from_bytes(mask[: len(payload)])
        return (
            bytes([0x80 | opcode, 0x80 | len(payload)]) + mask[:4] + masked.to_bytes(len(payload))
        )

    def reply(self) -> bytes:
        size = self.take(2)[1]
        if size >= 126:
            size = int.from_bytes(self.take(2 if size == 126 else 8))
        return self.take(size)

    def sync(self) -> None:
        """Returns once the server has taken all that was sent, and has objected to none of it."""
        self.send(self.frame(b"sync", self.PING))
        reply = self.reply()
        require(reply == b"sync", f"the socket says: {reply[:200]!r}")
