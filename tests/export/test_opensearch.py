"""hailer sink opensearch, and the two ways to search what it writes."""

import base64
import hashlib
import hmac
import json
import re
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from certificates import Authority
from harness import HERE, eventually, moved, place
from sinks import DAY_MS, NOON_MS, SEARCH, await_committed, record, trip_id

EVENTS = {"REQUESTED": "booked", "OFFERED": "offered", "ACCEPTED": "accepted", "BILLED": "billed"}
FAR = moved(HERE, north=5000)


def status(trip, ref, state, rider="ada", driver="bob", **members):
    people = {"rider_uuid": rider, "driver_uuid": driver}
    body = {"state": state, "reason": EVENTS[state], **people, "at": NOON_MS + ref, **members}
    return record(trip, "status", ref, body)


def request(trip, pickup=(HERE, "1 Market Street"), dropoff=(FAR, "Pier 39"), ref=1):
    ends = {"pickup_location": pickup, "dropoff_location": dropoff}
    places = {end: {**place(at), "street_address": text} for end, (at, text) in ends.items()}
    terms = {
        "vehicle_category": "UBER_X",
        "surge_multiplier": 1.5,
        "max_acceptable_eta_seconds": 600,
    }
    return record(trip, "request", ref, {"rider_uuid": "ada", **places, **terms})


@pytest.fixture
def send(topic):
    """send(sink, *records) returns once the sink has committed them, as a batch of their own."""
    topic.create()

    def produce(sink, *records):
        before = sink.metric("hailer_sink_committed_records_total")
        topic.produce(records)
        await_committed(sink, before + len(records))

    return produce


def test_a_real_trip_becomes_one_document(serve, relay, index):
    server = serve(*index.flags)
    assert "hailer sink opensearch" in server.get(SEARCH).problem(503)
    relay(server), index.sink()
    trip = server.trip_in("BILLED", dropoff_location={**place(FAR), "street_address": "Pier 39"})
    eventually(lambda: index.document(trip))
    (found,) = eventually(lambda: server.get(SEARCH, state="BILLED").json()["trips"])

    shown = server.trip(trip)
    same = [
        "trip_uuid",
        "rider_uuid",
        "ref_key",
        "fare",
        "created_at_epoch_ms",
        "updated_at_epoch_ms",
    ]
    assert {name: found[name] for name in same} == {name: shown[name] for name in same}
    assert found["driver_uuid"] == "driver"
    assert found["pickup_location"] == {"lat": HERE[0], "lon": HERE[1]}
    assert (found["pickup_address"], found["dropoff_address"]) == (None, "Pier 39")


def test_versions_3_2_3_show_3(send, index):
    sink, trip, other = index.sink(), trip_id(), trip_id()
    versions = [(3, "ACCEPTED"), (2, "OFFERED"), (3, "ACCEPTED")]
    for ref, state in versions:
        send(sink, status(trip, ref, state))
        assert (index.document(trip)["ref_key"], index.document(trip)["state"]) == (3, "ACCEPTED")
    send(sink, request(trip), *(status(other, *version) for version in versions[:2]))
    assert index.document(trip).items() >= {"ref_key": 3, "dropoff_address": "Pier 39"}.items()
    assert index.document(other)["ref_key"] == 3

    send(sink, status(trip, 4, "REQUESTED"))
    assert index.document(trip)["driver_uuid"] is None


def test_an_erased_request_takes_the_places_away_for_good(send, index):
    sink, deleted, blanked = index.sink(), trip_id(), trip_id()
    first = [request(deleted), request(blanked), status(deleted, 1, "REQUESTED")]
    send(sink, *first)
    tombstone = record(deleted, "request", 2, None, is_deleted=True)
    send(sink, tombstone, record(blanked, "request", 2, {"rider_uuid": "ada"}))
    send(sink, *first)
    for document in map(index.document, (deleted, blanked)):
        assert [value for name, value in document.items() if re.match("pickup|drop", name)] == [
            None
        ] * 4
    assert index.document(deleted)["state"] == "REQUESTED"


def test_an_item_at_429_is_retried_before_its_offset_is_committed(topic, index, gate):
    front, lucky, unlucky, bulks = gate(index.opensearch), trip_id(), trip_id(), []

    def refuse_one(call):
        if "_bulk" not in call.path:
            return None
        updates = re.findall(rb".*\n.*\n", call.body)
        bulks.append(updates)
        passed = b"".join(update for update in updates if unlucky.encode() not in update)
        items = iter(json.loads(call.forward(passed)[1])["items"] if passed else [])
        busy = {"update": {"status": 429, "error": {"type": "rejected_execution_exception"}}}
        answers = [busy if unlucky.encode() in update else next(items) for update in updates]
        return 200, json.dumps({"errors": True, "items": answers}).encode()

    front.intercept = refuse_one
    topic.create(partitions=1)
    topic.produce([status(unlucky, 1, "REQUESTED"), status(lucky, 1, "REQUESTED")])
    sink = index.sink("--opensearch", front.url)
    eventually(lambda: len(bulks) >= 3 and index.document(lucky))
    assert len(bulks[2]) == 1
    assert "429" in sink.get("/healthz").problem(503)
    eventually(lambda: sink.metric("hailer_sink_lag_records") == 2)

    # Only Kafka remembers the record now.
    sink.stop()
    bulks.clear()
    sink.start()
    eventually(lambda: bulks)
    front.intercept = lambda call: None
    await_committed(sink, 2)
    assert index.document(unlucky)["state"] == "REQUESTED"
    eventually(lambda: sink.metric("hailer_sink_lag_records") == 0)
    assert sink.get("/healthz").status == 200


