"""The trip's state table, its time-outs, and its races."""

import time

import pytest

from harness import HERE, STEPS, TRIPS, eventually, ids, moved

NO_TRIP = "trip_00000000-0000-7000-8000-000000000000"

# The steps that the trip's driver may not take in each state. Repeats of earlier steps are absent.
WRONG_STEPS = {
    "OFFERED": ["arrive", "start", "complete"],
    "ACCEPTED": ["decline", "start", "complete"],
    "ARRIVING": ["decline", "complete"],
    "IN_TRANSIT": ["decline", "cancel"],
    "BILLED": ["decline", "cancel"],
}


def await_free(server, driver):
    eventually(lambda: driver in ids(server.nearby()))


def test_a_trip_from_request_to_bill_with_every_step_repeated(server):
    trip = server.trip_in("OFFERED")
    for step, state in STEPS.items():
        assert server.nearby() == []
        for _ in range(2):
            reply = server.step(trip, step, "driver").json()
            assert reply["state"] in ((state, "BILLED") if step == "complete" else (state,))
            assert reply["status"] == reply["state"]
            assert reply["assigned_driver"]["driver_uuid"] == "driver"
    server.await_trip(trip, state="BILLED")
    assert server.states(trip) == ["REQUESTED", "OFFERED", *STEPS.values(), "BILLED"]
    await_free(server, "driver")
    assert server.driver("driver")["trip_uuid"] is None


def test_history_is_the_status_cells_oldest_first(server):
    trip = server.trip_in("ACCEPTED")
    cells = server.get(f"{TRIPS}/{trip}/history").json()["cells"]
    first = cells[0]["ref_key"]
    assert [(cell["row_key"], cell["column_name"], cell["ref_key"]) for cell in cells] == [
        (trip, "status", first + n) for n in range(3)
    ]


@pytest.mark.parametrize("state", WRONG_STEPS)
def test_a_wrong_state_or_driver_is_a_conflict(server, state):
    trip = server.trip_in(state)
    history = server.states(trip)
    server.ping("other")
    for step in WRONG_STEPS[state]:
        assert server.step(trip, step, "driver").problem(409), step
    for step in [*STEPS, "decline", "cancel", "assign"]:
        assert server.step(trip, step, "other").problem(409), step
    assert server.step(trip, "cancel", rider_uuid="other").problem(409)
    assert server.states(trip) == history


def test_no_driver_may_act_on_a_trip_that_has_no_offer(server):
    trip = server.book()
    for step in [*STEPS, "decline", "cancel"]:
        assert server.step(trip, step, "driver").problem(409), step


def test_unknown_trips_and_steps_are_not_found(server):
    assert server.get(f"{TRIPS}/{NO_TRIP}").problem(404)
    assert server.get(f"{TRIPS}/{NO_TRIP}/history").problem(404)
    assert server.step(NO_TRIP, "accept", "driver").problem(404)
    assert server.step(server.book(), "fly", "driver").problem(404)


def test_a_drivers_step_must_name_the_driver(server):
    assert "driver_uuid" in server.step(server.trip_in("OFFERED"), "accept").problem(400)


def test_a_driver_who_declines_is_not_asked_again(server):
    trip = server.trip_in("OFFERED", "picky")
    for _ in range(2):
        assert server.step(trip, "decline", "picky").json()["state"] == "REQUESTED"
    await_free(server, "picky")
    server.ping("far", moved(HERE, north=1000))
    assert server.await_trip(trip, state="OFFERED")["offered_driver"] == "far"
    assert server.states(trip) == ["REQUESTED", "OFFERED"] * 2


def test_an_unanswered_offer_goes_to_another_driver_and_then_comes_back(serve, events):
    server = serve("--offer-timeout", "300ms", "--driver-ttl", "120s")
    stream = events(server)
    server.ping("near")
    server.ping("far", moved(HERE, north=1000))
    server.book()
    asked = [stream.through("OFFERED")[-1]["trip"]["offered_driver"] for _ in range(3)]
    assert asked[:2] == ["near", "far"]
    assert asked[2] in ("near", "far")


def test_a_search_that_finds_nobody_ends(serve):
    server = serve("--search-timeout", "300ms")
    trip = server.book()
    assert server.await_trip(trip, state="UNFULFILLED")["status"] == "UNFULFILLED"
    server.ping("late")
    assert server.step(trip, "assign", "late").problem(409)
    assert server.states(trip) == ["REQUESTED", "UNFULFILLED"]


@pytest.mark.parametrize("state", ["ACCEPTED", "ARRIVING"])
def test_a_trip_is_dispatched_again_when_its_driver_cancels(server, state):
    trip = server.trip_in(state)
    server.ping("next", moved(HERE, north=500))
    assert (
        server.step(trip, "cancel", "driver", reason="flat_tyre").json()["status"] == "DISPATCHING"
    )
    assert server.await_trip(trip, state="OFFERED")["offered_driver"] == "next"
    assert server.states(trip)[-3:] == [state, "REQUESTED", "OFFERED"]


