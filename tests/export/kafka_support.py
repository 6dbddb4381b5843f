"""Topics, through kafka-python, which shares nothing with librdkafka; and relays and sinks."""

import base64
import contextlib
import functools
import json
import random

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import ConfigResource, NewTopic

from harness import PATIENCE_S, Server, eventually
from scrape import Scrape

# Its own guess at the version sends requests that Kafka 4 no longer knows.
CLIENT = {"api_version": (2, 5, 0), "reconnect_backoff_max_ms": 100}


class Topic:
    def __init__(self, broker, name):
        self.broker = broker
        self.name = name
        self.flags = ["--kafka", broker.address, "--topic", name, "--partitions", "3"]
        self._client = {"bootstrap_servers": broker.address, **CLIENT}
        self._records = []
        self._consumer = None

    @functools.cached_property
    def dead_letters(self):
        return Topic(self.broker, f"{self.name}.dead")

    def close(self):
        if self._consumer:
            self._consumer.close()
        if "dead_letters" in vars(self):
            self.dead_letters.close()

    def create(self, partitions=3, settings=None):
        settings = {"max.message.bytes": "2097152", **(settings or {})}
        with contextlib.closing(KafkaAdminClient(**self._client)) as admin:
            admin.create_topics([NewTopic(self.name, partitions, 1, topic_configs=settings)])

    def delete(self):
        with contextlib.closing(KafkaAdminClient(**self._client)) as admin:
            admin.delete_topics([self.name])

    def configure(self, settings):
        """Replaces all of the topic's own settings."""
        with contextlib.closing(KafkaAdminClient(**self._client)) as admin:
            admin.alter_configs([ConfigResource("TOPIC", self.name, settings)])

    def produce(self, records):
        """Sends each (key, value), as bytes, to the topic, which must exist."""
        options = {"max_request_size": 2 << 20, "retries": 20, "acks": "all"}
        one_at_a_time = {"max_in_flight_requests_per_connection": 1}
        with contextlib.closing(KafkaProducer(**self._client, **options, **one_at_a_time)) as out:
            for sent in [out.send(self.name, value, key) for key, value in records]:
                sent.get(PATIENCE_S)

    def records(self):
        """Every record that the topic has now, each partition's in order."""
        self._consumer = consumer = self._consumer or KafkaConsumer(
            **self._client, auto_offset_reset="earliest", fetch_max_wait_ms=10
        )
        if not consumer.assignment():
            if self.name not in consumer.topics():
                return []
            numbers = consumer.partitions_for_topic(self.name)
            consumer.assign([TopicPartition(self.name, number) for number in numbers])
        ends = consumer.end_offsets(list(consumer.assignment()))
        while any(consumer.position(partition) < end for partition, end in ends.items()):
            for batch in consumer.poll(100, max_records=100_000).values():
                self._records += batch
        return list(self._records)

    def cells(self):
        return [json.loads(record.value) for record in self.records()]


class Daemon(Server):
    """A relay or a sink. As a Server, it has start(), stop(), kill(), get() and its `log`."""

    def __init__(self, arguments, env=None):
        super().__init__(".", arguments, env)

    @property
    def arguments(self):
        return self.flags

    def finish(self):
        if self.process:
            self.stop()

    def metric(self, name):
        """Its sum over all labels. A process that has just started may not have it yet."""
        return sum(eventually(lambda: Scrape(self).values(name)))

    def await_log(self, text):
        try:
            eventually(lambda: text in self.log)
        except AssertionError:
            raise AssertionError(f"no {text!r} in:\n{self.log}") from None


def largest_body():
    """It does not compress."""
    return b'"%s"' % base64.b64encode(random.Random(1).randbytes(1 << 20))[: (1 << 20) - 2]


def put_cells(server, numbers, ref=1, padding=0):
    cells = [
        {"row_key": f"row-{n}", "column_name": "note", "ref_key": ref, "body": [n, " " * padding]}
        for n in numbers
    ]
    for first in range(0, len(cells), 2000):
        reply = server.post("/v1/cells", {"cells": cells[first : first + 2000]}).json()
        assert {result["status"] for result in reply["results"]} == {201}


def stored_cells(server):
    """Every shard's feed, as far as it goes now."""
    cells = []
    for shard in range(len(server.get("/v1/shards").json()["shards"])):
        path, after = f"/v1/shards/{shard}/cells", 0
        while page := server.get(path, after=after, limit=10_000).json()["cells"]:
            cells += page
            after = page[-1]["added_id"]
    return cells


def assert_relayed(server, topic):
    """Waits until the topic has the store's cells, and no others, and returns them. A cell may
    come again, but never for the first time after a later one of its row and shard."""
    stored = {(cell["shard"], cell["added_id"]): cell for cell in stored_cells(server)}
    relayed, reached, seen = {}, {}, 0

    def missing():
        nonlocal seen
        for record in topic.records()[seen:]:
            seen, cell = seen + 1, json.loads(record.value)
            place, row = (cell["shard"], cell["added_id"]), (cell["shard"], cell["row_key"])
            if place not in relayed:
                assert cell["added_id"] > reached.get(row, 0)
                reached[row] = cell["added_id"]
            assert relayed.setdefault(place, cell) == cell
        return stored.keys() - relayed.keys()

    eventually(lambda: not missing())
    assert relayed == stored
    return list(stored.values())


def await_checkpoint(relay, added_id):
    relay.await_log("relaying")
    eventually(lambda: relay.metric("hailer_relay_checkpoint") == added_id)
