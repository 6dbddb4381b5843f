"""Asking for a ride: validation, idempotency, waiting for the offer, and who gets it."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import HERE, TRIPS, booking, fix, ids, moved, now_ms, place

RIDE = f"/ride?rider=rider&lat={HERE[0]}&lng={HERE[1]}"
KEY = {"Idempotency-Key": "key-1"}


def test_a_new_trip(server):
    pickup = {**place(HERE), "street_address": "1 Market St"}
    metadata = {"note": 'a "big" bag', "tags": [1, 2.5, None, 2**60]}
    before = now_ms()
    trip = server.post(TRIPS, booking(pickup_location=pickup, metadata=metadata)).json(201)
    expected = {
        "status": "DISPATCHING",
        "state": "REQUESTED",
        "rider_uuid": "rider",
        "offered_driver": None,
        "assigned_driver": None,
        "estimated_pickup_epoch_ms": None,
        "surge_multiplier": 1,
        "metadata": metadata,
    }
    assert {name: trip[name] for name in expected} == expected
    assert re.fullmatch(r"trip_[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", trip["trip_uuid"])
    assert pickup.items() <= trip["pickup_location"].items()
    assert trip["created_at_epoch_ms"] == pytest.approx(before, abs=30_000)
    assert trip["poll_interval_ms"] > 0
    assert server.trip(trip["trip_uuid"]) == trip


def test_a_wrong_hexagon_is_corrected(server):
    dropoff = {**place((37.789172, -122.401449)), "h3_index": "8828308295fffff"}
    trip = server.book(dropoff_location=dropoff)
    assert server.trip(trip)["dropoff_location"]["h3_index"] == "88283082a3fffff"


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"pickup_location": place(HERE)}, "rider_uuid"),
        (booking("x" * 65), "rider_uuid"),
        ({"rider_uuid": "r"}, "pickup_location"),
        (booking(at=(91, 0)), "latitude"),
        (booking(dropoff_location={"latitude": 1}), "longitude"),
        (booking(surge_multiplier=-1), "surge_multiplier"),
        (booking(surge_multiplyer=2), "surge_multiplyer"),
        (booking(max_acceptable_eta_seconds="soon"), "max_acceptable_eta_seconds"),
        (booking(metadata={"note": "x" * 4096}), "metadata"),
    ],
)
def test_a_bad_booking_names_its_field(server, body, field):
    assert field in server.post(TRIPS, body).problem(400)
    assert server.stored_rows("status") == []


def test_a_key_gives_the_same_trip_even_after_a_restart(server):
    trip = server.book(headers=KEY)
    for _ in range(2):
        assert server.book(headers=KEY) == trip
        assert server.post(TRIPS, booking(at=moved(HERE, 100)), KEY).problem(422)
        server.kill()
        server.start()
    assert server.stored_rows("request") == [trip]


def test_a_key_outlives_the_trips_end(server):
    trip = server.book(headers=KEY)
    server.step(trip, "cancel", rider_uuid="rider").json()
    again = server.post(TRIPS, booking(), KEY).json(201)
    assert (again["trip_uuid"], again["state"]) == (trip, "CANCELLED")


def test_a_key_belongs_to_its_rider(server):
    assert server.book("ann", headers=KEY) != server.book("bob", headers=KEY)


def test_fifty_identical_requests_at_once_make_one_trip(server):
    replies = server.post_at_once([(TRIPS, booking(), KEY)] * 50)
    server.stop()
    server.start()
    replies += server.post_at_once([(TRIPS, booking(), KEY)] * 50)
    [trip] = {reply.json(201)["trip_uuid"] for reply in replies}
    assert server.stored_rows("request") == [trip]


def test_prefer_wait_holds_the_reply_until_the_offer(server, events):
    stream = events(server)
    with ThreadPoolExecutor() as pool:
        held = pool.submit(server.post, TRIPS, booking(), {"Prefer": "wait=20"})
        stream.through("REQUESTED")
        server.ping("d", moved(HERE, north=500))
        trip = held.result().json(201)
    assert (trip["status"], trip["state"]) == ("DISPATCHING", "OFFERED")
    assert (trip["offered_driver"], trip["assigned_driver"]) == ("d", None)
    assert trip["estimated_pickup_epoch_ms"] > trip["created_at_epoch_ms"]


def test_prefer_wait_gives_up_with_the_trip_still_open(server):
    assert server.post(TRIPS, booking(), {"Prefer": "wait=1"}).json(201)["state"] == "REQUESTED"


def test_ride_books_and_offers_in_one_call(server):
    server.ping("far", moved(HERE, north=900))
    server.ping("near", moved(HERE, north=100))
    ride = server.post(RIDE, headers=KEY).json()
    assert (ride["driver"], ride["state"]) == ("near", "OFFERED")
    assert server.post(RIDE, headers=KEY).json() == ride
    assert ids(server.nearby()) == ["far"]


def test_ride_with_nobody_free_closes_the_trip(server):
    assert server.post(RIDE).problem(409)
    [trip] = server.stored_rows("request")
    assert server.trip(trip)["state"] in ("UNFULFILLED", "CANCELLED")


def test_ride_names_a_missing_parameter(server):
    assert "rider" in server.post("/ride?lat=1&lng=1").problem(400)


def test_only_the_category_asked_for_is_offered(server):
    server.ping("car")
    server.ping("van", moved(HERE, north=900), vehicle_category="UBER_XL")
    trip = server.book(vehicle_category="UBER_XL")
    assert server.await_trip(trip, state="OFFERED")["offered_driver"] == "van"


def test_a_driver_beyond_the_riders_patience_is_not_offered(server):
    server.ping("d", moved(HERE, north=1500))
    hurried = server.book("hurried", max_acceptable_eta_seconds=30)
    patient = server.book("patient")
    assert server.await_trip(patient, state="OFFERED")["offered_driver"] == "d"
    assert server.states(hurried) == ["REQUESTED"]


def test_waiting_riders_are_matched_jointly(server):
    # On one street: west -600 m, first rider 0, middle 400 m, second rider 1,000 m.
    # Giving the first rider the nearest driver costs 400 + 1,600 m; the best is 600 + 600 m.
    first = server.book("first")
    second = server.book("second", moved(HERE, east=1000))
    server.ping_all([fix("middle", moved(HERE, east=400)), fix("west", moved(HERE, east=-600))])
    assert server.await_trip(first, state="OFFERED")["offered_driver"] == "west"
    assert server.await_trip(second, state="OFFERED")["offered_driver"] == "middle"
