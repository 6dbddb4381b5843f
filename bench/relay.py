"""`hailer relay` into one Apache Kafka broker, which shares the machine with it and the store."""

import contextlib
import importlib.util
import json
import os
import re
import statistics
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import cells
from cells import Kind
from harness import HAILER, MB, ROOT, Case, Hailer, Scale, Server, require, wait_until
from report import Figure
from store import database_server, p99
from wire import Http

if TYPE_CHECKING:
    from kafka_servers import Broker
    from mysql_servers import Host, Shard

KIND = Kind(300, is_ordered=True)
STEADY_PER_SECOND = 10_000
STEADY_PER_BATCH = 50
DEBEZIUM_JARS = ROOT / ".deps/debezium"


@contextlib.contextmanager
def kafka_broker() -> Iterator["Broker"]:
    """It stamps each record as it appends it."""
    require(importlib.util.find_spec("kafka"), "kafka-python is missing: use make bench")
    sys.path.append(str(ROOT / "scripts"))
    from kafka_servers import JARS, Broker

    require(JARS.exists(), "no Kafka: run scripts/setup export")
    tempfile.tempdir = os.environ.get("TMPDIR", "/var/tmp")
    settings = {"log.message.timestamp.type": "LogAppendTime", "auto.create.topics.enable": "true"}
    with Broker(settings, jvm=["-Xmx1g", "-XX:+UseSerialGC"]) as broker:
        yield broker


@contextlib.contextmanager
def consumer_of(broker: "Broker", topic: str) -> Iterator[Any]:
    from kafka import KafkaConsumer, TopicPartition  # type: ignore[import-untyped]

    consumer = KafkaConsumer(
        bootstrap_servers=broker.address, api_version=(2, 5, 0), auto_offset_reset="earliest"
    )
    with contextlib.closing(consumer):
        wait_until(lambda: topic in consumer.topics(), f"the topic {topic}")
        consumer.assign([TopicPartition(topic, n) for n in consumer.partitions_for_topic(topic)])
        yield consumer


def await_records(broker: "Broker", topic: str, count: int) -> None:
    with consumer_of(broker, topic) as consumer:

        def has_all() -> bool:
            time.sleep(0.05)
            found = sum(consumer.end_offsets(list(consumer.assignment())).values())
            require(found <= count, f"{topic} has {found:,} records for {count:,} cells")
            return bool(found == count)

        wait_until(has_all, f"{count:,} records in {topic}")


def allow_replication(host: "Host") -> None:
    host.sql("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO hailer@'127.0.0.1'")


class Relay(Server):
    def __init__(self, hailer: Hailer, broker: "Broker", topic: str) -> None:
        super().__init__("the relay")
        self.flags = ["--data", str(hailer.data), *hailer.flags]
        self.flags += ["--kafka", broker.address, "--topic", topic]

    def start(self) -> None:
        ready = r"(?s)listening on http://[\d.]+:(\d+),.*relaying"
        self.port = int(self.spawn([str(HAILER), "relay", *self.flags], ready)[1])

    def metric(self, name: str) -> float:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{self.port}/metrics") as reply:
            values = re.findall(rf"(?m)^hailer_relay_{name}\b\S* (.*)", reply.read().decode())
        return sum(map(float, values))

    def from_binlog(self) -> float:
        return self.metric("binlog_cells_total")

    def await_cells(self, count: int) -> None:
        def has_all() -> bool:
            time.sleep(0.02)
            return self.metric("cells_total") >= count

        wait_until(has_all, "the relay to catch up")


def drain_backlog(name: str, hailer: Hailer, broker: "Broker", count: int) -> Iterator[Figure]:
    cells.write_batches(hailer, KIND, count)
    hailer.kill()  # Its own followers would be reading the same backlog.
    for topic in (f"{name}-warm-up", name):
        start = time.perf_counter()
        with Relay(hailer, broker, topic) as relay:
            relay.await_cells(count)
            seconds = time.perf_counter() - start
            peak, cpu = relay.rss_bytes(peak=True), relay.cpu_seconds()
    await_records(broker, name, count)
    note = f"{cpu / count * 1e6:.1f} us of its CPU a cell"
    yield Figure(f"{name}: cells", count / seconds, "/s", at_least=200_000, note=note)
    yield Figure(f"{name}: peak memory", peak / MB, "MB", at_most=100)


