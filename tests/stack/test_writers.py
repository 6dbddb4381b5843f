"""Many processes write to one shard, and some stall. The feed skips nothing and does not stick."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import feed, held_put, plant_cell, put, put_patiently, rows_of
from traffic import Writer


@pytest.fixture
def shard(new_shards):
    return new_shards(1)[0]


@pytest.mark.parametrize("ending", ["COMMIT", "ROLLBACK"])
def test_a_writer_that_stalls_before_its_commit_hides_no_cell(shard, serve, ending):
    server = serve(shards=[shard])
    put(server, "before").json(201)
    with shard.hosts[0].connect(shard.database) as stalled, ThreadPoolExecutor(4) as pool:
        plant_cell(stalled.cursor(), "stalled")
        others = [pool.submit(put_patiently, server, f"other-{n}") for n in range(4)]
        seen = []
        deadline = time.monotonic() + 5
        while time.monotonic() < deadline:
            seen += feed(server, after=len(seen))
            time.sleep(0.05)
        stalled.cursor().execute(ending)
    assert {other.result().status for other in others} == {201}
    seen += feed(server, after=seen[-1]["added_id"])
    stored = shard.sql("SELECT row_key FROM schemaless_cells ORDER BY added_id")
    assert rows_of(seen) == [row.decode() for (row,) in stored]
    assert ("stalled" in rows_of(seen)) == (ending == "COMMIT")


@pytest.mark.parametrize(("row", "status"), [("free", 201), ("taken", 409)])
def test_a_process_paused_in_its_transaction_holds_no_lock(shard, serve, row, status):
    paused = serve(shards=[shard])
    put(paused, "taken", "first").json(201)
    with held_put(paused, shard, row) as reply:
        paused.process.send_signal(signal.SIGSTOP)
    try:
        assert put(serve(shards=[shard]), "other").status == 201
    finally:
        paused.process.send_signal(signal.SIGCONT)
    assert reply.result().status == status


def test_a_feed_reader_sees_every_cell_of_eight_processes(shard, serve):
    servers = [serve(shards=[shard]) for _ in range(8)]
    writers = [Writer(server, f"writer-{n}") for n, server in enumerate(servers)]
    seen = []
    with ThreadPoolExecutor(8) as pool:
        shifts = [pool.submit(lambda w=w: [w.write(5) for _ in range(100)]) for w in writers]
        for is_last in iter(lambda: all(shift.done() for shift in shifts), None):
            seen += feed(servers[0], after=seen[-1]["added_id"] if seen else 0)
            if is_last:
                break
    assert all(shift.result() for shift in shifts)
    written = {key: body for writer in writers for key, body in writer.acknowledged.items()}
    assert len(written) == 4000
    assert {(cell["row_key"], cell["ref_key"]): cell["body"] for cell in seen} == written
    assert [cell["added_id"] for cell in seen] == list(range(1, 4001))


def test_each_key_that_processes_race_for_has_one_winner(shard, serve):
    servers = [serve(shards=[shard]) for _ in range(4)]

    def race(number, lap):
        rows = [f"{lap}-{n}" for n in range(10 * number, 10 * number + 300)]
        cells = [{"row_key": r, "column_name": "note", "ref_key": 1, "body": number} for r in rows]
        results = servers[number].post("/v1/cells", {"cells": cells}).json()["results"]
        assert {result["status"] for result in results} <= {201, 409}
        return [(r, number) for r, got in zip(rows, results, strict=True) if got["status"] == 201]

    with ThreadPoolExecutor(4) as pool:
        laps = [pool.submit(race, number, lap) for lap in range(5) for number in range(4)]
    won = sorted(win for lap in laps for win in lap.result())
    assert len(won) == 5 * 330
    assert won == sorted((cell["row_key"], cell["body"]) for cell in feed(servers[0]))


def test_a_writer_with_an_old_shard_map_is_fenced(new_shards, serve):
    shards = new_shards(2)
    server = serve(shards=shards)
    [(buckets,)] = shards[0].sql("SELECT buckets FROM schemaless_head")
    shards[0].sql("UPDATE schemaless_head SET epoch = epoch + 1, buckets = ''")
    writer = Writer(server).write(40)
    assert 0 < writer.refused < 40
    assert shards[0].sql("SELECT * FROM schemaless_cells") == []
    shards[0].sql("UPDATE schemaless_head SET epoch = epoch + 1, buckets = %s", buckets)


def test_a_slow_commit_is_not_taken_for_a_dead_server(shard, serve):
    with held_put(serve(shards=[shard]), shard, "slow") as reply:
        time.sleep(3.5)
    assert reply.result().status == 201


def test_large_bodies_among_small_ones_are_not_sent_in_vain(new_host, serve):
    host = new_host()
    server = serve(shards=[host.create_shard()])
    Writer(server).write(900)
    feed(server)
    # As another writer may store them: large, and not packed.
    host.sql(
        f"UPDATE {server.shards[0].database}.schemaless_cells SET body = "
        "CONCAT('\"', REPEAT('x', 1000000), '\"') WHERE added_id BETWEEN 101 AND 160"
    )
    before = int(host.status("Bytes_sent"))
    page = server.get("/v1/shards/0/cells", limit=1000).json()["cells"]
    assert [cell["added_id"] for cell in page] == list(range(1, len(page) + 1))
    assert len(page) > 100
    assert int(host.status("Bytes_sent")) - before < 20 << 20
    assert len(feed(server)) == 900
