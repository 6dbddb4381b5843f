"""hailer sink s3"""

import threading
from pathlib import Path

import pytest

from harness import eventually
from sink_servers import KEY_ID, S3, SECRET
from sinks import DAY_MS, NOON_MS, await_committed, record


def notes(count, start=0, body="note"):
    return [record(f"row-{n}", "note", 1, body) for n in range(start, start + count)]


def test_cells_lie_under_the_day_of_their_commit(topic, archive):
    midnight = NOON_MS + DAY_MS // 2
    topic.create()
    topic.produce(
        record("ada", "note", ref, {"n": ref}, created_at_epoch_ms=at_ms)
        for ref, at_ms in enumerate([midnight - 1, midnight, NOON_MS])
    )
    topic.produce([(b"row", b"{}")])
    sink = archive.sink()
    await_committed(sink, 4)
    rows = archive.sql("SELECT day, (body->'n')::INT FROM cells ORDER BY ref_key")
    assert rows == [("2027-01-31", 0), ("2027-02-01", 1), ("2027-01-31", 2)]
    (letter,) = topic.dead_letters.records()
    assert (letter.value, dict(letter.headers)["reason"][:7]) == (b"{}", b"row_key")


def test_each_archive_gets_every_cell(topic, s3, daemon):
    topic.create()
    topic.produce(notes(30))
    for prefix in ("east", "west"):
        await_committed(daemon("sink", "s3", *topic.flags, *s3.flags(prefix), env=S3.variables), 30)


@pytest.mark.parametrize("setting", ["group.id=shared", "auto.offset.reset=latest"])
def test_a_property_that_would_lose_cells_is_refused(hailer, topic, archive, setting):
    flags = [*topic.flags, *archive.flags, "--kafka-property", setting]
    refused = hailer("sink", "s3", *flags, env=S3.variables)
    assert (refused.returncode, "cells could be lost" in refused.stderr) == (2, True)


def test_sigterm_drains_the_batch(topic, archive):
    topic.create()
    topic.produce(notes(1))
    sink = archive.sink("--archive-interval", "1h")
    await_committed(sink, 1)
    topic.produce(notes(100, start=1))
    eventually(lambda: sink.metric("hailer_sink_records_total") == 101)
    assert sink.metric("hailer_sink_batches_total") == 1
    sink.stop()
    assert archive.sql("SELECT count(*) FROM cells") == [(101,)]

    topic.produce(notes(1, start=101))
    sink.start()
    await_committed(sink, 1)
    assert archive.sql("SELECT count(*) FROM lines") == [(102,)]


def test_a_crash_during_an_upload_loses_nothing_and_leaves_no_part(topic, archive, gate):
    front, has_begun, is_dead = gate(archive.s3), threading.Event(), threading.Event()

    def deliver_half(call):
        answer = call.forward(call.body[: len(call.body) // 2])
        has_begun.set()
        is_dead.wait()
        return answer

    front.intercept = deliver_half
    topic.create()
    topic.produce(notes(500))
    sink = archive.sink("--s3-endpoint", front.url)
    eventually(has_begun.is_set)
    sink.kill()
    is_dead.set()
    front.intercept = lambda call: None
    sink.start()
    await_committed(sink, 500)
    assert archive.sql("SELECT count(*) FROM lines") == [(500,)]


def test_while_s3_is_down_the_rest_stays_in_kafka(topic, archive, gate):
    front, count = gate(archive.s3), 13
    front.intercept = lambda call: (503, b"<Error><Code>SlowDown</Code></Error>")
    topic.create()
    # The outage outlasts Kafka's patience, so the sink also has to join its group again.
    sink = archive.sink("--s3-endpoint", front.url, "--kafka-property", "max.poll.interval.ms=2000")
    # With its line breaks escaped, each takes 7 MB of a batch of 64.
    topic.produce(
        (key, value.replace(b"null", b"\n" * 1_000_000 + b"0"))
        for key, value in notes(count, body=None)
    )
    eventually(lambda: sink.metric("hailer_sink_lag_records") == count)
    sink.await_log("maximum poll interval")
    assert sink.metric("hailer_sink_lag_seconds") > 0
    assert "SlowDown" in sink.get("/healthz").problem(503)
    assert sink.metric("hailer_sink_errors_total") > 0
    assert sink.metric("hailer_sink_records_total") == 10

    front.intercept = lambda call: None
    eventually(lambda: sink.metric("hailer_sink_committed_records_total") > 10)
    eventually(lambda: archive.sql("SELECT count(DISTINCT row_key) FROM lines") == [(count,)])


def test_a_credentials_file_may_be_renewed(topic, archive, tmp_path):
    def write(secret):
        lines = ["[default]", "aws_access_key_id = other", "aws_secret_access_key = other"]
        lines += ["[ours]", f"aws_access_key_id = {KEY_ID}", f"aws_secret_access_key={secret}"]
        Path(tmp_path, "keys").write_text("\n".join(lines))

    write("expired-secret")
    topic.create()
    topic.produce(notes(1))
    sink = archive.sink("--aws-credentials", tmp_path / "keys", env={"AWS_PROFILE": "ours"})
    sink.await_log("SignatureDoesNotMatch")
    write(SECRET)
    await_committed(sink, 1)
    assert SECRET not in sink.log
    assert "expired-secret" not in sink.log


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ([], "--s3: expected"),
        (["--s3", "s3://Bucket"], "--s3: expected"),
        (["--s3", "s3://bucket/../other"], "--s3: expected"),
        (["--s3", "s3://bucket", "--s3-endpoint", "127.0.0.1"], "--s3-endpoint: expected"),
        (["--s3", "s3://bucket"], "no AWS credentials"),
        (["--s3", "s3://bucket", "--aws-access-key-id", "key"], "--aws-secret-access-key"),
        (["--s3", "s3://bucket", "--aws-credentials", "/dev/null"], "under [default]"),
    ],
)
def test_wrong_usage_is_named(hailer, gate, flags, complaint):
    unset = dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SHARED_CREDENTIALS_FILE", "AWS_PROFILE"], "")
    refused = hailer("sink", "s3", "--s3-endpoint", gate(None).url, *flags, env=unset)
    assert refused.returncode == 2
    assert complaint in refused.stderr
