"""Roles, pseudonyms and suspensions hold through a node that does not own the driver."""

import pytest

from harness import LOCATIONS, TRIPS, eventually, fix, ids
from rings import Ring
from tokens import POLLED, as_service


@pytest.fixture
def ring(serve, new_shards):
    def serve_guarded(*flags, **options):
        return as_service(serve(*flags, **options))

    return Ring(serve_guarded, new_shards(2), 2, POLLED)


def test_riders_and_drivers_see_only_their_own_through_any_node(ring, websocket):
    owner, other = ring.nodes
    at = ring.inland(owner)
    driver, rider = other.as_driver(), other.as_rider()
    phone = websocket(driver, "/driver")
    assert driver.post(LOCATIONS, fix("another", at)).problem(403)
    driver.ping("driver", at)
    eventually(lambda: ids(rider.nearby(at)) == ids(owner.as_rider().nearby(at)))
    assert ids(rider.nearby(at))[0].startswith("car_")

    trip = rider.book(at=at)
    assert phone.next(type="offer")["trip"]["rider_uuid"] is None
    assert rider.await_trip(trip, state="OFFERED")["offered_driver"] is None
    for node in ring:
        assert node.as_rider().get("/v1/drivers/driver").problem(403)
        assert node.as_rider("another").get(f"{TRIPS}/{trip}").problem(404)
        assert node.as_rider("another").step(trip, "cancel").problem(404)
        assert node.as_driver("another").step(trip, "accept").problem(409)

    for step in ("accept", "arrive", "start"):
        driver.step(trip, step).json()
    assert rider.driver("driver")["trip_uuid"] == trip
    assert set(driver.step(trip, "complete").json()) == {"trip_uuid", "status", "state"}
    eventually(lambda: all(n.as_rider().get("/v1/drivers/driver").status == 403 for n in ring))


def test_a_suspension_reaches_every_node_and_a_latecomer(ring, websocket):
    owner, other = ring.nodes
    at = ring.inland(owner)
    trip = other.trip_in("ACCEPTED", at=at)
    phone = websocket(owner.as_driver(), "/driver")
    other.suspend("driver")
    assert phone.next(type="error")["status"] == 403
    other.await_trip(trip, state="REQUESTED")
    ring.add()
    for node in ring:
        assert node.as_driver().post(LOCATIONS, fix("driver", at)).problem(403)
        assert node.post(LOCATIONS, fix("driver", at)).problem(403)
        assert node.nearby(at) == []

    owner.reinstate("driver")
    eventually(lambda: not any(node.get("/v1/suspensions").json()["suspensions"] for node in ring))
    other.as_driver().ping("driver", at)
    other.await_trip(other.book("next", at), state="OFFERED")
