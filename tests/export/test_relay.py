"""`hailer relay` and Kafka, on SQLite. What depends on the binlog is in test_binlog.py."""

import base64
import contextlib
import json
import random
import sqlite3

import pytest
from kafka.partitioner.default import murmur2
from kafka_support import Topic, assert_relayed, await_checkpoint, largest_body, put_cells
from late_leader import LateLeader

from certificates import Authority
from harness import eventually
from kafka_servers import Broker


def test_every_cell_arrives_as_the_api_gives_it_keyed_by_row(server, relay, topic):
    server.trip_in("BILLED")
    running = relay(server)
    server.request("PUT", "/v1/cells/%C3%A9%22%0A/note/1", b'{ "a":\n1.50 }').json(201)
    server.request("DELETE", "/v1/cells/gone/note/7").json(201)
    assert len(assert_relayed(server, topic)) == len(topic.records()), "none came twice"

    for record in topic.records():
        assert record.key.decode() == json.loads(record.value)["row_key"]
        assert record.partition == (murmur2(record.key) & 0x7FFFFFFF) % 3
    assert any(b'"body":{ "a":\n1.50 }' in record.value for record in topic.records())
    await_checkpoint(running, len(topic.records()))
    assert running.metric("hailer_relay_cells_total") == len(topic.records())
    assert running.metric("hailer_relay_lag_cells") == 0
    running.get("/healthz").json()


def test_the_largest_cell_passes(server, relay, topic):
    relay(server)
    name = "%01" * 64
    server.request("PUT", f"/v1/cells/{name}/{name}/{2**63 - 1}", largest_body()).json(201)
    assert_relayed(server, topic)


def test_a_first_batch_that_the_second_overtakes_is_not_lost(server, daemon, topic):
    for ref in (1, 2):
        server.request("PUT", f"/v1/cells/row/note/{ref}", largest_body()).json(201)
    topic.create()
    with LateLeader(topic) as proxy:
        flags = ["--kafka", proxy.address, "--topic", topic.name]
        running = daemon("relay", *server.store_flags, *flags)
        await_checkpoint(running, 2)
        running.stop()
    assert [cell["ref_key"] for cell in topic.cells()][-2:] == [1, 2]


def test_sigterm_saves_the_place_so_that_nothing_comes_twice(server, relay, topic):
    put_cells(server, range(20_000))
    running = relay(server)
    eventually(lambda: running.metric("hailer_relay_cells_total"))
    running.stop()
    put_cells(server, range(20_000, 20_010))
    running.start()
    assert len(assert_relayed(server, topic)) == len(topic.records())


def test_a_standby_takes_over(server, relay, topic):
    first = relay(server)
    first.await_log("relaying")
    second = relay(server)
    second.await_log("standing by")
    put_cells(server, range(100))
    assert_relayed(server, topic)
    assert second.metric("hailer_relay_cells_total") == 0
    first.kill()
    put_cells(server, range(100, 200))
    assert_relayed(server, topic)


def test_while_kafka_is_away_memory_is_bounded_and_nothing_is_skipped(server, relay, topic, kafka):
    running = relay(server)
    put_cells(server, range(10))
    await_checkpoint(running, 10)
    kafka.pause()
    try:
        for first in range(10, 1010, 50):
            put_cells(server, range(first, first + 50), padding=50_000)
        assert "confirmed nothing" in eventually(
            lambda: (reply := running.get("/healthz")).status != 200 and reply
        ).problem(503)
        assert running.metric("hailer_relay_checkpoint") == 10
        eventually(lambda: running.metric("hailer_relay_lag_cells") == 1000)
        assert running.metric("hailer_relay_lag_seconds") > 4
        assert 10e6 < running.metric("hailer_relay_unconfirmed_bytes") < 20e6
        running.kill()
        running.start()
        assert "cannot reach Kafka" in eventually(
            lambda: (reply := running.get("/healthz")).status != 200 and reply
        ).problem(503)
    finally:
        kafka.resume()
    assert_relayed(server, topic)
    running.get("/healthz").json()


def test_a_damaged_body_is_a_dead_letter_and_stops_nothing(server, relay, topic):
    put_cells(server, range(3))
    damage = b"\x28\xb5\x2f\xfd not a frame"
    change = "UPDATE schemaless_cells SET body = ? WHERE added_id = 2"
    with contextlib.closing(sqlite3.connect(server.data / "hailer.db", isolation_level=None)) as db:
        db.execute(change, [damage])
        running = relay(server)
        await_checkpoint(running, 3)
        db.execute(change, [b"0"])  # For the audit.

    assert sorted(cell["added_id"] for cell in topic.cells()) == [1, 3]
    [letter] = topic.dead_letters.records()
    assert letter.value == damage
    assert dict(letter.headers) == {
        "reason": b"its stored body is damaged",
        "origin": b"relay, cell 2 of shard 0",
    }
    assert running.metric("hailer_relay_dead_letters_total") == 1


