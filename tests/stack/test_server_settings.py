"""A setting that can lose commits is refused by name. No other changes what is stored."""

import random

import pytest

from harness import eventually, now_ms
from mysql_servers import Host
from support import cell_path, feed, put, put_patiently, refusal

UNHELPFUL = [
    "--max-allowed-packet=4M",
    "--sql-mode=ANSI,PAD_CHAR_TO_FULL_LENGTH",
    "--character-set-server=gbk",
    "--default-time-zone=+09:00",
    "--transaction-isolation=READ-UNCOMMITTED",
    "--completion-type=RELEASE",
    "--default-storage-engine=MyISAM",
    "--init-connect=SET sql_select_limit = 1, sql_safe_updates = 1, wait_timeout = 1",
]


@pytest.fixture(scope="module")
def host(flavor):
    with Host(flavor, UNHELPFUL) as started:
        yield started


@pytest.mark.parametrize(
    ("name", "bad", "good"),
    [
        ("innodb_flush_log_at_trx_commit", 2, 1),
        ("sync_binlog", 0, 1),
        ("binlog_format", "STATEMENT", "ROW"),
        ("max_allowed_packet", 1 << 20, 4 << 20),
    ],
)
def test_an_unsafe_setting_is_refused_at_the_start_and_later(host, serve, name, bad, good):
    shard = host.create_shard()
    server = serve(shards=[shard])
    host.sql(f"SET GLOBAL {name} = %s", bad)
    try:
        assert f"{name} is {bad}: expected" in refusal([shard])
        assert name in eventually(
            lambda: (got := put(server, "row")).status == 503 and got
        ).problem(503)
    finally:
        host.sql(f"SET GLOBAL {name} = %s", good)
    assert put_patiently(server, "other").status == 201


def test_unhelpful_defaults_change_nothing(host, serve):
    shard = host.create_shard()
    server = serve(shards=[shard])
    rng = random.Random(1)
    bodies = ["'; DROP TABLE checkpoints; -- \\", "縗' \\' 🚕", "'" * 600]
    bodies += [rng.randbytes(500_000).hex() for _ in range(7)]
    started = now_ms()
    posts = [
        (
            "/v1/cells",
            {"cells": [{"row_key": f"'{n}\\", "column_name": "note", "ref_key": 1, "body": body}]},
        )
        for n, body in enumerate(bodies)
    ]
    assert {reply.json()["results"][0]["status"] for reply in server.post_at_once(posts)} == {201}

    cells = sorted(feed(server), key=lambda cell: cell["row_key"])
    assert [cell["body"] for cell in cells] == bodies
    assert all(started <= cell["created_at_epoch_ms"] <= now_ms() for cell in cells)
    age = "SELECT MAX(ABS(TIMESTAMPDIFF(HOUR, created_at, UTC_TIMESTAMP))) FROM schemaless_cells"
    assert shard.sql(age) == [(0,)]
    assert server.trip_in("BILLED")


def test_times_outlast_2038(new_shards, serve):
    [shard] = new_shards(1)
    server = serve(shards=[shard])
    put(server, "row").json(201)
    shard.sql("UPDATE schemaless_cells SET created_at = '2100-01-01 00:00:00.123'")
    assert server.get(cell_path("row")).json()["created_at_epoch_ms"] == 4_102_444_800_123
