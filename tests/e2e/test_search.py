"""Radius search, candidates, and looking drivers up."""

import random

import pytest

from harness import HERE, distance_m, eventually, fix, ids, moved, place


@pytest.mark.parametrize(
    ("driver", "query", "radius", "distance"),
    [
        pytest.param((85.000193, 0.3515625), (85, -0.153079), 4900, 4891, id="near the pole"),
        pytest.param((-16.8, -179.995), (-16.8, 179.995), 2000, 1064, id="across 180 eastward"),
        pytest.param((-16.8, 179.995), (-16.8, -179.995), 2000, 1064, id="across 180 westward"),
        pytest.param((38.931676, 121.618599), (38.914, 121.615), 2000, 1990, id="four rings out"),
    ],
)
def test_finds_a_driver_in_an_awkward_place(server, driver, query, radius, distance):
    server.ping("d", driver)
    [found] = server.nearby(query, radius_meters=radius)
    assert found["distance_meters"] == pytest.approx(distance, abs=1)
    assert (found["latitude"], found["longitude"]) == pytest.approx(driver, abs=1e-7)


def test_the_nearest_may_be_in_the_next_hexagon(server):
    server.ping("same-hexagon", (37.769013, -122.416694))
    server.ping("next-door", (37.776278, -122.422374))
    [found] = server.nearby((37.774929, -122.419418), limit=1)
    assert found["driver_uuid"] == "next-door"
    assert found["distance_meters"] == pytest.approx(300, abs=1)


def test_finds_each_driver_once_around_a_pentagon(server):
    points = [
        (64.7, 10.536199),
        (64.703358, 10.525258),
        (64.705484, 10.540292),
        (64.696591, 10.525347),
        (64.694535, 10.54043),
        (64.700031, 10.549668),
    ]
    fixes = [fix(f"d{n}", point) for n, point in enumerate(points)]
    server.ping_all(fixes)
    assert sorted(ids(server.nearby(points[0], radius_meters=700))) == ids(fixes)


def test_busy_drivers_are_dropped_before_the_limit(server):
    for n in range(5):
        server.trip_in("ACCEPTED", f"busy-{n}", moved(HERE, north=100), f"rider-{n}")
    server.ping("free", moved(HERE, north=900))
    assert ids(server.nearby(limit=1)) == ["free"]


def test_other_categories_are_dropped_before_the_limit(server):
    server.ping("car")
    server.ping("van", moved(HERE, north=900), vehicle_category="UBER_XL")
    assert ids(server.nearby(vehicle_category="UBER_XL", limit=1)) == ["van"]
    assert ids(server.nearby(vehicle_category="UBER_X")) == ["car"]
    assert server.nearby(vehicle_category="NO_SUCH_CATEGORY") == []
    assert ids(server.nearby()) == ["car", "van"]


def test_ties_go_by_id(server):
    server.ping_all([fix(driver) for driver in ("c", "a", "d", "b")])
    assert ids(server.nearby()) == ["a", "b", "c", "d"]
    assert ids(server.nearby(limit=2)) == ["a", "b"]


def test_the_radius_is_2_km_unless_given(server):
    server.ping("inside", moved(HERE, north=1995))
    server.ping("outside", moved(HERE, north=2005))
    assert ids(server.nearby()) == ["inside"]


def test_a_radius_over_the_limit_is_refused_by_name(server):
    server.ping("d", moved(HERE, north=49_900))
    assert ids(server.nearby(radius_meters=50_000)) == ["d"]
    detail = server.get("/v1/drivers/nearby", **place(HERE), radius_meters=50_001).problem(400)
    assert "radius_meters" in detail
    assert "50000" in detail.replace(",", "")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("latitude", 91),
        ("latitude", "nan"),
        ("longitude", -181),
        ("longitude", "12east"),
        ("radius_meters", -1),
        ("limit", -1),
    ],
)
def test_a_bad_parameter_is_named(server, field, value):
    assert field in server.get("/v1/drivers/nearby", **{**place(HERE), field: value}).problem(400)


def test_a_missing_coordinate_is_named(server):
    assert "longitude" in server.get("/v1/drivers/nearby", latitude=1).problem(400)


