"""The limits of docs/limits.md that no other file's subject covers, and the privacy of files."""

import contextlib
import json
import os
import resource
import socket
import stat
from pathlib import Path

import pytest

from harness import LOCATIONS, PATIENCE_S, TRIPS, Reply, booking, eventually, fix

DEPTH_MAX = 256


def nested(depth):
    return "[" * depth + "]" * depth


def test_json_depth(server):
    def ping(depth):
        return server.post(LOCATIONS, f'{json.dumps(fix("d"))[:-1]},"x":{nested(depth)}}}'.encode())

    assert ping(DEPTH_MAX - 1).status == 200
    for depth in (DEPTH_MAX, 1_000_000):
        assert str(DEPTH_MAX) in ping(depth).problem(400)

    too_deep = nested(DEPTH_MAX + 1)
    assert str(DEPTH_MAX) in server.request("PUT", "/v1/cells/r/c/1", too_deep.encode()).problem(
        400
    )
    cells = [
        {"row_key": "r", "column_name": "c", "ref_key": 1, "body": json.loads(body)}
        for body in (too_deep, nested(DEPTH_MAX))
    ]
    results = server.post("/v1/cells", {"cells": cells}).json()["results"]
    assert [result["status"] for result in results] == [400, 201]


def test_the_size_of_a_request(server):
    assert "32768" in server.request("GET", "/healthz", None, {"Long": "x" * 32768}).problem(431)
    many = {f"Header-{n}": "x" for n in range(101)}
    assert "100" in server.request("GET", "/healthz", None, many).problem(431)
    assert "32" in server.get("/v1/drivers", **{f"p{n}": 1 for n in range(33)}).problem(400)

    pings = [fix(f"d{n}") for n in range(25_001)]
    assert "25000" in server.post(LOCATIONS, {"locations": pings}).problem(413)
    assert server.driver("d0") is None
    assert server.post(LOCATIONS, {"locations": pings[1:]}).json()["acknowledged"]


def test_open_trips(serve):
    server = serve("--max-open-trips", 2)
    first, _ = server.book("a"), server.book("b")
    refused = server.post(TRIPS, booking("c"))
    assert "limit of 2 open trips" in refused.problem(503)
    assert refused.headers["Retry-After"]

    server.step(first, "cancel").json()
    eventually(lambda: server.post(TRIPS, booking("c")).status == 201)


def descriptors(server):
    return len(os.listdir(f"/proc/{server.process.pid}/fd"))


def limit_files(server, most):
    """Changes the running server's limit, and returns the one before."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    return resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (most, hard))[0]


def call(connection, method, path, body=None):
    connection.request(method, path, body and json.dumps(body))
    return Reply(connection.getresponse())


def test_connections_leave_descriptors_for_the_store(server, cleanup):
    early = cleanup.enter_context(contextlib.closing(server.connect()))
    room, reserve = 100, 64
    most = descriptors(server) + room + reserve
    limit_files(server, most)

    with contextlib.ExitStack() as stack:
        crowd = [stack.enter_context(contextlib.closing(server.connect())) for _ in range(300)]
        assert crowd[-1].sock.recv(12) in (b"", b"HTTP/1.1 503")
        assert b"too many connections" in crowd[room + 8].sock.recv(1000)
        assert call(crowd[room // 2], "GET", "/healthz").status == 200
        assert descriptors(server) < most - reserve // 2
        assert call(early, "POST", TRIPS, booking()).status == 201
    eventually(lambda: descriptors(server) < most - reserve - room // 2)
    assert server.get("/healthz").status == 200
    eventually(lambda: "refusing connections" in server.log)


def test_with_no_descriptor_left_callers_wait_and_the_rest_are_served(server, cleanup):
    early = cleanup.enter_context(contextlib.closing(server.connect()))
    assert call(early, "GET", "/healthz").status == 200
    usual = limit_files(server, 3)
    cleanup.callback(limit_files, server, usual)
    late = cleanup.enter_context(socket.create_connection(("127.0.0.1", server.port), PATIENCE_S))
    late.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
    eventually(lambda: "cannot accept connections" in server.log)
    assert call(early, "POST", LOCATIONS, fix("d")).status == 200

    limit_files(server, usual)
    assert late.recv(1000).startswith(b"HTTP/1.1 200")


def shared(folder):
    paths = [folder, *Path(folder).rglob("*")]
    assert len(paths) > 1
    return [path for path in paths if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)]


@pytest.mark.sqlite
def test_data_files_are_private(serve, hailer, tmp_path, cleanup):
    cleanup.callback(os.umask, os.umask(0))
    server = serve()
    server.trip_in("BILLED")
    done = hailer("store", "backup", "--data", server.data, "--to", tmp_path / "copy")
    assert done.returncode == 0
    assert shared(server.data) == shared(tmp_path / "copy") == []

    server.kill()
    for file in server.data.iterdir():  # As `cp` would leave them.
        file.chmod(0o644)
    server.start()
    assert shared(server.data) == []
