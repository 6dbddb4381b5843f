"""What the log holds, and what it never does."""

import contextlib
import fcntl
import json
import os
import re
import subprocess

import grpc
import pytest
import websockets

from harness import (
    HAILER,
    LOCATIONS,
    PATIENCE_S,
    STEPS,
    TRIPS,
    Server,
    booking,
    environment,
    eventually,
    fix,
    place,
)
from receiver import SECRET as WEBHOOK_SECRET
from receiver import Receiver
from scrape import Scrape
from tokens import SECRET, as_service, bearer, token

PASSWORD, STREET = "open-sesame", "Lindenallee"
# No time, port or duration can look like these: each has four decimals or more.
AT, BEYOND = (48.137154, 11.576124), (98.765432, 11.576124)
POSITION = re.compile(r"\d\.\d{4}|4813715|1157612")


def records(server):
    return [json.loads(line) for line in server.log.splitlines()]


def misuse(server, headers, a_token):
    """Puts positions and a token wherever a confused client might."""
    at = f"latitude={AT[0]}&longitude={AT[1]}"
    for path in (
        f"/v1/drivers/nearby?{at}&access_token={a_token}",
        f"/v1/drivers/nearby?latitude={BEYOND[0]}&longitude={a_token}",
        f"/v1/dispatch/quote?{at}",
        f"/v1/drivers/{AT[0]},{AT[1]}",
        f"{TRIPS}/{a_token}",
        f"/{a_token}/{AT[0]}",
    ):
        server.request("GET", path, headers={**headers, "X-Request-Id": a_token})
    server.request("GET", "/healthz", headers={"X-Request-Id": f"{AT[0]},{AT[1]}"}).json()
    for body in (fix("d", BEYOND), json.dumps(fix("d", AT)).encode()[:-1], {a_token: AT}):
        server.post(LOCATIONS, body, headers)
        server.post(TRIPS, body, headers)


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_no_token_password_or_position_is_logged(serve, cleanup, websocket, proto, log_format):
    receiver = cleanup.enter_context(Receiver())
    receiver.status = lambda _: 500
    with_password = receiver.url.replace("//", f"//user:{PASSWORD}@") + f"&key={PASSWORD}"
    server = serve(
        *("--log-level", "debug", "--log-format", log_format, "--user-rate", "0"),
        *("--driver-ttl", "120s", "--offer-timeout", "120s"),
        *("--webhook", with_password, "--trigger-patience", "1ms"),
        *("--osrm", with_password.partition("/hook")[0]),  # It answers a GET with 501.
        env={"HAILER_SECRET": SECRET, "HAILER_WEBHOOK_SECRET": WEBHOOK_SECRET},
    )
    tokens = {role: token(role, role) for role in ("driver", "rider", "service")}
    tokens["forger"] = token("service", "forger", secret="other-" * 6)
    by = {role: bearer(its) for role, its in tokens.items()}

    phone = websocket(
        server, "/driver?id=driver", subprotocols=["hailer", f"bearer.{tokens['driver']}"]
    )
    phone.send(lat=BEYOND[0], lng=BEYOND[1])
    phone.next(type="error")
    phone.send(lat=AT[0], lng=AT[1])
    order = booking("rider", AT, dropoff_location={**place(AT), "street_address": STREET})
    trip = server.post(TRIPS, order, by["rider"]).json(201)["trip_uuid"]
    phone.next(type="offer")
    for step in STEPS:
        server.post(f"{TRIPS}/{trip}/{step}", {"driver_uuid": "driver"}, by["driver"]).json()

    for role, its in tokens.items():
        misuse(server, by[role], its)
    with pytest.raises(websockets.InvalidHandshake):
        websocket(server, f"/rider?lat={AT[0]}&lng={AT[1]}", extra_headers=by["forger"])
    with grpc.insecure_channel(f"127.0.0.1:{server.port}") as channel, pytest.raises(grpc.RpcError):
        proto.Stub(channel).PushDriverLocation(
            proto.Ping(**fix("driver", BEYOND)),
            metadata=list(by["driver"].items()),
        )
    eventually(lambda: " aside: " in server.log and "OSRM: " in server.log)
    metrics = Scrape(as_service(server)).text
    server.stop()

    assert "POST /v1/dispatch/trips/*/*" in server.log
    parts_of_tokens = [part for its in tokens.values() for part in its.split(".")]
    for private in (SECRET, WEBHOOK_SECRET[6:], PASSWORD, STREET, *parts_of_tokens):
        assert private not in server.log + metrics
    assert not POSITION.search(server.log)


def test_json_lines_carry_the_request_id(serve):
    server = serve("--log-format", "json", "--log-requests")
    server.request("GET", "/v1/drivers/nobody", headers={"X-Request-Id": "abc"}).problem(404)
    server.stop()
    [line] = [record for record in records(server) if record["message"] == "request"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", line.pop("time"))
    assert line.pop("ms") >= 0
    assert line == {
        "level": "info",
        "message": "request",
        "route": "GET /v1/drivers/*",
        "status": 404,
        "request_id": "abc",
    }


def test_requests_are_not_logged_unless_asked_for(server):
    server.get("/v1/drivers/nobody").problem(404)
    server.stop()
    assert "request" not in server.log.replace(str(server.data), "")


@pytest.mark.sqlite
def test_text_cannot_forge_a_line(serve, tmp_path):
    folder = tmp_path / 'a\n"b\\\x1b[2J\u2028'
    text = serve(data=folder)
    text.stop()
    assert r'a\u000a"b\\u001b[2J\u2028' in text.log
    structured = serve("--log-format", "json", data=folder)
    structured.stop()
    assert any(record["message"].endswith(str(folder)) for record in records(structured))


@pytest.mark.parametrize(("flag", "expected"), [("--log-level", "warn"), ("--log-format", "json")])
def test_a_wrong_choice_names_the_right_ones(hailer, tmp_path, flag, expected):
    done = hailer("serve", "--data", tmp_path, "--listen", "127.0.0.1:0", flag, "loud")
    assert done.returncode == 2
    assert expected in done.stderr


@pytest.mark.sqlite
def test_a_log_that_nobody_reads_holds_up_no_request(tmp_path):
    server = Server(tmp_path, ["--log-requests"])
    with subprocess.Popen(
        [HAILER, *server.arguments], env=environment(), stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            found = (re.search(r"listening on \S+:(\d+)", line) for line in process.stderr)
            server.port = int(next(filter(None, found))[1])
            room = fcntl.fcntl(process.stderr, fcntl.F_SETPIPE_SZ, os.sysconf("SC_PAGESIZE"))
            count = room // 20  # Each line is over 80 bytes.
            with contextlib.closing(server.connect()) as connection:
                for n in range(count):
                    connection.request("GET", "/healthz", headers={"X-Request-Id": f"n{n}"})
                    assert connection.getresponse().read()
            process.terminate()
            log = process.stderr.read()
            assert process.wait(PATIENCE_S) == 0, log
        finally:
            process.kill()
    assert re.findall(r"request_id=n(\d+)", log) == [str(n) for n in range(count)]
