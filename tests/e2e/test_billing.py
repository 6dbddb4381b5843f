"""Fares: from the recorded route, or from a meter."""

import random

import pytest

from harness import HERE, TRIPS, moved, now_ms

PARTS = ("base_minor", "distance_minor", "time_minor", "surge_minor", "extras_minor")


def drive(server, path):
    """Pings each (point, speed), with stamps a second apart."""
    start = now_ms()
    for second, (point, speed) in enumerate(path):
        stamp = start + 1000 * second
        server.ping("driver", point, speed_meters_per_sec=speed, timestamp_epoch_ms=stamp)


def straight(start, meters, north=0, east=0):
    return [(moved(start, north * m, east * m), 25) for m in range(0, meters + 1, 25)]


def bill(server, trip, **members):
    server.step(trip, "complete", "driver", **members).json()
    return server.await_trip(trip, state="BILLED")["fare"]


def test_the_fare_follows_the_road_driven(server):
    trip = server.trip_in("IN_TRANSIT")
    drive(server, straight(HERE, 500, north=1) + straight(moved(HERE, 500), 500, east=1))
    assert server.trip(trip).get("fare") is None
    fare = bill(server, trip)
    assert fare["distance_meters"] == pytest.approx(1000, rel=0.05)  # The crow flies 707 m.
    assert fare["duration_seconds"] >= 0
    assert len(fare["currency"]) == 3
    assert all(isinstance(fare[part], int) for part in PARTS)
    assert fare["base_minor"] > 0
    assert fare["distance_minor"] > 0
    assert fare["surge_minor"] == fare["extras_minor"] == 0
    assert fare["total_minor"] == sum(fare[part] for part in PARTS)


def test_the_way_to_the_pickup_is_not_billed(server):
    trip = server.trip_in("ARRIVING")
    for meters in (100, 200, 100, 0):
        server.ping("driver", moved(HERE, meters))
    server.step(trip, "start", "driver").json()
    drive(server, straight(HERE, 500, north=1))
    assert bill(server, trip)["distance_meters"] == pytest.approx(500, rel=0.05)


@pytest.mark.parametrize("speed", [0, -1], ids=["speed zero", "speed unknown"])
def test_noise_at_a_standstill_is_not_billed(server, speed):
    rng = random.Random(1)
    light = moved(HERE, north=250)
    noise = [(moved(light, rng.uniform(-6, 6), rng.uniform(-6, 6)), speed) for _ in range(40)]
    trip = server.trip_in("IN_TRANSIT")
    drive(server, straight(HERE, 250, north=1) + noise)
    assert bill(server, trip)["distance_meters"] == pytest.approx(250, abs=25)


def test_surge_multiplies_the_fare_but_not_the_extras(server):
    trip = server.trip_in("IN_TRANSIT", surge_multiplier=2)
    drive(server, straight(HERE, 1000, north=1))
    fare = bill(server, trip, extras_minor=650)
    assert fare["surge_minor"] == fare["base_minor"] + fare["distance_minor"] + fare["time_minor"]
    assert fare["extras_minor"] == 650
    assert fare["total_minor"] == 2 * fare["surge_minor"] + 650


def test_a_meters_fare_is_taken_as_given(server):
    trip = server.trip_in("IN_TRANSIT")
    assert bill(server, trip, fare={"total_minor": 1234})["total_minor"] == 1234


@pytest.mark.parametrize(
    ("members", "field"),
    [
        ({"fare": {"total_minor": -1}}, "total_minor"),
        ({"fare": {"total_minor": 12.5}}, "total_minor"),
        ({"extras_minor": "5"}, "extras_minor"),
    ],
)
def test_a_bad_amount_leaves_the_trip_open(server, members, field):
    trip = server.trip_in("IN_TRANSIT")
    assert field in server.step(trip, "complete", "driver", **members).problem(400)
    assert server.trip(trip)["state"] == "IN_TRANSIT"


def test_many_completes_make_one_bill(server):
    trip = server.trip_in("IN_TRANSIT")
    replies = server.post_at_once([(f"{TRIPS}/{trip}/complete", {"driver_uuid": "driver"})] * 20)
    assert {reply.status for reply in replies} == {200}
    fare = server.await_trip(trip, state="BILLED")["fare"]
    server.kill()
    server.start()
    assert bill(server, trip) == fare
    assert server.stored_rows("payment") == [trip]


def test_a_cancelled_trip_is_not_billed(server):
    cancelled = server.trip_in("IN_TRANSIT")
    server.step(cancelled, "cancel").json()
    billed = server.trip_in("BILLED")
    assert server.stored_rows("payment") == [billed]


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_restart_keeps_the_start_of_a_ride(server, end):
    trip = server.trip_in("IN_TRANSIT")
    server.ping("driver", moved(HERE, north=800))
    getattr(server, end)()
    server.start()
    server.ping("driver", moved(HERE, north=800, east=600))
    server.step(trip, "complete", "driver").json()
    distance = server.await_trip(trip, state="BILLED")["fare"]["distance_meters"]
    # A crash loses the corner, and no more.
    assert distance == pytest.approx(1400 if end == "stop" else 1000, abs=3)


def test_the_drive_to_the_pickup_is_not_billed(server):
    server.ping("driver", moved(HERE, north=-1500))
    trip = server.book()
    server.await_trip(trip, offered_driver="driver")
    for step in ("accept", "arrive", "start"):
        server.step(trip, step, "driver").json()
    server.ping("driver", HERE)
    server.ping("driver", moved(HERE, north=500))
    server.step(trip, "complete", "driver").json()
    fare = server.await_trip(trip, state="BILLED")["fare"]
    assert fare["distance_meters"] == pytest.approx(500, abs=2)


def test_a_second_complete_with_another_fare_is_refused(server):
    trip = server.trip_in("IN_TRANSIT")
    server.step(trip, "complete", "driver", fare={"total_minor": 900}).json()
    server.await_trip(trip, state="BILLED")
    server.step(trip, "complete", "driver", fare={"total_minor": 900}).json()
    server.step(trip, "complete", "driver", fare={"total_minor": 901}).problem(409)


def test_a_riders_faulty_cancel_is_not_taken_for_a_services(server):
    trip = server.trip_in("IN_TRANSIT")
    assert "rider_uuid" in server.step(trip, "cancel", rider_uuid=None).problem(400)
    assert "rider_uuid" in server.step(trip, "cancel?rider_uuid=rider").problem(400)
    assert server.trip(trip)["state"] == "IN_TRANSIT"
