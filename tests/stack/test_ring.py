"""Several nodes as one service: any node takes any call, and a border changes no answer."""

import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import (
    LOCATIONS,
    TRIPS,
    booking,
    distance_m,
    eventually,
    fix,
    ids,
    moved,
    now_ms,
    place,
    run,
)
from redis_servers import Redis
from rings import PATIENT, Ring, address_of, free_address, statuses
from support import refusal

SECRET = "0123456789abcdef" * 2


@pytest.fixture
def new_ring(serve, new_shards):
    return lambda *flags, count=3: Ring(serve, new_shards(2), count, flags or PATIENT)


@pytest.fixture
def ring(new_ring):
    return new_ring()


def search(node, at, **query):
    return node.get("/v1/drivers/nearby", **place(at), **query).json()


def listed(node, **query):
    page = {"next_cursor": ""}
    while page["next_cursor"] is not None:
        page = node.get("/v1/drivers", cursor=page["next_cursor"], **query).json()
        yield from ids(page["drivers"])


def test_every_node_shows_the_same_ring(ring, hailer):
    at = ring.inland(ring.nodes[1])
    views = [node.get("/v1/ring", **place(at)).json() for node in ring]
    assert [view["self"] for view in views] == [address_of(node) for node in ring]
    assert len({(view["area"], view["owner"]) for view in views}) == 1
    eventually(lambda: len({node.get("/v1/ring").json()["checksum"] for node in ring}) == 1)

    shown = hailer("ring", "--url", ring.nodes[0].url, "--at", f"{at[0]},{at[1]}").stdout
    assert all(address_of(node) in shown for node in ring)
    assert f"area {views[0]['area']}, which {views[0]['owner']} owns" in shown


def test_searches_equal_a_scan_before_and_after_the_ring_settles(new_ring):
    ring = new_ring("--driver-ttl", "3s")
    settled_at = time.monotonic() + 4.2
    rng = random.Random(1)
    centers = [ring.border(), (53.3979685, 10.9781757), (-16.8, 179.995), (89.99, 5)]

    def near(center):
        lng = center[1] + rng.uniform(-0.4, 0.4)
        return 90 - abs(90 - center[0] - rng.uniform(-0.3, 0.3)), (lng + 180) % 360 - 180

    fleet = {f"d{i}": near(centers[i % 4]) for i in range(600)} | {"odd": centers[1]}
    while True:
        is_settled = time.monotonic() > settled_at
        for node in ring:
            rng.choice(ring.nodes).ping_all([fix(*driver) for driver in fleet.items()])
            for center in [*centers, *map(near, centers)]:
                radius, limit = rng.choice([3000, 20000, 50000]), rng.choice([1, 10, 1000])
                scan = sorted((distance_m(at, center), name) for name, at in fleet.items())
                found = search(node, center, radius_meters=radius, limit=limit)
                assert ids(found["drivers"]) == [name for m, name in scan if m <= radius][:limit]
                assert "partial" not in found
            assert node.position("odd") == centers[1]
            assert sorted(listed(node, limit=70)) == sorted(fleet)
        if is_settled:
            break
        time.sleep(max(0, settled_at - time.monotonic()))


