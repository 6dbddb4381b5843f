"""Every route, with every role."""

import contextlib
import re

import pytest

from clients import Http2
from harness import ROOT
from test_grpc import HEADERS as GRPC_HEADERS
from test_grpc import framed
from test_http import UPGRADE
from tokens import bearer, token

SERVICES = {"service"}
RIDERS = {"rider", "service"}
DRIVERS = {"driver", "service"}
USERS = RIDERS | DRIVERS
ANYONE = USERS | {"stranger"}

# Who may call what, decided apart from the server's own table.
RULES = {
    "GET /healthz": ANYONE,
    "GET /readyz": ANYONE,
    "POST /grpc.health.v1.Health/Check": ANYONE,
    "POST /grpc.reflection.v1.ServerReflection/ServerReflectionInfo": USERS,
    "POST /grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo": USERS,
    "GET /": ANYONE,
    "GET /console/*": ANYONE,
    "GET /v1/console": SERVICES,
    "POST /v1/drivers/locations": DRIVERS,
    "POST /uber.dispatch.v1.LocationIngestionService/PushDriverLocation": DRIVERS,
    "POST /uber.dispatch.v1.LocationIngestionService/BatchDriverLocations": DRIVERS,
    "GET /driver": DRIVERS,
    "GET /rider": RIDERS,
    "GET /v1/drivers/nearby": RIDERS,
    "GET /v1/drivers/*": USERS,
    "GET /v1/drivers": SERVICES,
    "POST /ride": RIDERS,
    "POST /v1/dispatch/trips": RIDERS,
    "GET /v1/dispatch/trips": RIDERS,
    "GET /v1/dispatch/trips/*": USERS,
    "GET /v1/dispatch/trips/*/history": RIDERS,
    "POST /v1/dispatch/trips/*/cancel": USERS,
    "POST /v1/dispatch/trips/*/assign": SERVICES,
    "POST /v1/dispatch/trips/*/*": DRIVERS,
    "GET /v1/dispatch/quote": RIDERS,
    "GET /v1/dispatch/candidates": SERVICES,
    "GET /v1/dispatch/events": SERVICES,
    "GET /v1/dispatch/heatmap": SERVICES,
    "GET /v1/dispatch/search": SERVICES,
    "PUT /v1/dispatch/surge": SERVICES,
    "GET /v1/cells/*": SERVICES,
    "GET /v1/cells/*/*": SERVICES,
    "GET /v1/cells/*/*/*": SERVICES,
    "PUT /v1/cells/*/*/*": SERVICES,
    "DELETE /v1/cells/*/*/*": SERVICES,
    "POST /v1/cells": SERVICES,
    "GET /v1/shards": SERVICES,
    "GET /v1/shards/*/cells": SERVICES,
    "GET /v1/indexes/*": SERVICES,
    "GET /v1/triggers": SERVICES,
    "GET /v1/triggers/*": SERVICES,
    "POST /v1/triggers/*/replay": SERVICES,
    "GET /v1/suspensions": SERVICES,
    "GET /v1/suspensions/*": SERVICES,
    "PUT /v1/suspensions/*": SERVICES,
    "DELETE /v1/suspensions/*": SERVICES,
    "GET /v1/ring": SERVICES,
    "GET /metrics": SERVICES,
    "GET /openapi.json": USERS,
}


def routes():
    """The protocol of each route in the server's source."""
    source = (ROOT / "src/api/routes.c").read_text()
    for name, text in re.findall(r'#define (\w+) ("[^"]*")', source):
        source = source.replace(name, text)
    table = re.search(r"routes\[\] = \{(.*?)\n\};", source, re.DOTALL)[1]
    rows = re.findall(r'ROUTE\((\w+),\s*"(\w+)",\s*((?:"[^"]*"\s*)+),', table)
    assert len(rows) == table.count("("), "a row is not written as ROUTE(...)"
    return {f"{method} {''.join(path.split()).replace(chr(34), '')}": p for p, method, path in rows}


def status_of(server, protocol, method, path, headers):
    if protocol == "GRPC":
        with contextlib.closing(Http2(server.port)) as http2:
            stream = http2.send(method, path, [framed(b"")], {**GRPC_HEADERS, **headers})
            return {16: 401, 7: 403}.get(http2.reply(stream).grpc_status, 200)
    with contextlib.closing(server.connect()) as connection:
        upgrade = UPGRADE if protocol == "SOCKET" else {}
        connection.request(method, path, headers={**upgrade, **headers})
        with connection.getresponse() as response:
            return response.status


def test_every_route_has_a_rule():
    assert set(routes()) == set(RULES)


def test_every_route_lets_in_its_roles_and_no_others(service):
    service.trip_in("ACCEPTED", driver="1", rider="1")  # So that driver 1 is everybody's own.
    got, expected = {}, {}
    for role in ("stranger", "rider", "driver", "service"):
        headers = {} if role == "stranger" else bearer(token(role, "1"))
        for route, protocol in routes().items():
            status = status_of(service, protocol, *route.replace("*", "1").split(), headers)
            got[role, route] = status if status in (401, 403) else "let in"
            refusal = 401 if role == "stranger" else 403
            expected[role, route] = "let in" if role in RULES[route] else refusal
    assert got == expected


def test_a_stranger_does_not_learn_which_paths_exist(service):
    assert service.server.get("/v1/nothing").problem(401)
    assert service.server.request("HEAD", "/v1/ring").status == 401
    assert service.as_rider().request("HEAD", "/v1/ring").status == 403
    assert service.get("/v1/nothing").problem(404)


@pytest.mark.parametrize("step", ["%61ssign", "assign%00", "assign/", "accept/../assign"])
def test_another_spelling_is_no_way_round_the_table(service, step):
    trip = service.book()
    service.ping("driver", vehicle_category="UBER_XL")
    assert service.as_driver().step(trip, step, "driver").status in (403, 404)
    assert service.states(trip) == ["REQUESTED"]


def test_a_405_lists_every_method_of_the_path(server):
    for path, methods in {
        "/v1/cells/row/column/1": "GET, HEAD, PUT, DELETE",
        "/v1/dispatch/trips": "GET, HEAD, POST",
        "/v1/dispatch/surge": "PUT",
    }.items():
        reply = server.request("PATCH", path)
        assert (reply.status, reply.headers["Allow"]) == (405, methods)
