"""hailer trips and hailer cells, and what all clients share."""

import json
import re
import socket
import time

import pytest

from certificates import Authority
from harness import HERE, TRIPS, eventually, place
from tokens import GUARDED, token

# A new title, a cleared screen (also as one C1 byte), text from right to left, and a forged line.
HOSTILE = "\x1b]0;x\x07\x1b[2J\x9b2J\u202e\r\nforged"
SHOWN = r"\u001b]0;x\u0007\u001b[2J\u009b2J\u202e\u000d\u000aforged"


@pytest.fixture
def ask(hailer, server):
    """Runs a command against the server, and requires this exit code."""

    def run(*words, code=0):
        done = hailer(*words, env={"HAILER_URL": server.url})
        assert done.returncode == code, done.stderr
        assert (done.stdout + done.stderr).replace("\n", "").isprintable()
        return done

    return run


def rows(done):
    """A table's rows, each by the titles of the columns."""
    titles, *lines = (re.split("  +", line) for line in done.stdout.splitlines())
    return [dict(zip(titles, line, strict=True)) for line in lines]


def record(done):
    return dict(re.split("  +", line, maxsplit=1) for line in done.stdout.splitlines())


def put(server, key, body):
    assert server.request("PUT", f"/v1/cells/{key}", body).status == 201


