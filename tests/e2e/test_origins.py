"""Pages of allowed origins. test_http.py has those that a server without a secret refuses."""

from harness import LOCATIONS, fix
from tokens import GUARDED, as_service

APP = "https://app.example"
ALLOWED = "Access-Control-Allow-Origin"


def preflight(server, origin):
    headers = {
        "Origin": origin,
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization, idempotency-key",
    }
    return server.request("OPTIONS", LOCATIONS, headers=headers)


def test_without_a_secret_only_the_named_origins_may_call(serve, websocket):
    server = serve("--allow-origin", APP)
    reply = server.post(LOCATIONS, fix("d"), {"Origin": APP})
    assert (reply.status, reply.headers[ALLOWED], reply.headers["Vary"]) == (200, APP, "Origin")
    websocket(server, "/driver?id=d", origin=APP).round_trip()
    for headers in [
        {"Origin": f"{APP}.other.example"},
        {"Origin": f"{APP}:8443"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": APP, "Host": "app.example"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
    ]:
        assert server.post(LOCATIONS, fix("d"), headers).problem(403)


def test_with_a_secret_a_named_origin_reads_replies_and_refusals(serve):
    service = as_service(serve(*GUARDED, "--allow-origin", APP))
    reply = preflight(service.server, APP)
    assert (reply.status, reply.headers[ALLOWED]) == (204, APP)
    assert reply.headers["Access-Control-Allow-Headers"] == "authorization, idempotency-key"
    assert "Access-Control-Allow-Credentials" not in reply.headers
    reply = service.server.post(LOCATIONS, fix("d"), {"Origin": APP})
    assert (reply.status, reply.headers[ALLOWED]) == (401, APP)

    assert preflight(service.server, "https://other.example").problem(403)
    reply = service.post(LOCATIONS, fix("d"), {"Origin": "https://other.example"})
    assert ALLOWED not in reply.headers


def test_with_a_secret_any_host_will_do_and_a_star_allows_all(serve):
    service = as_service(serve(*GUARDED, "--allow-origin", "*"))
    reply = service.post(LOCATIONS, fix("d"), {"Host": "rides.example", "Origin": APP})
    assert (reply.status, reply.headers[ALLOWED]) == (200, APP)
