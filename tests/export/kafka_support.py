"""Topics, through kafka-python, which shares nothing with librdkafka; and relays and sinks."""

import contextlib
import functools
import json
import subprocess
import threading

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import NewTopic

from harness import HAILER, PATIENCE_S, Server, environment, eventually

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

    def start(self):
        self.log = ""
        self.process = subprocess.Popen(
            [HAILER, *self.flags],
            env=environment(self.env),
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
        self._log_reader = threading.Thread(target=self._read_log, daemon=True)
        self._log_reader.start()
        self.port = int(eventually(self._announced_port))

    def finish(self):
        if self.process:
            self.stop()

    def metric(self, name):
        """Its sum over all labels."""
        lines = [line.split() for line in self.get("/metrics").body.decode().splitlines()]
        values = [float(line[-1]) for line in lines if line[0].partition("{")[0] == name]
        assert values, f"no metric {name}"
        return sum(values)

    def await_log(self, text):
        try:
            eventually(lambda: text in self.log)
        except AssertionError:
            raise AssertionError(f"no {text!r} in:\n{self.log}") from None
