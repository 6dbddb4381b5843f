"""Runs the real executable and speaks plain HTTP to it. Fixtures are in ../conftest.py."""

import contextlib
import http.client
import json
import math
import os
import re
import signal
import sqlite3
import subprocess
import threading
import time
from pathlib import Path
from urllib.parse import urlencode

from mysql_servers import PASSWORD, shard_flags

ROOT = Path(__file__).resolve().parents[2]
HAILER = Path(os.environ.get("HAILER", ROOT / "build/hailer")).resolve()

# How long anything may take before a test gives up. Generous, for sanitizers on a busy machine.
PATIENCE_S = 30
# A slow machine must not look like overload. A test of shedding gives the flag, which wins.
NEVER_SHED = {"HAILER_OVERLOAD_DELAY": "3600s"}

EARTH_RADIUS_M = 6_371_007.18
HERE = (37.774929, -122.419418)
TRIPS = "/v1/dispatch/trips"
LOCATIONS = "/v1/drivers/locations"
STEPS = {
    "accept": "ACCEPTED",
    "arrive": "ARRIVING",
    "start": "IN_TRANSIT",
    "complete": "COMPLETED",
}


def now_ms():
    return int(time.time() * 1000)


def moved(point, north=0, east=0):
    """The point some meters away; good for a few kilometers."""
    lat, lng = point
    meters_per_degree = math.radians(EARTH_RADIUS_M)
    return (
        lat + north / meters_per_degree,
        lng + east / meters_per_degree / math.cos(math.radians(lat)),
    )


def distance_m(a, b):
    lat_a, lng_a, lat_b, lng_b = map(math.radians, (*a, *b))
    haversine = (
        math.sin((lat_b - lat_a) / 2) ** 2
        + math.cos(lat_a) * math.cos(lat_b) * math.sin((lng_b - lng_a) / 2) ** 2
    )
    return 2 * EARTH_RADIUS_M * math.asin(math.sqrt(haversine))


def place(point):
    return {"latitude": point[0], "longitude": point[1]}


def fix(driver, at=HERE, **fields):
    return {"driver_uuid": driver, **place(at), **fields}


def booking(rider="rider", at=HERE, **members):
    return {"rider_uuid": rider, "pickup_location": place(at), **members}


def ids(drivers):
    return [driver["driver_uuid"] for driver in drivers]


def eventually(probe, timeout=PATIENCE_S):
    """Polls until `probe` returns something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (result := probe()):
        assert time.monotonic() < deadline, f"still {result!r} after {timeout} s"
        time.sleep(0.01)
    return result


def environment(extra=None):
    """This process's environment, less any of the developer's own Hailer settings."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("HAILER_")}
    return {**kept, **(extra or {})}


def assert_no_sanitizer_report(log):
    assert not re.search(r"Sanitizer|runtime error:", log), log


def run(*arguments, env=None, timeout=120):
    """Runs a hailer command to its end, and returns the CompletedProcess."""
    done = subprocess.run(
        [HAILER, *map(str, arguments)],
        env=environment(env),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
    )
    assert_no_sanitizer_report(done.stderr)
    return done


class Reply:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.body = response.read()

    def __repr__(self):
        return f"<{self.status} {self.body[:400]!r}>"

    def json(self, status=200):
        """The body of a reply that must have this status."""
        assert self.status == status, self
        return json.loads(self.body)

    def problem(self, status):
        """The `detail` of an error that must have this status."""
        detail = self.json(status)["detail"]
        assert self.headers["Content-Type"] == "application/problem+json"
        assert detail
        return detail