def backlog(scale: Scale) -> Iterator[Figure]:
    """A backlog of cells of 300 B: a million in SQLite, and 400,000 in one shard. The time runs
    from the start of the process to the last confirmation. An earlier pass warms the broker."""
    with kafka_broker() as broker:
        with Hailer() as hailer:
            yield from drain_backlog("SQLite", hailer, broker, scale(1_000_000, 50_000))
        with (
            database_server() as (name, host),
            Hailer("--shard", host.create_shard().url) as hailer,
        ):
            allow_replication(host)
            yield from drain_backlog(name, hailer, broker, scale(400_000, 20_000))


def write_steadily(hailer: Hailer, count: int) -> list[float]:
    """Sends on time, however slow the replies. Returns when each batch's came, in epoch ms."""
    http, firsts = Http(hailer), range(0, count, STEADY_PER_BATCH)

    def await_reply(_: int) -> float:
        cells.await_batch(http, STEADY_PER_BATCH)
        return time.time() * 1000

    with ThreadPoolExecutor(1) as pool:
        replies, start = pool.map(await_reply, firsts), time.perf_counter()
        for first in firsts:
            some = range(first, first + STEADY_PER_BATCH)
            request = cells.batch(KIND.rows(some), [KIND.body(n) for n in some])
            time.sleep(max(0, start + first / STEADY_PER_SECOND - time.perf_counter()))
            http.send(request)
        replied_ms = list(replies)
    rate = count / (time.perf_counter() - start)
    require(rate > 0.95 * STEADY_PER_SECOND, f"the store took only {rate:,.0f} cells/s")
    return replied_ms


