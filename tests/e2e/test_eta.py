"""ETAs from the speeds that drivers on trips have shown."""

import pytest

from harness import HERE, eventually, fix, moved, now_ms, place
from hinting import EAGER, make_demand, park

SECONDS_PER_METER = 1.3 / (30 / 3.6)


def candidates(server, at=HERE, **query):
    return server.get("/v1/dispatch/candidates", **place(at), **query).json()["candidates"]


def etas(server, at=HERE, **query):
    return {each["driver_uuid"]: each["eta_seconds"] for each in candidates(server, at, **query)}


def crawl(server, drivers, start):
    """Sends 48 s of fixes at 2 m/s, stamped ahead as a phone with a fast clock would."""
    base = now_ms()
    for t in range(0, 49, 4):
        at = moved(start, east=2 * t)
        server.ping_all([fix(each, at, timestamp_epoch_ms=base + 1000 * t) for each in drivers])


def test_speeds_are_learned_where_drivers_on_trips_are(server):
    far = (48.14, 11.58)
    drivers = [f"busy-{n}" for n in range(12)]
    for driver in drivers:
        server.trip_in("IN_TRANSIT", driver)
    crawl(server, drivers, HERE)
    crawl(server, [f"idle-{n}" for n in range(12)], moved(far, north=500))

    server.ping_all([fix("here", moved(HERE, north=200)), fix("there", moved(far, north=200))])
    assert etas(server)["here"] == pytest.approx(200 * 1.3 / 2, rel=0.1)
    assert etas(server, far)["there"] == pytest.approx(200 * SECONDS_PER_METER, rel=0.01)


def test_a_hint_allows_for_the_learned_speed(serve):
    server = serve(*EAGER)
    drivers = [f"busy-{n}" for n in range(12)]
    for driver in drivers:
        server.trip_in("IN_TRANSIT", driver)
    crawl(server, drivers, HERE)
    make_demand(server)
    park(server, ["idle"])
    hint = eventually(lambda: server.driver("idle")["hint"])
    assert hint["eta_seconds"] == pytest.approx(hint["distance_meters"] * 1.3 / 2, rel=0.1)
