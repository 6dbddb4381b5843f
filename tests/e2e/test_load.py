"""`hailer load` against a live server."""

import contextlib
import json
import socket
import socketserver
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import HERE, eventually, moved

HEADER = "pickup_time,dropoff_time,pickup_lat,pickup_lon,dropoff_lat,dropoff_lon\n"
MORNING = 1362124800
SMALL_CITY = ("--drivers", 200, "--rate", 40, "--duration", "1s", "--speedup", 2000)


def summary(done, code=0):
    assert done.returncode == code, done.stdout + done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def trip_file(tmp_path):
    """trip_file((pickup, dropoff), …) writes rides of half an hour, a minute apart."""

    def write(*rides):
        path = tmp_path / "trips.csv"
        rows = (
            (MORNING + 60 * minute, MORNING + 60 * minute + 1800, *pickup, *dropoff)
            for minute, (pickup, dropoff) in enumerate(rides)
        )
        path.write_text(HEADER + "".join(",".join(map(str, row)) + "\n" for row in rows))
        return path

    return write


class Relay(socketserver.ThreadingTCPServer):
    """Passes bytes to a server, and cuts a connection instead of passing a reply it dislikes."""

    daemon_threads = True

    def __init__(self, port, dislikes):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port, self.dislikes = port, dislikes
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @staticmethod
    def pump(source, sink, dislikes):
        with contextlib.suppress(OSError):
            while (data := source.recv(65536)) and not dislikes(data):
                sink.sendall(data)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def finish_request(self, request, _):
        address = ("127.0.0.1", self.port)
        with contextlib.suppress(OSError), socket.create_connection(address) as upstream:
            forward = (request, upstream, lambda _: False)
            threading.Thread(target=self.pump, args=forward, daemon=True).start()
            self.pump(upstream, request, self.dislikes)


@pytest.fixture
def relay(server, cleanup):
    def start(dislikes):
        started = cleanup.enter_context(Relay(server.port, dislikes))
        cleanup.callback(started.shutdown)
        return started

    return start


def test_generated_cities_are_driven_to_the_last_bill(hailer, server):
    got = summary(hailer("load", "--url", server.url, *SMALL_CITY, "--cities", 3, "--json"))
    trips = got["requests"]
    assert trips > 20
    assert got["booked"] == got["offered"] == got["billed"] == trips
    assert got["steps"] == got["latency_ms"]["step"]["count"] == 4 * trips
    assert got["errors"] == []
    assert got["pings"] >= 200 + 2 * trips
    assert len(server.stored_rows("payment")) == trips


def test_a_long_ride_at_any_speed_breaks_no_ping_rule(hailer, server, trip_file):
    path = trip_file((HERE, moved(HERE, north=30_000)))
    done = hailer("load", "--url", server.url, "--trips", path, "--drivers", 1, "--speedup", 5000)
    assert done.returncode == 0, done.stderr
    assert "1 requested: 1 billed (100.0%)" in done.stdout
    assert " 0 refused, 0 lost" in done.stdout


def test_a_rider_out_of_reach_ends_unfulfilled(hailer, serve, trip_file):
    server = serve("--search-timeout", "1s")
    far = moved(HERE, north=90_000)
    path = trip_file((HERE, moved(HERE, east=500)), (far, moved(far, east=500)))
    flags = ("--trips", path, "--drivers", 1, "--speedup", 5000, "--json")
    got = summary(hailer("load", "--url", server.url, *flags))
    assert (got["billed"], got["unfulfilled"], got["unfinished"]) == (1, 1, 0)


def test_an_unfinished_trip_fails_the_run(hailer, server, trip_file):
    far = moved(HERE, north=90_000)
    path = trip_file((HERE, moved(HERE, east=500)), (far, moved(far, east=500)))
    flags = ("--trips", path, "--drivers", 1, "--speedup", 5000, "--patience", "2s", "--json")
    done = hailer("load", "--url", server.url, *flags)
    assert summary(done, code=1)["unfinished"] == 1
    assert "--patience" in done.stderr


def test_a_stranger_who_ignores_offers_only_delays_a_trip(hailer, serve, trip_file):
    server = serve("--offer-timeout", "2s", "--driver-ttl", "120s")
    under_way = server.trip_in("IN_TRANSIT", "busy")
    server.ping("asleep")
    path = trip_file(*[(HERE, moved(HERE, east=500))] * 3)
    flags = ("--trips", path, "--drivers", 2, "--speedup", 2000, "--json")
    got = summary(hailer("load", "--url", server.url, *flags))
    assert got["requests"] == got["billed"] == 3
    assert server.trip(under_way)["state"] == "IN_TRANSIT"


