"""Suspended drivers. tests/stack/test_ring_access.py has them on a ring."""

import pytest
import websockets

from harness import LOCATIONS, TRIPS, fix, ids

SUSPENSIONS = "/v1/suspensions"


def test_a_suspended_driver_is_off_the_map_and_shut_out_until_reinstated(service, websocket):
    driver = service.as_driver()
    phone = websocket(driver, "/driver")
    driver.ping("driver")
    suspension = service.suspend("driver", reason="licence expired")
    assert (suspension["suspended"], suspension["reason"]) == (True, "licence expired")
    assert service.nearby() == []
    assert phone.next(type="error", status=403)["detail"] == "this driver is suspended"
    assert phone.await_close() == 1008
    with pytest.raises(websockets.InvalidStatusCode, match="403"):
        websocket(driver, "/driver")
    assert service.as_rider("driver").nearby() == []  # Another person, who is let in.

    service.server.kill()
    service.server.start()
    assert service.get(f"{SUSPENSIONS}/driver").json() == suspension
    assert driver.post(LOCATIONS, fix("driver")).problem(403)
    gateway = service.post(LOCATIONS, {"locations": [fix("a"), fix("driver"), fix("b")]}).json()
    assert gateway["rejected"] == [{"index": 1, "reason": "this driver is suspended"}]

    assert not service.reinstate("driver")["suspended"]
    driver.ping("driver")
    assert ids(service.nearby()) == ["a", "b", "driver"]


@pytest.mark.parametrize("state", ["OFFERED", "ARRIVING"])
def test_a_trip_goes_to_another_driver_if_the_rider_is_not_on_board(service, state):
    trip = service.trip_in(state)
    service.ping("other")
    service.suspend("driver")
    assert service.step(trip, "accept", "driver").problem(403)
    service.await_trip(trip, offered_driver="other")
    assert b"suspended" not in service.as_rider().get(f"{TRIPS}/{trip}/history").body


def test_a_ride_under_way_is_left_for_a_service_to_end(service):
    riding, waiting = service.trip_in("IN_TRANSIT"), service.trip_in("ACCEPTED", "other")
    service.suspend("driver")
    service.suspend("other")
    service.await_trip(waiting, state="REQUESTED")
    assert service.as_driver().step(riding, "complete").problem(403)
    assert service.step(riding, "complete", "driver").json()["state"] == "COMPLETED"


def test_the_list_comes_in_pages_and_outlives_a_restart(service):
    for n in range(20):
        service.suspend(f"d{n}")
    for n in (0, 7):
        service.reinstate(f"d{n}")
    service.server.stop()
    service.server.start()
    first = service.get(SUSPENSIONS, limit=10).json()
    rest = service.get(SUSPENSIONS, cursor=first["next_cursor"]).json()
    assert ids(first["suspensions"] + rest["suspensions"]) == [
        f"d{n}" for n in range(20) if n not in (0, 7)
    ]
    assert rest["next_cursor"] is None


def test_bad_changes_are_refused(service):
    assert "driver_uuid" in service.request("PUT", f"{SUSPENSIONS}/{'d' * 65}").problem(400)
    assert "reason" in service.request("PUT", f"{SUSPENSIONS}/d", {"reason": 1}).problem(400)
    assert "until" in service.request("PUT", f"{SUSPENSIONS}/d", {"until": 1}).problem(400)
    assert service.request("PUT", "/v1/cells/dispatch/suspensions/1", {}).problem(403)
    assert service.get(SUSPENSIONS).json()["suspensions"] == []