def test_the_rules_for_pings_hold_across_a_border(ring):
    one, two, three = ring
    south, north = (moved(ring.border(), north=meters) for meters in (-100, 100))
    far = ring.inland(ring.others(ring.owner(north))[0])
    start = now_ms()

    one.ping("d", south, vehicle_category="VAN", timestamp_epoch_ms=start)
    two.ping("d", north, timestamp_epoch_ms=start + 2000)
    three.ping("d", south, timestamp_epoch_ms=start + 1000)  # A straggler.
    assert "jump" in one.post(LOCATIONS, fix("d", far)).problem(400)
    for node in ring:
        assert ids(node.nearby(south, vehicle_category="VAN")) == ["d"]
        assert node.position("d") == pytest.approx(north)
        assert list(listed(node)) == ["d"]
        assert node.nearby(far) == []

    one.ping("e", south)
    two.ping("e", north)
    three.ping("e", north, status="OFFLINE")
    assert all(node.driver("e") is None for node in ring)

    stamps = [(north, 8000), (south, 0), (south, 4000)]
    batch = [fix("new", at, timestamp_epoch_ms=start + ms) for at, ms in stamps]
    batch += [fix("lost", (91, 0)), fix("late", far, timestamp_epoch_ms=1), fix("d", (10, 3))]
    rejected = one.post(LOCATIONS, {"locations": batch}).json()["rejected"]
    assert [entry["index"] for entry in rejected] == [3, 4, 5]
    assert all(node.position("new") == pytest.approx(north) for node in ring)
    assert list(listed(two)).count("new") == 1


def test_a_driver_who_keeps_crossing_is_always_seen_once(ring):
    border = ring.border()
    ring.nodes[0].ping("d", border)
    done = threading.Event()

    def watch(node):
        seen = set()
        while not done.is_set():
            seen.add(tuple(ids(node.nearby(border))))
        return seen

    with ThreadPoolExecutor(3) as pool:
        watchers = [pool.submit(watch, node) for node in ring]
        try:
            for i in range(90):
                ring.nodes[i % 3].ping("d", moved(border, north=50 if i % 2 else -50))
        finally:
            done.set()
    assert [watcher.result() for watcher in watchers] == [{("d",)}] * 3


def test_a_ride_across_a_border_through_every_node(ring, websocket, events):
    border = ring.border()
    pickup = moved(border, north=-300)
    owner = ring.owner(pickup)
    phone_node, rider_node = ring.others(owner)
    streams = [events(node) for node in ring]
    phone = websocket(phone_node, "/driver?id=d")
    phone.send(lat=moved(border, north=100)[0], lng=border[1])
    eventually(lambda: rider_node.nearby(pickup))

    trip = rider_node.post(TRIPS, booking("r", pickup), {"Prefer": "wait=30"}).json(201)
    assert trip["offered_driver"] == "d"
    trip = trip["trip_uuid"]
    assert phone.next(type="offer")["trip"]["trip_uuid"] == trip
    eventually(lambda: not any(node.nearby(pickup) for node in ring))
    owner.ping("d", pickup)
    for node, step in zip(ring, ["accept", "arrive", "start"], strict=True):
        node.step(trip, step, "d").json()
    rider = websocket(rider_node, f"/rider?trip={trip}")

    eventually(lambda: owner.driver("d")["status"] == "IN_TRANSIT")
    start = now_ms()
    for i in range(41):
        at = moved(pickup, north=25 * i)
        ring.nodes[i % 3].ping("d", at, timestamp_epoch_ms=start + 1000 * i)
    assert not any(node.nearby(at) for node in ring)
    assert all(node.driver("d")["trip_uuid"] == trip for node in ring)
    rider.until(lambda m: m.get("drivers") and m["drivers"][0]["lat"] > border[0])

    phone_node.step(trip, "complete", "d").json()
    fare = owner.await_trip(trip, state="BILLED")["fare"]
    assert fare["distance_meters"] == pytest.approx(1000, rel=0.02)
    assert all(len(stream.through("BILLED")) == 7 for stream in streams)
    eventually(lambda: all(ids(node.nearby(at)) == ["d"] for node in ring))


def test_crowds_on_both_sides_of_a_border_get_different_drivers(ring):
    border = ring.border()
    ring.nodes[0].ping_all([fix(f"d{i}", moved(border, north=10 * i - 445)) for i in range(90)])

    def book(side):
        at = moved(border, north=5 - 10 * (side % 2))
        posts = [(TRIPS, booking(f"r{side}-{i}", at), {"Prefer": "wait=25"}) for i in range(30)]
        return [reply.json(201)["offered_driver"] for reply in ring.nodes[side].post_at_once(posts)]

    with ThreadPoolExecutor(3) as pool:
        drivers = [driver for crowd in pool.map(book, range(3)) for driver in crowd]
    assert set(drivers) == {f"d{i}" for i in range(90)}