def test_unusable_records_are_dead_letters_and_stop_nothing(topic, send, index):
    sink, good = index.sink(), trip_id()
    bad = {
        "expected a cell": (b"row", b"\xff not JSON"),
        "is unreadable": record(trip_id(), "status", 1, {"state": "FLYING"}),
        "fare.total_minor": status(trip_id(), 7, "BILLED", fare={"total_minor": "plenty"}),
    }
    send(sink, *bad.values(), record("ada", "status", 1, "mine"), status(good, 1, "REQUESTED"))
    assert index.document(good)
    assert index.document("ada") is None
    assert sink.metric("hailer_sink_dead_letters_total") == len(bad)
    letters = {(one.key, one.value): dict(one.headers) for one in topic.dead_letters.records()}
    for reason, sent in bad.items():
        assert reason.encode() in letters[sent]["reason"]
    assert "plenty" not in sink.log  # OpenSearch quotes the value, which could be a position.


def test_a_blocked_or_deleted_index_loses_no_record(topic, send, index):
    sink, first, second, third = index.sink(), trip_id(), trip_id(), trip_id()
    send(sink, request(first))
    index.opensearch.call("PUT", f"/{index.name}/_settings", {"blocks.write": True})
    topic.produce([request(second)])
    sink.await_log("blocked")
    index.opensearch.call("PUT", f"/{index.name}/_settings", {"blocks.write": False})
    await_committed(sink, 2)
    assert index.document(second)

    index.opensearch.call("DELETE", f"/{index.name}-1")
    send(sink, request(third))
    assert index.document(third)
    mapping = index.opensearch.call("GET", f"/{index.name}/_mapping")[f"{index.name}-1"]
    assert mapping["mappings"]["properties"]["pickup_location"] == {"type": "geo_point"}
    assert sink.metric("hailer_sink_dead_letters_total") == 0


def test_search(serve, hailer, send, index):
    old, mid, new = (trip_id(NOON_MS + days * DAY_MS) for days in (-1, 0, 1))
    send(
        index.sink(),
        request(old),
        status(old, 7, "BILLED"),
        request(mid, (FAR, "Münchner Straße 5"), (moved(HERE, east=400), 'Market "Hall"')),
        status(mid, 3, "ACCEPTED", rider='e"ve\n'),
        request(new, (FAR, "Pier 39"), (FAR, "Union Street")),
        status(new, 1, "REQUESTED"),
        request(trip_id()),
    )
    index.refresh()
    server = serve(*index.flags)

    def found(**terms):
        return [trip["trip_uuid"] for trip in server.get(SEARCH, **terms).json()["trips"]]

    assert found() == [new, mid, old]
    assert found(rider_uuid="ada") == [new, old]
    assert found(rider_uuid='e"ve\n') == [mid]
    assert found(driver_uuid="bob") == [mid, old]
    assert found(driver_uuid="bob", state="BILLED") == [old]
    assert found(created_from=NOON_MS) == [new, mid]
    assert found(created_to="2027-01-31T11:59:59Z") == [old]
    assert found(created_from="2027-01-31", created_to="2027-01-31") == [mid]
    assert found(**place(HERE)) == [mid, old]
    assert found(**place(HERE), radius_meters=390) == [old]
    assert found(**place(HERE), place="dropoff") == [mid]
    assert found(address="MARKET") == [mid, old]
    assert found(address="street market") == [old]
    assert found(address="münchner") == [mid]
    assert found(address="pier", place="pickup") == [new]
    assert found(address="*") == found(address='"}} OR pier') == found(rider_uuid="*") == []

    page = server.get(SEARCH, limit=2).json()
    last = server.get(SEARCH, limit=1, cursor=page["next_cursor"]).json()
    assert [trip["trip_uuid"] for trip in page["trips"] + last["trips"]] == [new, mid, old]
    assert last["next_cursor"] is None

    search = ("trips", "search", *index.flags, "--rider-uuid", "ada", "--address", "pier")
    assert new in hailer(*search).stdout
    printed = hailer(*search, "--json")
    assert json.loads(printed.stdout) == server.get(SEARCH, rider_uuid="ada", address="pier").json()

    wrong = {
        "rider": "ada",
        "rider_uuid": b"\xff",
        "state": "billed",
        "created_from": "2027-02-30",
        "created_to": "yesterday",
        "latitude": 1,
        "address": "a" * 513,
        "place": "pickup",
        "limit": 1001,
        "cursor": '"',
    }
    for name, value in wrong.items():
        assert server.get(SEARCH, **{name: value}).problem(400).startswith(name)
    assert "radius_meters" in server.get(SEARCH, **place(HERE), radius_meters=0).problem(400)
    assert hailer("trips", "search", *index.flags, "--state", "x").returncode == 2


