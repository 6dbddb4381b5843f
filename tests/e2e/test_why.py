"""What an OFFERED cell records of how its driver was chosen."""

from harness import HERE, TRIPS, moved


def why_of(server, trip):
    cells = server.get(f"{TRIPS}/{trip}/history").json()["cells"]
    assert all(("why" in cell["body"]) == (cell["body"]["state"] == "OFFERED") for cell in cells)
    return cells[1]["body"]["why"]


def test_an_offer_records_its_score_and_the_runners_up(server):
    for name, metres in {"second": 900, "fourth": 2000, "third": 1400}.items():
        server.ping(name, moved(HERE, metres))
    trip = server.trip_in("ACCEPTED")
    why = why_of(server, trip)
    assert why["score"] == why["eta_ms"] + why["scarcity_ms"] - why["priority_ms"]
    assert why["candidates"] == 4
    assert [other["driver_uuid"] for other in why["runners_up"]] == ["second", "third"]
    assert why["eta_ms"] < why["runners_up"][0]["eta_ms"] < why["runners_up"][1]["eta_ms"]


def test_a_choice_by_hand_records_only_its_eta(server):
    trip = server.book(vehicle_category="XL")
    server.ping("chosen", moved(HERE, 500))
    server.step(trip, "assign", "chosen").json()
    why = why_of(server, trip)
    assert list(why) == ["eta_ms"]
    assert 60_000 < why["eta_ms"] < 100_000