def test_a_cell_too_large_for_the_topic_is_a_dead_letter(server, relay, topic):
    topic.create(1, {"max.message.bytes": "600000"})
    put_cells(server, range(5))
    server.request("PUT", "/v1/cells/large/note/1", largest_body()).json(201)
    put_cells(server, range(5, 10))
    running = relay(server)
    await_checkpoint(running, 11)

    assert "max.message.bytes 600000" in running.log
    assert [cell["added_id"] for cell in topic.cells()] == [1, 2, 3, 4, 5, 7, 8, 9, 10, 11]
    [letter] = topic.dead_letters.records()
    assert largest_body() in letter.value
    assert b"too large" in dict(letter.headers)["reason"]


def test_cells_that_kafka_refuses_together_are_not_passed(server, relay, topic):
    topic.create(1, {"max.message.bytes": "1000"})
    noise = base64.b64encode(random.Random(1).randbytes(3000)).decode()
    server.request("PUT", "/v1/cells/refused/note/1", noise).json(201)
    running = relay(server)
    running.await_log("Kafka refuses cells")
    assert "too large" in running.get("/healthz").problem(503)
    assert running.metric("hailer_relay_checkpoint") == 0

    topic.configure({"max.message.bytes": "2097152"})
    assert_relayed(server, topic)
    eventually(lambda: running.get("/healthz").status == 200)


def test_a_checkpoint_of_another_history_stops_the_relay(serve, relay, topic):
    one, other = serve(), serve()
    put_cells(one, range(5))
    put_cells(other, range(5, 15))
    await_checkpoint(relay(one), 5)
    name = f"relay-{topic.name}"
    (other.data / name).write_bytes((one.data / name).read_bytes())

    stopped = relay(other)
    stopped.await_log("no longer has the cell that was number 5")
    stopped.get("/healthz").problem(503)
    assert len(topic.records()) == 5


def test_a_new_topic_under_an_old_checkpoint_is_refused(server, relay, hailer, topic):
    put_cells(server, range(5))
    first = relay(server)
    await_checkpoint(first, 5)
    first.stop()
    topic.delete()
    done = hailer("relay", *server.store_flags, *topic.flags)
    assert (done.returncode, "cells would be skipped" in done.stderr) == (1, True)

    (server.data / f"relay-{topic.name}").unlink()
    first.start()
    assert_relayed(server, topic)


def test_a_compacted_topic_is_refused(server, hailer, topic):
    topic.create(1, {"cleanup.policy": "compact"})
    done = hailer("relay", *server.store_flags, *topic.flags)
    assert done.returncode == 1
    assert "compacted" in done.stderr


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--kafka", ""], "--kafka"),
        (["--topic", "a/b"], "--topic"),
        (["--dead-letter-topic", "hailer.cells"], "--dead-letter-topic"),
        (["--kafka-property", "acks=1"], "acks"),
        (["--kafka-property", "enable.idempotence=false"], "enable.idempotence"),
        (["--kafka-property", "sasl.pasword=hunter2"], "sasl.pasword"),
        (["--kafka-property", "hunter2"], "name=value"),
        (["--kafka-property", "sasl.password: hunter2=="], "name=value"),
        (["--kafka-properties", "/no/such/file"], "/no/such/file"),
    ],
)
def test_wrong_settings_are_named(hailer, kafka, tmp_path, flags, complaint):
    done = hailer("relay", "--data", tmp_path, "--kafka", kafka.address, *flags)
    assert done.returncode == 2
    assert complaint in done.stderr
    assert "hunter2" not in done.stderr


def test_tls_and_sasl_pass_through(server, daemon, tmp_path, cleanup):
    authority = Authority(tmp_path / "authority")
    pair = authority.issue()
    keystore = tmp_path / "broker.pem"
    keystore.write_text(pair.certificate.read_text() + pair.key.read_text())
    login = "org.apache.kafka.common.security.plain.PlainLoginModule"
    settings = {
        "listeners": "SASL_SSL",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": keystore,
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": f'{login} required user_ada="hunter;2";',
    }
    broker = cleanup.enter_context(Broker(settings))
    properties = tmp_path / "kafka.properties"
    properties.write_text(
        f"# Ours.\nsecurity.protocol = SASL_SSL\n\nssl.ca.location={authority.certificate}\n"
    )
    flags = ["--kafka", f"127.0.0.1:{broker.second_port}", "--kafka-properties", properties]
    flags += ["--kafka-property", "sasl.mechanism=PLAIN", "--kafka-property", "sasl.username=ada"]
    put_cells(server, range(10))

    wrong = daemon("relay", *server.store_flags, *flags, env={"HAILER_KAFKA_PASSWORD": "hunter1"})
    wrong.await_log("Authentication failed")
    wrong.kill()
    right = daemon("relay", *server.store_flags, *flags, env={"HAILER_KAFKA_PASSWORD": "hunter;2"})
    topic = cleanup.enter_context(contextlib.closing(Topic(broker, "hailer.cells")))
    assert_relayed(server, topic)
    assert "hunter" not in wrong.log + right.log
