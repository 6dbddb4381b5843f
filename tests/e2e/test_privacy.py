"""What a rider and a driver may do and see, on the routes that let them in."""

import json
import re

import pytest
import websockets

from harness import HERE, LOCATIONS, STEPS, TRIPS, booking, eventually, fix, ids, moved, place

THERE = moved(HERE, north=3000)
NO_TRIP = "trip_01900000-0000-7000-8000-000000000000"
OFFER_MEMBERS = {
    *("trip_uuid", "status", "state", "ref_key", "reason", "rider_uuid", "vehicle_category"),
    *("pickup_location", "dropoff_location", "surge_multiplier", "max_acceptable_eta_seconds"),
    *("offered_driver", "offer_expires_at_epoch_ms", "assigned_driver", "poll_interval_ms"),
    *("estimated_pickup_epoch_ms", "created_at_epoch_ms", "updated_at_epoch_ms"),
}


def ended(trip, state):
    status = "DISPATCHING" if state == "REQUESTED" else state
    return {"trip_uuid": trip, "status": status, "state": state}


def messages_through(socket, state):
    messages = [socket.receive()]
    while messages[-1].get("trip", {}).get("state") != state:
        messages.append(socket.receive())
    return messages


# Drivers


def test_a_driver_pings_only_as_itself_and_in_its_category(service, websocket):
    plain, large = service.as_driver("plain"), service.as_driver("large", vehicle_category="XL")
    assert plain.post(LOCATIONS, fix("large")).problem(403)
    assert plain.post(LOCATIONS, fix("plain", vehicle_category="XL")).problem(403)
    assert large.post(LOCATIONS, fix("large", vehicle_category="UBER_X")).problem(403)
    for path in ("/driver?id=large", "/driver?vehicle_category=XL"):
        with pytest.raises(websockets.InvalidStatusCode, match="403"):
            websocket(plain, path)
    phone = websocket(plain, "/driver")
    for claim in ({"driver_uuid": "large"}, {"vehicle_category": "XL"}):
        phone.send(lat=HERE[0], lng=HERE[1], **claim)
        assert phone.next(type="error")["status"] == 403
    assert service.nearby() == []

    batch = {"locations": [fix("plain"), place(HERE)]}
    assert [each["index"] for each in large.post(LOCATIONS, batch).json()["rejected"]] == [0]
    assert large.driver("large")["vehicle_category"] == "XL"
    assert plain.get("/v1/drivers/large").problem(403)

    service.ping("plain", vehicle_category="XL")
    plain.ping("plain")  # The token's category, not the last ping's.
    assert service.driver("plain")["vehicle_category"] == "UBER_X"


def test_a_driver_takes_only_its_own_steps(service, websocket):
    trip = service.trip_in("OFFERED")
    driver, other = service.as_driver(), service.as_driver("other")
    assert other.step(trip, "accept", "driver").problem(403)
    assert other.get(f"{TRIPS}/{trip}").problem(404)
    for step in ("accept", "decline", "cancel", "complete"):
        assert "OFFERED" not in other.step(trip, step).problem(409)
    assert driver.step(trip, "cancel", rider_uuid="rider").status == 400
    phone = websocket(other, "/driver")
    phone.send(type="start", trip_uuid=trip)
    assert "OFFERED" not in phone.next(type="error", status=409)["detail"]
    assert service.states(trip) == ["REQUESTED", "OFFERED"]

    assert "OFFERED" in driver.step(trip, "start").problem(409)
    for step in ("accept", "arrive", "start"):
        driver.step(trip, step).json()
    assert driver.step(trip, "complete", fare={"total_minor": 1}).problem(403)
    assert driver.step(trip, "complete", extras_minor=9999).problem(403)
    assert driver.step(trip, "cancel").problem(409)  # Not taken for a service's.


