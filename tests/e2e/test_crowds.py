"""Many riders at one point in one instant."""

import random

import pytest

from harness import HERE, TRIPS, booking, eventually, fix, moved


def scatter_drivers(server, count):
    rng = random.Random(count)
    points = [moved(HERE, rng.uniform(-900, 900), rng.uniform(-900, 900)) for _ in range(count)]
    server.ping_all([fix(f"d{n}", point) for n, point in enumerate(points)])


@pytest.mark.parametrize("riders", [100, 2000])
def test_every_rider_gets_a_different_driver(server, riders):
    scatter_drivers(server, riders)
    posts = [(TRIPS, booking(f"r{n}"), {"Prefer": "wait=25"}) for n in range(riders)]
    drivers = [reply.json(201)["offered_driver"] for reply in server.post_at_once(posts)]
    assert None not in drivers
    assert len(set(drivers)) == riders
    assert server.nearby() == []


def test_with_too_few_drivers_each_is_offered_once(server):
    scatter_drivers(server, 30)
    replies = server.post_at_once([(TRIPS, booking(f"r{n}")) for n in range(100)])
    trips = [reply.json(201)["trip_uuid"] for reply in replies]

    def offered():
        return [driver for trip in trips if (driver := server.trip(trip)["offered_driver"])]

    eventually(lambda: len(offered()) >= 30)
    assert sorted(offered()) == sorted(f"d{n}" for n in range(30))
