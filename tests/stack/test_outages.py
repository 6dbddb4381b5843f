"""A shard that fails takes only its own rows with it, and only until it is back."""

import pytest

from harness import STEPS, TRIPS, booking, eventually
from support import cell_path, put, put_patiently, row_on


def finish_a_trip(server, driver):
    """Of a driver whose claims are on a shard that is well."""
    server.ping(driver)
    booked = eventually(lambda: (got := server.post(TRIPS, booking())).status != 503 and got)
    trip = booked.json(201)["trip_uuid"]
    server.await_trip(trip, offered_driver=driver)
    for step in STEPS:
        server.step(trip, step, driver).json()
    return server.await_trip(trip, state="BILLED")


@pytest.mark.parametrize(("fail", "recover"), [("kill", "start"), ("pause", "resume")])
def test_a_failed_shard_refuses_its_rows_while_others_go_on(
    new_shards, new_host, serve, fail, recover
):
    frail = new_host()
    server = serve(shards=[*new_shards(2), frail.create_shard()])
    well, ill = row_on(server, 0), row_on(server, 2)

    getattr(frail, fail)()
    try:
        for _ in range(50):
            refused = put(server, ill)
            assert frail.address in refused.problem(503)
            assert int(refused.headers["Retry-After"]) > 0
            assert server.get(cell_path(ill)).problem(503)
            assert put(server, well).status == 200
        assert finish_a_trip(server, driver=well)
    finally:
        getattr(frail, recover)()
    assert put_patiently(server, ill).status == 200
    eventually(lambda: server.get(cell_path(ill)).status == 200)
    eventually(lambda: "shard 2 takes writes again" in server.log)


def test_a_server_stops_while_its_shard_is_paused(new_host, serve):
    host = new_host()
    server = serve(shards=[host.create_shard()])
    host.pause()
    try:
        assert put(server, "row").status == 503
        server.stop()
    finally:
        host.resume()


def test_connections_that_the_server_closes_are_made_again(new_shards, serve):
    [shard] = new_shards(1)
    server = serve(shards=[shard])
    put(server, "row").json(201)
    ours = "SELECT id FROM information_schema.processlist WHERE db = %s AND user = 'hailer'"
    for (connection,) in shard.sql(ours, shard.database):
        shard.sql("KILL %s", connection)
    assert put_patiently(server, "row").status == 200
    eventually(lambda: server.get(cell_path("row")).status == 200)


def test_a_shard_that_is_wiped_is_not_begun_afresh(new_shards, serve):
    [shard] = new_shards(1)
    server = serve(shards=[shard])
    shard.sql("RENAME TABLE schemaless_head TO hidden")
    eventually(lambda: "holds no store" in put(server, "row").problem(503))
    shard.sql("RENAME TABLE hidden TO schemaless_head")
    assert put_patiently(server, "row").status == 201
