"""Blocking wrappers around the third-party clients for sockets, HTTP/2 and the event stream."""

import asyncio
import json
import socket
import time
from dataclasses import dataclass, field

import h2.config
import h2.connection
import h2.events
import websockets

from harness import PATIENCE_S


class WebSocket:
    """A `websockets` client on an event loop in another thread. Messages are JSON."""

    def __init__(self, loop, url, **options):
        async def connect():
            return await websockets.connect(
                url, max_size=None, ping_interval=None, close_timeout=1, **options
            )

        self._loop = loop
        self._socket = self._wait(connect())

    def _wait(self, coroutine):
        limited = asyncio.wait_for(coroutine, PATIENCE_S)
        return asyncio.run_coroutine_threadsafe(limited, self._loop).result()

    def send(self, **message):
        self.send_raw(json.dumps(message))

    def send_raw(self, text_or_fragments):
        self._wait(self._socket.send(text_or_fragments))

    def receive(self):
        return json.loads(self._wait(self._socket.recv()))

    def until(self, wanted):
        """Skips messages until one is wanted, and returns it."""
        deadline = time.monotonic() + PATIENCE_S
        while not wanted(message := self.receive()):
            assert time.monotonic() < deadline, f"the last unwanted message was {message}"
        return message

    def next(self, **members):
        return self.until(lambda message: members.items() <= message.items())

    def next_trip(self, state):
        """The trip in the next update that shows this state."""
        return self.until(lambda m: m.get("type") == "trip" and m["trip"]["state"] == state)["trip"]

    def round_trip(self):
        """Sends a protocol-level ping and waits for its pong."""

        async def ping():
            await (await self._socket.ping())

        self._wait(ping())

    @property
    def subprotocol(self):
        return self._socket.subprotocol

    def await_close(self):
        """Waits for the server to close, and returns its code."""
        self._wait(self._socket.wait_closed())
        return self._socket.close_code

    def close(self):
        """Returns the close code that the server sent."""
        self._wait(self._socket.close())
        return self._socket.close_code


@dataclass
class Stream:
    headers: dict = field(default_factory=dict)
    body: bytes = b""
    trailers: dict = field(default_factory=dict)
    ended: bool = False

    @property
    def grpc_status(self):
        """From the trailers, or from the headers of a trailers-only reply."""
        return int((self.trailers or self.headers)["grpc-status"])


class Http2:
    """One HTTP/2 connection with prior knowledge. `h2` raises on any breach of the protocol."""

    def __init__(self, port):
        self._authority = f"127.0.0.1:{port}"
        self._socket = socket.create_connection(("127.0.0.1", port), PATIENCE_S)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._h2 = h2.connection.H2Connection(h2.config.H2Configuration(header_encoding="utf-8"))
        self._h2.initiate_connection()
        self._streams = {}

    def send(self, method, path, frames=(), headers=None):
        """Queues a request with one DATA frame for each of `frames`, and returns its stream id."""
        stream_id = self._h2.get_next_available_stream_id()
        pseudo = {":method": method, ":scheme": "http", ":authority": self._authority}
        fields = {**pseudo, ":path": path, **(headers or {})}
        self._h2.send_headers(stream_id, list(fields.items()), end_stream=not frames)
        self._streams[stream_id] = Stream()
        for number, frame in enumerate(frames, 1):
            while self._h2.local_flow_control_window(stream_id) < len(frame):
                self._exchange()
            self._h2.send_data(stream_id, frame, end_stream=number == len(frames))
        return stream_id

    def reply(self, stream_id):
        while not self._streams[stream_id].ended:
            self._exchange()
        return self._streams.pop(stream_id)

    def cancel(self, stream_id):
        self._h2.reset_stream(stream_id)

    def close(self):
        self._socket.close()

    def _exchange(self):
        self._socket.sendall(self._h2.data_to_send())
        data = self._socket.recv(65536)
        assert data, "the server closed the connection"
        for event in self._h2.receive_data(data):
            stream = self._streams.get(getattr(event, "stream_id", None))
            match event:
                case h2.events.ResponseReceived():
                    stream.headers = dict(event.headers)
                case h2.events.TrailersReceived():
                    stream.trailers = dict(event.headers)
                case h2.events.DataReceived():
                    stream.body += event.data
                    self._h2.acknowledge_received_data(len(event.data), event.stream_id)
                case h2.events.StreamEnded():
                    stream.ended = True
                case h2.events.StreamReset():
                    assert stream is None or stream.ended, event
                case h2.events.ConnectionTerminated():
                    raise AssertionError(event)


class EventStream:
    """The server-sent events of trip transitions."""

    def __init__(self, server, last_event_id=None):
        self._connection = server.connect()
        headers = {"Last-Event-ID": last_event_id} if last_event_id else {}
        server._send(self._connection, "GET", "/v1/dispatch/events", headers=headers)
        self.response = self._connection.getresponse()

    def next(self):
        """The next event's data, with its id added as `cursor`."""
        deadline = time.monotonic() + PATIENCE_S
        fields = {}
        while time.monotonic() < deadline:
            line = self.response.readline().decode()
            assert line, "the stream ended"
            if line.strip():
                name, _, value = line.partition(":")
                fields[name] = value.strip()
            elif "data" in fields:
                return {**json.loads(fields["data"]), "cursor": fields["id"]}
        raise AssertionError("no event came")

    def through(self, state):
        """Every event up to and including the next with this state."""
        events = [self.next()]
        while events[-1]["state"] != state:
            events.append(self.next())
        return events

    def close(self):
        self.response.close()
        self._connection.close()
