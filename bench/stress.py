"""Lopsided loads. None may stall the loop for more than 20 ms, or cost more than its work explains.

Each runs three times on a fresh server: at a tenth of its size and at full size for the CPU, then
at full size under the prober, whose requests would otherwise count as cost.
"""

import json
import math
import random
import time
from collections.abc import Callable, Iterator
from functools import cache, partial

import world
from harness import NO_TIMEOUTS, Case, Hailer, Scale, require
from probe import longest_stall
from report import Figure
from wire import Grpc, Http, chunks

STALL_MAX_MS = 20
# Ten times the data misses the caches more often. Quadratic work would show as 10.
GROWTH_MAX = 2

Work = Callable[[], object]


def stall_figure(hailer: Hailer, work: Work, limit_ms: float | None) -> Figure:
    stall = longest_stall(hailer, work)
    note = f"at most {stall.loop_cpu_ms:.1f} ms of the loop's CPU in one probe"
    return Figure("Longest stall", stall.wait_ms, "ms", at_most=limit_ms, note=note)


def stress(
    prepare: Callable[[Hailer, int], Work],
    size: int,
    unit: str,
    *flags: str,
    work_grows: bool = True,
) -> Iterator[Figure]:
    """`prepare` sets a server up for one size, and returns what is to be measured."""
    seconds = []
    for each in (size // 10, size):
        with Hailer(*(flags or NO_TIMEOUTS)) as hailer:
            seconds.append(hailer.cpu_of(prepare(hailer, each)))
        yield Figure(f"Server CPU with {each:,} {unit}", seconds[-1] * 1000, "ms")
    growth = seconds[1] / seconds[0] / (10 if work_grows else 1)
    yield Figure("Growth in cost over growth in work", growth, "x", at_most=GROWTH_MAX)
    with Hailer(*(flags or NO_TIMEOUTS)) as hailer:
        yield stall_figure(hailer, prepare(hailer, size), STALL_MAX_MS)


def idle(scale: Scale) -> Iterator[Figure]:
    """The prober alone, asking /healthz back to back: the floor under the stalls that follow."""
    with Hailer() as hailer:
        yield stall_figure(hailer, partial(time.sleep, scale(3, 1)), None)


def fleet_batches(drivers: int) -> list[bytes]:
    return [batch for city in world.cities(drivers) for batch in world.batches(city)]


def fleet(scale: Scale) -> Iterator[Figure]:
    """6,000,000 drivers come online and then ping again, in gRPC batches of 1,000."""
    encoded = cache(fleet_batches)

    def prepare(hailer: Hailer, drivers: int) -> Work:
        return partial(Grpc(hailer).ask, encoded(drivers) * 2)

    yield from stress(prepare, scale(6_000_000, 100_000), "drivers")


def hexagon(scale: Scale) -> Iterator[Figure]:
    """50,000 drivers within 200 m come online and move; then come 100 searches for the nearest 10,
    10 for all within 2 km, and 100 bookings."""
    lot = (0.002, 0.002)

    def prepare(hailer: Hailer, count: int) -> Work:
        drivers = world.drivers_at(world.scatter(count, box=lot))
        batches = world.batches(drivers) + world.batches([driver.drive() for driver in drivers])
        points = world.scatter(100, box=lot)
        searches = [world.nearby(at, 3000, 10) for at in points]
        searches += [world.nearby(at, 2000) for at in points[:10]]

        def work() -> None:
            Grpc(hailer).ask(batches)
            Http(hailer).ask(searches, 1)
            world.book(Http(hailer), points)

        return work

    yield from stress(prepare, scale(50_000, 5000), "drivers")


def gate(scale: Scale) -> Iterator[Figure]:
    """5,000 riders book from one point at once, with twice as many drivers within 3 km."""

    def prepare(hailer: Hailer, riders: int) -> Work:
        world.put_on_map(hailer, world.drivers_at(world.scatter(2 * riders, box=(0.03, 0.04))))
        bookings = [world.booking(rider, world.ISTANBUL) for rider in range(riders)]
        lines = {Http(hailer): some for some in chunks(bookings, 50)}

        def work() -> None:
            for http, some in lines.items():
                http.send(b"".join(some))
            replies = [http.reply() for http, some in lines.items() for _ in some]
            drivers = {json.loads(reply)["offered_driver"] for reply in replies} - {None}
            require(len(drivers) == riders, f"{riders:,} riders got {len(drivers):,} drivers")

        return work

    yield from stress(prepare, scale(5000, 500), "riders")


def waiting(scale: Scale) -> Iterator[Figure]:
    """20,000 riders book in a city with no driver, and wait for 3 s."""

    def prepare(hailer: Hailer, riders: int) -> Work:
        def work() -> None:
            world.book(Http(hailer), world.scatter(riders), wait=False)
            time.sleep(scale(3, 1))

        return work

    yield from stress(prepare, scale(20_000, 2000), "riders")


def sea(scale: Scale) -> Iterator[Figure]:
    """1,000 searches of 50 km over the empty Atlantic, with 100,000 drivers elsewhere."""
    encoded = fleet_batches(scale(100_000, 10_000))

    def prepare(hailer: Hailer, area_km2: int) -> Work:
        Grpc(hailer).ask(encoded)
        radius_m = int(math.sqrt(area_km2 / math.pi) * 1000)
        points = world.scatter(1000, (30, -40), (10, 10))
        return partial(Http(hailer).ask, [world.nearby(at, radius_m) for at in points], 1)

    yield from stress(prepare, int(math.pi * 50**2), "km² a search")


def expiry(scale: Scale) -> Iterator[Figure]:
    """1,000,000 drivers fall silent together, expire after 1 s, and are swept away."""
    encoded = cache(fleet_batches)

    def prepare(hailer: Hailer, drivers: int) -> Work:
        Grpc(hailer).ask(encoded(drivers))

        def work() -> None:
            # Nothing shows when the sweep is done. It starts 7 s on, at about 80,000 a second.
            time.sleep(scale(8 + drivers // 75_000, 2))
            [found] = Http(hailer).json([world.nearby(world.ISTANBUL, 50_000)])
            require(not found["drivers"], "silent drivers are still on the map")

        return work

    yield from stress(prepare, scale(1_000_000, 100_000), "drivers", "--driver-ttl", "1s")


def history(scale: Scale) -> Iterator[Figure]:
    """The same work on a store with 15,000 closed trips and with 150,000: 5,000 new trips, from
    booking to bill, and 5,000 reads of old ones. Before it, a restart after kill -9."""
    count = scale(5000, 500)
    restarts: dict[int, float] = {}

    def prepare(hailer: Hailer, closed: int) -> Work:
        old = []
        for pickups in chunks(world.scatter(closed), 1000):
            booked = world.book(Http(hailer), pickups, wait=False)
            world.cancel(Http(hailer), booked)
            old += [world.read(trip) for trip, _ in booked]
        hailer.kill()
        start = time.monotonic()
        hailer.start()
        restarts[closed] = time.monotonic() - start
        world.put_on_map(hailer, world.drivers_at(world.scatter(world.CITY_DRIVERS)))

        def work() -> None:
            http = Http(hailer)
            booked = world.book(http, world.search_points(count))
            world.advance(http, booked, "accept", "arrive", "start", "complete")
            world.await_billed(http, booked)
            http.ask(random.choices(old, k=count))

        return work

    yield from stress(prepare, scale(150_000, 5000), "closed trips", work_grows=False)
    for closed, seconds in restarts.items():
        yield Figure(f"Restart with {closed:,} closed trips", seconds * 1000, "ms")


CASES: list[Case] = [idle, fleet, hexagon, gate, waiting, sea, expiry, history]
