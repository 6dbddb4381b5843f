"""hailer store restore, from archives that are made here: whole, ragged and damaged."""

import collections
import json
import random
import re

import pytest

from harness import TRIPS, booking, eventually, fix, run
from mysql_servers import Host, shard_flags
from sinks import feed, record

PATIENT = ("--driver-ttl", "120s", "--offer-timeout", "120s")
DAY = "day=2027-01-31"


def cells_of(server, shard=0):
    cells, after = [], 0
    while after is not None:
        page = server.get(f"/v1/shards/{shard}/cells", after=after).json()
        cells, after = cells + page["cells"], page["next_cursor"]
    return cells


def lines(cells):
    return [json.dumps(cell, separators=(",", ":")).encode() for cell in cells]


def note(row, body, **members):
    return record(row, "note", 1, body, **members)[1]


@pytest.fixture
def restored(archive, serve, tmp_path):
    """restored(cells) gives a server on a store made of them, and what the restore said."""

    def restore(cells):
        archive.put(f"{DAY}/all.jsonl.zst", lines(cells))
        done = archive.restore("--data", tmp_path / "restored")
        assert done.returncode == 0, done.stdout + done.stderr
        assert "clean" in done.stdout
        return serve(*PATIENT, data=tmp_path / "restored"), done.stdout + done.stderr

    return restore


def test_repeats_and_disorder_make_no_difference(server, restored):
    server.trip_in("BILLED")
    live = server.trip_in("IN_TRANSIT")
    cells = cells_of(server) * 2
    random.Random(1).shuffle(cells)
    copy, said = restored(cells)
    assert feed(copy) == feed(server)
    assert f"{len(cells) // 2} repeats, 0 ids in gaps, 0 trips closed" in said

    copy.step(live, "complete", "driver").json()
    copy.await_trip(live, state="BILLED")
    copy.trip_in("ACCEPTED")
    assert len(eventually(lambda: copy.get(TRIPS, state="BILLED").json()["trips"][1:])) == 1


def test_a_cursor_is_gone_even_if_its_cell_is_in_the_same_place(server, restored, events):
    stream = events(server)
    server.book()
    cursor = stream.next()["cursor"]
    copy, _ = restored(cells_of(server))
    assert events(copy, cursor).response.status == 410


def test_a_cursor_past_the_archive_is_gone(server, restored, events):
    server.trip_in("BILLED")
    cells, stream = cells_of(server), events(server)
    server.book("late")
    cursor = stream.next()["cursor"]
    copy, _ = restored(cells)
    copy.book("other")
    copy.request("GET", "/v1/dispatch/events", headers={"Last-Event-ID": cursor}).problem(410)


def test_a_live_trip_whose_claim_is_missing_is_closed(server, restored):
    server.trip_in("BILLED")
    trip = server.trip_in("ACCEPTED")
    cells = cells_of(server)
    claim = next(cell for cell in reversed(cells) if cell["column_name"] == "claim")
    cells.remove(claim)
    copy, said = restored(cells)
    assert f"gap: shard 0: no cell with added_id {claim['added_id']} to {claim['added_id']}" in said
    assert f"closed: {trip}" in said
    assert copy.trip(trip).items() >= {"state": "CANCELLED", "reason": "restored"}.items()
    assert copy.get("/v1/cells/driver/claim/2").json()["body"] == claim["body"]
    copy.trip_in("BILLED")


def test_of_two_trips_that_seem_live_the_driver_keeps_the_later(server, restored):
    earlier, later = server.trip_in("BILLED"), server.trip_in("ACCEPTED")
    copy, _ = restored(
        cell
        for cell in cells_of(server)
        if cell["row_key"] != earlier or (cell["ref_key"] <= 3 and cell["column_name"] != "payment")
    )
    assert copy.states(earlier) == ["REQUESTED", "OFFERED", "ACCEPTED", "CANCELLED"]
    assert copy.trip(later)["state"] == "ACCEPTED"


def test_a_missing_trip_strands_neither_its_driver_nor_its_key(server, restored):
    key = {"Idempotency-Key": "once"}
    server.ping("driver")
    lost = server.book(headers=key)
    server.await_trip(lost, offered_driver="driver")
    copy, said = restored(cell for cell in cells_of(server) if cell["row_key"] != lost)
    assert said.count("left out:") == 2
    copy.ping("driver")
    again = copy.post(TRIPS, booking(), key).json(201)["trip_uuid"]
    copy.await_trip(again, offered_driver="driver")


