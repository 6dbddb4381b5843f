"""ETAs by the roads, from a real OSRM. Only its stalls come from a stand-in."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import osrm
from harness import HERE, TRIPS, booking, eventually, fix, ids, moved, place
from test_eta import SECONDS_PER_METER, candidates, etas

LASTING = ["--driver-ttl", "120s", "--offer-timeout", "120s"]
PATIENT = [*LASTING, "--osrm-timeout", "30s"]


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return osrm.build_map(tmp_path_factory.mktemp("osrm"))


def put_on_the_map(server):
    server.ping("over the river", moved(HERE, east=200))
    server.ping("on the island", moved(HERE, east=-300))
    server.ping("down the road", moved(HERE, north=-800))


def test_osrm_ranks_by_the_roads(town, serve):
    with osrm.routed(town) as url:
        server = serve("--osrm", url + "/", *PATIENT)
        put_on_the_map(server)
        ranked = candidates(server)
        assert ids(ranked) == ["down the road", "over the river"]
        assert ranked[1]["eta_seconds"] > 3.5 * ranked[0]["eta_seconds"]

        lat, lng = moved(HERE, east=200)
        query = {**place(HERE), "dropoff_latitude": lat, "dropoff_longitude": lng}
        quote = server.get("/v1/dispatch/quote", **query).json()
        assert quote["eta_seconds"] == ranked[0]["eta_seconds"]
        assert quote["fare"]["distance_meters"] == pytest.approx(3200, rel=0.01)
        server.await_trip(server.book(), offered_driver="down the road")


def test_a_crowd_is_matched_by_the_roads(town, serve):
    with osrm.routed(town) as url:
        server = serve("--osrm", url, *PATIENT)
        spots = {
            (n, east): moved(HERE, -100 - 7 * n, east) for n in range(60) for east in (0, -300)
        }
        server.ping_all([fix(f"{east}:{n}", moved(at, 900)) for (n, east), at in spots.items()])
        replies = server.post_at_once([(TRIPS, booking(at=at), None) for at in spots.values()])
        for (_, east), reply in zip(spots, replies, strict=True):
            trip = server.await_trip(reply.json(201)["trip_uuid"], state="OFFERED")
            assert trip["offered_driver"].startswith(f"{east}:")


def test_a_round_looks_past_drivers_with_no_route(town, serve):
    with osrm.routed(town) as url:
        server = serve("--osrm", url, *PATIENT)
        server.ping_all([fix(f"islander {n}", moved(HERE, n, -300)) for n in range(20)])
        server.ping("down the road", moved(HERE, north=-800))
        server.await_trip(server.book(), offered_driver="down the road")


@pytest.mark.parametrize(
    "flags",
    [[], ["--default-radius", "400"], ["--max-table-size", "3"]],
    ids=["moved to a far road", "NoSegment", "TooBig"],
)
def test_a_point_off_the_map_costs_only_its_own_legs(town, serve, flags):
    with osrm.routed(town, *flags) as url:
        server = serve("--osrm", url, *PATIENT)
        put_on_the_map(server)
        by_road = etas(server)
        server.ping("in the fields", moved(HERE, east=1500))
        server.ping_all([fix(f"up the road {n}", moved(HERE, north=900 + n)) for n in range(300)])
        got = etas(server, limit=1000)
        assert got["in the fields"] == pytest.approx(1500 * SECONDS_PER_METER, rel=0.01)
        assert by_road.items() <= got.items()
        assert max(got[f"up the road {n}"] for n in range(300)) < 900 * SECONDS_PER_METER


def test_a_slow_osrm_holds_up_nothing_else_and_is_given_up_on(serve):
    with osrm.StandIn() as stand_in:
        server = serve("--osrm", f"{stand_in.url}/hush", *LASTING)
        server.ping("driver", moved(HERE, north=1000))
        server.await_trip(server.book(), offered_driver="driver")
        server.ping("other", moved(HERE, north=1000))
        assert etas(server)["other"] == pytest.approx(1000 * SECONDS_PER_METER, rel=0.01)
        stand_in.gate.set()
        eventually(lambda: etas(server) == {"other": 77})
        assert server.log.count("OSRM: ") == 1
        assert "hush" not in server.log


def test_calls_that_wait_for_a_connection_have_the_deadline_too(serve):
    with osrm.StandIn() as stand_in, ThreadPoolExecutor(100) as pool:
        server = serve("--osrm", stand_in.url, "--osrm-timeout", "500ms", *LASTING)
        server.ping("driver")
        assert list(pool.map(lambda _: etas(server), range(100))) == [{"driver": 0}] * 100


def test_a_server_serves_and_stops_while_osrm_is_being_asked(serve):
    with osrm.StandIn() as stand_in:
        server = serve("--osrm", stand_in.url, *PATIENT)
        server.ping("driver", moved(HERE, north=1000))
        trip = server.book()
        eventually(lambda: stand_in.calls)
        assert ids(server.nearby()) == ["driver"]
        assert server.trip(trip)["state"] == "REQUESTED"
        server.stop()


def test_a_bad_osrm_url_is_refused(hailer, tmp_path):
    for url in ("127.0.0.1:5000", "http://127.0.0.1:5000/?key=hush"):
        done = hailer("serve", "--listen", "127.0.0.1:0", "--data", tmp_path, "--osrm", url)
        assert done.returncode == 2
        assert "--osrm" in done.stderr
        assert "hush" not in done.stderr
