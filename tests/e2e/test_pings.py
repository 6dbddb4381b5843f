"""The ping rules, which are the same over JSON, gRPC and the driver's socket."""

import grpc
import pytest

from harness import HERE, LOCATIONS, PATIENCE_S, fix, ids, moved, now_ms

MUNICH = (48.137154, 11.576124)
FAR_AWAY = (10, 3.002836)
WEEK_MS = 7 * 24 * 3600 * 1000
NO_TRIP = "trip_00000000-0000-7000-8000-000000000000"


def at(point):
    return pytest.approx(point, abs=1e-7)


@pytest.fixture(params=["json", "grpc", "socket"])
def ping(request, server):
    """Sends a fix for the driver "d". Returns why it was refused, or None."""

    def over_json(point, **fields):
        reply = server.post(LOCATIONS, fix("d", point, **fields))
        return None if reply.status == 200 else reply.problem(400)

    def over_grpc(point, **fields):
        message = request.getfixturevalue("proto").Ping(**fix("d", point, **fields))
        call = request.getfixturevalue("stub").PushDriverLocation.future(message, PATIENCE_S)
        if call.code() == grpc.StatusCode.OK:
            return None
        assert call.code() == grpc.StatusCode.INVALID_ARGUMENT
        return call.details()

    def over_socket(point, **fields):
        phone.send(lat=point[0], lng=point[1], **fields)
        # A good ping gets no answer, so follow it with a step that always gets one.
        phone.send(type="accept", trip_uuid=NO_TRIP, id="marker")
        first = phone.next(type="error")
        if first.get("id") == "marker":
            return None
        phone.next(id="marker")
        return first["detail"]

    if request.param == "socket":
        phone = request.getfixturevalue("websocket")(server, "/driver?id=d")
    return {"json": over_json, "grpc": over_grpc, "socket": over_socket}[request.param]


def test_a_ping_moves_the_driver(server, ping):
    for point in (HERE, moved(HERE, north=30), moved(HERE, north=1500)):
        assert ping(point, bearing_degrees=-1, speed_meters_per_sec=-1) is None
        assert server.position("d") == at(point)
        assert ids(server.nearby(point, radius_meters=10)) == ["d"]
    assert server.nearby(HERE, radius_meters=1000) == []


def test_impossible_places_are_refused(server, ping):
    assert "lat" in ping((91, 10))
    assert ping((10, 181))
    assert ping((0, 0))
    assert server.driver("d") is None
    assert ping((51.4779, 0)) is None
    assert server.position("d") == at((51.4779, 0))


def test_a_stamp_from_the_future_does_not_freeze_the_driver(server, ping):
    t = now_ms()
    assert ping(HERE, timestamp_epoch_ms=t) is None
    assert ping(moved(HERE, 40), timestamp_epoch_ms=t + 520 * WEEK_MS)
    assert ping(moved(HERE, 80), timestamp_epoch_ms=t + 4000) is None
    assert server.position("d") == at(moved(HERE, 80))


def test_a_wrong_clock_is_refused_with_the_reason(server, ping):
    t = now_ms()
    gps_week_rollover, in_seconds = t - 1024 * WEEK_MS, t // 1000
    for stamp in (gps_week_rollover, in_seconds, t - 65_000, t + 90_000):
        assert "timestamp" in ping(HERE, timestamp_epoch_ms=stamp)
    assert server.driver("d") is None


def test_an_accepted_late_fix_is_visible(server, ping):
    assert ping(HERE, timestamp_epoch_ms=now_ms() - 30_000) is None
    assert ids(server.nearby()) == ["d"]


def test_an_older_fix_is_ignored(server, ping):
    t = now_ms()
    assert ping(HERE, timestamp_epoch_ms=t) is None
    assert ping(moved(HERE, 50), timestamp_epoch_ms=t - 4000) is None
    assert server.position("d") == at(HERE)


def test_offline_outlasts_a_late_older_ping(server, ping):
    t = now_ms()
    assert ping(HERE, timestamp_epoch_ms=t - 8000) is None
    assert ping(HERE, timestamp_epoch_ms=t, status="OFFLINE") is None
    assert server.nearby() == []
    assert ping(HERE, timestamp_epoch_ms=t - 4000, status="AVAILABLE") is None
    assert server.nearby() == []
    assert ping(HERE, timestamp_epoch_ms=t + 4000, status="AVAILABLE") is None
    assert ids(server.nearby()) == ["d"]


