"""Shedding, as clients see it. The rules and their timing are in the governor's unit tests.

No load is sure to be too much for every machine. So these tests stop matching instead, behind an
OSRM that does not answer, and the queue stands for as long as they like.
"""

import json
import socket

import pytest

from harness import HERE, LOCATIONS, PATIENCE_S, TRIPS, booking, eventually, fix, moved, place
from scrape import Scrape

NEARBY = "/v1/drivers/nearby"
STUCK, DESERT = moved(HERE, north=100_000), moved(HERE, north=200_000)


def is_shedding(server):
    return server.get(NEARBY, **place(HERE)).status == 503


def send_crowd(server, trip):
    """A thousand reads of a trip, of which none may be shed."""
    request = f"GET {TRIPS}/{trip} HTTP/1.1\r\nHost: localhost\r\n"
    with socket.create_connection(("127.0.0.1", server.port), PATIENCE_S) as connection:
        requests = f"{request}\r\n" * 999 + f"{request}Connection: close\r\n\r\n"
        connection.sendall(requests.encode())
        with connection.makefile("rb") as replies:
            assert replies.read().count(b"HTTP/1.1 200") == 1000


class Jam:
    """A server with one trip accepted, a round that waits for OSRM, and a rider behind it."""

    def __init__(self, serve, cleanup):
        self.server = server = serve("--driver-ttl", "120s", "--offer-timeout", "120s")
        self.trip = server.trip_in("ACCEPTED")
        server.stop()
        self.osrm = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.osrm.settimeout(PATIENCE_S)
        url = f"http://127.0.0.1:{self.osrm.getsockname()[1]}"
        server.flags += ["--osrm", url, "--osrm-timeout", "60s", "--overload-delay", "200ms"]
        server.start()
        server.book("first", STUCK)
        server.ping("near the first", STUCK)
        self.call = cleanup.enter_context(self.osrm.accept()[0])
        server.book("second", DESERT)

    def overload(self):
        eventually(lambda: send_crowd(self.server, self.trip) or is_shedding(self.server))

    def end(self):
        self.osrm.close()
        self.call.close()
        eventually(lambda: "the server is no longer overloaded" in self.server.log)


@pytest.fixture
def jam(serve, cleanup):
    return Jam(serve, cleanup)


def test_searches_and_bookings_are_shed_while_a_trip_goes_on(jam, websocket):
    server = jam.server
    phone = websocket(server, "/driver?id=driver")
    jam.overload()

    for refused in server.get(NEARBY, **place(HERE)), server.post(TRIPS, booking("third", DESERT)):
        assert refused.problem(503).startswith("overloaded")
        assert refused.headers["Retry-After"] == "1"
    rider = websocket(server, f"/rider?lat={HERE[0]}&lng={HERE[1]}")
    assert rider.next(type="error")["status"] == 503
    eventually(lambda: "the server is overloaded" in server.log)
    assert server.get("/readyz").status == 200
    seen = Scrape(server)
    assert seen("hailer_shedding") == seen("hailer_shed_total", work="booking") == 1
    assert seen("hailer_queue_delay_seconds", queue="match") >= 0.2

    assert server.post(LOCATIONS, fix("driver")).json()["next_reporting_interval_seconds"] == 12
    phone.send(lat=HERE[0], lng=HERE[1])
    assert phone.next(type="pace")["next_reporting_interval_seconds"] == 12
    websocket(server, f"/rider?trip={jam.trip}").until(lambda message: message.get("drivers"))
    for step in "arrive", "start", "complete":
        server.step(jam.trip, step, "driver").json()
    server.await_trip(jam.trip, state="BILLED")
    assert server.get("/healthz").status == 200
    assert len(server.stored_rows("request")) == 3

    jam.end()
    assert not is_shedding(server)
    assert rider.until(lambda message: "drivers" in message)
    phone.send(lat=HERE[0], lng=HERE[1])
    assert phone.next(type="pace")["next_reporting_interval_seconds"] == 4
    server.book("third", DESERT)


def test_the_load_generator_counts_what_is_shed(jam, hailer):
    jam.overload()
    load = ("--drivers", 10, "--rate", 50, "--searches", 50, "--duration", "500ms", "--json")
    done = hailer("load", "--url", jam.server.url, *load)
    assert done.returncode == 0, done.stdout + done.stderr
    got = json.loads(done.stdout)
    assert got["shed_bookings"] >= got["turned_away"] == got["requests"] > 0
    assert got["shed_searches"] > 0
    assert (got["booked"], got["searches"], got["unfinished"], got["errors"]) == (0, 0, 0, [])