def test_one_key_makes_one_trip_over_three_nodes_and_a_restart(ring):
    posts = [(TRIPS, booking(), {"Idempotency-Key": "k"})] * 17

    def trips():
        with ThreadPoolExecutor(3) as pool:
            replies = pool.map(lambda node: node.post_at_once(posts), ring)
            return {reply.json(201)["trip_uuid"] for some in replies for reply in some}

    (trip,) = trips()
    ring.nodes[0].kill()
    ring.nodes[0].start()
    assert trips() == {trip}
    assert ring.nodes[0].stored_rows("request") == [trip]


def test_ride_candidates_and_assign_reach_other_nodes(ring):
    one, two, three = ring
    at = ring.inland(one)
    two.post(f"/ride?rider=r&lat={at[0]}&lng={at[1]}").problem(409)
    three.ping("near", at)
    three.ping("far", ring.inland(two))
    found = two.get("/v1/dispatch/candidates", **place(at)).json()["candidates"]
    assert ids(found) == ["near"]
    assert two.post(f"/ride?rider=r&lat={at[0]}&lng={at[1]}").json()["driver"] == "near"

    trip = three.book("s", at)
    assert three.step(trip, "assign", "far").json()["offered_driver"] == "far"


def test_the_newest_socket_counts_whichever_node_holds_it(ring, websocket):
    one, two, three = ring
    at = ring.inland(three)
    first = websocket(one, "/driver?id=d")
    first.send(lat=at[0], lng=at[1])
    eventually(lambda: three.driver("d"))
    second = websocket(two, "/driver?id=d")
    assert list(listed(two)) == ["d"]  # It asks each node, after the news of the socket.
    first.close()

    trip = one.book("r", at)
    assert second.next(type="offer")["trip"]["trip_uuid"] == trip
    assert one.driver("d")
    second.close()
    eventually(lambda: one.driver("d") is None)


def test_a_killed_owner_is_replaced_and_its_trips_go_on(new_ring):
    ring = new_ring("--driver-ttl", "120s", "--offer-timeout", "2s")
    victim, one, two = ring
    at, safe = ring.inland(victim), ring.inland(one)
    riding = victim.trip_in("IN_TRANSIT", "busy", at)
    offered = victim.trip_in("OFFERED", "mute", at)
    waiting = victim.book("w", at, vehicle_category="VAN")

    victim.kill()
    assert search(one, at)["partial"]
    one.ping("van", at, vehicle_category="VAN")  # It waits for the new owner.
    assert statuses(one)[address_of(victim)] == "faulty"
    two.await_trip(waiting, offered_driver="van")
    eventually(lambda: two.states(offered)[:3] == ["REQUESTED", "OFFERED", "REQUESTED"])
    two.step(riding, "complete", "busy").json()
    one.await_trip(riding, state="BILLED")
    assert "partial" not in search(two, safe, radius_meters=100)
    eventually(lambda: "partial" not in search(two, at))

    victim.start()
    ring.await_agreement()
    assert victim.position("van") == pytest.approx(at)


def test_a_paused_owner_makes_a_search_partial_and_then_comes_back(ring):
    sleeper, one, _ = ring
    at = ring.inland(sleeper)
    one.ping("d", at)
    sleeper.process.send_signal(signal.SIGSTOP)
    try:
        assert search(one, at) == {"drivers": [], "partial": True}
        eventually(lambda: statuses(one)[address_of(sleeper)] == "faulty")
    finally:
        sleeper.process.send_signal(signal.SIGCONT)
    ring.await_agreement()
    eventually(lambda: ids(one.nearby(at)) == ["d"])