DRIVERS = ["ada", "bob", "eve"]
NEXT_STEPS = {
    "OFFERED": ["accept", "accept", "decline"],
    "ACCEPTED": ["arrive", "arrive", "arrive", "cancel"],
    "ARRIVING": ["start"],
    "IN_TRANSIT": ["complete"],
}


def busy_day(server, rng):
    """The cells of three drivers' trips, which overlap, and are declined and cancelled."""
    live = []
    for n in range(120):
        for driver in DRIVERS:
            server.ping(driver)
        if len(live) < 2:
            live.append(server.book(f"rider-{n}", headers={"Idempotency-Key": f"key-{n}"}))
        trip = rng.choice(live)
        seen = server.get(f"{TRIPS}/{trip}/history").json()["cells"][-1]["body"]
        if seen["state"] == "REQUESTED":
            server.step(trip, "assign", rng.choice(DRIVERS))
        elif seen["state"] in NEXT_STEPS:
            step = rng.choice(NEXT_STEPS[seen["state"]])
            server.step(trip, step, None if step == "cancel" else seen["driver_uuid"])
        else:
            live.remove(trip)
    return cells_of(server)


def without_ends(cells, rng):
    """Each row loses its cells from a point of its own, near to the others' or far."""
    end, spread = rng.randrange(20, len(cells) + 20), rng.choice([5, 30, len(cells)])
    ends = collections.defaultdict(lambda: end - rng.randrange(spread))
    return [cell for cell in cells if cell["added_id"] <= ends[cell["row_key"]]]


def in_a_city_of_their_own(cells, city):
    """Renames the rows, so that one archive holds many cuts of one day."""
    text = json.dumps(cells)
    text = re.sub(r"(trip_[-0-9a-f]{32})[0-9a-f]{4}", rf"\g<1>{city:04x}", text)
    text = re.sub(rf'"({"|".join(DRIVERS)}|rider-\d+|key_[^"]+)"', rf'"\1-{city}"', text)
    return [{**cell, "shard": city} for cell in json.loads(text)]


def latest_statuses(server):
    return {c["row_key"]: c["body"] for c in cells_of(server) if c["column_name"] == "status"}


def finish_every_trip(server):
    for trip, status in latest_statuses(server).items():
        if status["state"] == "IN_TRANSIT":
            server.step(trip, "complete", status["driver_uuid"]).json()
        elif status["state"] in ["REQUESTED", *NEXT_STEPS]:
            server.step(trip, "cancel").json()
    eventually(lambda: all(s["state"] != "COMPLETED" for s in latest_statuses(server).values()))


@pytest.mark.parametrize("seed", [1, 2])
def test_rows_may_lose_any_ends(server, restored, tmp_path, seed):
    rng, cities = random.Random(seed), range(40)
    day = busy_day(server, rng)
    cells = [c for city in cities for c in in_a_city_of_their_own(without_ends(day, rng), city)]
    copy, said = restored(cells)
    assert all(f"{mend}: " in said for mend in ["closed", "rebuilt", "voided", "left out"])

    finish_every_trip(copy)
    steps = collections.Counter(c["body"].get("state", c["column_name"]) for c in cells_of(copy))
    assert steps["COMPLETED"] == steps["payment"] == steps["BILLED"] > 0

    drivers = [f"{driver}-{city}" for driver in DRIVERS for city in cities]
    copy.ping_all([fix(driver) for driver in drivers])
    trips = [copy.book(f"late-{driver}") for driver in drivers]
    offered = [copy.await_trip(trip, state="OFFERED")["offered_driver"] for trip in trips]
    assert sorted(offered) == sorted(drivers)
    copy.stop()
    audit = run("audit", "--data", tmp_path / "restored")
    assert audit.returncode == 0, audit.stdout


def test_a_void_claim_is_never_left_as_the_last(server, restored):
    server.trip_in("BILLED")
    cells = cells_of(server)
    claim = next(cell for cell in cells if cell["column_name"] == "claim")
    copy, _ = restored([*cells, {**claim, "ref_key": 2, "body": {"void": True}, "added_id": 99}])
    copy.trip_in("BILLED")