def test_a_trip_is_listed_shown_and_traced(server, ask):
    trip = server.trip_in("BILLED", driver="d1", rider="ada")
    whole = server.trip(trip)
    eventually(lambda: server.get(TRIPS, state="BILLED").json()["trips"])
    eventually(lambda: server.get(TRIPS, driver_uuid="d1").json()["trips"])
    booked = time.strftime("%FT%TZ", time.gmtime(whole["created_at_epoch_ms"] // 1000))
    fare = f"{whole['fare']['total_minor'] / 100:.2f} USD"
    row = {"TRIP": trip, "BOOKED": booked, "STATE": "BILLED", "RIDER": "ada", "DRIVER": "d1"}
    day = ("--created-from", booked[:10], "--created-to", booked[:10])
    for filters in ([], ["--state", "BILLED"], ["list", "--driver-uuid", "d1", *day]):
        assert rows(ask("trips", *filters)) == [{**row, "FARE": fare}]

    none = ask("trips", "--rider-uuid", "bob")
    assert (none.stdout, none.stderr) == ("", "No trips.\n")
    assert json.loads(ask("trips", "--rider-uuid", "bob", "--json").stdout)["trips"] == []

    shown = record(ask("trips", "show", trip))
    assert (shown["Fare"], shown["Pickup"]) == (fare, f"{HERE[0]},{HERE[1]}")
    assert json.loads(ask("trips", "show", trip, "--json").stdout) == whole
    assert [step["STATE"] for step in rows(ask("trips", "history", trip))] == server.states(trip)


def test_cells_are_read_by_row_column_and_ref(server, ask):
    put(server, "a%2Fb%20c/profile/1", {"n": 1})
    put(server, "a%2Fb%20c/profile/2", {"n": 2})
    put(server, "a%2Fb%20c/note/1", "hello")
    assert server.request("DELETE", "/v1/cells/a%2Fb%20c/note/2").status == 201
    assert json.loads(record(ask("cells", "get", "a/b c", "profile"))["Body"]) == {"n": 2}
    first = json.loads(ask("cells", "get", "a/b c", "profile", "1", "--json").stdout)
    assert first == server.get("/v1/cells/a%2Fb%20c/profile/1").json()
    assert ("profile", "2") in [(r["COLUMN"], r["REF"]) for r in rows(ask("cells", "get", "a/b c"))]
    history = rows(ask("cells", "history", "a/b c", "note"))
    assert [row["BODY"] for row in history] == ['"hello"', "(deleted)"]
    assert "404" in ask("cells", "get", "--", "-nobody", "profile", code=1).stderr


@pytest.mark.sqlite
def test_a_long_list_is_fetched_in_pages(server, ask):
    cells = [{"row_key": "r", "column_name": "c", "ref_key": n, "body": n} for n in range(1, 1201)]
    for half in (cells[:600], cells[600:]):
        assert server.post("/v1/cells", {"cells": half}).status in (200, 201)

    for command in (["cells", "feed", "0"], ["cells", "history", "r", "c"]):
        whole = json.loads(ask(*command, "--all", "--json").stdout)
        assert [cell["body"] for cell in whole["cells"]] == list(range(1, 1201))
        start = ask(*command, "--limit", "1100")
        onward = re.search(r"add --all, or (.*)", start.stderr)[1].split()
        seen = rows(start) + rows(ask(*command, *onward, "--limit", "1000"))
        assert [int(row["REF"]) for row in seen] == list(range(1, 1201))


def test_users_text_cannot_drive_the_terminal(server, ask):
    pickup = {**place(HERE), "street_address": HOSTILE}
    trip = server.book(HOSTILE, pickup_location=pickup, metadata={HOSTILE: HOSTILE})
    eventually(lambda: server.get(TRIPS).json()["trips"])
    assert [row["RIDER"] for row in rows(ask("trips"))] == [SHOWN]
    assert record(ask("trips", "show", trip))["Pickup"].endswith(SHOWN)
    assert json.loads(ask("trips", "--json").stdout)["trips"][0]["metadata"] == {HOSTILE: HOSTILE}

    put(server, "row/column/1", json.dumps([HOSTILE], ensure_ascii=False, indent=1).encode())
    assert json.loads(record(ask("cells", "get", "row", "column"))["Body"]) == [HOSTILE]
    assert len(ask("cells", "get", "row").stdout.splitlines()) == 2
    ask("trips", "--state", HOSTILE, code=2)
    ask("trips", f"--{HOSTILE}", code=2)
    ask(HOSTILE, code=2)


def test_wide_characters_keep_the_columns_straight(server, ask):
    put(server, "row/%E4%B9%97%E5%AE%A2%E4%B9%97%E5%AE%A2/1", 1)
    put(server, "row/eight-ch/1", "x" * 200)
    _, narrow, wide = ask("cells", "get", "row").stdout.splitlines()
    assert (narrow[:11], wide[:7]) == ("eight-ch  1", "乗客乗客  1")
    assert narrow.endswith("x…")


def test_a_server_that_is_not_there_is_named(hailer):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        done = hailer("trips", "--url", url)
        assert (done.returncode, done.stdout) == (1, "")
        assert url in done.stderr
        assert "hunter2" not in hailer("trips", "--url", url.replace("//", "//a:hunter2@")).stderr


@pytest.mark.sqlite
def test_every_client_takes_a_token_and_an_authority(serve, hailer, tmp_path):
    authority = Authority(tmp_path / "authority")
    server = serve(*GUARDED, *authority.issue().flags)
    url = ("--url", f"https://127.0.0.1:{server.port}")
    trusting = (*url, "--ca-file", authority.certificate)
    token_file = tmp_path / "token"
    token_file.write_text(token("service", "operator") + "\n")

    load = ("load", "--drivers", 5, "--rate", 0, "--duration", "200ms", "--ping-interval", "100ms")
    for client in (load, ["ring"], ["trips"], ["cells", "feed", 0]):
        done = hailer(*client, *trusting, "--token-file", token_file, "--json")
        assert done.returncode == 0, done.stderr
        for flags, code, advice in [
            (trusting, 1, "--token-file"),
            ((*url, "--token-file", token_file), 1, "--ca-file"),
            ((*trusting, "--token", "a\r\nX-Forged: 1"), 2, "hailer token"),
        ]:
            done = hailer(*client, *flags)
            assert (done.returncode, advice in done.stderr) == (code, True), done.stderr
    assert "403" in hailer("ring", *trusting, "--token", token("rider", "ada")).stderr
