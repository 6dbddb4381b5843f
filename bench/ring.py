"""What a ring costs, and what it survives. All its processes share this machine's cores."""

import importlib.util
import itertools
import json
import os
import random
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import world
from harness import ROOT, BenchError, Case, Hailer, Scale, apart, require, wait_until
from report import Figure
from store import database_server, p99
from wire import Grpc, Http, get, post

TTL_S = 4
AREA_BOX = (0.1, 0.2)  # Degrees. Well inside an area.


@contextmanager
def pair() -> Iterator[tuple[Hailer, Hailer]]:
    """Two nodes on one shard, once they have settled."""
    with database_server() as (_, host):
        flags = ["--shard", host.create_shard().url, "--ring-listen", "127.0.0.1:0"]
        flags += ["--ring-secret", "s" * 32, "--driver-ttl", f"{TTL_S}s"]
        with Hailer(*flags) as owner, Hailer(*flags, "--join", address_of(owner)) as relay:
            wait_until(lambda: "is a member" in owner.log.read_text(), "the ring to form")
            time.sleep(TTL_S + 1.5)
            yield owner, relay


def address_of(node: Hailer) -> str:
    return str(Http(node).json([get("/v1/ring")])[0]["self"])


def inland(node: Hailer, count: int) -> list[world.Point]:
    """The middles of areas that the node owns, as it does the eight around each. A match looks
    beyond its own area, and would otherwise ask the other node too."""
    http, address, height, width = Http(node), address_of(node), 180 / 1024, 360 / 1024

    def owns(row: int, column: int) -> bool:
        at = f"latitude={(row + 0.5) * height}&longitude={(column + 0.5) * width}"
        return bool(http.json([get(f"/v1/ring?{at}")])[0]["owner"] == address)

    found = (
        ((row + 0.5) * height, (column + 0.5) * width)
        for row, column in itertools.product(range(2, 300, 3), range(2, 510, 3))
        if all(owns(row + i, column + j) for i in (0, -1, 1) for j in (0, -1, 1))
    )
    return list(itertools.islice(found, count))


def timed(http: Http, request: bytes) -> tuple[float, bytes]:
    start = time.perf_counter()
    [reply] = http.ask([request])
    return (time.perf_counter() - start) * 1000, reply


def added(name: str, local_ms: list[float], forwarded_ms: list[float]) -> Iterator[Figure]:
    for label, quantile, most in (("p50", statistics.median, 1), ("p99", p99, 5)):
        sides = {"local": quantile(local_ms), "forwarded": quantile(forwarded_ms)}
        more = sides["forwarded"] - sides["local"]
        yield Figure(f"{name}: {label}", more, "ms", at_most=most, sides=sides, sides_unit="ms")


def latency(scale: Scale) -> Iterator[Figure]:
    """What forwarding adds. Calls go one at a time, in turn to their area's owner and to another
    node. A booking is timed until its reply brings the offer, with every commit synced."""
    with pair() as (owner, relay):
        [center] = inland(owner, 1)
        drivers = world.drivers_at(world.scatter(1000, center, AREA_BOX))
        clients, stale_at = (Http(owner), Http(relay)), 0.0

        def ping(n: int) -> bytes:
            return post("/v1/drivers/locations", drivers[n % len(drivers)].drive().as_json())

        calls: dict[str, tuple[int, Callable[[int], bytes]]] = {
            "Ping": (scale(10_000, 400), ping),
            "Search of 2 km": (scale(10_000, 400), lambda _: world.nearby(center, 2000)),
            "Booking to offer": (scale(2000, 200), lambda n: world.booking(n, center)),
        }
        for name, (count, request) in calls.items():
            waits_ms: tuple[list[float], list[float]] = [], []
            for n in range(count):
                if time.monotonic() > stale_at:
                    world.put_on_map(owner, drivers)
                    stale_at = time.monotonic() + 1
                wait_ms, reply = timed(clients[n % 2], request(n))
                waits_ms[n % 2].append(wait_ms)
                answer = json.loads(reply)
                is_right = answer.get("acknowledged") or answer.get("offered_driver")
                require(
                    is_right or (answer.get("drivers") and "partial" not in answer), reply.decode()
                )
                if "trip_uuid" in answer:
                    world.cancel(clients[0], [(answer["trip_uuid"], "")])
            yield from added(name, *waits_ms)


def loops_ns(*nodes: Hailer) -> int:
    """Only the event loops touch pings. The other threads' polling would flatter the ratio."""
    time.sleep(0.002)
    return sum(int((node.proc / "schedstat").read_text().split()[0]) for node in nodes)


def cpu(scale: Scale) -> Iterator[Figure]:
    """CPU of both nodes for a ping that is forwarded, against one sent to its owner. 10,000
    drivers move 40 m in random order, in gRPC batches. The median of laps taken in turn."""
    with pair() as (owner, relay), apart(owner, relay):
        centers = inland(owner, 4)
        spots = [at for center in centers for at in world.scatter(2500, center, AREA_BOX)]
        drivers = world.drivers_at(spots)
        for size, depth in ((1000, 1), (100, 10), (100, 1)):
            laps_ns: dict[str, list[float]] = {"local": [], "forwarded": []}
            for _, (side, node) in itertools.product(
                range(scale(9, 1)), {"local": owner, "forwarded": relay}.items()
            ):
                world.put_on_map(owner, drivers)
                moves, batches = random.sample(drivers, len(drivers)), []
                for _ in range(5):
                    batches += world.batches([driver.drive() for driver in moves], size)
                client = Grpc(node)
                before = loops_ns(owner, relay)
                client.ask(batches, depth)
                spent = loops_ns(owner, relay) - before
                laps_ns[side].append(spent / (len(batches) * size))
            sides = {side: statistics.median(laps) for side, laps in laps_ns.items()}
            ratio = sides["forwarded"] / sides["local"]
            name = f"Batches of {size:,}, with {depth} in flight"
            yield Figure(name, ratio, "x", at_most=2, sides=sides, sides_unit="ns")


def in_lab(trial: str, *arguments: object) -> Iterator[Figure]:
    # Imported late, so that the other benchmarks run without these clients.
    require(all(map(importlib.util.find_spec, ["pymysql", "redis"])), "use make bench")
    sys.path.append(str(ROOT / "scripts"))
    try:
        yield from getattr(importlib.import_module("ring_trials"), trial)(*arguments)
    except RuntimeError as error:
        raise BenchError("\n".join([str(error), *getattr(error, "__notes__", [])])) from error


def take_over(scale: Scale) -> Iterator[Figure]:
    """kill -9 of one node in three, which has 3,000 drivers, 30 rides and 30 waiting riders."""
    for has_redis in (True, False):
        yield from in_lab("take_over", has_redis, scale(300, 30))


def rolling_restart(scale: Scale) -> Iterator[Figure]:
    """Three nodes behind HAProxy restart in turn under pings, searches and rides. Clients retry."""
    yield from in_lab("rolling_restart", scale(5, 1))


def chaos(scale: Scale) -> Iterator[Figure]:
    """Ten minutes of the same traffic on five nodes, with one random fault after another, each for
    1 to 8 s. Then every trip must be billed, once, and the audit clean. SEED picks the faults."""
    yield from in_lab("chaos", scale(600, 45), int(os.environ.get("SEED", "1")))


CASES: list[Case] = [latency, cpu, take_over, rolling_restart, chaos]
