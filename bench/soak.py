"""Twenty minutes in which every driver, socket, trip and place is new: nothing may pile up."""

import itertools
import socket
import statistics
import struct
import time
from collections.abc import Iterator
from dataclasses import dataclass

import world
from generator import Generator
from harness import MB, Case, Hailer, Scale, wait_until
from report import Figure
from wire import Connection, Http, WebSocket, get

DRIVERS, RIDERS, TRIPS = 40, 20, 24  # In each town.
TOWN_SECONDS = 1
# What is abandoned must end well within the run, and a busy machine must not end the rest.
FLAGS = ["--search-timeout=30s", "--silent-driver-timeout=30s", "--overload-delay=3600s"]


@dataclass
class Sample:
    seconds: float
    rss_bytes: int
    descriptors: int


def count_descriptors(hailer: Hailer) -> int:
    return sum(1 for _ in (hailer.proc / "fd").iterdir())


def hang_up(connections: list[Connection]) -> None:
    """Every other one with a reset, as when a phone loses its network."""
    for connection in connections[::2]:
        connection.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    for connection in connections:
        connection.socket.close()


def visit_town(hailer: Hailer, number: int) -> int:
    """Brings a town to life, and deserts it. Returns how many connections that took."""
    points = world.scatter(DRIVERS, world.city_center(number), box=(0.01, 0.01))
    drivers = world.drivers_at(points, number)
    phones = [WebSocket(hailer, f"/driver?id={driver.id}") for driver in drivers]
    for phone, driver in zip(phones, drivers, strict=True):
        phone.send(WebSocket.frame(driver.as_message()))
    for phone in phones:
        phone.sync()
    riders = [WebSocket(hailer, f"/rider?lat={lat}&lng={lng}") for lat, lng in points[:RIDERS]]
    http, events, half_sent = Http(hailer), Http(hailer), Http(hailer)
    events.send(get("/v1/dispatch/events"))
    half_sent.send(world.booking(0, points[0])[:-10])

    trips = world.book(http, points[:TRIPS])
    riders += [WebSocket(hailer, f"/rider?trip={trip}") for trip, _ in trips]
    finished, cancelled, deserted = trips[0::4], trips[1::4], trips[2::4]  # The rest go unanswered.
    world.advance(http, finished + deserted, "accept")
    world.put_on_map(hailer, [driver.drive() for driver in drivers])
    world.advance(http, finished, "arrive", "start", "complete")
    world.cancel(http, cancelled)
    http.ask([world.nearby(at, 2000) for at in points] + [world.read(trip) for trip, _ in trips])

    connections = [*phones, *riders, http, events, half_sent]
    hang_up(connections)
    return len(connections)


def churn(scale: Scale) -> Iterator[Figure]:
    """One run of `hailer load` after another, each with 10,000 new drivers and 600 requests a
    second. Beside them, each second, a new town of sockets whose trips are finished, cancelled,
    deserted or never accepted. SQLite's caches take up to half the run to fill, so the last quarter
    is held to the third."""
    seconds, towns = scale(1200, 10), itertools.count(1)
    sizes = {"drivers": 10_000, "rate": 600, "searches": 200, "speedup": 600, "patience": "60s"}
    samples: list[Sample] = []
    connections = billed = 0
    with Hailer(*FLAGS) as hailer:
        start = time.monotonic()
        while time.monotonic() < start + seconds:
            with Generator(hailer, scale(40, 2), **sizes) as generator:
                while generator.process.poll() is None:
                    connections += visit_town(hailer, next(towns))
                    time.sleep(TOWN_SECONDS)
                    at = time.monotonic() - start
                    samples.append(Sample(at, hailer.rss_bytes(), count_descriptors(hailer)))
                billed += generator.summary()["billed"]
        yield Figure("Trips billed to `hailer load`", billed)
        yield Figure("Connections opened and dropped", connections)

        quarters = [
            [sample for sample in samples if 4 * sample.seconds // seconds == quarter]
            for quarter in range(4)
        ]
        memory = [statistics.median(s.rss_bytes for s in quarter) / MB for quarter in quarters]
        note = "medians by quarter: " + ", ".join(f"{size:.1f}" for size in memory) + " MB"
        yield Figure("Growth of memory", 100 * (memory[3] / memory[2] - 1), "%", None, 2, note)
        files = [statistics.median_low(s.descriptors for s in quarter) for quarter in quarters]
        note = "medians by quarter: " + ", ".join(map(str, files))
        yield Figure("Growth of descriptors", files[3] - files[2], at_most=0, note=note)

        hailer.process.terminate()
        wait_until(lambda: hailer.process.poll() is not None, "the server to stop")
        yield Figure("The server's exit code", hailer.process.returncode, at_most=0)
        hailer.audit()


CASES: list[Case] = [churn]