class Server:
    """One `hailer serve` on a free loopback port. It can be stopped, killed and started again."""

    listen = "127.0.0.1:0"

    def __init__(self, data, flags=(), env=None, shards=()):
        self.data = Path(data)
        self.shards = list(shards)
        self.flags = [str(flag) for flag in flags]
        self.env = env
        self.process = None
        self.port = None
        self.log = ""

    @property
    def store_flags(self):
        """What tells any command where this server's store is."""
        return shard_flags(self.shards) or ["--data", self.data]

    @property
    def arguments(self):
        return ["serve", "--listen", self.listen, *self.store_flags, *self.flags]

    def start(self):
        self.log = ""
        self.process = subprocess.Popen(
            [HAILER, *self.arguments],
            env=environment({**NEVER_SHED, **(self.env or {})}),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
        # A pipe and not a file, so that a limit on file sizes leaves the log alone.
        self._log_reader = threading.Thread(target=self._read_log, daemon=True)
        self._log_reader.start()
        self.port = int(eventually(self._announced_port))

    def _read_log(self):
        with self.process.stderr as lines:
            for line in lines:
                self.log += line

    def _announced_port(self):
        assert self._log_reader.is_alive(), f"the server did not start:\n{self.log}"
        found = re.search(r"listening on https?://[\d.]+:(\d+)", self.log)
        return found and found[1]

    def _end(self, signal_number, expected_code):
        self.process.send_signal(signal_number)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(PATIENCE_S)
        self.process.kill()
        code = self.process.wait()
        self._log_reader.join()
        self.process = None
        assert_no_sanitizer_report(self.log)
        assert PASSWORD not in self.log
        assert code == expected_code, self.log

    def stop(self):
        self._end(signal.SIGTERM, 0)

    def kill(self):
        self._end(signal.SIGKILL, -signal.SIGKILL)

    def finish(self):
        """Stops the server if it runs, and requires a clean audit of what it wrote."""
        if self.process:
            self.stop()
        audit = run("audit", *self.store_flags, env=self.env)
        assert audit.returncode == 0, audit.stdout + audit.stderr

    def stored_rows(self, column):
        """The row key of every cell of this column, read from the database itself."""
        if self.shards:
            query = "SELECT row_key FROM schemaless_cells WHERE column_name = %s"
            return [row.decode() for shard in self.shards for (row,) in shard.sql(query, column)]
        uri = (self.data / "hailer.db").as_uri() + "?mode=ro"
        query = "SELECT CAST(row_key AS TEXT) FROM schemaless_cells WHERE column_name = ?"
        with contextlib.closing(sqlite3.connect(uri, uri=True)) as database:
            return [row for (row,) in database.execute(query, [column])]

    # HTTP

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def connect(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        connection.connect()
        return connection

    @staticmethod
    def _send(connection, method, path, body=None, headers=None):
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        typed = {} if body is None else {"Content-Type": "application/json"}
        connection.request(method, path, body, {**typed, **(headers or {})})

    def request(self, method, path, body=None, headers=None):
        """Sends bytes as they are, and any other body as JSON."""
        with contextlib.closing(self.connect()) as connection:
            self._send(connection, method, path, body, headers)
            return Reply(connection.getresponse())

    def get(self, path, **query):
        return self.request("GET", f"{path}?{urlencode(query)}" if query else path)

    def post(self, path, body=None, headers=None):
        return self.request("POST", path, body, headers)

    def post_at_once(self, posts):
        """Sends each (path, body, headers) on its own connection before reading any reply."""
        with contextlib.ExitStack() as stack:
            connections = [stack.enter_context(contextlib.closing(self.connect())) for _ in posts]
            for connection, post in zip(connections, posts, strict=True):
                self._send(connection, "POST", *post)
            return [Reply(connection.getresponse()) for connection in connections]

    # Drivers

    def ping(self, driver, at=HERE, **fields):
        assert self.post(LOCATIONS, fix(driver, at, **fields)).json()["acknowledged"]

    def ping_all(self, fixes):
        for first in range(0, len(fixes), 1000):
            reply = self.post(LOCATIONS, {"locations": fixes[first : first + 1000]}).json()
            assert not reply.get("rejected")

    def nearby(self, at=HERE, **query):
        return self.get("/v1/drivers/nearby", **place(at), **query).json()["drivers"]

    def driver(self, driver):
        """What the server knows of a driver, or None."""
        reply = self.get(f"/v1/drivers/{driver}")
        return None if reply.status == 404 else reply.json()

    def position(self, driver):
        found = self.driver(driver)
        return found and (found["latitude"], found["longitude"])

    # Trips. These take and return ids, except where they say otherwise.

    def book(self, rider="rider", at=HERE, headers=None, **members):
        return self.post(TRIPS, booking(rider, at, **members), headers).json(201)["trip_uuid"]

    def trip(self, trip):
        """The whole trip."""
        return self.get(f"{TRIPS}/{trip}").json()

    def states(self, trip):
        """Every state that the trip has been in, oldest first."""
        cells = self.get(f"{TRIPS}/{trip}/history").json()["cells"]
        return [cell["body"]["state"] for cell in cells]

    def step(self, trip, step, driver=None, **members):
        """The Reply to a step."""
        actor = {"driver_uuid": driver} if driver else {}
        return self.post(f"{TRIPS}/{trip}/{step}", {**actor, **members})

    def await_trip(self, trip, **members):
        """Waits until the trip has these members, and returns the whole trip."""
        deadline = time.monotonic() + PATIENCE_S
        while not members.items() <= (found := self.trip(trip)).items():
            assert time.monotonic() < deadline, f"expected {members}, still {found}"
            time.sleep(0.01)
        return found

    def trip_in(self, state, driver="driver", at=HERE, rider="rider", **members):
        """Puts a driver on the map and takes a new trip with them as far as `state`."""
        self.ping(driver, at)
        trip = self.book(rider, at, **members)
        reached = self.await_trip(trip, offered_driver=driver)["state"]
        for step, next_state in STEPS.items():
            if reached == state:
                return trip
            self.step(trip, step, driver).json()
            reached = next_state
        if state != reached:
            self.await_trip(trip, state=state)
        return trip
