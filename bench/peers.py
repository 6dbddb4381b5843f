"""Hailer beside Redis and Valkey: the same data, the same requests, the same number in flight.

Each figure is the better peer's cost over Hailer's. The servers take turns within each repeat, so
that a noisy moment hits them alike, and each one's median counts. The fewer operations are in
flight, the more of each side's cost is the same trip through the kernel, so shallow runs are shown
too.
"""

import json
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

import world
from harness import NO_TIMEOUTS, Case, Hailer, Peer, Scale, Server, apart, installed_peers, require
from report import Figure
from wire import Grpc, Http, Recording, Resp, chunks, command, get
from world import Driver, Point

REPEATS = 5
PING_DEPTH = 1000
SEARCH_DEPTH = 16
CROWD = 100
# The peers keep positions to 0.6 m, and their Earth is 0.03% larger: 0.9 m in 3 km.
TOLERANCE_M = 2


class Race:
    def __init__(self, unit: str) -> None:
        self.unit = unit
        self.costs: dict[str, list[float]] = defaultdict(list)

    def lap(self, server: Server, work: Callable[[], object], operations: int) -> None:
        self.costs[server.name].append(server.cpu_of(work) / operations * 1e6)

    def result(self, name: str, target: float | None, note: str = "") -> Figure:
        sides = {server: statistics.median(costs) for server, costs in self.costs.items()}
        ratio = min(cost for server, cost in sides.items() if server != "Hailer") / sides["Hailer"]
        return Figure(name, ratio, "x", target, note=note, sides=sides, sides_unit=self.unit)


def geoadd(drivers: Sequence[Driver]) -> bytes:
    """A set for each city, which is quicker for the peers than one for the planet."""
    members = [word for d in drivers for word in (f"{d.lng:.7f}", f"{d.lat:.7f}", d.id)]
    return command("GEOADD", f"city:{drivers[0].city}", *members)


def geosearch(at: Point, radius_m: int, *options: str) -> bytes:
    center = ("FROMLONLAT", f"{at[1]:.6f}", f"{at[0]:.6f}")
    return command("GEOSEARCH", "city:0", *center, "BYRADIUS", str(radius_m), "m", *options)


@contextmanager
def servers_with(cities: Sequence[list[Driver]]) -> Iterator[tuple[Hailer, list[Peer]]]:
    require(installed_peers(), "neither Redis nor Valkey is installed: run scripts/setup bench")
    with ExitStack() as stack:
        hailer = stack.enter_context(Hailer(*NO_TIMEOUTS))
        peers = [stack.enter_context(Peer(*peer)) for peer in installed_peers().items()]
        for city in cities:
            world.put_on_map(hailer, city)
            commands = [geoadd(some) for some in chunks(city, 1000)]
            for peer in peers:
                Resp(peer).ask(commands)
        yield hailer, peers


def check_positions(hailer: Hailer, peers: list[Peer], drivers: list[Driver]) -> None:
    found = Http(hailer).json([get(f"/v1/drivers/{driver.id}") for driver in drivers])
    answers = {hailer.name: [(each["latitude"], each["longitude"]) for each in found]}
    for peer in peers:
        found = Resp(peer).ask([command("GEOPOS", f"city:{d.city}", d.id) for d in drivers])
        answers[peer.name] = [(float(lat), float(lng)) for [[lng, lat]] in found]
    for name, points in answers.items():
        for driver, at in zip(drivers, points, strict=True):
            error_m = world.distance_m(at, (driver.lat, driver.lng))
            require(error_m < TOLERANCE_M, f"{name} has {driver.id} {error_m:.0f} m out of place")


def in_random_order(drivers: list[Driver], depth: int) -> Iterator[Sequence[Driver]]:
    while True:
        random.shuffle(drivers)
        yield from chunks(drivers, depth)


