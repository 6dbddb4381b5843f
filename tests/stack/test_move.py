"""`hailer store move` and `hailer store prune`."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import HAILER, environment, eventually
from mysql_servers import shard_flags
from traffic import Writer, missing, ride

ALL = "0-4095"
BUCKETS_CHANGE = ("UPDATE ON schemaless_head", "NEW.buckets <> OLD.buckets")


@pytest.fixture
def store(hailer):
    """store("move", shards, "--drain", 1) runs a tool, and returns what it said."""

    def run(command, shards, *flags, code=0):
        done = hailer("store", command, *shard_flags(shards), *flags)
        assert done.returncode == code, done.stderr
        return done.stderr

    return run


@pytest.fixture
def start_move(cleanup):
    def start(shards, *flags):
        command = [HAILER, "store", "move", *shard_flags(shards), *map(str, flags)]
        mover = cleanup.enter_context(subprocess.Popen(command, env=environment()))
        cleanup.callback(mover.kill)
        return mover

    return start


class Snare:
    """Holds up the statements on a shard that meet a condition, and at the end does `then`."""

    def __init__(self, shard, event, condition, then="SIGNAL SQLSTATE '45000'"):
        self.shard, self.event, self.condition, self.then = shard, event, condition, then

    def __enter__(self):
        self.holder = self.shard.hosts[0].connect()
        self.holder.cursor().execute("DO GET_LOCK('snare', 0)")
        self.shard.sql(f"""
            CREATE TRIGGER snare BEFORE {self.event} FOR EACH ROW IF {self.condition} THEN
                DO GET_LOCK('caught', 0), GET_LOCK('snare', 30);
                DO RELEASE_LOCK('caught'), RELEASE_LOCK('snare');
                {self.then};
            END IF""")
        return self

    def await_catch(self):
        eventually(lambda: self.shard.sql("SELECT IS_USED_LOCK('caught')")[0][0])

    def __exit__(self, *_):
        self.holder.close()
        self.shard.sql("DROP TRIGGER snare")


def buckets(server):
    return [shard["buckets"] for shard in server.get("/v1/shards").json()["shards"]]


def count(shard):
    return shard.sql("SELECT count(*) FROM schemaless_cells")[0][0]


def await_followers(shard):
    behind = """SELECT 1 FROM checkpoints WHERE follower <> 'hailer.transfer'
        AND added_id < (SELECT max(added_id) FROM schemaless_cells)"""
    eventually(lambda: not shard.sql(behind))


def test_two_shards_become_three_under_load(new_shards, serve, store, start_move, hailer):
    shards = new_shards(3)
    old = serve(shards=shards[:2])
    billed = old.trip_in("BILLED", rider="ann")
    earlier = Writer(old, "earlier").write(10_000)
    server = serve(shards=shards)
    old.shards = shards  # For its audit. It runs on, knowing only two.

    with ThreadPoolExecutor() as pool, Writer(server) as writer, Writer(old, "stale") as stale:
        rides = pool.submit(ride, server, 6)
        with Snare(shards[2], "INSERT ON schemaless_cells", "NEW.added_id > 1000") as snare:
            mover = start_move(shards)
            snare.await_catch()
            mover.kill()
        assert buckets(server) == [2048, 2048, 0]
        copied = count(shards[2])
        await_followers(shards[2])
        store("prune", shards)
        assert count(shards[2]) == copied > 0

        moved = pool.submit(store, "move", shards)
        while not moved.done():
            assert hailer("audit", *shard_flags(shards)).returncode == 0
        assert "resuming" in moved.result()
        writer.await_more()
        eventually(lambda: stale.refused)
        assert rides.result()["billed"] > 0

    assert sorted(buckets(server)) == [1365, 1365, 1366]
    assert writer.refused == 0
    store("prune", shards)
    assert not missing(server, earlier.acknowledged | writer.acknowledged | stale.acknowledged)
    assert server.trip(billed)["state"] == "BILLED"
    assert "has 3 shards" in hailer("audit", *shard_flags(shards[:2])).stderr


def test_a_move_killed_after_the_fence_is_finished_by_the_next(
    new_shards, serve, store, start_move, hailer
):
    shards = new_shards(2)
    server = serve(shards=shards)
    writer = Writer(server).write(2000)
    with writer, Snare(shards[1], *BUCKETS_CHANGE) as snare:
        mover = start_move(shards, "--drain", 0)
        snare.await_catch()
        mover.kill()

    audit = hailer("audit", *shard_flags(shards))
    assert audit.returncode == 1
    assert "2048 buckets, from bucket 0, have no shard" in audit.stdout
    before = [count(shard) for shard in shards]
    store("prune", shards)
    assert [count(shard) for shard in shards] == before

    store("move", shards, "--buckets", 4095, "--to-shard", 0)
    eventually(lambda: buckets(server) == [1, 4095])
    assert not missing(server, writer.acknowledged)


def test_a_stalled_mover_loses_its_say(new_shards, serve, store, start_move):
    shards = new_shards(2)
    server = serve(shards=shards)
    writer = Writer(server).write(2000)
    with Snare(shards[0], *BUCKETS_CHANGE, then="DO 0") as snare:
        stalled = start_move(shards, "--drain", 0)
        snare.await_catch()
        stalled.send_signal(signal.SIGSTOP)

    store("move", shards, "--drain", 0)
    stalled.send_signal(signal.SIGCONT)
    assert stalled.wait() == 1
    writer.write(100)
    eventually(lambda: buckets(server) == [0, 4096])
    assert not missing(server, writer.acknowledged)


def test_a_failure_after_the_fence_lifts_it(new_shards, serve, store, start_move):
    shards = new_shards(2)
    server = serve(shards=shards)
    writer = Writer(server).write(200)
    with Snare(shards[0], *BUCKETS_CHANGE, then="DO 0") as snare:
        mover = start_move(shards, "--drain", 0)
        snare.await_catch()
        shards[1].sql("DELETE FROM schemaless_cells ORDER BY added_id DESC LIMIT 1")
    assert mover.wait() == 1
    assert not missing(server, writer.acknowledged)


def test_a_target_that_differs_is_never_opened(new_shards, serve, store):
    shards = new_shards(2)
    server = serve(shards=shards)
    writer = Writer(server).write(100)
    shards[1].sql("""CREATE TRIGGER rot BEFORE INSERT ON schemaless_cells
        FOR EACH ROW SET NEW.body = REPLACE(NEW.body, 'ababa', 'ababb')""")
    assert "verification failed" in store("move", shards, "--drain", 0, code=1)
    shards[1].sql("DROP TRIGGER rot")
    assert not missing(server, writer.acknowledged)
    assert buckets(server) == [2048, 2048]


@pytest.mark.parametrize("prunes", [False, True])
def test_buckets_can_return(new_shards, serve, store, prunes):
    shards = new_shards(2)
    server = serve("--driver-ttl", "120s", shards=shards)
    writer = Writer(server)
    trips = []
    for turn, target in enumerate([1, 0, 1]):
        trips.append(server.trip_in("ACCEPTED", f"driver-{turn}", rider="ann"))
        writer.write(1500)
        store("move", shards, "--buckets", ALL, "--to-shard", target)
        if prunes:
            await_followers(shards[1 - target])
            store("prune", shards)
            assert 0 < count(shards[1 - target]) < 20

    assert not missing(server, writer.acknowledged)

    def accepted():
        found = server.get("/v1/dispatch/trips", state="ACCEPTED").json()["trips"]
        return sorted(trip["trip_uuid"] for trip in found)

    eventually(lambda: accepted() == sorted(trips))


def test_prune_waits_for_every_follower(new_shards, serve, store):
    shards = new_shards(2)
    server = serve(shards=shards)
    Writer(server).write(2000)
    server.stop()
    store("move", shards, "--drain", 0)
    feed = "SELECT added_id, row_key FROM schemaless_cells ORDER BY added_id"
    before = shards[0].sql(feed)
    middle = before[len(before) * 3 // 4][0]
    shards[0].sql("UPDATE checkpoints SET added_id = %s", before[-1][0])
    shards[0].sql("UPDATE checkpoints SET added_id = %s WHERE follower = 'billing'", middle)

    assert "follower billing" in store("prune", shards)
    after = shards[0].sql(feed)
    needed = {row for added_id, row in before if added_id > middle}
    assert {cell for cell in before if cell[1] in needed} <= set(after) < set(before)

    shards[0].sql("UPDATE checkpoints SET added_id = %s", before[-1][0])
    shards[0].sql("INSERT INTO index_entries VALUES ('set_aside', 'x')")
    assert "set aside" in store("prune", shards)
    assert shards[0].sql(feed) == after


@pytest.mark.parametrize(
    "flags",
    ["--drain 2", "--drain 0 --drain 1", "--drain 0 --to-shard 0", "--drain 0 --to-shard 2"],
)
def test_an_impossible_move_is_wrong_usage(new_shards, store, flags):
    store("move", new_shards(2), *flags.split(), code=2)


def test_a_live_lease_keeps_a_second_mover_out(new_shards, store):
    shards = new_shards(2)
    store("move", shards)
    shards[0].sql("UPDATE checkpoints SET lease_until = UTC_TIMESTAMP() + INTERVAL 1 HOUR")
    assert "another `hailer store` command" in store("move", shards, "--drain", 0, code=1)


def test_a_cursor_into_pruned_events_is_gone_and_not_silently_short(
    new_shards, serve, store, events
):
    shards = new_shards(2)
    server = serve("--driver-ttl", "120s", shards=shards)
    for turn in range(20):
        server.trip_in("BILLED", rider=f"rider-{turn}")
    store("move", shards, "--drain", 0)
    await_followers(shards[0])
    store("prune", shards)

    cursor = "0"
    while (stream := events(server, cursor)).response.status == 200:
        lines = stream.response.read().decode().splitlines()
        cursor = [line for line in lines if line.startswith("id: ")][-1].removeprefix("id: ")
    assert stream.response.status == 410


def test_the_follower_of_a_removed_index_can_be_forgotten(new_shards, serve, store):
    def left():
        checkpoints = shards[0].sql("SELECT 1 FROM checkpoints WHERE follower = %s", follower)
        entries = shards[0].sql("SELECT 1 FROM index_entries WHERE index_name = %s", follower)
        return len(checkpoints), len(entries)

    shards = new_shards(1)
    server = serve("--index", "v=c:v", shards=shards)
    follower = server.get("/v1/triggers").json()["triggers"][-1]["follower"]
    cells = [
        {"row_key": f"r{i}", "column_name": "c", "ref_key": 1, "body": {"v": i}}
        for i in range(3000)
    ]
    server.post("/v1/cells", {"cells": cells}).json()
    eventually(lambda: left() == (1, 3000))
    store("forget", shards, "--follower", follower, code=1)
    assert left() == (1, 3000)
    server.stop()
    store("forget", shards, "--follower", follower)
    assert left() == (0, 0)