@pytest.mark.parametrize("state", ["ACCEPTED", "ARRIVING"])
def test_a_trip_is_dispatched_again_when_its_driver_goes_silent(serve, state):
    server = serve("--silent-driver-timeout", "1s", "--driver-ttl", "1s")
    talking = server.trip_in("ACCEPTED", "talker", rider="ann")
    riding = server.trip_in("IN_TRANSIT", "in-a-tunnel", rider="bob")
    server.ping("talker")
    abandoned = server.trip_in(state, "silent", rider="cat")

    def offered_again():
        server.ping("talker")
        server.ping("next")
        return server.trip(abandoned)["offered_driver"] == "next"

    eventually(offered_again)
    assert server.states(abandoned)[-3:] == [state, "REQUESTED", "OFFERED"]
    assert server.step(abandoned, "start", "silent").problem(409)
    assert server.trip(talking)["state"] == "ACCEPTED"
    assert server.trip(riding)["state"] == "IN_TRANSIT"


def test_a_no_show_ends_the_trip(server):
    trip = server.trip_in("ARRIVING")
    assert server.step(trip, "cancel", "driver", reason="no_show").json()["state"] == "CANCELLED"
    await_free(server, "driver")


@pytest.mark.parametrize(
    ("who", "state"),
    [("rider", state) for state in ("OFFERED", "ACCEPTED", "ARRIVING")]
    + [("service", state) for state in ("OFFERED", "ACCEPTED", "ARRIVING", "IN_TRANSIT")],
)
def test_a_cancel_ends_the_trip_and_frees_the_driver(server, who, state):
    trip = server.trip_in(state)
    actor = {"rider_uuid": "rider"} if who == "rider" else {}
    for _ in range(2):
        assert server.step(trip, "cancel", **actor).json()["status"] == "CANCELLED"
    assert server.step(trip, "complete", "driver").problem(409)
    assert server.states(trip)[-2:] == [state, "CANCELLED"]
    assert server.await_trip(server.book("next"), state="OFFERED")["offered_driver"] == "driver"


@pytest.mark.parametrize("actor", [{"rider_uuid": "rider"}, {}], ids=["rider", "service"])
def test_a_waiting_trip_can_be_cancelled(server, actor):
    assert server.step(server.book(), "cancel", **actor).json()["state"] == "CANCELLED"


def test_it_can_be_too_late_to_cancel(server):
    trip = server.trip_in("IN_TRANSIT")
    assert server.step(trip, "cancel", rider_uuid="rider").problem(409)
    server.step(trip, "complete", "driver").json()
    assert server.step(trip, "cancel").problem(409)


def test_a_service_assigns_the_driver_of_its_choice(server):
    out_of_reach = moved(HERE, north=40_000)
    server.trip_in("ACCEPTED", "busy", out_of_reach, "other")
    server.ping("chosen", out_of_reach)
    trip = server.book()
    assert server.step(trip, "assign", "busy").problem(409)
    assert server.step(trip, "assign", "off-the-map").problem(409)
    for _ in range(2):
        assigned = server.step(trip, "assign", "chosen").json()
        assert (assigned["state"], assigned["offered_driver"]) == ("OFFERED", "chosen")
    assert server.step(trip, "accept", "chosen").json()["state"] == "ACCEPTED"


def test_of_two_trips_assigned_one_driver_at_once_one_wins(server):
    server.ping("d", moved(HERE, north=40_000))
    trips = [server.book("ann"), server.book("bob")]
    replies = server.post_at_once([(f"{TRIPS}/{t}/assign", {"driver_uuid": "d"}) for t in trips])
    assert sorted(reply.status for reply in replies) == [200, 409]


def test_an_accept_racing_the_riders_cancel(server, websocket):
    phone = websocket(server, "/driver?id=driver")
    for n in range(20):
        trip = server.trip_in("OFFERED", rider=f"r{n}")
        posts = {
            "accept": (f"{TRIPS}/{trip}/accept", {"driver_uuid": "driver"}),
            "cancel": (f"{TRIPS}/{trip}/cancel", {"rider_uuid": f"r{n}"}),
        }
        order = sorted(posts, reverse=n % 2 == 1)
        replies = dict(zip(order, server.post_at_once([posts[s] for s in order]), strict=True))
        assert replies["cancel"].json()["state"] == "CANCELLED"
        expected = {200: ["ACCEPTED", "CANCELLED"], 409: ["CANCELLED"]}[replies["accept"].status]
        assert server.states(trip)[2:] == expected
        assert phone.next_trip("CANCELLED")["trip_uuid"] == trip


def test_an_accept_racing_the_offers_time_out(serve, websocket):
    server = serve("--offer-timeout", "300ms", "--driver-ttl", "120s")
    for n, margin_ms in enumerate((-200, -10, -2, 0, 2, 10, 200)):
        driver, city = f"d{n}", (10 + n, 10)
        phone = websocket(server, f"/driver?id={driver}")
        phone.send(lat=city[0], lng=city[1])
        trip = server.book(f"r{n}", city)
        expiry_ms = phone.next(type="offer")["expires_at_epoch_ms"]
        # Off the map, the driver cannot be asked a second time.
        server.ping(driver, city, status="OFFLINE")
        time.sleep(max(0, (expiry_ms + margin_ms) / 1000 - time.time()))
        accept = server.step(trip, "accept", driver)
        winner = {200: "ACCEPTED", 409: "REQUESTED"}[accept.status]
        assert phone.next_trip(winner)["trip_uuid"] == trip
        assert server.states(trip)[:3] == ["REQUESTED", "OFFERED", winner]