def test_search_equals_a_scan(server):
    rng = random.Random(1)

    def somewhere():
        point = moved(HERE, rng.uniform(-8000, 8000), rng.uniform(-8000, 8000))
        return round(point[0], 7), round(point[1], 7)

    drivers = {f"d{n}": somewhere() for n in range(2000)}
    server.ping_all([fix(*driver) for driver in drivers.items()])
    for _ in range(30):
        query, radius = somewhere(), rng.randrange(100, 6000)
        scan = sorted((distance_m(query, point), driver) for driver, point in drivers.items())
        expected = [driver for distance, driver in scan if distance <= radius]
        assert ids(server.nearby(query, radius_meters=radius)) == expected
        assert ids(server.nearby(query, radius_meters=radius, limit=10)) == expected[:10]


def test_five_thousand_results_come_whole(server):
    server.ping_all([fix(f"d{n}", moved(HERE, north=n / 5)) for n in range(5000)])
    reply = server.get("/v1/drivers/nearby", **place(HERE)).json()
    assert len(set(ids(reply["drivers"]))) == 5000
    assert not reply.get("truncated")


def test_a_silent_driver_expires(serve):
    server = serve("--driver-ttl", "1s")
    server.ping("silent")
    assert server.driver("silent")

    def only_the_talker_is_left():
        server.ping("talker")
        return ids(server.nearby()) == ["talker"]

    eventually(only_the_talker_is_left, timeout=8)  # Less than the default of 10 s.
    assert server.driver("silent") is None
    assert ids(server.get("/v1/drivers").json()["drivers"]) == ["talker"]


def test_candidates_are_the_free_drivers_soonest_first(server):
    server.trip_in("ACCEPTED", "busy")
    server.ping_all([fix(f"at-{m}", moved(HERE, north=m)) for m in (900, 300, 1500)])
    near, far = server.get("/v1/dispatch/candidates", **place(HERE), limit=2).json()["candidates"]
    assert ids([near, far]) == ["at-300", "at-900"]
    assert 0 < near["eta_seconds"] < far["eta_seconds"]
    assert near["distance_meters"] == pytest.approx(300, abs=1)
    assert (near["latitude"], near["longitude"]) == pytest.approx(moved(HERE, 300), abs=1e-7)


@pytest.mark.parametrize(("speed", "first"), [(12, "facing-us"), (0, "facing-away")])
def test_heading_counts_only_when_moving(server, speed, first):
    northward = {"bearing_degrees": 0, "speed_meters_per_sec": speed}
    server.ping("facing-away", moved(HERE, north=480), **northward)
    server.ping("facing-us", moved(HERE, north=-500), **northward)
    reply = server.get("/v1/dispatch/candidates", **place(HERE), limit=2).json()
    assert ids(reply["candidates"])[0] == first


def test_lookup_gives_the_hexagon_status_and_trip(server):
    point = (37.789172, -122.401449)
    server.ping("d", point)
    expected = {"h3_index": "88283082a3fffff", "status": "AVAILABLE", "trip_uuid": None}
    assert expected.items() <= server.driver("d").items()
    trip = server.trip_in("OFFERED", "d", point)
    assert server.driver("d")["trip_uuid"] == trip
    assert server.get("/v1/drivers/nobody").problem(404)


def test_ids_are_opaque_text(server):
    driver = 'Zoë "7"/\\ &'
    server.ping(driver)
    assert ids(server.nearby()) == [driver]
    assert server.driver("Zo%C3%AB%20%227%22%2F%5C%20%26")["driver_uuid"] == driver


def test_listing_filters_by_status_and_box(server):
    server.ping("free", (10, 20))
    server.ping("busy", (10.1, 20.1), status="IN_TRANSIT")
    server.ping("north", (12, 20))
    server.ping("east", (10, 22))

    def listed(**query):
        return sorted(ids(server.get("/v1/drivers", **query).json()["drivers"]))

    box = {"min_latitude": 9, "min_longitude": 19, "max_latitude": 11, "max_longitude": 21}
    assert listed() == ["busy", "east", "free", "north"]
    assert listed(status="IN_TRANSIT") == ["busy"]
    assert listed(**box) == ["busy", "free"]
    assert listed(**box, status="AVAILABLE") == ["free"]
    assert "status" in server.get("/v1/drivers", status="ASLEEP").problem(400)


def test_pages_hold_each_driver_once(server):
    fixes = [fix(f"d{n:03}", moved(HERE, north=50 * n)) for n in range(250)]
    server.ping_all(fixes)
    pages = [server.get("/v1/drivers", limit=100).json()]
    while (cursor := pages[-1]["next_cursor"]) and len(pages) < len(fixes):
        pages.append(server.get("/v1/drivers", limit=100, cursor=cursor).json())
    assert max(len(page["drivers"]) for page in pages) <= 100
    assert sorted(driver for page in pages for driver in ids(page["drivers"])) == ids(fixes)