def race_moves(
    hailer: Hailer,
    peers: list[Peer],
    turns: Iterator[Sequence[Driver]],
    moves: int,
    members: int = 1,
) -> Race:
    """A turn's drivers are in flight together. Each GEOADD names `members` of them."""
    race = Race("µs")
    for _ in range(REPEATS):
        batches: list[bytes] = []
        commands: list[bytes] = []
        while len(commands) * members < moves:
            moved = [driver.drive() for driver in next(turns)]
            batches.append(world.batch(moved))
            commands += [geoadd(some) for some in chunks(moved, members)]
        race.lap(hailer, partial(Grpc(hailer).ask, batches), moves)
        for peer in peers:
            race.lap(peer, partial(Resp(peer).ask, commands, len(commands) // len(batches)), moves)
    return race


def pings(scale: Scale) -> Iterator[Figure]:
    """Server CPU to move a driver 40 m. Drivers come in random order, 1,000 at a time as from
    `hailer load`: one gRPC batch, against 1,000 pipelined GEOADDs. The peers store no bearing,
    speed or expiry."""
    moves = scale(100_000, 5000)
    for count in (world.CITY_DRIVERS, scale(1_500_000, 50_000)):
        cities = list(world.cities(count))
        drivers = [driver for city in cities for driver in city]
        with servers_with(cities) as (hailer, peers), apart(hailer, *peers):
            race = race_moves(hailer, peers, in_random_order(drivers, PING_DEPTH), moves)
            yield race.result(f"Move a driver, of {count:,}", 3)
            race = race_moves(hailer, peers, in_random_order(drivers, 100), moves)
            yield race.result("  100 at a time", 3)
            if len(cities) == 1:  # One command cannot span the sets of several cities.
                turns = in_random_order(drivers, PING_DEPTH)
                race = race_moves(hailer, peers, turns, moves, members=PING_DEPTH)
                yield race.result("  against one GEOADD of 1,000 members", None)
            check_positions(hailer, peers, drivers[:1000])


def check_search(
    at: Point, edge_m: float, ours: dict[str, Point], theirs: dict[str, Point]
) -> None:
    """Both name the same drivers in the same places, but for those on the very edge."""
    for driver, place in (ours | theirs).items():
        if driver in ours and driver in theirs:
            error_m = world.distance_m(ours[driver], place)
        else:
            error_m = abs(world.distance_m(at, place) - edge_m)
        require(error_m < TOLERANCE_M, f"the answers differ on {driver}, searching around {at}")


def race_searches(
    name: str, target: float, drivers: int, searches: int, radius_m: int, limit: int | None = None
) -> Iterator[Figure]:
    points = world.search_points(searches)
    options = ("WITHCOORD", "ASC", "COUNT", str(limit)) if limit else ("WITHCOORD",)
    requests = [world.nearby(at, radius_m, limit) for at in points]
    commands = [geosearch(at, radius_m, *options) for at in points]
    city = world.drivers_at(world.scatter(drivers))
    with servers_with([city]) as (hailer, peers), apart(hailer, *peers):
        for depth in (SEARCH_DEPTH, 1):
            recordings: dict[Server, Recording] = {hailer: Recording(Http(hailer), requests, depth)}
            recordings |= {peer: Recording(Resp(peer), commands, depth) for peer in peers}
            answers = [json.loads(body)["drivers"] for body in recordings[hailer].replies]
            for peer in peers:
                for at, found, reply in zip(points, answers, recordings[peer].replies, strict=True):
                    ours = {d["driver_uuid"]: (d["latitude"], d["longitude"]) for d in found}
                    theirs = {driver: (float(lat), float(lng)) for driver, (lng, lat) in reply}
                    edge_m = found[-1]["distance_meters"] if len(found) == limit else radius_m
                    check_search(at, edge_m, ours, theirs)

            race = Race("µs")
            for _ in range(REPEATS):
                for server, recording in recordings.items():
                    race.lap(server, recording.replay, searches)
            if depth == 1:
                yield race.result("  one at a time", None)
            else:
                yield race.result(name, target, f"{statistics.mean(map(len, answers)):.0f} found")


def radius(scale: Scale) -> Iterator[Figure]:
    """Server CPU for all drivers within 2 km, with coordinates: HTTP against GEOSEARCH, 16
    pipelined. Only Hailer also sorts them and gives their distances."""
    yield from race_searches("All within 2 km, of 10,000", 4, 10_000, scale(3200, 320), 2000)


def nearest(scale: Scale) -> Iterator[Figure]:
    """Server CPU for the nearest 10 drivers within 3 km, with coordinates: HTTP against GEOSEARCH
    ASC COUNT 10, 16 pipelined."""
    yield from race_searches("Nearest 10, of 10,000", 10, 10_000, scale(6400, 320), 3000, 10)
    yield from race_searches("Nearest 10, of 100,000", 100, 100_000, scale(1600, 64), 3000, 10)


def crowd_books(riders: list[Http], gate: Point) -> tuple[float, list[str]]:
    requests = [world.booking(number, gate) for number in range(len(riders))]
    start = time.perf_counter()
    for rider, request in zip(riders, requests, strict=True):
        rider.send(request)
    bodies = [rider.reply() for rider in riders]
    seconds = time.perf_counter() - start
    trips = [json.loads(body) for body in bodies]
    riders[0].ask([world.step(trip["trip_uuid"], "cancel") for trip in trips])
    return seconds, [trip["offered_driver"] for trip in trips]


def crowd_locks(riders: list[Resp], gate: Point) -> tuple[float, list[str]]:
    """Each rider searches, then tries to lock one driver after another. For 100 riders that is
    5,050 round trips, and this client's share of them is part of the time."""
    search = geosearch(gate, 3000, "ASC", "COUNT", str(len(riders)))
    # All will get this same answer. Decoding it beforehand keeps Python's time out of the figure.
    rehearsal = Recording(riders[0], [search], 1)
    [found], [(_, size)] = rehearsal.replies, rehearsal.windows
    locks = [command("SET", f"lock:{driver}", "trip", "NX", "EX", "10") for driver in found]

    start = time.perf_counter()
    for rider in riders:
        rider.send(search)
    for rider in riders:
        rider.take(size)
    waiting = riders
    for lock in locks:
        for rider in waiting:
            rider.send(lock)
        waiting = [rider for rider in waiting if rider.socket.recv(16) != b"+OK\r\n"]
    seconds = time.perf_counter() - start
    riders[0].ask([command("DEL", *(f"lock:{driver}" for driver in found))])
    return seconds, found[: len(riders) - len(waiting)]


TAKE_NEAREST = """
local driver = redis.call('GEOSEARCH', KEYS[1], 'FROMLONLAT', ARGV[1], ARGV[2],
                          'BYRADIUS', 3000, 'm', 'ASC', 'COUNT', 1)[1]
redis.call('ZREM', KEYS[1], driver)
return driver
"""


def crowd_runs_script(riders: list[Resp], gate: Point) -> tuple[float, list[str]]:
    """Each rider takes the nearest driver out of a copy of the set, in one atomic step."""
    setup = [command("SCRIPT", "LOAD", TAKE_NEAREST), command("COPY", "city:0", "free", "REPLACE")]
    script, _ = riders[0].ask(setup)
    take = command("EVALSHA", script, "1", "free", f"{gate[1]:.6f}", f"{gate[0]:.6f}")
    start = time.perf_counter()
    for rider in riders:
        rider.send(take)
    drivers = [rider.reply() for rider in riders]
    return time.perf_counter() - start, drivers


def crowd(scale: Scale) -> Iterator[Figure]:
    """Time until the last of 100 riders at one point has a driver, each on a connection of their
    own: bookings, against GEOSEARCH and a loop of SET NX. Hailer syncs every request, claim and
    offer to disk before it answers. The peers write nothing and record no trip, so a crash there
    forgets who has which driver."""
    with servers_with(list(world.cities(world.CITY_DRIVERS))) as (hailer, peers):
        bookers = [Http(hailer) for _ in range(CROWD)]
        lockers = {peer.name: [Resp(peer) for _ in range(CROWD)] for peer in peers}
        for name, target, claim in (
            ("100 riders at one point", 2, crowd_locks),
            ("  against one atomic Lua script", None, crowd_runs_script),
        ):
            race = Race("ms")
            for gate in world.search_points(scale(3 * REPEATS, 3)):
                laps = {hailer.name: crowd_books(bookers, gate)}
                laps |= {peer: claim(riders, gate) for peer, riders in lockers.items()}
                for server, (seconds, drivers) in laps.items():
                    require(len(set(filter(None, drivers))) == CROWD, f"{server} left a rider out")
                    race.costs[server].append(seconds * 1000)
            yield race.result(name, target)


CASES: list[Case] = [pings, radius, nearest, crowd]
