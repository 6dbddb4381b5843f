"""Surge and quotes."""

import pytest

from harness import HERE, TRIPS, booking, eventually, moved, now_ms, place

SURGE = "/v1/dispatch/surge"
HEX, PARENT = "8828308281fffff", "85283083fffffff"
ELSEWHERE = moved(HERE, north=3000)


def change(multiplier, hexagon=HEX, life_ms=600_000):
    return {
        "h3_index": hexagon,
        "surge_multiplier": multiplier,
        "expires_at_epoch_ms": now_ms() + life_ms,
    }


def put(server, *changes):
    return server.request("PUT", SURGE, {"multipliers": changes})


def quote(server, at=HERE, **query):
    return server.get("/v1/dispatch/quote", **place(at), **query)


def surge(server, at=HERE):
    return quote(server, at).json()["surge_multiplier"]


def test_the_finest_hexagon_wins_until_it_expires_or_is_withdrawn(server):
    assert surge(server) == 1
    assert put(server, change(2.5), change(1.2, PARENT)).json() == {"stored": 2}
    assert (surge(server), surge(server, ELSEWHERE), surge(server, (48, 11))) == (2.5, 1.2, 1)
    put(server, change(3, life_ms=200)).json()
    eventually(lambda: surge(server) == 1.2)
    put(server, change(9, PARENT, life_ms=-1)).json()
    assert surge(server) == 1


def test_a_trip_keeps_the_surge_it_was_booked_at(server):
    put(server, change(2)).json()
    trip = server.trip_in("IN_TRANSIT")
    keyed = server.book("other", headers={"Idempotency-Key": "k"})
    own = server.book("third", surge_multiplier=1)
    put(server, change(3)).json()

    assert server.book("other", headers={"Idempotency-Key": "k"}) == keyed
    assert [server.trip(each)["surge_multiplier"] for each in (trip, keyed, own)] == [2, 2, 1]
    assert server.post(TRIPS, booking("fourth")).json(201)["surge_multiplier"] == 3
    server.step(trip, "complete", "driver").json()
    fare = server.await_trip(trip, state="BILLED")["fare"]
    assert fare["total_minor"] == 2 * (fare["base_minor"] + fare["time_minor"])


def test_surge_outlives_a_crash(server):
    put(server, change(1.2, PARENT)).json()
    puts = [{"multipliers": [change(2 + n / 100)] * 200} for n in range(20)]
    for body in puts:
        server.request("PUT", SURGE, body).json()
    server.kill()
    server.start()
    assert (surge(server), surge(server, ELSEWHERE)) == (2.19, 1.2)
    put(server, *[change(19.999)] * 10_000).json()
    assert surge(server) == 19.999


def test_bad_surge_is_refused_whole(server):
    for bad, cause in [
        (change(0.5), "surge_multiplier"),
        (change(21), "surge_multiplier"),
        (change(2, "8928308280fffff"), "resolution 4 to 8"),
        (change(2, "downtown"), "h3_index"),
        (change(2, life_ms=25 * 3_600_000), "within a day"),
        ({**change(2), "expires_at_epoch_ms": now_ms() // 1000}, "milliseconds"),
        ({"h3_index": HEX, "surge_multiplier": 2}, "expires_at_epoch_ms: required"),
        ({**change(2), "multiplier": 2}, "multiplier"),
    ]:
        detail = put(server, change(5), bad).problem(400)
        assert "multipliers[1]" in detail
        assert cause in detail
    assert "multipliers" in server.request("PUT", SURGE, {}).problem(400)
    assert "10000" in put(server, *[change(2)] * 10_001).problem(413)
    server.request("PUT", "/v1/cells/dispatch/surge/1", {"multipliers": [change(2)]}).problem(403)
    assert surge(server) == 1


def test_a_quote_gives_eta_surge_and_fare(serve):
    server = serve("--city-speed", 36, "--detour", 1.5, "--fare", "VAN=500,200,60")
    assert quote(server).json() == {
        "h3_index": HEX,
        "surge_multiplier": 1,
        "eta_seconds": None,
        "fare": None,
    }
    server.ping("car", moved(HERE, east=100))
    server.ping("van", moved(HERE, east=1000), vehicle_category="VAN")
    put(server, change(1.5)).json()
    lat, lng = moved(HERE, north=4000)
    got = quote(server, vehicle_category="VAN", dropoff_latitude=lat, dropoff_longitude=lng).json()
    assert got["eta_seconds"] == pytest.approx(150, abs=0.1)
    assert (got["fare"]["distance_meters"], got["fare"]["duration_seconds"]) == (6000, 600)
    assert got["fare"]["total_minor"] == (500 + 1200 + 600) * 1.5
    assert "dropoff_longitude" in quote(server, dropoff_latitude=lat).problem(400)
    assert "dropof_latitude" in quote(server, dropof_latitude=lat).problem(400)
