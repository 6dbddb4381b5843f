"""/metrics counts what clients did. tests/tools has Prometheus itself read it."""

import re

import grpc
import pytest

from harness import HERE, LOCATIONS, eventually, fix, moved
from scrape import OF_A_RING, OF_EXPORT, Scrape, assert_names_agree
from tokens import GUARDED, as_service


def test_the_rules_the_dashboard_and_the_docs_name_what_exists(server):
    families = Scrape(server).families
    assert_names_agree(families, lambda name: not name.startswith(OF_A_RING + OF_EXPORT))


def test_pings_count_alike_on_every_protocol(server, stub, proto, websocket):
    server.ping("json")
    server.post(LOCATIONS, {"locations": [fix("good"), fix("bad", (91, 0))]}).json()
    stub.PushDriverLocation(proto.Ping(**fix("grpc")))
    phone = websocket(server, "/driver?id=socket")
    phone.send(lat=HERE[0], lng=HERE[1])
    eventually(lambda: Scrape(server)("hailer_ping_duration_seconds_count") == 5)

    got = Scrape(server)
    assert got("hailer_pings_total") == 5
    assert got("hailer_pings_refused_total") == 1
    assert got("hailer_drivers_available") == got("hailer_drivers") == 4
    assert got("hailer_sockets", role="driver") == 1
    assert got("hailer_requests_total", route="POST /v1/drivers/locations", code="200") == 2
    phone.close()
    eventually(lambda: Scrape(server)("hailer_sockets") == 0)


def test_trips_are_counted_and_timed(server):
    server.trip_in("BILLED")
    server.book("lonely", moved(HERE, north=90_000))
    eventually(lambda: Scrape(server)("hailer_follower_lag_cells") == 0)
    eventually(lambda: Scrape(server)("hailer_open_trips") == 1)

    got = Scrape(server)
    assert got("hailer_ride_requests_total") == 2
    assert got("hailer_waiting_riders") == 1
    for state in ("OFFERED", "ACCEPTED", "ARRIVING", "IN_TRANSIT", "COMPLETED"):
        assert got("hailer_trip_steps_total", state=state) == 1
    assert got("hailer_match_duration_seconds_count") == 1
    assert got("hailer_match_duration_seconds_sum") > 0
    assert got("hailer_rider_wait_seconds_count") == 1
    assert got("hailer_commit_duration_seconds_count") > 0


def test_each_new_cell_counts_once(server):
    for body, status in ((1, 201), (1, 200), (2, 409)):
        server.request("PUT", "/v1/cells/row/note/1", body).json(status)
    assert Scrape(server)("hailer_cells_written_total") == 1


def test_each_target_is_the_bound_of_a_bucket(server):
    got = Scrape(server)
    assert got.values("hailer_ping_duration_seconds_bucket", le="0.05")
    for bound in ("0.3", "0.8", "1.5"):
        assert got.values("hailer_match_duration_seconds_bucket", le=bound)


def test_clients_cannot_make_labels(server):
    for n in range(20):
        server.get(f"/nowhere-{n}").problem(404)
        server.get(f"/v1/drivers/nobody-{n}").problem(404)
    got = Scrape(server)
    assert got.label_values("route") == {"other", "GET /v1/drivers/*"}
    assert got("hailer_requests_total", route="other", code="404") == 20


def test_refusals_are_counted_by_limit(serve):
    server = serve(*GUARDED, "--user-rate", "1")
    driver = as_service(server).as_driver("d")
    server.request("GET", "/healthz", headers={f"X-{n}": "1" for n in range(500)}).problem(431)
    server.post(LOCATIONS, headers={"Content-Length": str(1 << 30)}).problem(413)
    eventually(lambda: driver.post(LOCATIONS, fix("d")).status == 429)

    got = Scrape(as_service(server))
    for limit in ("headers", "body", "rate"):
        assert got("hailer_limit_refusals_total", limit=limit) == 1
    assert got("hailer_limit_refusals_total") == 3


def test_a_request_keeps_its_id_or_is_given_one(server):
    def id_for(**headers):
        return server.request("GET", "/healthz", headers=headers).headers["X-Request-Id"]

    assert id_for(**{"X-Request-Id": "from-the.proxy:1"}) == "from-the.proxy:1"
    made = [id_for(), id_for(), *(id_for(**{"X-Request-Id": bad}) for bad in ('a"b', "x" * 65))]
    assert all(re.fullmatch("[0-9a-f]{16}", one) for one in made)
    assert len(set(made)) == len(made)


def test_a_ping_gets_an_id_only_when_it_is_refused(server, stub, proto):
    assert "X-Request-Id" not in server.post(LOCATIONS, fix("driver")).headers
    with pytest.raises(grpc.RpcError) as refused:
        stub.PushDriverLocation(proto.Ping(), metadata=[("x-request-id", "mine")])
    assert ("x-request-id", "mine") in refused.value.trailing_metadata()
