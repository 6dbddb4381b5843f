"""The cell store through its HTTP API, with every commit synced. Each figure has a new store."""

import importlib.util
import itertools
import json
import os
import queue
import random
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

import cells
from cells import KINDS, Kind
from harness import HAILER, ROOT, Case, Hailer, Scale, require, wait_until
from report import Figure
from wire import Http, get

if TYPE_CHECKING:
    from mysql_servers import Host, Shard

CONNECTIONS = (64, 256)
INDEXED_PER_SECOND = 10_000
INDEXED_PER_BATCH = 100
TRIP_BYTES_MAX = 4000

TEXTBOOK_TABLE = """CREATE TABLE textbook (
    added_id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
    row_key VARBINARY(64) NOT NULL,
    column_name VARBINARY(64) NOT NULL,
    ref_key BIGINT UNSIGNED NOT NULL,
    body MEDIUMBLOB NOT NULL,
    is_deleted TINYINT UNSIGNED NOT NULL DEFAULT 0,
    created_at TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
    UNIQUE KEY uq_cell (row_key, column_name, ref_key))"""


@contextmanager
def database_server() -> Iterator[tuple[str, "Host"]]:
    """MySQL if it is installed, or else MariaDB, and its name."""
    # Imported late, so that the other benchmarks run without PyMySQL.
    require(importlib.util.find_spec("pymysql"), "PyMySQL is missing: use make bench")
    sys.path.append(str(ROOT / "scripts"))
    from mysql_servers import FLAVORS, Host

    name = "MySQL" if FLAVORS["mysql"].program.exists() else "MariaDB"
    require(FLAVORS[name.lower()].program.exists(), "no database server: run scripts/setup stack")
    tempfile.tempdir = os.environ.get("TMPDIR", "/var/tmp")  # On a disk, as Hailer's folder is.
    with Host(name.lower()) as host:
        yield name, host


def p99(samples: list[float]) -> float:
    return statistics.quantiles(samples, n=100, method="inclusive")[-1]


def embedded(scale: Scale) -> Iterator[Figure]:
    """A million cells into SQLite, in batches of 1,000 with four in flight."""
    for kind in KINDS:
        with Hailer() as hailer:
            rate = cells.write_batches(hailer, kind, scale(1_000_000, 20_000))
        yield Figure(str(kind), rate, "/s", at_least=100_000)


def latest(scale: Scale) -> Iterator[Figure]:
    """Reads of the latest cell of random rows, one at a time, among 10 million cells of 300 B in
    SQLite. The file is in the kernel's cache, as far as memory allows."""
    kind, count, rng = Kind(300, is_ordered=True), scale(10_000_000, 50_000), random.Random(1)
    with Hailer() as hailer:
        rate = cells.write_batches(hailer, kind, count)
        yield Figure(f"Filling: {kind}", rate, "/s", at_least=100_000)
        http, waits_ms = Http(hailer), []
        for n in rng.choices(range(count), k=scale(20_000, 1000)):
            request = get(f"/v1/cells/{kind.row(n).decode()}/{cells.COLUMN.decode()}")
            start = time.perf_counter()
            [reply] = http.ask([request])
            waits_ms.append((time.perf_counter() - start) * 1000)
            require(kind.body(n) in reply, f"a read gave the wrong cell: {reply[:200]!r}")
    yield Figure("Latest read, p50", statistics.median(waits_ms), "ms")
    yield Figure("Latest read, p99", p99(waits_ms), "ms", at_most=2)


def shard(scale: Scale) -> Iterator[Figure]:
    """200,000 cells into one shard, in the same batches. Both log and binlog are synced."""
    with database_server() as (name, host):
        for kind in KINDS:
            with Hailer("--shard", host.create_shard().url) as hailer:
                rate = cells.write_batches(hailer, kind, scale(200_000, 10_000))
            yield Figure(f"{name}: {kind}", rate, "/s", at_least=30_000)


def insert_directly(
    database: "Shard", kind: Kind, connections: int, seconds: float
) -> tuple[float, float]:
    """PyMySQL only logs in. The inserts come from the same loop as Hailer's puts."""
    import pymysql

    database.sql(TEXTBOOK_TABLE)
    with ExitStack() as stack:
        address = ("127.0.0.1", database.hosts[0].port)
        sockets = [socket.create_connection(address) for _ in range(connections)]
        for each in sockets:
            login = pymysql.connect(
                user="direct", database=database.database, autocommit=True, defer_connect=True
            )
            login.connect(each)
            stack.callback(login.close)
        return cells.write_singly(sockets, kind.insert, cells.is_inserted, seconds)


def singles(scale: Scale) -> Iterator[Figure]:
    """Many connections with one write in flight each: puts through Hailer to one shard, against
    inserts straight into a table with AUTO_INCREMENT and a unique key, on the same server."""
    seconds = scale(3000, 300) / 1000
    with database_server() as (name, host):
        host.sql("CREATE USER direct@'127.0.0.1'")
        host.sql("GRANT INSERT ON *.* TO direct@'127.0.0.1'")
        for connections, kind in itertools.product(CONNECTIONS, KINDS):
            direct, client_cores = insert_directly(host.create_shard(), kind, connections, seconds)
            with Hailer("--shard", host.create_shard().url) as hailer:
                clients = [Http(hailer) for _ in range(connections)]
                sockets = [client.socket for client in clients]
                ours, _ = cells.write_singly(sockets, kind.put, cells.is_created, seconds)
            note = f"{ours:,.0f}/s to {direct:,.0f}/s, whose client took {client_cores:.2f} cores"
            yield Figure(
                f"{name}, {connections} connections: {kind}",
                ours / direct,
                "x",
                at_least=3,
                note=note,
            )