def test_a_driver_sees_the_pickup_then_the_dropoff_and_at_the_end_nothing(service, websocket):
    driver = service.as_driver()
    phone = websocket(driver, "/driver")
    driver.ping("driver")
    trip = service.book("rider-7", dropoff_location=place(THERE), metadata={"card": "4242"})
    offer = phone.next(type="offer")["trip"]
    assert set(offer) == OFFER_MEMBERS
    assert (offer["rider_uuid"], offer["dropoff_location"]) == (None, None)
    assert offer["pickup_location"]["latitude"] == HERE[0]
    assert driver.trip(trip) == offer

    replies = [driver.step(trip, step).json() for step in STEPS]
    assert replies[0]["dropoff_location"]["latitude"] == pytest.approx(THERE[0])
    assert replies[-1] == ended(trip, "COMPLETED")
    messages = messages_through(phone, "COMPLETED")
    assert messages[-1]["trip"] == ended(trip, "COMPLETED")
    assert not re.search("rider-7|card", json.dumps([replies, messages]))

    service.await_trip(trip, state="BILLED")
    assert driver.get(f"{TRIPS}/{trip}").problem(404)
    for step in STEPS:
        assert driver.step(trip, step).json() == ended(trip, "COMPLETED")


def test_a_driver_who_passed_a_trip_on_does_not_learn_what_became_of_it(service, websocket):
    first = service.as_driver("first")
    trip = service.trip_in("OFFERED", "first")
    phone = websocket(first, "/driver")
    assert first.step(trip, "decline").json() == ended(trip, "REQUESTED")
    assert phone.next_trip("REQUESTED") == ended(trip, "REQUESTED")
    service.ping("second")
    service.await_trip(trip, offered_driver="second")
    service.step(trip, "accept", "second").json()

    assert first.step(trip, "decline").json() == ended(trip, "REQUESTED")
    phone.send(type="decline", trip_uuid=trip)
    assert phone.receive() == {"type": "reply", "trip": ended(trip, "REQUESTED")}
    assert first.get(f"{TRIPS}/{trip}").problem(404)
    assert "ACCEPTED" not in first.step(trip, "accept").problem(409)


# Riders


def test_a_rider_books_only_for_itself_and_at_the_pickups_surge(service):
    rider = service.as_rider()
    assert rider.post(TRIPS, booking("other")).problem(403)
    assert rider.post(f"/ride?rider=other&lat={HERE[0]}&lng={HERE[1]}").problem(403)
    assert "surge_multiplier" in rider.post(TRIPS, booking(surge_multiplier=1)).problem(403)
    trip = rider.post(TRIPS, {"pickup_location": place(HERE)}).json(201)
    assert trip["rider_uuid"] == "rider"
    assert service.stored_rows("request") == [trip["trip_uuid"]]


def test_a_rider_cannot_tell_anothers_trip_from_none(service, websocket):
    rider = service.as_rider()
    trips = [service.trip_in(state, rider="other") for state in ("BILLED", "ACCEPTED")]

    def answers(trip):
        socket = websocket(rider, f"/rider?trip={trip}")
        return [
            rider.get(f"{TRIPS}/{trip}").problem(404),
            rider.get(f"{TRIPS}/{trip}/history").problem(404),
            rider.step(trip, "cancel").problem(404),
            socket.receive(),
            socket.await_close(),
        ]

    for trip in trips:
        assert answers(trip) == answers(NO_TRIP)
        assert rider.step(trip, "cancel", rider_uuid="other").problem(403)
        assert rider.step(trip, "cancel", "driver").problem(403)
    assert service.trip(trips[1])["state"] == "ACCEPTED"


def test_a_riders_cancel_is_never_a_services(service):
    rider = service.as_rider()
    assert "IN_TRANSIT" in rider.step(service.trip_in("IN_TRANSIT"), "cancel").problem(409)
    assert "BILLED" in rider.step(service.trip_in("BILLED", "second"), "cancel").problem(409)
    assert rider.step(rider.book(), "cancel").json()["reason"] == "rider_cancelled"


