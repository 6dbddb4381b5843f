"""A --shard list is taken in any order, and refused unless it is the whole of one store."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Server
from mysql_servers import PASSWORD, USER
from support import cell_path, put, refusal


@pytest.fixture
def shards(new_shards, serve):
    """Those of a store that has been founded."""
    founded = new_shards()
    serve(shards=founded).stop()
    return founded


def test_a_reordered_list_routes_as_before(shards, serve):
    first, second = serve(shards=shards), serve(shards=shards[::-1])
    cells = [put(first, f"row-{n}", n).json(201) for n in range(40)]
    assert {cell["shard"] for cell in cells} == {0, 1, 2}
    for cell in cells:
        assert second.get(cell_path(cell["row_key"])).json() == cell
        holder = shards[cell["shard"]]
        assert holder.sql("SELECT 1 FROM schemaless_cells WHERE row_key = %s", cell["row_key"])


def test_a_short_list_is_refused(shards, new_shards):
    assert "no --shard is its shard 1" in refusal([shards[0], shards[2]])
    # An empty database does not stand in for the one that is missing.
    assert "no --shard is its shard 2" in refusal([*shards[:2], *new_shards(1)])


def test_a_repeated_shard_is_refused(shards, new_shards, serve):
    alias = shards[1].url.replace("127.0.0.1", "localhost")
    assert "are both shard 1" in refusal(shards, "--shard", alias)
    [empty] = new_shards(1)
    assert "twice" in refusal([empty, empty])
    assert put(serve(shards=[empty]), "row").status == 201


def test_a_shard_of_another_store_is_refused(shards, serve):
    foreign = serve().shards[2]
    said = refusal([*shards[:2], foreign])
    assert f"{foreign.database} belongs to another store" in said


def test_another_format_is_refused(shards):
    shards[1].sql("UPDATE schemaless_head SET format = 2")
    assert f"{shards[1].database}: the store has format 2" in refusal(shards)
    shards[1].sql("UPDATE schemaless_head SET format = 1")


def test_servers_that_start_at_once_found_one_store(new_shards, serve):
    shards = new_shards(4)
    with ThreadPoolExecutor(4) as pool:
        servers = list(pool.map(lambda n: serve(shards=shards[n:] + shards[:n]), range(4)))
    for n in range(20):
        assert [put(server, f"row-{n}").status for server in servers] == [201, 200, 200, 200]


def test_the_password_may_come_apart_from_the_url(new_shards, tmp_path, cleanup):
    [shard] = new_shards(1)
    bare = shard.url.replace(f":{PASSWORD}", "")
    assert "Access denied" in refusal([], "--shard", bare)
    server = Server(tmp_path, ["--shard", bare], {"HAILER_MYSQL_PASSWORD": PASSWORD})
    server.start()
    cleanup.callback(server.stop)
    assert put(server, "row").status == 201


def test_no_refusal_shows_the_password(shared_host):
    login = f"mysql://{USER}:{PASSWORD}"
    assert "Unknown database" in refusal([], "--shard", f"{login}@{shared_host.address}/shardx")
    assert "Access denied" in refusal([], "--shard", f"{login}x@{shared_host.address}/shardx")
    for url in (login, f"{login}/db", f"{login}@{shared_host.address}", f"x{login}@127.0.0.1/db"):
        assert "expected mysql://" in refusal([], "--shard", url, code=2)
