"""Clients of a ring: a plain one, and a city's traffic from clients that retry."""

import contextlib
import http.client
import json
import random
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, Self

from throwaway import PATIENCE_S, wait_until

Point = tuple[float, float]
Json = dict[str, Any]

TRIPS = "/v1/dispatch/trips"
LOCATIONS = "/v1/drivers/locations"
DEADLINE_S = 5
TRY_S = 1.5
RETRY_AFTER_S = 0.1


def where(at: Point) -> str:
    return f"latitude={at[0]}&longitude={at[1]}"


def fix(driver: str, at: Point) -> Json:
    return {"driver_uuid": driver, "latitude": at[0], "longitude": at[1]}


def booking(rider: str, at: Point) -> Json:
    return {"rider_uuid": rider, "pickup_location": {"latitude": at[0], "longitude": at[1]}}


class Client:
    """Makes a new connection for each call."""

    def __init__(self, host: str, port: int) -> None:
        self.host, self.port = host, port

    def call(
        self, path: str, body: Json | None = None, key: str = "", timeout_s: float = PATIENCE_S
    ) -> tuple[int, bytes]:
        """A POST if there is a body, or else a GET."""
        headers = {"Content-Type": "application/json"} | ({"Idempotency-Key": key} if key else {})
        connection = http.client.HTTPConnection(self.host, self.port, timeout=timeout_s)
        with contextlib.closing(connection):
            text = json.dumps(body).encode() if body else None
            connection.request("POST" if body else "GET", path, text, headers)
            reply = connection.getresponse()
            return reply.status, reply.read()

    def post(self, path: str, body: Json | None) -> Json:
        status, text = self.call(path, body)
        if status >= 300:
            raise RuntimeError(f"{path}: {status} {text[:300]!r}")
        return dict(json.loads(text))

    def get(self, path: str) -> Json:
        return self.post(path, None)

    def ping(self, drivers: Sequence[str], at: Point, **fields: str) -> None:
        reply = self.post(LOCATIONS, {"locations": [fix(each, at) | fields for each in drivers]})
        if reply.get("rejected"):
            raise RuntimeError(f"pings were refused: {reply['rejected'][0]}")

    def search(self, at: Point) -> tuple[set[str], bool]:
        """The drivers nearby, and whether the search was partial."""
        found = self.get(f"/v1/drivers/nearby?{where(at)}")
        return {driver["driver_uuid"] for driver in found["drivers"]}, "partial" in found

    def book(self, rider: str, at: Point, **members: str) -> str:
        return str(self.post(TRIPS, booking(rider, at) | members)["trip_uuid"])

    def trip(self, trip: str) -> Json:
        return self.get(f"{TRIPS}/{trip}")

    def await_offer(self, trip: str) -> str:
        wait_until(lambda: self.trip(trip)["offered_driver"], f"an offer for {trip}")
        return str(self.trip(trip)["offered_driver"])

    def step(self, trip: str, driver: str, *steps: str) -> None:
        for step in steps:
            self.post(f"{TRIPS}/{trip}/{step}", {"driver_uuid": driver})


@dataclass(frozen=True)
class Outcome:
    """Of one request, with all its tries."""

    path: str
    started: float
    seconds: float
    troubles: list[str]  # Of the tries that failed.
    status: int
    is_expected: bool

    def is_success(self) -> bool:
        return self.is_expected and self.seconds <= DEADLINE_S


class Traffic:
    """Pings, searches and whole rides around some places, for as long as the `with` lasts.

    They start on a schedule, however slow the replies are. A request is repeated, a booking with
    its key, after a 5xx, a broken connection or TRY_S of silence. It goes on past DEADLINE_S, so
    that its ride ends, but then it has failed. Leaving the block waits for the rides under way."""

    DRIVERS_PER_PLACE = 10
    PING_INTERVAL_S = 4

    def __init__(
        self, client: Client, places: Sequence[Point], rides_per_s: float, searches_per_s: float
    ) -> None:
        self.client, self.places = client, places
        self.outcomes: list[Outcome] = []
        self.trips: list[str] = []
        self.partial_searches = 0
        self._drivers = len(places) * self.DRIVERS_PER_PLACE
        self._rates = rides_per_s, searches_per_s
        self._pool = ThreadPoolExecutor(2000)
        self._no_more_rides, self._no_more_pings = threading.Event(), threading.Event()
        self._is_abandoned = False

    def __enter__(self) -> Self:
        for driver in range(self._drivers):
            self._ping(driver)
        pings_per_s, submit = self._drivers / self.PING_INTERVAL_S, self._pool.submit
        self._schedules = [
            submit(self._repeat, self._ride, self._rates[0], self._no_more_rides),
            submit(self._repeat, self._search, self._rates[1], self._no_more_rides),
            submit(self._repeat, self._ping, pings_per_s, self._no_more_pings),
        ]
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._is_abandoned = failure is not None
        self._no_more_rides.set()
        wait(self._schedules[:1])
        self._no_more_pings.set()
        self._pool.shutdown()
        if not failure:
            for schedule in self._schedules:
                schedule.result()

    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if not outcome.is_success()]

    def _repeat(self, work: Callable[[int], None], per_s: float, stop: threading.Event) -> None:
        start, jobs = time.monotonic(), list[Future[None]]()
        while not stop.wait(start + len(jobs) / per_s - time.monotonic()):
            jobs.append(self._pool.submit(work, len(jobs)))
        wait(jobs)
        for job in jobs:
            job.result()

    def _ask(
        self, path: str, body: Json | None = None, key: str = "", expected: Sequence[int] = (200,)
    ) -> Json:
        started, troubles = time.monotonic(), list[str]()
        while not self._is_abandoned and time.monotonic() < started + PATIENCE_S:
            try:
                status, text = self.client.call(path, body, key, TRY_S)
            except (OSError, http.client.HTTPException) as error:
                troubles.append(repr(error))
            else:
                if status < 500:
                    seconds = time.monotonic() - started
                    self.outcomes.append(
                        Outcome(path, started, seconds, troubles, status, status in expected)
                    )
                    return dict(json.loads(text))
                troubles.append(f"{status} {text[-100:]!r}")
            time.sleep(RETRY_AFTER_S)
        raise RuntimeError(f"{path} was never answered: {troubles[-3:]}")

    def _near(self, number: int) -> Point:
        """Within 300 m of one of the places, to its north or south."""
        lat, lng = self.places[number % len(self.places)]
        return lat + random.uniform(-0.0027, 0.0027), lng

    def _ping(self, number: int) -> None:
        driver = number % self._drivers
        self._ask(LOCATIONS, fix(f"driver-{driver}", self._near(driver)))

    def _search(self, number: int) -> None:
        found = self._ask(f"/v1/drivers/nearby?{where(self._near(number))}")
        self.partial_searches += "partial" in found

    def _ride(self, number: int) -> None:
        rider = f"rider-{number}"
        trip = self._ask(TRIPS, booking(rider, self._near(number)), rider, [201])["trip_uuid"]
        self.trips.append(trip)
        path, give_up = f"{TRIPS}/{trip}", time.monotonic() + PATIENCE_S
        while time.monotonic() < give_up:
            time.sleep(0.5)
            driver = {"driver_uuid": self._ask(path).get("offered_driver")}
            # An offer may run out while its acceptance is on the way.
            if driver["driver_uuid"] and "state" in self._ask(
                f"{path}/accept", driver, expected=[200, 409]
            ):
                for step in ("arrive", "start", "complete"):
                    time.sleep(0.3)
                    self._ask(f"{path}/{step}", driver)
                return
        raise RuntimeError(f"{trip} got no driver")
