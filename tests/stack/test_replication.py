"""Where replicas are listed, nobody is told of a cell that a failover could lose."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import STEPS, TRIPS, booking, eventually
from mysql_servers import ReplicaSet, Shard
from support import cell_path, feed, held_put, plant_cell, put, put_patiently, refusal, rows_of
from traffic import Writer, missing

FALLEN_BACK = "no replica has confirmed"


@pytest.fixture(scope="module")
def shared_pair(flavor):
    with ReplicaSet(flavor, replicas=1) as hosts:
        yield hosts


@pytest.fixture
def pair(shared_pair):
    """A primary and one replica. A test may stop replication and change settings, but kill none."""
    yield shared_pair
    shared_pair.replicas[0].sql("SET GLOBAL read_only = 1")
    shared_pair.set_semi_sync("enabled", 1)
    shared_pair.set_semi_sync("timeout", 10_000)
    shared_pair.set_semi_sync("wait_point", "AFTER_SYNC")
    resume_replication(shared_pair)


def cut_replication(hosts):
    hosts.set_semi_sync("timeout", 100)
    hosts.stop_replication()


def resume_replication(hosts):
    hosts.set_semi_sync("timeout", 10_000)
    hosts.start_replication()
    eventually(lambda: hosts.semi_sync_status("status") == "ON")


def test_a_fall_back_to_asynchronous_acknowledges_and_shows_nothing(pair, serve):
    shard = pair.create_shard()
    writer, other = serve(shards=[shard]), serve(shards=[shard])
    put(writer, "safe").json(201)
    assert other.get(cell_path("safe")).status == 200

    with held_put(writer, shard, "unsafe") as reply:
        cut_replication(pair)
    assert FALLEN_BACK in reply.result().problem(503)
    assert writer.stored_rows("note").count("unsafe") == 1
    for server in (writer, other):
        assert put(server, "unsafe").status == 503
        assert put(server, "unsafe", "another body").status == 503
        assert server.get(cell_path("unsafe")).status == 404
        assert server.get("/v1/cells/unsafe").json()["cells"] == []
        assert rows_of(feed(server)) == ["safe"]
    writer.kill()
    assert FALLEN_BACK in refusal([shard])

    # Nobody repeats the write, and yet it comes to light.
    resume_replication(pair)
    eventually(lambda: rows_of(feed(other)) == ["safe", "unsafe"])
    assert put_patiently(other, "unsafe").status == 200


def test_a_fall_back_that_is_over_by_the_commit_is_noticed(pair, serve):
    shard = pair.create_shard()
    with held_put(serve(shards=[shard]), shard, "doubtful") as reply:
        cut_replication(pair)
        pair.create_shard()
        resume_replication(pair)
    assert FALLEN_BACK in reply.result().problem(503)


def test_semi_sync_switched_off_during_a_commit_is_noticed(pair, serve):
    shard = pair.create_shard()
    with held_put(serve(shards=[shard]), shard, "unsafe") as reply:
        pair.set_semi_sync("enabled", 0)
    assert FALLEN_BACK in reply.result().problem(503)


@pytest.mark.parametrize(("body", "status"), [(0, 200), (1, 409)])
def test_a_duplicate_is_confirmed_before_it_is_an_answer(pair, serve, body, status):
    shard = pair.create_shard()
    server = serve(shards=[shard])
    for n in range(1, 6):
        with pair.primary.connect(shard.database) as crashed:
            plant_cell(crashed.cursor(), f"row-{n}")
            crashed.commit()
        assert put(server, f"row-{n}", body).status == status
        assert shard.sql("SELECT confirmed_id FROM schemaless_head") == [(n,)]


def test_one_listed_host_needs_no_replica(pair, serve):
    shard = pair.create_shard()
    cut_replication(pair)
    alone = serve(shards=[Shard([pair.primary], shard.database)])
    assert put(alone, "row").status == 201


def test_a_primary_that_does_not_wait_for_replicas_is_refused(pair):
    shard = pair.create_shard()
    pair.set_semi_sync("wait_point", "AFTER_COMMIT")
    assert "wait_point is AFTER_COMMIT: expected AFTER_SYNC" in refusal([shard])
    pair.set_semi_sync("enabled", 0)
    assert "enabled is OFF" in refusal([shard])


def test_two_writable_hosts_are_refused(pair):
    shard = pair.create_shard()
    eventually(lambda: pair.replicas[0].sql("SHOW DATABASES LIKE %s", shard.database))
    pair.replicas[0].sql("SET GLOBAL read_only = 0")
    assert "are writable" in refusal([shard])


def test_a_demoted_primary_is_left(new_replica_set, serve):
    hosts = new_replica_set()
    shard = hosts.create_shard()
    writer, reader = serve(shards=[shard]), serve(shards=[shard])
    put(writer, "old").json(201)
    hosts.primary.sql("SET GLOBAL read_only = 1")
    hosts.promote()
    put_patiently(writer, "new").json(201)
    reply = eventually(lambda: (got := reader.get(cell_path("new"))).status != 503 and got)
    assert reply.status == 200


class Riders:
    """Each books ride after ride at one spot, so that all compete for the same few drivers."""

    DRIVERS = 4

    def __init__(self, server):
        self.server = server
        self.acknowledged = []  # (trip, state)
        self.is_over = threading.Event()

    def ride_on(self, number):
        server = self.server

        def call(*request):
            return eventually(lambda: (got := server.request(*request)).status != 503 and got)

        for lap in itertools.takewhile(lambda _: not self.is_over.is_set(), itertools.count()):
            for driver in range(self.DRIVERS):
                server.ping(f"d{driver}")
            key = {"Idempotency-Key": str(lap)}
            trip = call("POST", TRIPS, booking(f"r{number}"), key).json(201)["trip_uuid"]
            self.acknowledged.append((trip, "REQUESTED"))
            driver = eventually(lambda t=trip: call("GET", f"{TRIPS}/{t}").json()["offered_driver"])
            for step, state in STEPS.items():
                call("POST", f"{TRIPS}/{trip}/{step}", {"driver_uuid": driver}).json()
                self.acknowledged.append((trip, state))

    def await_more(self, shifts):
        goal = len(self.acknowledged) + 60
        eventually(lambda: len(self.acknowledged) >= goal or any(s.done() for s in shifts))


def test_a_failover_under_load_loses_nothing(new_replica_set, serve):
    """The audit that follows every test is what finds a driver on two trips."""
    hosts = new_replica_set()
    shards = [hosts.create_shard() for _ in range(2)]
    server = serve("--driver-ttl", "120s", "--offer-timeout", "120s", shards=shards)
    riders = Riders(server)
    with ThreadPoolExecutor(6) as pool, Writer(server) as writer:
        shifts = [pool.submit(riders.ride_on, number) for number in range(6)]
        try:
            riders.await_more(shifts)
            # The primary's last commits reach no replica, and their ids are used again.
            cut_replication(hosts)
            eventually(lambda: hosts.semi_sync_status("status") == "OFF")
            hosts.primary.kill()
            hosts.promote()
            riders.await_more(shifts)
            writer.await_more()
        finally:
            riders.is_over.set()
    for shift in shifts:
        shift.result()

    assert missing(server, writer.acknowledged) == []
    trips = sorted({trip for trip, _ in riders.acknowledged})
    for trip in trips:
        server.await_trip(trip, state="BILLED")
        assert server.states(trip)[-6:] == ["OFFERED", *STEPS.values(), "BILLED"]
    assert sorted(server.stored_rows("request")) == sorted(server.stored_rows("payment")) == trips