def test_a_rolling_restart_keeps_drivers_and_routes(ring):
    spots = [ring.inland(node) for node in ring]
    trip = ring.nodes[0].trip_in("IN_TRANSIT", "busy", spots[0])
    ring.nodes[0].ping_all([fix(f"d{i}", spots[i % 3]) for i in range(9000)])
    start = now_ms()
    path = iter([(0, 200), (200, 200), (200, 0)])

    for i, node in enumerate(ring.nodes, 1):
        witness = ring.others(node)[0]
        at = moved(spots[0], *next(path))
        witness.ping("busy", at, timestamp_epoch_ms=start + 15000 * i)
        node.stop()
        assert statuses(witness)[address_of(node)] == "left"
        for spot in spots:
            found = search(witness, spot)
            assert (len(found["drivers"]), found.get("partial")) == (3000, None)
        node.start()
        ring.await_agreement()

    ring.nodes[1].step(trip, "complete", "busy").json()
    fare = ring.nodes[2].await_trip(trip, state="BILLED")["fare"]
    assert fare["distance_meters"] == pytest.approx(600, rel=0.05)


def round_a_corner(at, start):
    """Twenty fixes of the driver `busy`, over 1,000 m."""
    path = [moved(at, 50 * min(i, 10), 50 * max(i - 10, 0)) for i in range(1, 21)]
    return [fix("busy", p, timestamp_epoch_ms=start + 2500 * i) for i, p in enumerate(path, 1)]


def billed_m(node, trip):
    return node.await_trip(trip, state="BILLED")["fare"]["distance_meters"]


def test_a_join_in_the_first_minute_of_a_ride_changes_no_fare(ring):
    one, _, late = ring
    at = ring.inland(late)
    late.stop()
    trip = one.trip_in("IN_TRANSIT", "busy", at)
    fixes = round_a_corner(at, now_ms())
    one.ping_all(fixes[:10])
    late.start()
    ring.await_agreement()
    one.ping_all(fixes[10:])
    one.step(trip, "complete", "busy").json()
    assert billed_m(one, trip) == pytest.approx(1000, rel=0.02)


def test_a_leader_that_pauses_and_comes_back_changes_no_fare(ring):
    sleeper, one, _ = ring
    at = ring.inland(sleeper)
    trip = one.trip_in("IN_TRANSIT", "busy", at)
    fixes = round_a_corner(at, now_ms())
    one.ping_all(fixes[:7])
    sleeper.process.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: statuses(one)[address_of(sleeper)] == "faulty")
        one.ping_all(fixes[7:14])
    finally:
        sleeper.process.send_signal(signal.SIGCONT)
    ring.await_agreement()
    one.ping_all(fixes[14:])
    one.step(trip, "complete", "busy").json()
    assert billed_m(one, trip) == pytest.approx(1000, rel=0.02)


def test_a_leader_that_crashes_leaves_a_straight_line_from_the_pickup(ring):
    victim, one, _ = ring
    at = ring.inland(victim)
    trip = one.trip_in("IN_TRANSIT", "busy", at)
    fixes = round_a_corner(at, now_ms())
    one.ping_all(fixes[:8])
    victim.kill()
    one.ping_all(fixes[8:])
    one.step(trip, "complete", "busy").json()
    assert billed_m(one, trip) == pytest.approx(1000, rel=0.02)


def test_a_sockets_complete_does_not_overtake_its_pings(ring, websocket):
    at = moved(ring.border(), north=-300)
    leader = ring.owner(at)
    trip = leader.trip_in("IN_TRANSIT", "busy", at)
    phone = websocket(leader, "/driver?id=busy")
    leader.process.send_signal(signal.SIGSTOP)  # So that it reads them all at once.
    try:
        for ping in round_a_corner(at, now_ms()):
            phone.send(**ping)
        phone.send(type="complete", trip_uuid=trip)
    finally:
        leader.process.send_signal(signal.SIGCONT)
    assert billed_m(leader, trip) == pytest.approx(1000, rel=0.02)