def test_a_rider_lists_only_its_own_trips(service):
    rider = service.as_rider()
    own = rider.book()
    for other in ("rider2", "rider2", "ride"):
        service.book(other)
    eventually(lambda: len(service.get(TRIPS).json()["trips"]) == 4)
    for query in ({}, {"state": "REQUESTED"}, {"rider_uuid": ""}, {"created_from": 1}):
        assert [trip["trip_uuid"] for trip in rider.get(TRIPS, **query).json()["trips"]] == [own]
    assert rider.get(TRIPS, rider_uuid="rider2").problem(403)
    assert rider.get(TRIPS, driver_uuid="driver").problem(403)
    anothers = service.get(TRIPS, rider_uuid="rider2", limit=1).json()["next_cursor"]
    assert rider.get(TRIPS, cursor=anothers).problem(400)


def test_a_rider_learns_of_no_driver_but_the_one_who_accepts(service, websocket):
    rider = service.as_rider()
    service.ping_all([fix(f"hidden-{n}", moved(HERE, north=100 * n)) for n in range(3)])
    ride = rider.post(f"/ride?lat={HERE[0]}&lng={HERE[1]}").json()
    trip = ride["trip_uuid"]
    socket = websocket(rider, f"/rider?trip={trip}")
    seen = [ride, socket.next_trip("OFFERED"), rider.trip(trip)]
    seen += eventually(lambda: rider.get(TRIPS).json()["trips"])
    assert rider.get("/v1/drivers/hidden-0").problem(403)

    service.ping("chosen", moved(HERE, north=1500))
    while (offered := eventually(lambda: service.trip(trip)["offered_driver"])) != "chosen":
        service.step(trip, "decline", offered, reason="hidden words").json()
    service.step(trip, "accept", "chosen").json()
    seen += messages_through(socket, "ACCEPTED")
    assert seen[-1]["trip"]["assigned_driver"]["driver_uuid"] == "chosen"

    history = rider.get(f"{TRIPS}/{trip}/history").json()["cells"]
    assert [cell["body"]["state"] for cell in history] == service.states(trip)
    assert not re.search("hidden|why|added_id", json.dumps([seen, history]))


def test_a_rider_follows_its_driver_only_during_the_trip(service, websocket):
    rider = service.as_rider()
    trip = service.trip_in("IN_TRANSIT")
    socket = websocket(rider, f"/rider?trip={trip}")
    assert rider.position("driver") == HERE
    assert service.as_rider("other").get("/v1/drivers/driver").problem(403)
    assert socket.until(lambda message: message.get("drivers"))["drivers"][0]["driver"] == "driver"

    service.step(trip, "complete", "driver").json()
    socket.next_trip("COMPLETED")
    assert rider.get("/v1/drivers/driver").problem(403)
    assert socket.until(lambda message: "drivers" in message) == {"drivers": []}
    assert rider.await_trip(trip, state="BILLED")["fare"]


def test_nearby_cars_have_names_of_their_own_for_each_rider(service, websocket):
    service.ping_all([fix(f"d{n}", moved(HERE, north=100 * n)) for n in range(3)])
    rider = service.as_rider()
    cars = rider.nearby()
    assert all(re.fullmatch("car_[0-9a-f]{16}", name) for name in ids(cars))
    assert [car["latitude"] for car in cars] == [car["latitude"] for car in service.nearby()]
    assert not set(ids(cars)) & set(ids(service.as_rider("other").nearby()))
    assert len(rider.nearby(limit=2)) == 2
    assert rider.get(f"/v1/drivers/{ids(cars)[0]}").problem(403)

    socket = websocket(rider, f"/rider?lat={HERE[0]}&lng={HERE[1]}")
    socket.until(lambda push: [car["driver"] for car in push["drivers"]] == ids(rider.nearby()))