@pytest.mark.parametrize(
    ("ref", "change", "finding"),
    [
        (1, lambda claim: claim["body"].update(ref_key=99), "does not back"),
        (2, lambda claim: claim.update(ref_key=4), "claims skip"),
        (2, lambda claim: claim.update(created_at_epoch_ms=1), "overlapping claims"),
        (2, lambda claim: claim.update(column_name="note"), "the original store had a breach"),
    ],
)
def test_a_breach_in_a_whole_archive_is_found(server, archive, tmp_path, ref, change, finding):
    server.trip_in("BILLED")
    server.trip_in("BILLED")
    cells = cells_of(server)
    change(next(c for c in cells if (c["column_name"], c["ref_key"]) == ("claim", ref)))
    archive.put(f"{DAY}/a.jsonl.zst", lines(cells))
    done = archive.restore("--data", tmp_path / "restored")
    assert done.returncode == 1
    assert finding in done.stdout + done.stderr


def test_a_hole_in_a_trip_fails_the_audit(server, archive, tmp_path):
    server.trip_in("BILLED")
    archive.put(f"{DAY}/a.jsonl.zst", lines(c for c in cells_of(server) if c["ref_key"] != 4))
    done = archive.restore("--data", tmp_path / "restored")
    assert done.returncode == 1
    assert "statuses skip" in done.stdout


def test_damage_is_named_and_the_rest_is_restored(archive, serve, tmp_path):
    archive.put(f"{DAY}/a.jsonl.zst", [note("ada", "new", created_at_epoch_ms=2), b"{", b""])
    archive.put(f"{DAY}/b.jsonl.zst", [note("ada", "old", created_at_epoch_ms=1), note("bob", 1)])
    archive.s3.put(f"{archive.prefix}/{DAY}/c.jsonl.zst", b"not zstd")
    archive.s3.put(f"{archive.prefix}/README", b"not ours")
    archive.put(f"other/{DAY}/a.jsonl.zst", [note("eve", "of another archive")])
    done = archive.restore("--data", tmp_path / "restored")
    assert done.returncode == 1
    found = re.findall(r"(damaged|conflict): ([^:]+)", done.stderr)
    assert found == [
        ("damaged", f"{DAY}/a.jsonl.zst, line 2"),
        ("conflict", "ada/note/1"),
        ("damaged", f"{DAY}/c.jsonl.zst"),
    ]
    assert [cell["body"] for cell in cells_of(serve(data=tmp_path / "restored"))] == ["new", 1]


def test_it_reads_every_page_through_passing_failures(s3, archive, gate, tmp_path):
    front, calls = gate(s3), []
    front.intercept = lambda call: calls.append(call.path) or (len(calls) % 3 == 1 and (500, b""))
    for n in range(1000):
        assert s3.put(f"{archive.prefix}/a-first/{n}", b"1")
    archive.put(f"{DAY}/a.jsonl.zst", [note("ada", 1)])
    done = archive.restore("--s3-endpoint", front.url, "--data", tmp_path / "restored")
    assert "restored 1 cells" in done.stdout, done.stderr
    assert any("continuation-token" in path for path in calls)


def test_it_refuses_an_empty_archive_and_a_store_in_use(server, archive, tmp_path):
    assert "no archive there" in archive.restore("--data", tmp_path / "new").stderr
    archive.put(f"{DAY}/a.jsonl.zst", [note("ada", 1)])
    server.book()
    assert "in use" in archive.restore(*server.store_flags).stderr
    server.stop()
    refused = archive.restore(*server.store_flags)
    assert (refused.returncode, "not empty" in refused.stderr) == (1, True)
    assert server.stored_rows("note") == []


def test_it_goes_from_one_shard_to_three_and_back(server, archive, serve, cleanup, restored):
    for n in range(5):
        server.trip_in("BILLED", rider=f"rider-{n}")
        server.request("PUT", f"/v1/cells/big/note/{n}", random.randbytes((1 << 19) - 1).hex())
    live = server.trip_in("IN_TRANSIT")
    archive.put(f"{DAY}/a.jsonl.zst", lines(cells_of(server)))

    host = cleanup.enter_context(Host("mariadb"))
    shards = [host.create_shard() for _ in range(3)]
    done = archive.restore(*shard_flags(shards))
    assert done.returncode == 0, done.stdout + done.stderr
    copy = serve(shards=shards)
    assert sorted(feed(copy)) == sorted(feed(server))
    copy.step(live, "complete", "driver").json()
    copy.await_trip(live, state="BILLED")

    # The archive now has the cells under their old places and their new.
    trip = copy.trip_in("ARRIVING")
    back, said = restored(cell for shard in range(3) for cell in cells_of(copy, shard))
    assert "0 ids in gaps, 0 trips closed" in said
    assert sorted(feed(back)) == sorted(feed(copy))
    back.step(trip, "start", "driver").json()
