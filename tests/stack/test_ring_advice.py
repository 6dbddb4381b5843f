"""Surge, ETAs, hints and the heatmap are the same through every node of a ring."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import eventually, fix, moved, now_ms, place
from hinting import EAGER, HEATMAP, heat, make_demand, next_event, park
from rings import Ring


@pytest.fixture
def ring(serve, new_shards):
    return Ring(serve, new_shards(2), 2, EAGER)


def quote(node, at):
    return node.get("/v1/dispatch/quote", **place(at)).json()


def test_nodes_agree_on_surge_after_a_race_and_so_does_a_latecomer(ring):
    spots = [(41, 29 + n / 10) for n in range(9)]
    hexagons = [quote(ring.nodes[0], at)["h3_index"] for at in spots]

    def put(n):
        change = {"surge_multiplier": 1 + n, "expires_at_epoch_ms": now_ms() + 600_000}
        body = {"multipliers": [{"h3_index": hexagons[each], **change} for each in (0, n)]}
        ring.nodes[n % 2].request("PUT", "/v1/dispatch/surge", body).json()

    def surges(node):
        return [quote(node, at)["surge_multiplier"] for at in spots]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(put, range(1, 9)))
    agreed = surges(ring.add())
    assert agreed[0] > 1
    assert agreed[1:] == list(range(2, 10))
    eventually(lambda: all(surges(node) == agreed for node in ring))


def test_hints_scores_and_the_heatmap_are_whole_on_every_node(ring, websocket, events):
    owner, other = ring.nodes
    at, elsewhere = ring.inland(owner), ring.inland(other)
    make_demand(other, at)
    streams = [events(node) for node in ring]
    phone = websocket(other, "/driver?id=idle")
    park(other, ["idle"], at)
    hint = phone.next(type="reposition")
    for stream in streams:
        eventually(lambda stream=stream: next_event(stream) == ("reposition", hint))
    assert [node.driver("idle")["hint"] for node in ring] == [hint, hint]

    owner.ping_all([fix("far", elsewhere), *(fix(f"near-{n}", at) for n in range(3))])
    for node in ring:
        eventually(lambda node=node: sorted(heat(node).values()) == [(1, 0), (1, 0), (3, 20)])
    [ours], [theirs] = (
        node.get("/v1/dispatch/candidates", **place(at), limit=1).json()["candidates"]
        for node in ring
    )
    assert 0 < ours["scarcity_seconds"] == pytest.approx(theirs["scarcity_seconds"], rel=0.1)
    assert "partial" not in other.get(HEATMAP).json()

    trip = owner.book(at=moved(at, east=2000))
    owner.await_trip(trip, offered_driver="idle")
    eventually(lambda: [node.driver("idle")["hint"] for node in ring] == [None, None])


def test_a_new_owner_knows_the_speeds_that_the_old_one_learned(ring):
    owner, other = ring.nodes
    at = ring.inland(owner)
    owner.trip_in("IN_TRANSIT", "busy", at)
    base = now_ms()
    for t in range(0, 49, 4):
        owner.ping("busy", moved(at, east=3 * t), timestamp_epoch_ms=base + 1000 * t)
    owner.ping("free", moved(at, north=500))
    learned = quote(owner, at)["eta_seconds"]
    assert learned > 1.3 * 500 * 1.3 / (30 / 3.6)
    owner.stop()
    assert quote(other, at)["eta_seconds"] == pytest.approx(learned, rel=0.05)
