"""Hints, the heatmap and the score."""

import contextlib
import itertools
from types import SimpleNamespace

import pytest

from harness import HERE, distance_m, eventually, fix, ids, moved, now_ms, place
from hinting import EAGER, HEATMAP, heat, make_demand, next_event, park

HEX = "8828308281fffff"


def follow(server, cleanup, states):
    connection = cleanup.enter_context(contextlib.closing(server.connect()))
    connection.request("GET", f"/v1/dispatch/events?state={states}")
    return SimpleNamespace(response=connection.getresponse())


def test_a_hint_comes_three_ways_and_ends_with_an_offer(serve, websocket, events, cleanup):
    server = serve(*EAGER)
    make_demand(server)
    stream = events(server)
    only_hints, no_hints = (follow(server, cleanup, each) for each in ("reposition", "OFFERED"))
    phone = websocket(server, "/driver?id=idle")
    server.ping("busy", moved(HERE, east=2000), status="IN_TRANSIT")
    server.ping("van", moved(HERE, east=2000), vehicle_category="VAN")
    park(server, ["idle"])

    hint = phone.next(type="reposition")
    assert hint["driver_uuid"] == "idle"
    assert distance_m((hint["latitude"], hint["longitude"]), HERE) < 1000
    assert hint["expires_at_epoch_ms"] > now_ms() + 1000 * hint["eta_seconds"]
    # The last of the cancels may have reached the feed only after the stream began.
    while (event := next_event(stream))[1].get("state") in ("REQUESTED", "CANCELLED"):
        pass
    assert event == next_event(only_hints) == ("reposition", hint)
    assert [server.driver(each)["hint"] for each in ("idle", "busy", "van")] == [hint, None, None]
    assert websocket(server, "/driver?id=idle").receive() == hint

    server.await_trip(server.book(), offered_driver="idle")
    assert server.driver("idle")["hint"] is None
    assert next_event(no_hints)[1]["state"] == "OFFERED"


def test_a_driver_who_has_found_a_fare_is_not_sent_the_old_hint(serve, websocket):
    server = serve(*EAGER)
    make_demand(server)
    park(server, ["hailed"])
    eventually(lambda: server.driver("hailed")["hint"])
    server.ping("hailed", moved(HERE, east=2000), status="IN_TRANSIT")
    phone = websocket(server, "/driver?id=hailed")
    phone.send_raw("not JSON")
    assert phone.receive()["type"] == "error"


def test_the_heatmap_shows_idle_drivers_and_recent_requests(server):
    assert server.get(HEATMAP).json() == {"type": "FeatureCollection", "features": []}
    make_demand(server, riders=3)
    server.ping_all([fix("a"), fix("b"), fix("busy", status="IN_TRANSIT"), fix("far", (48, 11))])
    eventually(lambda: sorted(heat(server).values()) == [(1, 0), (2, 3)])
    assert heat(server, max_longitude=0) == {HEX: (2, 3)}

    reply = server.get(HEATMAP, limit=1)
    assert reply.headers["Content-Type"] == "application/geo+json"
    assert reply.json()["truncated"]
    [feature] = reply.json()["features"]
    [ring] = feature["geometry"]["coordinates"]
    assert (feature["properties"]["h3_index"], len(ring), ring[0]) == (HEX, 7, ring[-1])
    for (x, y), (next_x, next_y) in itertools.pairwise(ring):
        assert (next_x - x) * (HERE[0] - y) > (next_y - y) * (HERE[1] - x), "HERE is on its left"
    assert "limit" in server.get(HEATMAP, limit=0).problem(400)


def test_a_rider_who_keeps_trying_counts_once(server):
    for _ in range(10):
        server.step(server.book("impatient"), "cancel").json()
    assert heat(server) == {HEX: (0, 1)}


def test_a_hexagon_on_the_antimeridian_stays_in_one_piece(server):
    make_demand(server, (-16.8, 179.99999), riders=1)
    [feature] = server.get(HEATMAP).json()["features"]
    longitudes = [lng for lng, _ in feature["geometry"]["coordinates"][0]]
    assert max(longitudes) - min(longitudes) < 0.1


def test_the_last_car_of_a_busy_hexagon_ranks_lower(server):
    busy, quiet = moved(HERE, east=1500), moved(HERE, east=-1550)
    make_demand(server, busy, riders=30)
    server.ping_all([fix("needed", busy), fix("spare", quiet)])
    ranked = server.get("/v1/dispatch/candidates", **place(HERE)).json()["candidates"]
    assert ids(ranked) == ["spare", "needed"]
    spare, needed = ranked
    assert needed["eta_seconds"] < spare["eta_seconds"] == spare["score"]
    assert needed["score"] == pytest.approx(needed["eta_seconds"] + needed["scarcity_seconds"])
    server.await_trip(server.book(), offered_driver="spare")
