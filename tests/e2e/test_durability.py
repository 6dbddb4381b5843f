"""What is acknowledged survives a crash or a full disk, and what was open resumes."""

import http.client
import random
import resource
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import HERE, STEPS, TRIPS, booking, eventually, ids, moved


class Cab:
    """A driver, alone in a city, who takes trip after trip and repeats any unanswered call."""

    def __init__(self, number):
        self.driver = f"d{number}"
        self.city = (10 + number, 10)
        self.acknowledged = {}  # The states of each trip that the server has confirmed.
        self.trip = None
        self.calls = 0

    def advance(self, server):
        server.ping(self.driver, self.city)
        if self.trip is None:
            key = {"Idempotency-Key": str(len(self.acknowledged))}
            self.trip = server.book(f"rider-of-{self.driver}", self.city, key)
            self.acknowledged[self.trip] = ["REQUESTED"]
        elif (states := self.acknowledged[self.trip]) == ["REQUESTED"]:
            server.await_trip(self.trip, offered_driver=self.driver)
            states.append("OFFERED")
        else:
            step = list(STEPS)[len(states) - 2]
            server.step(self.trip, step, self.driver).json()
            states.append(STEPS[step])
            if step == "complete":
                self.trip = None
        self.calls += 1

    def work_until_the_server_dies(self, server):
        try:
            while True:
                self.advance(server)
        except (ConnectionError, http.client.HTTPException):
            return


def kill_under_load(server, cabs, calls):
    goal = sum(cab.calls for cab in cabs) + calls
    with ThreadPoolExecutor(len(cabs)) as pool:
        shifts = [pool.submit(cab.work_until_the_server_dies, server) for cab in cabs]
        try:
            eventually(lambda: sum(cab.calls for cab in cabs) >= goal)
        finally:
            server.kill()
    for shift in shifts:
        shift.result()


def test_twenty_kills_under_load_lose_no_acknowledged_step(server):
    rng = random.Random(1)
    cabs = [Cab(number) for number in range(8)]
    for _ in range(20):
        kill_under_load(server, cabs, calls=rng.randrange(20, 120))
        server.start()
        # Checked now, since the cab's next call could make up for a lost step.
        for cab in cabs:
            for trip, states in list(cab.acknowledged.items())[-2:]:
                assert set(states) <= set(server.states(trip))

    for cab in cabs:
        cab.advance(server)
        while cab.trip:
            cab.advance(server)
    trips = sorted(trip for cab in cabs for trip in cab.acknowledged)
    for trip in trips:
        server.await_trip(trip, state="BILLED")
        assert server.states(trip)[-6:] == ["OFFERED", *STEPS.values(), "BILLED"]
    assert sorted(server.stored_rows("request")) == trips
    assert sorted(server.stored_rows("payment")) == trips


def test_open_trips_and_their_claims_resume(server):
    states = ("OFFERED", "ACCEPTED", "ARRIVING", "IN_TRANSIT")
    trips = {state: server.trip_in(state, f"d-{state}", rider=f"r-{state}") for state in states}
    waiting = server.book()
    server.kill()
    server.start()

    for state, trip in trips.items():
        server.ping(f"d-{state}")
        assert server.driver(f"d-{state}")["trip_uuid"] == trip
        assert server.trip(trip)["state"] == state
    assert server.nearby() == []
    server.ping("newcomer", moved(HERE, north=1000))
    assert server.await_trip(waiting, state="OFFERED")["offered_driver"] == "newcomer"
    for step, (state, trip) in zip(STEPS, trips.items(), strict=True):
        assert server.step(trip, step, f"d-{state}").status == 200


def test_a_decline_is_remembered(server):
    trip = server.trip_in("OFFERED", "picky")
    server.step(trip, "decline", "picky").json()
    server.kill()
    server.start()
    server.ping("picky")
    server.ping("far", moved(HERE, north=1000))
    assert server.await_trip(trip, state="OFFERED")["offered_driver"] == "far"


def test_time_outs_resume(serve):
    server = serve("--offer-timeout", "2s", "--search-timeout", "3s")
    trip = server.trip_in("OFFERED")
    server.kill()
    server.start()
    server.await_trip(trip, state="UNFULFILLED")
    assert server.states(trip) == ["REQUESTED", "OFFERED", "REQUESTED", "UNFULFILLED"]


def test_unpaid_bills_resume(server):
    trips = [server.trip_in("IN_TRANSIT", f"d{n}", rider=f"r{n}") for n in range(30)]
    posts = [(f"{TRIPS}/{t}/complete", {"driver_uuid": f"d{n}"}) for n, t in enumerate(trips)]
    replies = server.post_at_once(posts)
    server.kill()
    assert {reply.status for reply in replies} == {200}
    server.start()
    for trip in trips:
        assert server.await_trip(trip, state="BILLED")["fare"]["total_minor"] > 0
    assert sorted(server.stored_rows("payment")) == sorted(trips)


@pytest.mark.sqlite
def test_a_full_disk_refuses_writes_loses_nothing_and_recovers(server):
    riding = server.trip_in("IN_TRANSIT")

    def book(n):
        body = booking(
            f"r{n}", (10, 10), metadata={"noise": random.Random(n).randbytes(1500).hex()}
        )
        return server.post(TRIPS, body, {"Idempotency-Key": "key"})

    # The log can grow a little more, so the write that fails is torn partway.
    room = (server.data / "hailer.db-wal").stat().st_size + 100_000
    before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, before[1]))
    booked = []
    while (refused := book(len(booked))).status == 201:
        booked.append(refused.json(201)["trip_uuid"])
        assert len(booked) < 5000, "the disk never filled"
    assert refused.problem(503)
    assert int(refused.headers["Retry-After"]) > 0

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1, before[1]))
    assert server.step(riding, "complete", "driver").problem(503)
    assert server.trip(riding)["state"] == "IN_TRANSIT"
    server.ping("pings-still-work")
    assert ids(server.nearby()) == ["pings-still-work"]

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)
    eventually(lambda: book(len(booked)).status == 201)
    booked.append(book(len(booked)).json(201)["trip_uuid"])
    eventually(lambda: server.step(riding, "complete", "driver").status == 200)
    server.await_trip(riding, state="BILLED")

    server.kill()
    server.start()
    assert sorted(server.stored_rows("request")) == sorted([riding, *booked])
    assert {server.trip(trip)["state"] for trip in booked} == {"REQUESTED"}