def test_without_opensearch_they_say_what_to_configure(server, hailer):
    trip = server.book()
    assert "--opensearch" in server.get(SEARCH).problem(404)
    refused = hailer("trips", "search")
    assert (refused.returncode, "--opensearch" in refused.stderr) == (2, True)
    listed = eventually(
        lambda: server.get("/v1/dispatch/trips", rider_uuid="rider").json()["trips"]
    )
    assert listed[0]["trip_uuid"] == trip


def test_a_silent_opensearch_holds_up_nothing_else(serve, gate):
    front, calls, over = gate(None), [], threading.Event()
    front.intercept = lambda call: (calls.append(call), over.wait(), (500, b""))[-1]
    server = serve("--opensearch", front.url)
    with ThreadPoolExecutor(64) as pool:
        try:
            waiting = [pool.submit(server.get, SEARCH) for _ in range(64)]
            eventually(lambda: len(calls) == 64)
            assert "64 searches" in server.get(SEARCH).problem(503)
            server.book()
            server.stop()
        finally:
            over.set()
    assert {one.result().problem(503) for one in waiting} == {"the server is stopping"}


def signature(call, secret, scope):
    """AWS Signature Version 4, worked out from what arrived."""
    names = re.search(r"SignedHeaders=([^,]+)", call.headers["Authorization"])[1]
    headers = "".join(f"{name}:{call.headers[name]}\n" for name in names.split(";"))
    path, _, query = call.path.partition("?")
    body_hash = hashlib.sha256(call.body).hexdigest()
    canonical = "\n".join([call.command, path, query, headers, names, body_hash])
    stamp = call.headers["X-Amz-Date"]
    scope = f"{stamp[:8]}/{scope}/aws4_request"
    text = f"AWS4-HMAC-SHA256\n{stamp}\n{scope}\n{hashlib.sha256(canonical.encode()).hexdigest()}"
    key = f"AWS4{secret}".encode()
    for part in [*scope.split("/"), text]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


def is_basic(call):
    return call.headers["Authorization"] == f"Basic {base64.b64encode(b'ada:s3:cr@t').decode()}"


def is_signed(call):
    claimed = call.headers["Authorization"] or ""
    return (
        "x-amz-security-token" in claimed
        and call.headers["X-Amz-Security-Token"] == "token"
        and claimed.endswith(signature(call, "s3:cr@t", "eu-west-1/es"))
    )


BASIC = {"HAILER_OPENSEARCH_USER": "ada", "HAILER_OPENSEARCH_PASSWORD": "s3:cr@t"}
AWS = {
    "HAILER_OPENSEARCH_AWS": "true",
    "AWS_REGION": "eu-west-1",
    "AWS_ACCESS_KEY_ID": "key",
    "AWS_SECRET_ACCESS_KEY": "s3:cr@t",
    "AWS_SESSION_TOKEN": "token",
}


@pytest.mark.parametrize(("env", "is_allowed"), [(BASIC, is_basic), (AWS, is_signed)])
def test_authentication(hailer, send, index, gate, env, is_allowed):
    front, trip = gate(index.opensearch), trip_id()
    front.intercept = lambda call: None if is_allowed(call) else (401, b"Unauthorized")
    sink = index.sink("--opensearch", front.url, env=env)
    send(sink, status(trip, 1, "REQUESTED"))
    index.refresh()
    search = ("trips", "search", *index.flags, "--opensearch", front.url)
    assert trip in hailer(*search, env=env).stdout
    assert "OpenSearch answered 401" in hailer(*search).stderr
    assert "cr@t" not in sink.log


def test_tls_is_verified(hailer, gate, tmp_path):
    authority, front = Authority(tmp_path), gate(None)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    pair = authority.issue()
    context.load_cert_chain(pair.certificate, pair.key)
    front.socket = context.wrap_socket(front.socket, server_side=True)
    front.intercept = lambda call: (200, b'{"hits":{"hits":[]},"_shards":{"failed":1}}')
    search = ("trips", "search", "--json", "--opensearch", front.url.replace("http", "https"))
    assert "certificate" in hailer(*search).stderr
    page = json.loads(hailer(*search, "--opensearch-ca", authority.certificate).stdout)
    assert page == {"trips": [], "next_cursor": None, "partial": True}