def latency_of(name: str, hailer: Hailer, broker: "Broker", scale: Scale) -> Iterator[Figure]:
    warm_up, count = scale(3, 1) * STEADY_PER_SECOND, scale(9, 2) * STEADY_PER_SECOND
    with Relay(hailer, broker, name) as relay:
        replied_ms = write_steadily(hailer, count)
        relay.await_cells(count)
        from_binlog = relay.from_binlog() / count
    whole_ms, rest_ms = [], []
    with consumer_of(broker, name) as consumer:
        for _, record in zip(range(count), consumer, strict=False):
            cell = json.loads(record.value)
            if (n := cell["added_id"] - 1) >= warm_up:
                whole_ms.append(record.timestamp - cell["created_at_epoch_ms"])
                rest_ms.append(record.timestamp - replied_ms[n // STEADY_PER_BATCH])
    note = f"p50 {statistics.median(whole_ms):.0f} ms, {from_binlog:.0%} from the binlog"
    yield Figure(f"{name}: p99, with the commit", p99(whole_ms), "ms", at_most=50, note=note)
    yield Figure(f"{name}: p99, from the writer's reply", p99(rest_ms), "ms")


def latency(scale: Scale) -> Iterator[Figure]:
    """10,000 cells/s for 6 s, after 3 s of the same. The time runs from a cell's `created_at`,
    which is taken before its commit begins, to the broker's stamp on its record."""
    with kafka_broker() as broker:
        with Hailer() as hailer:
            yield from latency_of("SQLite", hailer, broker, scale)
        with (
            database_server() as (name, host),
            Hailer("--shard", host.create_shard().url) as hailer,
        ):
            allow_replication(host)
            yield from latency_of(name, hailer, broker, scale)


class Debezium(Server):
    """Its MySQL connector in Kafka Connect, set for throughput: only the table of cells, JSON with
    no schemas, large batches, and the relay's compression."""

    def __init__(self, shard: "Shard", broker: "Broker") -> None:
        super().__init__("Debezium")
        self.topic = f"debezium.{shard.database}.schemaless_cells"
        json_converter = "org.apache.kafka.connect.json.JsonConverter"
        self.worker = {
            "bootstrap.servers": broker.address,
            "listeners": "http://127.0.0.1:0",
            "plugin.discovery": "service_load",
            "offset.storage.file.filename": self.folder / "offsets",
            "key.converter": json_converter,
            "key.converter.schemas.enable": "false",
            "value.converter": json_converter,
            "value.converter.schemas.enable": "false",
            "producer.compression.type": "lz4",
            "producer.batch.size": 500_000,
            "producer.linger.ms": 20,
        }
        self.connector = {
            "name": "cells",
            "connector.class": "io.debezium.connector.mysql.MySqlConnector",
            "database.hostname": "127.0.0.1",
            "database.port": shard.hosts[0].port,
            "database.user": "debezium",
            "database.password": "debezium",
            "database.server.id": 4242,
            "topic.prefix": "debezium",
            "table.include.list": f"{shard.database}.schemaless_cells",
            "snapshot.mode": "no_data",
            "include.schema.changes": "false",
            "max.batch.size": 8192,
            "max.queue.size": 32768,
            "poll.interval.ms": 50,
            "schema.history.internal.kafka.bootstrap.servers": broker.address,
            "schema.history.internal.kafka.topic": "debezium-history",
        }

    def start(self) -> None:
        for name, settings in {"worker": self.worker, "connector": self.connector}.items():
            (self.folder / name).write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        java = ["java", "-Xmx2g", "-XX:+UseParallelGC", "-cp", f"{DEBEZIUM_JARS}/*"]
        main = "org.apache.kafka.connect.cli.ConnectStandalone"
        self.spawn([*java, main, "worker", "connector"], "Connected to binlog")


def cpu_of_process(server: Server) -> float:
    """Unlike cpu_seconds(), it counts threads that have ended."""
    user, system = (server.proc / "stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def write_range(hailer: Hailer, numbers: range) -> None:
    http = Http(hailer)
    for done in range(0, len(numbers), cells.BATCH_CELLS):
        some = numbers[done : done + cells.BATCH_CELLS]
        http.send(cells.batch(KIND.rows(some), cells.orders(KIND.size)))
        cells.await_batch(http, len(some))


def debezium(scale: Scale) -> Iterator[Figure]:
    """The relay and Debezium follow one binlog at once. Their CPU is counted over 300,000 cells,
    after 300,000 more have warmed the JVM."""
    count = scale(300_000, 10_000)
    require(DEBEZIUM_JARS.exists(), "no Debezium: run scripts/setup bench")
    with contextlib.ExitStack() as stack:
        broker = stack.enter_context(kafka_broker())
        name, host = stack.enter_context(database_server())
        require(name == "MySQL", "Debezium's connector is for MySQL: run scripts/setup stack")
        allow_replication(host)
        host.sql("CREATE USER debezium@'127.0.0.1' IDENTIFIED BY 'debezium'")
        host.sql("GRANT ALL ON *.* TO debezium@'127.0.0.1'")
        shard = host.create_shard()
        hailer = stack.enter_context(Hailer("--shard", shard.url))
        theirs = stack.enter_context(Debezium(shard, broker))
        ours = stack.enter_context(Relay(hailer, broker, "relay"))

        for end in (count, 2 * count):
            from_binlog = ours.from_binlog()
            before = {each: cpu_of_process(each) for each in (ours, theirs)}
            write_range(hailer, range(end - count, end))
            await_records(broker, "relay", end)
            await_records(broker, theirs.topic, end)
            us = {each: (cpu_of_process(each) - cpu) / count * 1e6 for each, cpu in before.items()}
        from_binlog = (ours.from_binlog() - from_binlog) / count
        peaks = {each: each.rss_bytes(peak=True) / MB for each in (ours, theirs)}
    yield Figure(
        "CPU a cell, against Debezium's",
        us[ours] / us[theirs],
        "x",
        at_most=0.2,
        note=f"{from_binlog:.0%} from the binlog",
        sides={"Hailer": us[ours], "Debezium": us[theirs]},
        sides_unit="us",
    )
    yield Figure("Peak memory", peaks[ours], "MB", note=f"Debezium {peaks[theirs]:,.0f} MB")


CASES: list[Case] = [backlog, latency, debezium]
