"""Webhooks: their order, signatures, retries, side list and checkpoints."""

import base64
import hmac
import json

import pytest

from harness import eventually
from receiver import KEY, SECRET, Receiver

STATES = ["REQUESTED", "OFFERED", "ACCEPTED", "ARRIVING", "IN_TRANSIT", "COMPLETED", "BILLED"]


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


def serve_hooked(serve, *flags):
    return serve("--driver-ttl", "120s", *flags, env={"HAILER_WEBHOOK_SECRET": SECRET})


def put(server, ref, column="rating"):
    server.request("PUT", f"/v1/cells/row/{column}/{ref}", {"stars": ref}).json(201)


def set_aside(server, name):
    shards = server.get(f"/v1/triggers/{name}").json()["shards"]
    return [cell for shard in shards for cell in shard["set_aside"]]


def test_each_step_is_posted_in_order_and_signed(serve, receiver):
    server = serve_hooked(serve, "--webhook", receiver.url)
    trip = server.trip_in("BILLED")
    eventually(lambda: len(receiver.taken) == len(STATES))
    assert [event["state"] for event in receiver.taken] == STATES
    assert receiver.taken[-1]["trip"] == server.trip(trip)

    for ref, (headers, body) in enumerate(receiver.tries, 1):
        assert headers["webhook-id"] == f"{trip}_{ref}"
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        signature = base64.b64encode(hmac.digest(KEY, signed, "sha256")).decode()
        assert headers["webhook-signature"] == f"v1,{signature}"


def test_a_trip_is_billed_only_once_its_payment_is_taken(serve, receiver):
    receiver.status = lambda _: 500
    server = serve_hooked(serve, "--payment-webhook", receiver.url)
    trip = server.trip_in("COMPLETED")
    eventually(lambda: len(receiver.tries) >= 2)
    server.kill()
    server.start()
    tried = len(receiver.tries)
    eventually(lambda: len(receiver.tries) > tried)
    assert server.trip(trip)["state"] == "COMPLETED"

    receiver.status = lambda _: 204
    fare = server.await_trip(trip, state="BILLED")["fare"]
    assert {headers["idempotency-key"] for headers, _ in receiver.tries} == {trip}
    assert all(json.loads(body)["trip"]["fare"] == fare for _, body in receiver.tries)
    assert server.stored_rows("payment") == [trip]


def test_a_cell_that_keeps_failing_is_set_aside_and_can_be_replayed(serve, receiver):
    receiver.status = lambda cell: 400 if cell["ref_key"] == 2 else 200
    flags = ["--cell-webhook", f"rating={receiver.url}", "--trigger-patience", "200ms"]
    server = serve_hooked(serve, *flags)
    put(server, 1, "other")
    for ref in (1, 2, 3):
        put(server, ref)
    [aside] = eventually(lambda: set_aside(server, "webhook:rating"))
    assert (aside["row_key"], aside["ref_key"]) == ("row", 2)
    assert "400" in aside["detail"]
    eventually(lambda: [cell["body"]["stars"] for cell in receiver.taken] == [1, 3])

    server.stop()
    server.start()
    assert set_aside(server, "webhook:rating") == [aside]
    receiver.status = lambda _: 200
    server.post("/v1/triggers/webhook:rating/replay").json(202)
    eventually(lambda: not set_aside(server, "webhook:rating"))
    assert [cell["ref_key"] for cell in receiver.taken] == [1, 3, 2]


def test_nothing_is_lost_across_crashes(serve, receiver):
    receiver.status = lambda _: 503
    server = serve_hooked(serve, "--cell-webhook", f"rating={receiver.url}")
    for ref in range(1, 41):
        put(server, ref)
        if ref == 20:
            server.kill()
            receiver.status = lambda _: 200
            server.start()
    eventually(lambda: len({cell["ref_key"] for cell in receiver.taken}) == 40)
    firsts = list(dict.fromkeys(cell["ref_key"] for cell in receiver.taken))
    assert firsts == list(range(1, 41))


def test_a_new_webhook_starts_from_now(serve, receiver):
    server = serve_hooked(serve)
    put(server, 1)
    server.stop()
    server.flags += ["--cell-webhook", f"rating={receiver.url}"]
    server.start()
    put(server, 2)
    assert [cell["ref_key"] for cell in eventually(lambda: receiver.taken)] == [2]
    names = [trigger["name"] for trigger in server.get("/v1/triggers").json()["triggers"]]
    assert names == ["billing", "trips", "webhook:rating"]
    server.get("/v1/triggers/webhook").problem(404)


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--webhook", "http://127.0.0.1:1/"], "--webhook-secret"),
        (["--webhook", "http://127.0.0.1:1/", "--webhook-secret", "short"], "--webhook-secret"),
        (["--payment-webhook", "127.0.0.1:1", "--webhook-secret", SECRET], "--payment-webhook"),
        (["--cell-webhook", "http://127.0.0.1:1/", "--webhook-secret", SECRET], "COLUMN=URL"),
    ],
)
def test_wrong_settings_are_refused(hailer, tmp_path, flags, named):
    done = hailer("serve", "--data", tmp_path, "--listen", "127.0.0.1:0", *flags)
    assert done.returncode == 2
    assert named in done.stderr
    assert SECRET not in done.stderr
