"""The built-in indexes of trips, and those that users declare."""

import json
import random

import pytest

from harness import HERE, TRIPS, eventually, moved

NOWHERE = moved(HERE, north=40_000)


def pages(server, path, results, **query):
    """Follows the cursors to the end, and returns every result."""
    found, cursor = [], {}
    while True:
        page = server.get(path, **query, **cursor).json()
        assert len(page[results]) <= query.get("limit", 100)
        found += page[results]
        if page["next_cursor"] is None:
            return found
        cursor = {"cursor": page["next_cursor"]}


def listed(server, **query):
    return [trip["trip_uuid"] for trip in pages(server, TRIPS, "trips", **query)]


def comes_to(probe, expected):
    eventually(lambda: probe() == expected)


def put(server, row, ref, body, column="profile"):
    path = f"/v1/cells/{row}/{column}/{ref}"
    server.request("PUT", path, json.dumps(body).encode()).json(201)


def rows(server, name="people", **query):
    return [cell["row_key"] for cell in pages(server, f"/v1/indexes/{name}", "cells", **query)]


def test_trips_are_listed_newest_first_by_rider_and_by_time(server):
    trips = [server.trip(server.book(f"r{i % 3}", NOWHERE)) for i in range(60)]
    trips.sort(key=lambda trip: trip["trip_uuid"], reverse=True)
    times = [trip["created_at_epoch_ms"] for trip in trips]
    assert times == sorted(times, reverse=True)

    def those(wanted):
        return [trip["trip_uuid"] for trip in trips if wanted(trip)]

    comes_to(lambda: listed(server, limit=7), those(lambda _: True))
    assert listed(server, rider_uuid="r1", limit=4) == those(lambda t: t["rider_uuid"] == "r1")
    assert listed(server, rider_uuid="r") == []
    assert listed(server, created_from=times[40], created_to=times[10], limit=9) == those(
        lambda trip: times[40] <= trip["created_at_epoch_ms"] <= times[10]
    )


def test_a_trip_is_listed_under_its_present_state_and_driver_only(server):
    billed = server.trip_in("BILLED", "ann")
    riding = server.trip_in("IN_TRANSIT", "ann")
    passed = server.trip_in("OFFERED", "bob")
    server.step(passed, "decline", "bob").json()

    comes_to(lambda: listed(server, state="REQUESTED"), [passed])
    comes_to(lambda: listed(server, driver_uuid="ann"), [riding, billed])
    comes_to(lambda: listed(server, state="BILLED"), [billed])
    comes_to(lambda: listed(server, state="IN_TRANSIT"), [riding])
    assert listed(server, state="OFFERED") == listed(server, driver_uuid="bob") == []
    assert listed(server, rider_uuid="rider", driver_uuid="ann", state="BILLED") == [billed]
    assert server.get(TRIPS, state="BILLED").json()["trips"] == [server.trip(billed)]


@pytest.mark.parametrize(
    ("name", "value"),
    [("state", "DONE"), ("created_from", "today"), ("limit", 1001), ("cursor", "x"), ("rider", 1)],
)
def test_a_wrong_parameter_is_named(server, name, value):
    assert name in server.get(TRIPS, **{name: value}).problem(400)


def test_a_declared_index_agrees_with_a_model(serve):
    server = serve("--index", "people=profile:address.city,age")
    chance = random.Random(1)
    cities = ["Porto", "Port", "porto", "İzmir", "", "x" * 300, "x" * 301]
    ages = [-1.5, 0, 7, 7.25, 30, 2**53, 2**53 + 1, "7", None]
    latest = {}
    for ref in chance.sample(range(1000), 300):
        row = f"u{chance.randrange(60)}"
        body = {"address": {"city": chance.choice(cities)}, "age": chance.choice(ages)}
        if chance.random() < 0.1:
            body = None
            server.request("DELETE", f"/v1/cells/{row}/profile/{ref}").json(201)
        else:
            put(server, row, ref, body)
        if ref > latest.get(row, (-1,))[0]:
            latest[row] = (ref, body)
    bodies = {row: body for row, (_, body) in latest.items() if body}
    comes_to(lambda: sorted(rows(server, limit=11)), sorted(bodies))

    for city in cities:
        here = {row: b["age"] for row, b in bodies.items() if b["address"]["city"] == city}
        numbers = {row: age for row, age in here.items() if isinstance(age, int | float)}
        eq = {"eq": json.dumps(city)}
        assert sorted(rows(server, **eq)) == sorted(here)
        for low, high in [(0, 7), (-2, 30), (2**53 + 1, None), (None, 7.25)]:
            bounds = {k: v for k, v in [("from", low), ("to", high)] if v is not None}
            expected = [
                row
                for row, age in numbers.items()
                if (low is None or age >= low) and (high is None or age <= high)
            ]
            found = rows(server, **eq, **bounds, limit=2)
            assert sorted(found) == sorted(expected)
            assert [numbers[row] for row in found] == sorted(numbers[row] for row in found)
            assert rows(server, **eq, **bounds, limit=3, order="desc") == found[::-1]


def test_a_new_or_changed_index_is_built_from_history_while_serving(serve):
    server = serve()
    cells = [
        {"row_key": f"u{i}", "column_name": "profile", "ref_key": 1, "body": {"a": i, "b": -i}}
        for i in range(10_000)
    ]
    for first in range(0, len(cells), 1000):
        server.post("/v1/cells", {"cells": cells[first : first + 1000]}).json()
    server.get("/v1/indexes/people").problem(404)

    for path, value in [("a", 9999), ("b", -9999)]:
        server.stop()
        server.flags = ["--index", f"people=profile:{path}"]
        server.start()
        put(server, f"late-{path}", 1, {path: value})
        comes_to(lambda v=value: sorted(rows(server, eq=v)), [f"late-{path}", "u9999"])
    eventually(lambda: "partial" not in server.get("/v1/indexes/people").json())
    assert "paths" in server.request("GET", "/v1/indexes/people?eq=1&eq=2").problem(400)


@pytest.mark.parametrize("definition", ["people", "people=profile", "a b=c:d", "trips=c:d"])
def test_a_wrong_definition_is_refused(hailer, tmp_path, definition):
    done = hailer("serve", "--data", tmp_path, "--listen", "127.0.0.1:0", "--index", definition)
    assert done.returncode == 2
    assert definition.split("=")[0] in done.stderr


def test_any_body_that_the_store_takes_is_indexed(serve):
    server = serve("--index", "people=profile:v.1")
    bodies = [b'{"x":1e999,"v":[0,false]}', b'{"x":"\\ud800","\\u0076":[0,true]}', b"[1]"]
    for i, body in enumerate(bodies):
        server.request("PUT", f"/v1/cells/r{i}/profile/1", body).json(201)
    comes_to(lambda: rows(server, **{"from": "false"}), ["r0", "r1"])
    assert rows(server) == ["r0", "r1"]
    assert "200 bytes" in server.get("/v1/indexes/people", to="x" * 201).problem(400)
