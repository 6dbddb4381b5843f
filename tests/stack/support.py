"""What the tests of the MySQL back end share."""

import contextlib
import itertools
from concurrent.futures import ThreadPoolExecutor

from harness import eventually, run
from mysql_servers import PASSWORD, shard_flags


def cell_path(row):
    return f"/v1/cells/{row}/note/1"


def put(server, row, body=0):
    return server.request("PUT", cell_path(row), body)


def put_patiently(server, row, body=0):
    """Repeats a put for as long as the shard is unavailable."""
    return eventually(lambda: (reply := put(server, row, body)).status != 503 and reply)


def feed(server, shard=0, after=0):
    """The shard's cells, as far as they go now."""
    cells = []
    while page := server.get(f"/v1/shards/{shard}/cells", after=after).json()["cells"]:
        cells += page
        after = page[-1]["added_id"]
    return cells


def rows_of(cells):
    return [cell["row_key"] for cell in cells]


def row_on(server, shard):
    """Puts cells until one lands on this shard, and returns its row."""
    rows = (f"probe-{shard}-{n}" for n in itertools.count())
    return next(row for row in rows if put(server, row).json(201)["shard"] == shard)


def refusal(shards, *flags, code=1):
    """What a server says as it refuses to start."""
    done = run("serve", "--listen", "127.0.0.1:0", *shard_flags(shards), *flags, timeout=30)
    assert done.returncode == code, done.stderr
    assert PASSWORD not in done.stdout + done.stderr
    return done.stderr


@contextlib.contextmanager
def held_put(server, shard, row, body=0):
    """Keeps a put inside its transaction, with the head row locked, while the `with` lasts.

    Yields the future of its Reply.
    """
    gate = f"'{shard.database}'"
    shard.sql(
        "CREATE TRIGGER gate BEFORE INSERT ON schemaless_cells FOR EACH ROW "
        f"SET @passed = GET_LOCK({gate}, 60) + RELEASE_LOCK({gate})"
    )
    waiting = "SELECT 1 FROM information_schema.processlist WHERE state = 'User lock' AND db = %s"
    pool = ThreadPoolExecutor(1)
    with shard.hosts[0].connect() as keeper:
        keeper.cursor().execute(f"SELECT GET_LOCK({gate}, 0)")
        reply = pool.submit(put, server, row, body)
        pool.shutdown(wait=False)
        eventually(lambda: shard.sql(waiting, shard.database))
        yield reply


def plant_cell(cursor, row):
    """Begins another writer's transaction, up to but not including its commit."""
    cursor.execute("BEGIN")
    cursor.execute("UPDATE schemaless_head SET last_id = last_id + 1")
    cursor.execute(
        "INSERT INTO schemaless_cells "
        "SELECT last_id, %s, 'note', 1, '0', 0, UTC_TIMESTAMP(3), 0 FROM schemaless_head",
        [row],
    )
