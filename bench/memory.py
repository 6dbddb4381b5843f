"""What drivers, sockets and trips take in resident memory, and how soon a full server is back."""

import time
from collections.abc import Iterator

import world
from harness import MB, NO_TIMEOUTS, Case, Hailer, Scale, allow_open_files, require
from report import Figure
from wire import Http, WebSocket

SHORT_ID, UUID = len("d-1234567"), 36


def drivers(scale: Scale) -> Iterator[Figure]:
    """Growth in resident memory for each of 1,500,000 drivers, all tables included."""
    count = scale(1_500_000, 50_000)
    for id_len in (SHORT_ID, UUID):
        with Hailer(*NO_TIMEOUTS) as hailer:
            empty = hailer.rss_bytes()
            for city in world.cities(count, id_len):
                world.put_on_map(hailer, city)
            each = (hailer.rss_bytes() - empty) / count
            limit = 128 + id_len - SHORT_ID
            yield Figure(f"A driver with an id of {id_len} bytes", each, "B", at_most=limit)


def sockets(scale: Scale) -> Iterator[Figure]:
    """Growth in resident memory for each of 10,000 idle WebSockets, the kernel's share aside."""
    count = scale(10_000, 1000)
    allow_open_files(count)
    for role, target in {"driver": "/driver?id=d-{:07}", "rider": "/rider?lat=41&lng=29"}.items():
        with Hailer() as hailer:
            empty = hailer.rss_bytes()
            phones = [WebSocket(hailer, target.format(number)) for number in range(count)]
            each = (hailer.rss_bytes() - empty) / len(phones)
            del phones
            yield Figure(f"A {role}'s socket", each, "B", at_most=2048)


def trips(scale: Scale) -> Iterator[Figure]:
    """1,000,000 trips in transit, with their drivers on the map; then kill -9 and a restart, timed
    until the server answers for a trip. The store is still in the kernel's page cache."""
    count = scale(1_000_000, 10_000)
    with Hailer(*NO_TIMEOUTS) as hailer:
        samples = []
        for city in world.cities(count):
            http = Http(hailer)
            world.put_on_map(hailer, city)
            booked = world.book(http, [(driver.lat, driver.lng) for driver in city])
            world.advance(http, booked, "accept", "arrive", "start")
            samples += [world.read(trip) for trip, _ in (booked[0], booked[-1])]
        yield Figure(f"{count:,} open trips", hailer.rss_bytes() / MB, "MB", at_most=1000)

        hailer.kill()
        start = time.monotonic()
        hailer.start()
        states = {trip["state"] for trip in Http(hailer).json(samples)}
        yield Figure("Back in service after kill -9", time.monotonic() - start, "s", at_most=10)
        require(states == {"IN_TRANSIT"}, f"after the restart, trips are {states}")
        peak = hailer.rss_bytes(peak=True) / MB
        yield Figure("Memory at its peak during the restart", peak, "MB", at_most=1000)


CASES: list[Case] = [drivers, sockets, trips]
