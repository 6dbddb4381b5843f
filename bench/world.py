"""Drivers, riders and where they are, and the requests that tell Hailer so."""

import math
import random
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from harness import Server, require, wait_until
from wire import Grpc, Http, chunks, get, post

Point = tuple[float, float]

EARTH_RADIUS_M = 6_371_007.18
METERS_PER_DEGREE = EARTH_RADIUS_M * math.pi / 180
ISTANBUL = (41.015, 28.98)
BOX_DEGREES = (0.4, 0.5)
CITY_DRIVERS = 10_000  # In one box, a search of 2 km then finds about 67.
STEP_M = 40  # Four seconds of driving.
TRIPS = "/v1/dispatch/trips"


def distance_m(a: Point, b: Point) -> float:
    lat_a, lat_b, across = map(math.radians, (a[0], b[0], b[1] - a[1]))
    haversine = math.sin((lat_b - lat_a) / 2) ** 2
    haversine += math.cos(lat_a) * math.cos(lat_b) * math.sin(across / 2) ** 2
    return 2 * EARTH_RADIUS_M * math.asin(math.sqrt(haversine))


def city_center(city: int) -> Point:
    """Istanbul, and then a grid of cities to its south and east."""
    return ISTANBUL[0] - city // 30 * 2, ISTANBUL[1] + city % 30 * 2


def scatter(count: int, center: Point = ISTANBUL, box: Point = BOX_DEGREES) -> list[Point]:
    """Points spread evenly over a box. The same arguments give the same points."""
    draw = random.Random(repr((count, center, box))).random
    lat, lng = center
    return [(lat + (draw() - 0.5) * box[0], lng + (draw() - 0.5) * box[1]) for _ in range(count)]


def search_points(count: int) -> list[Point]:
    """Far enough inside Istanbul's box that a circle of 3 km is too."""
    return scatter(count, box=(BOX_DEGREES[0] - 0.06, BOX_DEGREES[1] - 0.08))


@dataclass(slots=True)
class Driver:
    id: str
    lat: float
    lng: float
    city: int = 0
    bearing: float = 0

    def drive(self) -> "Driver":
        """Goes one step further, after a slight turn."""
        self.bearing = (self.bearing + random.uniform(-30, 30)) % 360
        angle, step = math.radians(self.bearing), STEP_M / METERS_PER_DEGREE
        self.lat += step * math.cos(angle)
        self.lng += step * math.sin(angle) / math.cos(math.radians(self.lat))
        return self

    def as_proto(self) -> bytes:
        """A DriverLocationRequest: id, position, bearing and speed."""
        fields = (0x11, self.lat, 0x19, self.lng, 0x25, self.bearing, 0x2D, STEP_M / 4)
        return b"\x0a%c%s%s" % (len(self.id), self.id.encode(), struct.pack("<BdBdBfBf", *fields))

    def as_json(self) -> dict[str, object]:
        return {
            "driver_uuid": self.id,
            "latitude": round(self.lat, 7),
            "longitude": round(self.lng, 7),
            "bearing_degrees": round(self.bearing, 1),
            "speed_meters_per_sec": STEP_M / 4,
        }

    def as_message(self) -> bytes:
        return b'{"lat":%.7f,"lng":%.7f}' % (self.lat, self.lng)


def drivers_at(points: Sequence[Point], city: int = 0, id_len: int = 9) -> list[Driver]:
    """Their ids are like d-1234567."""
    random.seed(city)
    return [
        Driver(f"d-{number:0{id_len - 2}}", lat, lng, city, random.random() * 360)
        for number, (lat, lng) in enumerate(points, city * CITY_DRIVERS)
    ]


def cities(drivers: int, id_len: int = 9) -> Iterable[list[Driver]]:
    """That many drivers, a city at a time."""
    for city in range(drivers // CITY_DRIVERS):
        yield drivers_at(scatter(CITY_DRIVERS, city_center(city)), city, id_len)


def batch(drivers: Iterable[Driver]) -> bytes:
    """A BatchDriverLocationRequest."""
    return b"".join([b"\x0a%c%s" % (len(ping), ping) for ping in map(Driver.as_proto, drivers)])


def batches(drivers: Sequence[Driver], size: int = 1000) -> list[bytes]:
    return [batch(some) for some in chunks(drivers, size)]


def put_on_map(hailer: Server, drivers: Sequence[Driver]) -> None:
    Grpc(hailer).ask(batches(drivers))


def nearby(at: Point, radius_m: int, limit: int | None = None) -> bytes:
    query = f"latitude={at[0]:.6f}&longitude={at[1]:.6f}&radius_meters={radius_m}"
    return get(f"/v1/drivers/nearby?{query}" + (f"&limit={limit}" if limit else ""))


def booking(rider: int, at: Point, wait: bool = True) -> bytes:
    """With `wait`, the reply comes once a driver has the offer."""
    body = {
        "rider_uuid": f"r-{rider:07}",
        "pickup_location": {"latitude": round(at[0], 6), "longitude": round(at[1], 6)},
        "dropoff_location": {"latitude": round(at[0] + 0.02, 6), "longitude": round(at[1], 6)},
    }
    return post(TRIPS, body, "Prefer: wait=30\r\n" if wait else "")


def step(trip: str, verb: str, driver: str | None = None) -> bytes:
    return post(f"{TRIPS}/{trip}/{verb}", {"driver_uuid": driver} if driver else {})


def book(http: Http, pickups: Sequence[Point], wait: bool = True) -> list[tuple[str, str]]:
    """Returns each trip and, with `wait`, its driver."""
    trips = http.json([booking(rider, at, wait) for rider, at in enumerate(pickups)])
    require(not wait or all(trip["offered_driver"] for trip in trips), "a rider got no driver")
    return [(trip["trip_uuid"], trip["offered_driver"]) for trip in trips]


def advance(http: Http, trips: Sequence[tuple[str, str]], *verbs: str) -> None:
    for verb in verbs:
        http.ask([step(trip, verb, driver) for trip, driver in trips])


def cancel(http: Http, trips: Sequence[tuple[str, str]]) -> None:
    http.ask([step(trip, "cancel") for trip, _ in trips])


def read(trip: str) -> bytes:
    return get(f"{TRIPS}/{trip}")


def await_billed(http: Http, trips: Sequence[tuple[str, str]]) -> None:
    reads = [read(trip) for trip, _ in trips]
    wait_until(lambda: all(trip["state"] == "BILLED" for trip in http.json(reads)), "the bills")