def test_a_trip_left_waiting_is_served_but_not_counted(hailer, server):
    left_over = server.book("stranger", (41.015, 28.98))
    flags = ("--drivers", 5, "--rate", 0, "--duration", "3s", "--speedup", 2000, "--json")
    got = summary(hailer("load", "--url", server.url, *flags))
    assert (got["requests"], got["billed"], got["steps"]) == (0, 0, 4)
    server.await_trip(left_over, state="BILLED")


def test_two_runs_share_a_server(hailer, serve):
    server = serve("--offer-timeout", "1s", "--driver-ttl", "2s")
    flags = ("load", "--url", server.url, *SMALL_CITY, "--ping-interval", "500ms", "--json")
    with ThreadPoolExecutor() as pool:
        runs = [summary(done) for done in pool.map(lambda _: hailer(*flags), range(2))]
    assert all(got["billed"] == got["requests"] > 0 for got in runs)
    assert len(server.stored_rows("payment")) == sum(got["billed"] for got in runs)


def test_lost_replies_and_events_book_and_bill_nothing_twice(hailer, server, relay):
    victims = [b"HTTP/1.1 201", b'"IN_TRANSIT"', b'"BILLED"']

    def first_of_each_kind(data):
        found = next((victim for victim in victims if victim in data), None)
        if found:
            victims.remove(found)
        return found

    got = summary(hailer("load", "--url", relay(first_of_each_kind).url, *SMALL_CITY, "--json"))
    assert {"booking", "event stream"} <= {error["what"] for error in got["errors"]}
    assert got["billed"] == got["requests"]
    assert len(server.stored_rows("request")) == len(server.stored_rows("payment")) == got["billed"]


def test_a_run_outlives_a_crash_of_the_server(hailer, server, relay):
    between = relay(lambda _: False)
    flags = ("--url", between.url, *SMALL_CITY, "--ping-interval", "200ms", "--json")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(hailer, "load", *flags)
        eventually(lambda: server.stored_rows("payment"))
        server.kill()
        server.start()
        between.port = server.port
        got = summary(running.result())
    assert got["billed"] == got["requests"] == len(server.stored_rows("request"))


def test_a_stall_counts_as_latency(hailer, server, relay):
    stalls = [0.5]

    def hold_first_booking(data):
        if b"HTTP/1.1 201" in data and stalls:
            time.sleep(stalls.pop())

    got = summary(hailer("load", "--url", relay(hold_first_booking).url, *SMALL_CITY, "--json"))
    assert got["latency_ms"]["booking"]["max"] >= 500


def test_traces_replay_as_pings_and_refusals_are_counted(hailer, server, tmp_path):
    steady = [moved(HERE, north=100 * step) for step in range(6)]
    glitches = [HERE, moved(HERE, east=50_000), HERE, moved(HERE, north=70_000), HERE]
    rows = (f'{MORNING},"{[[lng, lat] for lat, lng in trace]}"\n' for trace in (steady, glitches))
    path = tmp_path / "traces.csv"
    path.write_text("TIMESTAMP,POLYLINE\n" + "".join(rows))

    got = summary(hailer("load", "--url", server.url, "--trips", path, "--speedup", 300, "--json"))
    assert (got["pings"], got["pings_refused"], got["requests"]) == (9, 2, 0)
    assert [(error["what"], error["count"]) for error in got["errors"]] == [("ping refused", 2)]
    assert len(server.nearby(steady[-1], radius_meters=1)) == 1


def test_nothing_listening_is_said_plainly(hailer):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        done = hailer("load", "--url", f"http://{address}")
    assert (done.returncode, done.stdout) == (1, "")
    assert f"{address}: connection refused" in done.stderr


def test_a_server_that_dies_ends_the_run(hailer, server):
    flags = ("--duration", "600s", "--ping-interval", "100ms", "--patience", "2s", "--json")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(hailer, "load", "--url", server.url, "--drivers", 50, *flags)
        eventually(lambda: server.stored_rows("request"))
        server.kill()
        done = running.result()
    assert summary(done, code=1)["pings_lost"] > 0
    assert "has not answered" in done.stderr


@pytest.mark.parametrize(
    "flags", [("--drivers", "0"), ("--speedup", "0"), ("--url", "https://127.0.0.1/v1")]
)
def test_wrong_options_are_refused(hailer, server, flags):
    done = hailer("load", *flags, env={"HAILER_URL": server.url})
    assert done.returncode == 2
    assert flags[1] in done.stderr
