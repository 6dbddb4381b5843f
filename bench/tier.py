"""What the Redis tier costs, how far behind it is, and how long a warm start takes."""

import itertools
import statistics
import time
from collections.abc import Callable, Iterator

import world
from harness import MB, Case, Hailer, Peer, Scale, installed_peers, require
from report import Figure
from wire import Grpc, Http, Resp, command, get

PING_INTERVAL_SECONDS = 4
BATCH = 500
PROBE_KEY = "bench:geo:{sxk9}"


class Fleet:
    """Drivers in cities of 10,000, who go back and forth between two places."""

    def __init__(self, count: int) -> None:
        drivers = [driver for city in world.cities(count) for driver in city]
        self.count = count
        self.rounds = [world.batches([d.drive() for d in drivers], BATCH) for _ in range(2)]

    def run(self, hailer: Hailer, rounds: int, between: Callable[[], None] = lambda: None) -> None:
        """Pings at an even pace."""
        grpc, start = Grpc(hailer), time.monotonic()
        batches = itertools.chain(*itertools.islice(itertools.cycle(self.rounds), rounds))
        for sent, batch in enumerate(batches):
            time.sleep(
                max(0, start + sent * BATCH / self.count * PING_INTERVAL_SECONDS - time.monotonic())
            )
            grpc.ask([batch])
            between()

    def cpu_ns_per_ping(self, hailer: Hailer, rounds: int) -> float:
        self.run(hailer, 1)
        return hailer.cpu_of(lambda: self.run(hailer, rounds)) / rounds / self.count * 1e9


def lags_ms(fleet: Fleet, hailer: Hailer, peer: Peer) -> list[float]:
    """From a new driver's ping until the geo set is seen to have it, under the fleet's load."""
    grpc, resp = Grpc(hailer), Resp(peer)
    waiting: dict[str, float] = {}
    lags: list[float] = []

    def probe() -> None:
        if waiting:
            scores = resp.ask([command("ZMSCORE", PROBE_KEY, *waiting)])[0]
            seen = [name for name, score in zip(waiting, scores, strict=True) if score]
            lags.extend((time.monotonic() - waiting.pop(name)) * 1000 for name in seen)
        if time.monotonic() - max(waiting.values(), default=0) > 0.037:
            name = f"probe-{len(lags) + len(waiting)}"
            waiting[name] = time.monotonic()
            grpc.ask([world.batch([world.Driver(name, *world.ISTANBUL)])])

    fleet.run(hailer, 2, probe)
    require(lags, "no probe reached Redis")
    return lags


def measure(drivers: int, rounds: int) -> Iterator[Figure]:
    fleet = Fleet(drivers)
    with Hailer() as hailer:
        alone_ns, alone_bytes = fleet.cpu_ns_per_ping(hailer, rounds), hailer.rss_bytes()
    require("Redis" in installed_peers(), "Redis is missing: run scripts/setup bench")
    with (
        Peer("Redis", installed_peers()["Redis"]) as peer,
        Hailer("--redis", f"redis://127.0.0.1:{peer.port}", "--redis-prefix", "bench") as hailer,
    ):
        added_ns = fleet.cpu_ns_per_ping(hailer, rounds) - alone_ns
        yield Figure("Server CPU added per ping", added_ns, "ns", note=f"to {alone_ns:.0f} ns")
        yield Figure("Server memory added", (hailer.rss_bytes() - alone_bytes) / MB, "MB")
        before = peer.cpu_seconds()
        lags = lags_ms(fleet, hailer, peer)
        yield Figure("Redis CPU per ping", (peer.cpu_seconds() - before) / 2 / drivers * 1e9, "ns")
        yield Figure("Behind, p50", statistics.median(lags), "ms")
        yield Figure("Behind, at most", max(lags), "ms")

        hailer.kill()
        start = time.monotonic()
        hailer.start()
        yield Figure("Restart after kill -9, warm", time.monotonic() - start, "s")
        Http(hailer).ask([get(f"/v1/drivers/d-{n:07}") for n in range(0, drivers, 997)])


def city(scale: Scale) -> Iterator[Figure]:
    """100,000 drivers who ping every 4 s in gRPC batches, without Redis and then with it."""
    yield from measure(scale(100_000, 10_000), scale(3, 1))


def continent(scale: Scale) -> Iterator[Figure]:
    """The same with 500,000 drivers."""
    yield from measure(scale(500_000, 20_000), scale(2, 1))


CASES: list[Case] = [city, continent]