def test_one_wild_fix_is_never_believed(server, ping):
    t = now_ms()
    assert ping(MUNICH, timestamp_epoch_ms=t) is None
    assert ping(FAR_AWAY, timestamp_epoch_ms=t + 6000)
    assert server.nearby(FAR_AWAY) == []
    assert server.position("d") == at(MUNICH)
    assert ping(moved(MUNICH, 50), timestamp_epoch_ms=t + 12_000) is None
    assert server.position("d") == at(moved(MUNICH, 50))


def test_a_wild_first_fix_yields_to_two_that_agree(server, ping):
    t = now_ms()
    assert ping(FAR_AWAY, timestamp_epoch_ms=t) is None
    assert ping(MUNICH, timestamp_epoch_ms=t + 4000)
    assert ping(moved(MUNICH, 50), timestamp_epoch_ms=t + 8000) is None
    assert ids(server.nearby(MUNICH)) == ["d"]
    assert server.nearby(FAR_AWAY) == []


def test_an_absent_category_keeps_the_last(server, ping):
    assert ping(HERE, vehicle_category="UBER_XL") is None
    assert ping(HERE) is None
    assert ids(server.nearby(vehicle_category="UBER_XL")) == ["d"]


def test_a_ping_cannot_free_a_driver_with_a_trip(server, ping):
    trip = server.trip_in("ACCEPTED", "d")
    assert ping(HERE, status="AVAILABLE") is None
    assert server.nearby() == []
    assert server.trip(trip)["state"] == "ACCEPTED"


def test_an_absent_status_keeps_the_last_in_json_but_not_in_grpc(server, stub, proto):
    server.ping("d", status="IN_TRANSIT")
    server.ping("d")
    assert server.driver("d")["status"] == "IN_TRANSIT"
    assert server.nearby() == []
    stub.PushDriverLocation(proto.Ping(**fix("d")), PATIENCE_S)
    assert server.driver("d")["status"] == "AVAILABLE"


def test_the_senders_hexagon_and_unknown_members_are_ignored(server, stub, proto):
    point = (37.789172, -122.401449)
    server.ping("json", point, h3_index="8828308295fffff", battery={"percent": 80})
    stub.PushDriverLocation(proto.Ping(**fix("grpc", point, h3_index=0x8828308295FFFFF)))
    assert {server.driver(d)["h3_index"] for d in ("json", "grpc")} == {"88283082a3fffff"}


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"latitude": 1, "longitude": 1}, "driver_uuid"),
        (fix(""), "driver_uuid"),
        (fix("x" * 65), "driver_uuid"),
        ({"driver_uuid": "d", "latitude": 1}, "longitude"),
        (fix("d", ("north", 1)), "latitude"),
        (fix("d", status="ASLEEP"), "status"),
        ({"locations": 7}, "locations"),
    ],
)
def test_a_bad_json_ping_names_its_field(server, body, field):
    assert field in server.post(LOCATIONS, body).problem(400)


@pytest.fixture(params=["json", "grpc"])
def batch(request, server, stub, proto):
    """Sends fixes as one batch. Returns the reason for each rejected index."""

    def over_json(*fixes):
        reply = server.post(LOCATIONS, {"locations": fixes}).json()
        assert reply["next_reporting_interval_seconds"] > 0
        return {each["index"]: each["reason"] for each in reply.get("rejected", [])}

    def over_grpc(*fixes):
        reply = stub.BatchDriverLocations(proto.Batch(locations=fixes), PATIENCE_S)
        assert reply.next_reporting_interval_seconds > 0
        return {each.index: each.reason for each in reply.rejected}

    return {"json": over_json, "grpc": over_grpc}[request.param]


def test_the_newest_fix_in_a_batch_wins(server, batch):
    t = now_ms()
    fixes = [fix("d", moved(HERE, 10 * s), timestamp_epoch_ms=t + 1000 * s) for s in (8, 0, 4)]
    assert batch(*fixes) == {}
    assert server.position("d") == at(moved(HERE, 80))


def test_the_good_fixes_in_a_batch_count(server, batch):
    rejected = batch(fix("bad", (91, 0)), fix("a"), fix(""), fix("b" * 64))
    assert sorted(rejected) == [0, 2]
    assert "latitude" in rejected[0]
    assert "driver_uuid" in rejected[2]
    assert ids(server.nearby()) == ["a", "b" * 64]