def write_steadily(hailer: Hailer, count: int, stored: queue.Queue[tuple[int, float]]) -> float:
    """Tells `stored` of each batch's last cell, and when it was acknowledged. Returns the rate."""
    http, kind, start = Http(hailer), KINDS[0], time.perf_counter()
    for first in range(0, count, INDEXED_PER_BATCH):
        numbers = range(first, first + INDEXED_PER_BATCH)
        bodies = [b'{"code":"c%s",%s' % (kind.row(n), kind.body(n)[1:]) for n in numbers]
        request = cells.batch(kind.rows(numbers), bodies)
        time.sleep(max(0, start + first / INDEXED_PER_SECOND - time.perf_counter()))
        http.send(request)
        cells.await_batch(http, len(numbers))
        stored.put((numbers[-1], time.perf_counter()))
    return count / (time.perf_counter() - start)


def index_lag_of(name: str, scale: Scale, *flags: str) -> Figure:
    count, lags_ms = scale(8, 1) * INDEXED_PER_SECOND, []
    stored: queue.Queue[tuple[int, float]] = queue.Queue()
    index = f"by_code={cells.COLUMN.decode()}:code"
    with Hailer("--index", index, *flags) as hailer, ThreadPoolExecutor() as pool:
        http, writer = Http(hailer), pool.submit(write_steadily, hailer, count, stored)
        for _ in range(count // INDEXED_PER_BATCH):
            wait_until(lambda: not stored.empty() or (writer.done() and writer.result()), "a batch")
            n, stored_at = stored.get()
            row = KINDS[0].row(n)
            while row not in http.ask([get(f"/v1/indexes/by_code?eq=c{row.decode()}")])[0]:
                require(time.perf_counter() < stored_at + 60, "a cell never reached the index")
                time.sleep(0.001)
            lags_ms.append((time.perf_counter() - stored_at) * 1000)
        note = f"p50 {statistics.median(lags_ms):.1f} ms, at {writer.result():,.0f} cells/s"
    return Figure(f"{name}: p99", p99(lags_ms), "ms", at_most=50, note=note)


def index_lag(scale: Scale) -> Iterator[Figure]:
    """10,000 cells/s, each with a random value of its own to index. The lag runs from a batch's
    reply to the first query that finds its last cell."""
    yield index_lag_of("SQLite", scale)
    with database_server() as (name, host):
        yield index_lag_of(name, scale, "--shard", host.create_shard().url)


def drive_trips(hailer: Hailer, scale: Scale) -> int:
    """Stops the server afterwards. Returns how many trips there were."""
    speedup, rate = 100, scale(500, 100)
    command = [str(HAILER), "load", f"--url={hailer.url}", "--json", f"--speedup={speedup}"]
    command += [f"--rate={rate}", f"--drivers={rate * 8}", f"--duration={scale(10, 1)}s"]
    command += [f"--ping-interval={4000 // speedup}ms", "--patience=30s"]
    load = subprocess.run(command, capture_output=True, text=True, check=False)
    require(load.returncode == 0, f"hailer load: {load.stderr[-500:]}")
    summary = json.loads(load.stdout)
    require(summary["billed"] == summary["requests"], "some trips were not billed")
    time.sleep(1)  # For the indexes to catch up.
    hailer.process.terminate()
    hailer.process.wait()
    return int(summary["billed"])


def trip_figure(name: str, sizes: dict[str, int], trips: int) -> Figure:
    parts = {part: size / trips for part, size in sizes.items() if size >= 50 * trips}
    total = sum(sizes.values()) / trips
    return Figure(name, total, "B", at_most=TRIP_BYTES_MAX, sides=parts, sides_unit="B")


def trip_size(scale: Scale) -> Iterator[Figure]:
    """Bytes on disk per trip, over 5,000 from `hailer load`: all cells, keys and indexes, without
    logs. Pings are sped up as much as the driving, so routes have as many points as in life."""
    with Hailer() as hailer:
        trips = drive_trips(hailer, scale)
        # So few keys are all still in memory. They count as they will lie once they are filed.
        with closing(sqlite3.connect(hailer.data / "hailer.db")) as database, database:
            database.execute(
                "INSERT OR IGNORE INTO cell_keys SELECT row_key, column_name, ref_key, added_id "
                "FROM schemaless_cells ORDER BY 1, 2, 3"
            )
        sizes = {file.name: file.stat().st_size for file in sorted(hailer.data.glob("*.db"))}
    yield trip_figure("SQLite", sizes, trips)

    with database_server() as (name, host):
        tables = host.create_shard()
        with Hailer("--shard", tables.url) as hailer:
            trips = drive_trips(hailer, scale)
        for (table,) in tables.sql("SHOW TABLES"):
            tables.sql(f"ANALYZE TABLE {table}")
        query = "SELECT table_name, data_length + index_length FROM information_schema.tables"
        found = tables.sql(f"{query} WHERE table_schema = DATABASE()")
        yield trip_figure(name, {table: int(size) for table, size in found}, trips)


CASES: list[Case] = [embedded, latest, shard, singles, index_lag, trip_size]
