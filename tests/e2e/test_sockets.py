"""The driver's and the rider's WebSocket."""

import contextlib
import json
import socket

import pytest
import websockets.exceptions

from harness import HERE, STEPS, eventually, fix, ids, moved, now_ms

RIDER = f"/rider?lat={HERE[0]}&lng={HERE[1]}"


@pytest.fixture
def online(server, websocket):
    """Opens a socket for the driver "driver", who is on the map when this returns."""

    def connect(query=""):
        phone = websocket(server, f"/driver?id=driver{query}")
        phone.send(lat=HERE[0], lng=HERE[1])
        phone.round_trip()
        eventually(lambda: server.driver("driver"))
        return phone

    return connect


def shown(message):
    return [driver["driver"] for driver in message.get("drivers", [])]


def test_a_driver_takes_a_whole_trip_over_the_socket(server, online):
    phone = online()
    trip = server.book()
    offer = phone.next(type="offer")
    assert offer["trip"]["trip_uuid"] == trip
    assert offer["trip"]["pickup_location"]["latitude"] == HERE[0]
    assert offer["expires_at_epoch_ms"] == pytest.approx(now_ms() + 120_000, abs=30_000)
    for step, state in STEPS.items():
        phone.send(type=step, trip_uuid=trip, id=f"my-{step}")
        assert phone.next(type="reply", id=f"my-{step}")["trip"]["state"] == state
    assert server.await_trip(trip, state="BILLED")["assigned_driver"]["driver_uuid"] == "driver"


def test_a_refused_step_gets_an_error_with_its_id(server, online):
    phone = online()
    trip = server.trip_in("OFFERED")
    phone.send(type="start", trip_uuid=trip, id=7)
    error = phone.next(id=7)
    assert (error["type"], error["status"]) == ("error", 409)
    assert error["detail"]
    phone.send(type="decline", trip_uuid=trip, id=8)
    assert phone.next(id=8)["trip"]["state"] == "REQUESTED"


def test_a_socket_acts_only_for_its_own_driver(server, websocket):
    trip = server.trip_in("OFFERED")
    other = websocket(server, "/driver?id=other")
    other.send(type="accept", trip_uuid=trip, id=1)
    assert other.next(id=1)["status"] == 409


def test_a_bad_message_gets_an_error_and_the_socket_lives(server, online):
    phone = online()
    for text in ("{", "[]", '{"lat":1}', '{"type":"fly"}'):
        phone.send_raw(text)
        assert phone.next(type="error")["status"] == 400
    assert server.book() == phone.next(type="offer")["trip"]["trip_uuid"]


def test_a_message_may_come_in_fragments(server, websocket):
    text = json.dumps({"lat": HERE[0], "lng": HERE[1], "padding": "x" * 300})
    websocket(server, "/driver?id=d").send_raw([text[:5], text[5:200], text[200:]])
    assert ids(eventually(server.nearby)) == ["d"]


def test_the_url_sets_the_category(server, online):
    online("&vehicle_category=UBER_XL")
    assert ids(server.nearby(vehicle_category="UBER_XL")) == ["driver"]


@pytest.mark.parametrize("path", ["/driver", "/rider?lat=91&lng=0", f"{RIDER}&km=51"])
def test_a_bad_url_is_refused_at_the_handshake(server, websocket, path):
    with pytest.raises(websockets.exceptions.InvalidHandshake, match="400"):
        websocket(server, path)


def test_a_driver_who_connects_is_sent_the_live_offer_or_trip(server, online):
    trip = server.trip_in("OFFERED")
    assert online().next(type="offer")["trip"]["trip_uuid"] == trip
    server.step(trip, "accept", "driver").json()
    assert online().next_trip("ACCEPTED")["trip_uuid"] == trip


def test_closing_the_socket_takes_the_driver_off_the_map(server, online):
    assert online().close() == 1000
    eventually(lambda: server.nearby() == [])
    online()
    assert ids(eventually(server.nearby)) == ["driver"]


def test_closing_an_older_socket_does_not(server, online):
    first, second = online(), online()
    first.close()
    second.round_trip()
    assert ids(server.nearby()) == ["driver"]
    assert server.book() == second.next(type="offer")["trip"]["trip_uuid"]


def test_a_rider_sees_who_is_near_and_can_move(server, websocket):
    stamp, there = now_ms(), moved(HERE, north=1500)
    server.ping("here", timestamp_epoch_ms=stamp)
    server.ping("there", there)
    rider = websocket(server, f"{RIDER}&km=1")
    for _ in range(2):
        [driver] = rider.receive()["drivers"]
        assert (driver["driver"], driver["lat"], driver["lng"]) == ("here", *HERE)
        assert driver["at"] == pytest.approx(stamp, abs=1000)
    rider.send(lat=there[0], lng=there[1])
    rider.until(lambda message: shown(message) == ["there"])


def test_a_rider_follows_a_trip_and_its_driver(server, websocket):
    trip = server.trip_in("OFFERED")
    server.ping("bystander")
    rider = websocket(server, f"{RIDER}&trip={trip}")
    server.step(trip, "accept", "driver").json()
    assert rider.next_trip("ACCEPTED")["trip_uuid"] == trip

    there = moved(HERE, north=300)
    server.ping("driver", there)
    push = rider.until(lambda m: shown(m) and m["drivers"][0]["lat"] > HERE[0])
    assert shown(push) == ["driver"]
    assert push["drivers"][0]["lat"] == pytest.approx(there[0], abs=1e-6)

    for step in ("arrive", "start", "complete"):
        server.step(trip, step, "driver").json()
        rider.next_trip(STEPS[step])
    assert rider.next_trip("BILLED")["fare"]["total_minor"] > 0


def test_a_rider_who_stops_reading_is_not_queued_for_without_end(server, websocket):
    # Each push is over half a megabyte, so that the kernel's buffers fill within a few.
    server.ping_all([fix(f"{n:064}", moved(HERE, north=100 + n / 5)) for n in range(4900)])
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
    narrow.connect(("127.0.0.1", server.port))
    stalled = websocket(server, RIDER, sock=narrow, max_queue=1)

    beats = 18
    healthy = websocket(server, f"{RIDER}&km=0.2")
    for _ in range(beats):
        assert shown(healthy.receive())

    # The server may skip pushes or drop the socket. It may not keep every push it missed.
    server.ping("latest")
    backlog = 0
    with contextlib.suppress(websockets.exceptions.ConnectionClosed):
        while "latest" not in shown(stalled.receive()):
            backlog += 1
    assert backlog < beats - 2