def test_a_driver_whom_a_newcomer_read_from_redis_can_go_offline(new_ring, cleanup):
    cache = cleanup.enter_context(Redis("redis", ()))
    ring = new_ring(*PATIENT, "--redis", cache.url)
    one, _, late = ring
    at = ring.inland(late)
    late.stop()
    one.ping("d", at)
    eventually(lambda: cache.client.keys("*:records:*"))
    late.start()
    ring.await_agreement()
    one.ping("d", at, status="OFFLINE")
    assert one.nearby(at) == []


def test_a_node_that_is_alone_takes_nobody_elses_driver_for_silent(new_ring, serve):
    flags = ("--silent-driver-timeout", "2s")
    ring = new_ring(*flags, count=1)
    (node,) = ring
    serve("--ring-listen", free_address(), *flags, shards=ring.shards)
    node.ping("d")
    trip = node.book()
    node.await_trip(trip, offered_driver="d")
    node.step(trip, "accept", "d").json()
    for _ in range(15):
        node.ping("d")
        time.sleep(0.2)
    assert node.states(trip)[-2:] == ["OFFERED", "ACCEPTED"]


def test_a_line_that_broke_is_mended_before_it_is_needed(ring):
    sleeper, one, _ = ring
    at = ring.inland(sleeper)
    one.ping("d", at)
    sleeper.process.send_signal(signal.SIGSTOP)
    try:
        assert search(one, at)["partial"]
    finally:
        sleeper.process.send_signal(signal.SIGCONT)
    time.sleep(3)
    assert ids(one.nearby(at)) == ["d"]


def test_a_node_that_is_alone_closes_nobody_elses_ride(new_ring, serve):
    ring = new_ring(count=2)
    one, two = ring
    at = ring.inland(two)
    serve("--ring-listen", free_address(), shards=ring.shards)
    one.ping_all([fix(f"d{i}", at) for i in range(30)])
    for i in range(30):
        one.post(f"/ride?rider=r{i}&lat={at[0]}&lng={at[1]}").json()


def test_a_ring_needs_the_same_store_and_the_same_secret(serve, new_shards, tmp_path):
    (tmp_path / "secret").write_text(SECRET + "\n")
    shards = new_shards(1)
    first = serve("--ring-listen", "127.0.0.1:0", shards=shards, env={"HAILER_RING_SECRET": SECRET})
    join = ["--ring-listen", "127.0.0.1:0", "--join", address_of(first)]

    assert "another store" in refusal(new_shards(1), *join, "--ring-secret", SECRET)
    outsider = serve(*join, "--ring-secret", SECRET[::-1], shards=shards)
    eventually(lambda: "secret" in first.log)
    named = ["--join", address_of(first).replace("127.0.0.1", "localhost")]
    second = serve(*join[:2], *named, "--ring-secret-file", tmp_path / "secret", shards=shards)
    eventually(lambda: set(statuses(first)) == {address_of(first), address_of(second)})
    assert list(statuses(outsider)) == [address_of(outsider)]
    assert SECRET not in first.log + second.log


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (["--join", free_address()], "--ring-listen"),
        (["--ring-listen", "192.0.2.1:0"], "no ring secret"),
        (["--ring-listen", "0.0.0.0:0", "--ring-secret", SECRET], "other nodes reach"),
        (["--ring-listen", "127.0.0.1:0", "--ring-secret", "short"], "32 bytes"),
    ],
)
def test_a_ring_that_would_be_unsafe_is_refused(new_shards, flags, reason):
    assert reason in refusal(new_shards(1), *flags, code=2)


def test_a_node_on_sqlite_is_refused(tmp_path):
    done = run("serve", "--data", tmp_path, "--ring-listen", free_address())
    assert done.returncode == 2
    assert "SQLite" in done.stderr
