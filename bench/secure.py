"""What tokens and TLS cost: the ping and search benchmarks, on a server with and one without.

The two take turns within each repeat, and each one's median counts. A figure is the share of
throughput lost: one less the ratio of server CPU per operation.
"""

import json
import secrets
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import world
from harness import HAILER, NO_TIMEOUTS, ROOT, Case, Hailer, Scale, allow_open_files, apart, require
from peers import PING_DEPTH, SEARCH_DEPTH, Race, check_positions, in_random_order
from report import Figure
from wire import Connection, Grpc, Http, Recording, WebSocket
from world import Driver

sys.path.append(str(ROOT / "scripts"))
from certificates import EC, RSA, Authority

REPEATS = 9
LOSS_MAX = 25


class Secure(Hailer):
    """Its clients use TLS 1.3 with P-256, and send a service's token with each call."""

    def __init__(self, *flags: str, key_kind: tuple[str, ...] = EC) -> None:
        super().__init__()
        self.name = "Secured"
        secret = self.folder / "secret"
        secret.write_text(secrets.token_hex(32))
        authority = Authority(self.folder)
        self.flags = (*flags, "--secret-file", str(secret), *authority.issue(kind=key_kind).flags)
        self.tls = authority.client()
        self.tls.set_ecdh_curve("prime256v1")  # Or the system's settings would pick the cost.
        mint = [HAILER, "token", "--secret-file", secret, "--role", "service", "--sub", "gateway"]
        self.token = subprocess.check_output([str(word) for word in mint], text=True).strip()


@contextmanager
def both_with(cities: Sequence[list[Driver]]) -> Iterator[list[Hailer]]:
    with Hailer(*NO_TIMEOUTS) as plain, Secure(*NO_TIMEOUTS) as secure:
        for city in cities:
            world.put_on_map(plain, city)
            world.put_on_map(secure, city)
        with apart(plain, secure):
            yield [plain, secure]


def loss(race: Race, name: str, target: float | None = LOSS_MAX) -> Figure:
    sides = {server: statistics.median(costs) for server, costs in race.costs.items()}
    lost = 100 * (1 - sides["Hailer"] / sides["Secured"])
    return Figure(name, lost, "%", at_most=target, sides=sides, sides_unit=race.unit)


def pings(scale: Scale) -> Iterator[Figure]:
    """Moving a driver 40 m, in gRPC batches, as in the part `peers`."""
    moves = scale(50_000, 5000)
    for count in (world.CITY_DRIVERS, scale(1_500_000, 50_000)):
        cities = list(world.cities(count))
        drivers = [driver for city in cities for driver in city]
        with both_with(cities) as servers:
            for depth in (PING_DEPTH, 100):
                race, turns = Race("µs"), in_random_order(drivers, depth)
                for _ in range(REPEATS):
                    batches = [
                        world.batch(map(Driver.drive, next(turns))) for _ in range(moves // depth)
                    ]
                    for server in servers:
                        race.lap(server, partial(Grpc(server).ask, batches), moves)
                yield loss(race, f"Move a driver, of {count:,}; {depth:,} at a time")
            for server in servers:
                check_positions(server, [], drivers[:1000])


def race_searches(name: str, drivers: int, requests: list[bytes]) -> Iterator[Figure]:
    with both_with([world.drivers_at(world.scatter(drivers))]) as servers:
        for depth in (SEARCH_DEPTH, 1):
            recordings = [Recording(Http(server), requests, depth) for server in servers]
            plain, secure = ([json.loads(body) for body in each.replies] for each in recordings)
            require(plain == secure, "the two servers' answers differ")
            race = Race("µs")
            for _ in range(REPEATS):
                for server, recording in zip(servers, recordings, strict=True):
                    race.lap(server, recording.replay, len(requests))
            yield loss(race, f"{name}; {depth} at a time")


def searches(scale: Scale) -> Iterator[Figure]:
    """Searches over HTTP/1.1, as in the part `peers`."""
    points = world.search_points(scale(3200, 320))
    within = [world.nearby(at, 2000) for at in points]
    nearest = [world.nearby(at, 3000, 10) for at in points]
    yield from race_searches("All within 2 km, of 10,000", 10_000, within)
    yield from race_searches("Nearest 10, of 10,000", 10_000, nearest)
    yield from race_searches("Nearest 10, of 100,000", 100_000, nearest)


def ping_each(phones: Sequence[WebSocket], messages: Sequence[bytes]) -> None:
    for phone, message in zip(phones, messages, strict=True):
        phone.send(message)
    phones[-1].sync()


def sockets(scale: Scale) -> Iterator[Figure]:
    """5,000 drivers' WebSockets: resident memory for each, the kernel's share aside, and server CPU
    for a ping on each."""
    drivers = world.drivers_at(world.scatter(scale(5000, 500)))
    allow_open_files(2 * len(drivers))
    with both_with([drivers]) as servers:
        phones, race = {}, Race("µs")
        for server in servers:
            empty = server.rss_bytes()
            phones[server] = [WebSocket(server, f"/driver?id={driver.id}") for driver in drivers]
            each = (server.rss_bytes() - empty) / len(drivers)
            yield Figure(f"An idle socket {'with' if server.tls else 'without'} TLS", each, "B")
        for _ in range(REPEATS):
            messages = [WebSocket.frame(driver.drive().as_message()) for driver in drivers]
            for server in servers:
                race.lap(server, partial(ping_each, phones[server], messages), len(drivers))
        yield loss(race, "A ping on a socket of its own", None)


def connect_often(server: Hailer, count: int) -> None:
    for _ in range(count):
        Connection(server)


def handshakes(scale: Scale) -> Iterator[Figure]:
    """Server CPU for a new connection, by the kind of the certificate's key."""
    count = scale(500, 50)
    for name, kind in {"ECDSA P-256": EC, "RSA 2048": RSA}.items():
        with Secure(key_kind=kind) as server, apart(server):
            seconds = server.cpu_of(partial(connect_often, server, count))
            yield Figure(f"A handshake with {name}", seconds / count * 1e6, "µs")


CASES: list[Case] = [pings, searches, sockets, handshakes]
