"""The stream of trip transitions."""

import shutil

import pytest

from harness import STEPS

LIFE = ["REQUESTED", "OFFERED", *STEPS.values(), "BILLED"]


def identities(events):
    """Delivery is at least once, so this drops repeats."""
    return list(dict.fromkeys((e["trip_uuid"], e["ref_key"], e["state"]) for e in events))


def test_every_follower_gets_every_transition_in_order(server, events):
    streams = [events(server), events(server)]
    trip = server.trip_in("BILLED")
    for stream in streams:
        assert stream.response.headers.get_content_type() == "text/event-stream"
        seen = stream.through("BILLED")
        first = seen[0]["ref_key"]
        assert identities(seen) == [(trip, first + n, state) for n, state in enumerate(LIFE)]
        assert all(event["trip"]["state"] == event["state"] for event in seen)
        assert seen[1]["trip"]["offered_driver"] == "driver"
        assert seen[-1]["trip"]["fare"]["total_minor"] > 0


def test_a_follower_resumes_across_a_crash_and_goes_on_live(server, events):
    stream = events(server)
    trip = server.trip_in("OFFERED")
    cursor = stream.through("OFFERED")[-1]["cursor"]
    stream.close()
    for step in ("accept", "arrive"):
        server.step(trip, step, "driver").json()
    server.kill()
    server.start()

    resumed = events(server, cursor)
    for step in ("start", "complete"):
        server.step(trip, step, "driver").json()
    assert [state for _, _, state in identities(resumed.through("BILLED"))] == LIFE[2:]


def test_a_follower_catches_up_on_a_long_backlog(server, events):
    stream = events(server)
    server.book()
    cursor = stream.next()["cursor"]
    stream.close()
    trips = [server.book(f"r{n}", metadata={"padding": "x" * 3000}) for n in range(500)]
    server.step(trips[0], "cancel").json()
    resumed = events(server, cursor)
    seen = [trip for trip, _, _ in identities(resumed.next() for _ in range(len(trips) + 1))]
    arrange = sorted if server.shards else list  # Only a shard has an order.
    assert arrange(seen) == arrange([*trips, trips[0]])


@pytest.mark.sqlite
def test_a_cursor_from_before_a_restore_is_gone(server, events, tmp_path):
    server.stop()
    backup = shutil.copytree(server.data, tmp_path / "backup")
    server.start()
    stream = events(server)
    server.book("lost")
    cursor = stream.next()["cursor"]
    server.stop()
    shutil.rmtree(server.data)
    backup.rename(server.data)
    server.start()

    assert events(server, cursor).response.status == 410
    # It stays gone once other cells have taken its place in the store.
    for n in range(5):
        server.book(f"r{n}")
    assert events(server, cursor).response.status == 410
