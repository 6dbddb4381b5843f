"""Server CPU for the operations that have no peer to compare with."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import stress
import world
from harness import NO_TIMEOUTS, Case, Hailer, Scale, allow_open_files, apart
from report import Figure
from wire import Grpc, Http, WebSocket, chunks, get, post

REPEATS = 5
DEPTH = 16
BATCH = 100
LOCATIONS = "/v1/drivers/locations"

Work = Callable[[], object]


def cost(name: str, hailer: Hailer, operations: int, prepare: Callable[[], Work]) -> Figure:
    seconds = statistics.median(hailer.cpu_of(prepare()) for _ in range(REPEATS))
    return Figure(name, seconds / operations * 1e6, "µs")


def pings(scale: Scale) -> Iterator[Figure]:
    """Server CPU to move one of 10,000 drivers 40 m, by each protocol."""
    drivers = world.drivers_at(world.scatter(scale(world.CITY_DRIVERS, 1000)))
    allow_open_files(len(drivers))

    def moved() -> list[world.Driver]:
        return [driver.drive() for driver in drivers]

    def grpc_single(depth: int) -> Work:
        messages = [driver.as_proto() for driver in moved()]
        return partial(Grpc(hailer, "PushDriverLocation").ask, messages, depth)

    def grpc_batches() -> Work:
        return partial(Grpc(hailer).ask, world.batches(moved(), BATCH))

    def json_single(depth: int) -> Work:
        return partial(Http(hailer).ask, [post(LOCATIONS, d.as_json()) for d in moved()], depth)

    def json_batches() -> Work:
        batches = chunks([driver.as_json() for driver in moved()], BATCH)
        return partial(Http(hailer).ask, [post(LOCATIONS, {"locations": b}) for b in batches], 1)

    def over_sockets() -> Work:
        frames = [WebSocket.frame(driver.as_message()) for driver in moved()]
        return partial(send_each, phones, frames)

    with Hailer(*NO_TIMEOUTS) as hailer, apart(hailer):
        world.put_on_map(hailer, drivers)
        phones = [WebSocket(hailer, f"/driver?id={driver.id}") for driver in drivers]
        ways: dict[str, Callable[[], Work]] = {
            f"gRPC, batches of {BATCH}": grpc_batches,
            f"gRPC unary, {DEPTH} at a time": partial(grpc_single, DEPTH),
            "gRPC unary, one at a time": partial(grpc_single, 1),
            f"JSON, batches of {BATCH}": json_batches,
            f"JSON single, {DEPTH} at a time": partial(json_single, DEPTH),
            "JSON single, one at a time": partial(json_single, 1),
            "WebSocket, each driver on their own": over_sockets,
        }
        for name, prepare in ways.items():
            yield cost(name, hailer, len(drivers), prepare)
        for phone in phones:
            phone.sync()


def send_each(phones: Sequence[WebSocket], frames: Sequence[bytes]) -> None:
    for phone, frame in zip(phones, frames, strict=True):
        phone.send(frame)
    phones[-1].sync()


def replay_events(hailer: Hailer, count: int) -> None:
    stream = Http(hailer)
    stream.send(get("/v1/dispatch/events", "Last-Event-ID: 0\r\n"))
    stream.take_until(b"\r\n\r\n")
    while count > 0:
        chunk = stream.take(int(stream.take_until(b"\r\n"), 16) + 2)
        count -= chunk.count(b"\ndata: ")


def trips(scale: Scale) -> Iterator[Figure]:
    """Server CPU, over all threads, to read one of 5,000 trips (16 at a time) and their events."""
    count = scale(5000, 500)
    with Hailer(*NO_TIMEOUTS) as hailer:
        world.put_on_map(hailer, world.drivers_at(world.scatter(world.CITY_DRIVERS)))
        http = Http(hailer)
        booked = world.book(http, world.search_points(count))
        read_all = partial(http.ask, [world.read(trip) for trip, _ in booked], DEPTH)
        world.advance(http, booked, "accept", "arrive", "start")
        yield cost("Read an open trip", hailer, count, lambda: read_all)

        world.advance(http, booked, "complete")
        world.await_billed(http, booked)
        yield cost("Read a closed trip", hailer, count, lambda: read_all)

        events = count * len(
            ["REQUESTED", "OFFERED", "ACCEPTED", "ARRIVING", "IN_TRANSIT", "COMPLETED", "BILLED"]
        )
        replay = partial(replay_events, hailer, events)
        yield cost("An event, streamed from the store", hailer, events, lambda: replay)


CASES: list[Case] = [pings, trips, *stress.CASES]
