"""`hailer store copy`."""

import pytest

from harness import Server
from mysql_servers import shard_flags
from traffic import Writer, missing


@pytest.fixture
def serve_sqlite(tmp_path, cleanup):
    def start(name):
        server = Server(tmp_path / name, ["--driver-ttl", "120s"])
        cleanup.callback(server.finish)
        server.start()
        return server

    return start


@pytest.fixture
def copy(hailer):
    def run(source, shards, code):
        done = hailer("store", "copy", "--data", source.data, *shard_flags(shards))
        assert done.returncode == code, done.stderr
        return done.stderr

    return run


@pytest.mark.parametrize("count", [1, 3])
def test_a_live_store_is_copied_in_two_runs(serve_sqlite, serve, new_shards, copy, count):
    source, shards = serve_sqlite("source"), new_shards(count)
    billed = source.trip_in("BILLED", "driver-a")
    with Writer(source).write(5000) as writer:
        assert "still using" in copy(source, shards, code=1)
        writer.await_more()

    early = serve(shards=shards)
    assert early.request("PUT", "/v1/cells/too/early/1", {}).status == 503
    early.stop()

    under_way = source.trip_in("IN_TRANSIT", "driver-b")
    history = source.get(f"/v1/dispatch/trips/{billed}/history").json()["cells"]
    source.stop()
    copy(source, shards, code=0)
    for shard in shards:
        assert shard.sql("SELECT DISTINCT is_copy FROM schemaless_cells") == [(1,)]

    server = serve(shards=shards)
    assert not missing(server, writer.acknowledged)
    copied = server.get(f"/v1/dispatch/trips/{billed}/history").json()["cells"]
    for member in ("body", "created_at_epoch_ms"):
        assert [cell[member] for cell in copied] == [cell[member] for cell in history]
    server.step(under_way, "complete", "driver-b").json()
    server.await_trip(under_way, state="BILLED")


def test_stores_are_never_merged(serve_sqlite, serve, new_shards, copy):
    one, other = serve_sqlite("one"), serve_sqlite("other")
    Writer(one, "one").write()
    Writer(other, "other").write()
    other.stop()

    in_use = serve()
    writer = Writer(in_use).write()
    assert "already holds cells" in copy(other, in_use.shards, code=1)
    assert writer.write().refused == 0
    assert len(in_use.stored_rows("note")) == len(writer.acknowledged)

    half_filled = new_shards(2)
    copy(one, half_filled, code=1)
    assert "part of another store" in copy(other, half_filled, code=1)
