"""HTTP/1.1 and HTTP/2 as transports, and the guards against requests from other sites."""

import http.client
import json
import socket
import subprocess
from contextlib import closing
from urllib.parse import urlencode

import pytest

from harness import HERE, LOCATIONS, PATIENCE_S, TRIPS, Reply, booking, fix, ids, place

NEARBY = f"/v1/drivers/nearby?{urlencode(place(HERE))}"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
    "Sec-WebSocket-Version": "13",
}


class Wire:
    """A connection on which the test decides when each byte is sent."""

    def __init__(self, server):
        self.socket = socket.create_connection(("127.0.0.1", server.port), PATIENCE_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.incoming = self.socket.makefile("rb")
        self.host = f"127.0.0.1:{server.port}"

    def head(self, method, path, *headers):
        lines = [f"{method} {path} HTTP/1.1", f"Host: {self.host}", *headers, "", ""]
        return "\r\n".join(lines).encode()

    def post(self, path, body):
        text = json.dumps(body).encode()
        return self.head("POST", path, f"Content-Length: {len(text)}") + text

    def reply(self):
        status = int(self.incoming.readline().split()[1])
        headers = http.client.parse_headers(self.incoming)
        return status, self.incoming.read(int(headers.get("Content-Length", 0)))

    def close(self):
        self.incoming.close()
        self.socket.close()


@pytest.fixture
def wire(server):
    with closing(Wire(server)) as opened:
        yield opened


def test_a_connection_is_kept_alive_even_after_an_error(server):
    with closing(server.connect()) as connection:
        first_socket = connection.sock
        for path, status in [(NEARBY, 200), ("/nowhere", 404), (NEARBY, 200)]:
            connection.request("GET", path)
            assert Reply(connection.getresponse()).status == status
        assert connection.sock is first_socket


def test_connection_close_is_honoured(wire):
    wire.socket.sendall(wire.head("GET", NEARBY, "Connection: close"))
    assert wire.reply()[0] == 200
    assert wire.incoming.read() == b""


def test_pipelined_replies_keep_their_order(wire):
    # A booking waits for the disk, and the lookup behind it does not.
    pair = wire.post(TRIPS, booking()) + wire.head("GET", "/v1/drivers/nobody")
    wire.socket.sendall(pair * 50)
    assert [wire.reply()[0] for _ in range(100)] == [201, 404] * 50


def test_a_request_may_come_a_byte_at_a_time(server, wire):
    for byte in wire.post(LOCATIONS, fix("d")):
        wire.socket.sendall(bytes([byte]))
    assert wire.reply()[0] == 200
    assert server.driver("d")


def test_a_chunked_body(server):
    text = json.dumps(fix("d")).encode()
    with closing(server.connect()) as connection:
        connection.request("POST", LOCATIONS, (text[n : n + 7] for n in range(0, len(text), 7)))
        assert Reply(connection.getresponse()).json()["acknowledged"]
    assert server.driver("d")


def test_expect_100_continue(wire):
    text = json.dumps(fix("d")).encode()
    head = wire.head("POST", LOCATIONS, f"Content-Length: {len(text)}", "Expect: 100-continue")
    wire.socket.sendall(head)
    assert wire.reply()[0] == 100
    wire.socket.sendall(text)
    assert wire.reply()[0] == 200


def test_a_huge_body_is_refused_before_it_is_sent(wire):
    head = wire.head("POST", LOCATIONS, f"Content-Length: {2**32}", "Expect: 100-continue")
    wire.socket.sendall(head)
    assert wire.reply()[0] == 413


def test_what_is_not_http_gets_400_and_is_closed(wire):
    wire.socket.sendall(b"hello there\r\n\r\n")
    assert wire.reply()[0] == 400
    assert wire.incoming.read() == b""


@pytest.mark.parametrize("path", [LOCATIONS, TRIPS])
def test_a_body_that_is_not_a_json_object_is_a_problem(server, path):
    for body in (b"", b"{", b"[]", b"null", b'{"driver_uuid":"\xff"}'):
        assert server.post(path, body).problem(400)


def test_a_client_may_leave_while_its_reply_is_held(server, events):
    stream = events(server)
    with closing(server.connect()) as connection:
        connection.request("POST", TRIPS, json.dumps(booking()), {"Prefer": "wait=20"})
        trip = stream.next()["trip_uuid"]
    server.ping("d")
    assert server.await_trip(trip, state="OFFERED")["offered_driver"] == "d"


def test_a_held_http2_stream_does_not_block_the_others(http2):
    def post(path, body, headers=None):
        return http2.send("POST", path, [json.dumps(body).encode()], headers)

    held = post(TRIPS, booking(), {"prefer": "wait=20"})
    assert json.loads(http2.reply(http2.send("GET", NEARBY)).body)["drivers"] == []
    assert http2.reply(post(LOCATIONS, fix("d"))).headers[":status"] == "200"
    reply = http2.reply(held)
    assert reply.headers[":status"] == "201"
    assert json.loads(reply.body)["offered_driver"] == "d"


def test_an_http2_stream_may_be_reset_while_its_reply_is_held(server, http2, events):
    stream = events(server)
    held = http2.send("POST", TRIPS, [json.dumps(booking()).encode()], {"prefer": "wait=20"})
    http2.reply(http2.send("GET", NEARBY))
    trip = stream.next()["trip_uuid"]
    http2.cancel(held)
    http2.reply(http2.send("GET", NEARBY))
    server.ping("d")
    server.await_trip(trip, state="OFFERED")
    assert http2.reply(http2.send("GET", NEARBY)).headers[":status"] == "200"


def test_an_http2_reply_larger_than_the_flow_window(server, http2):
    server.ping_all([fix(f"d{n}") for n in range(3000)])
    assert len(json.loads(http2.reply(http2.send("GET", NEARBY)).body)["drivers"]) == 3000


@pytest.mark.parametrize(
    "version", ["--http1.0", "--http1.1", "--http2", "--http2-prior-knowledge"]
)
def test_curl_takes_a_ride(server, version):
    def curl(path, *options):
        command = ["curl", "-q", "-sS", "--fail-with-body", version, *options, server.url + path]
        return json.loads(subprocess.check_output(command, timeout=PATIENCE_S))

    assert curl(LOCATIONS, "-d", json.dumps(fix("d")))["acknowledged"]
    assert ids(curl(NEARBY)["drivers"]) == ["d"]
    assert curl(f"/ride?rider=r&lat={HERE[0]}&lng={HERE[1]}", "-X", "POST")["driver"] == "d"


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://localhost.example"},
        {"Origin": "null"},
        {"Host": "other.example"},
        {"Host": "127.0.0.1.example"},
    ],
    ids=str,
)
def test_a_page_from_another_site_is_refused(server, headers):
    assert server.post(LOCATIONS, fix("d"), headers).problem(403)
    assert server.driver("d") is None
    assert server.request("GET", "/driver?id=d", headers={**UPGRADE, **headers}).status == 403


def test_a_foreign_origin_is_refused_over_http2(http2):
    stream = http2.send("GET", NEARBY, headers={"origin": "https://other.example"})
    assert http2.reply(stream).headers[":status"] == "403"


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_the_servers_own_origin_is_welcome(server, name):
    host = f"{name}:{server.port}"
    assert (
        server.post(LOCATIONS, fix("d"), {"Host": host, "Origin": f"http://{host}"}).status == 200
    )
