"""Which tokens are good, how they are shown, how long they last and how often they may call."""

import base64
import contextlib
import json
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import jwt
import pytest
import websockets

from harness import HERE, LOCATIONS, PATIENCE_S, TRIPS, booking, eventually, fix, moved, place
from tokens import GUARDED, SECRET, Caller, as_service, bearer, token

OTHER_SECRET = "another secret that is long enough"
RIDER_SOCKET = f"/rider?lat={HERE[0]}&lng={HERE[1]}"
POLICY_VIOLATION = 1008


def ring_with(server, text):
    return server.request("GET", "/v1/ring", headers=bearer(text))


def with_claims(text, claims):
    header, _, signature = text.split(".")
    encoded = base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")
    return f"{header}.{encoded}.{signature}"


def test_bad_tokens_are_refused_with_the_reason_and_never_logged(service):
    claims = {"role": "service", "sub": "s", "exp": int(time.time()) + 3600}

    def signed(**changes):
        kept = {name: value for name, value in {**claims, **changes}.items() if value is not None}
        return jwt.encode(kept, SECRET)

    good = signed()
    assert ring_with(service.server, good).status == 200  # And so it is remembered.
    refusals = [
        (signed(exp=None), "exp: required"),
        (signed(exp="never"), "exp"),
        (signed(exp=1), "expired"),
        (signed(exp=claims["exp"] * 1000), "seconds since 1970"),
        (signed(nbf=claims["exp"] - 1), "nbf"),
        (signed(role=None), "role"),
        (signed(role="admin"), "role"),
        (signed(role=["service"]), "role"),
        (signed(sub=None), "sub"),
        (signed(sub="s" * 65), "sub"),
        (signed(aud="another-service"), "aud"),
        (signed(padding="x" * 4096), "4096"),
        (jwt.encode(claims, SECRET, headers={"crit": ["exp"]}), "crit"),
        (jwt.encode(claims, SECRET, "HS512"), "HS256"),
        (jwt.encode(claims, None, "none"), "HS256"),
        (jwt.encode(claims, OTHER_SECRET), "signature"),
        (with_claims(token("rider", "r"), claims), "signature"),
        (good[:-1], "signature"),
        (good + "=", "signature"),
        (good + ".more", "signature"),
        ("nonsense", "JWT"),
    ]
    for text, reason in refusals:
        reply = ring_with(service.server, text)
        assert reason in reply.problem(401)
        assert reply.headers["WWW-Authenticate"] == 'Bearer error="invalid_token"'
    unusual = signed(aud=["hailer", "more"], iss="???>>>")
    assert {"-", "_"} <= set(unusual.split(".")[1])
    assert ring_with(service.server, unusual).status == 200

    service.server.stop()
    assert not any(text in service.log for text in (SECRET, good, *dict(refusals)))


def test_a_token_counts_only_in_its_header_and_only_for_its_request(service):
    reply = service.server.get("/v1/ring", token=service.token, access_token=service.token)
    assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    with contextlib.closing(service.connect()) as connection:
        for headers, status in [
            (service.headers, 200),
            ({}, 401),
            (service.as_rider().headers, 403),
            ({"Sec-WebSocket-Protocol": f"bearer.{service.token}"}, 401),
            ({"Authorization": f"bearer  {service.token}"}, 200),
        ]:
            connection.request("GET", "/v1/ring", headers=headers)
            response = connection.getresponse()
            response.read()
            assert response.status == status


def test_two_secrets_are_live_during_a_rotation(serve, tmp_path):
    (tmp_path / "old").write_text(SECRET + "\n")
    server = serve("--old-secret-file", tmp_path / "old", env={"HAILER_SECRET": OTHER_SECRET})
    for secret, status in [(SECRET, 200), (OTHER_SECRET, 200), (SECRET + "!", 401)]:
        assert ring_with(server, token("service", "s", secret)).status == status


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--secret", "too-short"], "openssl rand"),
        (["--secret", SECRET, "--old-secret", "too-short"], "--old-secret"),
        (["--secret-file", "/dev/null"], "secret"),
        (["--old-secret", SECRET], "--secret"),
        (["--allow-origin", "*"], "secret"),
        (["--allow-origin", "https://app.example/"], "no path"),
    ],
)
def test_unsafe_settings_are_refused(hailer, tmp_path, flags, complaint):
    done = hailer(
        "serve", "--listen", "127.0.0.1:0", "--data", tmp_path, *flags, timeout=PATIENCE_S
    )
    assert done.returncode == 2
    assert complaint in done.stderr
    assert "too-short" not in done.stderr


def test_hailer_token_makes_what_pyjwt_and_the_server_read(hailer, service):
    def mint(*flags):
        return hailer("token", *flags, env={"HAILER_SECRET": SECRET})

    before = time.time()
    minted = mint("--role", "driver", "--sub", 'Zoë "1"', "--vehicle-category", "XL", "--ttl", "2h")
    claims = jwt.decode(minted.stdout.strip(), SECRET, ["HS256"])
    assert before + 7199 <= claims.pop("exp") <= time.time() + 7201
    assert claims == {"role": "driver", "sub": 'Zoë "1"', "vehicle_category": "XL"}
    assert service.server.post(LOCATIONS, place(HERE), bearer(minted.stdout.strip())).status == 200

    assert "role" in mint("--role", "admin", "--sub", "s").stderr
    assert "sub" in mint("--role", "rider").stderr
    assert "--secret" in hailer("token", "--role", "rider", "--sub", "r").stderr


def test_grpc_takes_the_token_as_metadata(service, proto):
    def code(caller, driver):
        metadata = list(caller.headers.items()) if caller else None
        return push.future(proto.Ping(**fix(driver)), PATIENCE_S, metadata).code()

    with grpc.insecure_channel(f"127.0.0.1:{service.port}") as channel:
        push = proto.Stub(channel).PushDriverLocation
        assert code(service.as_driver("d"), "d") == grpc.StatusCode.OK
        assert code(service.as_driver("d"), "other") == grpc.StatusCode.PERMISSION_DENIED
        assert code(None, "other") == grpc.StatusCode.UNAUTHENTICATED
        batch = proto.Batch(locations=[proto.Ping(**fix(name)) for name in ("d", "other")])
        metadata = list(service.as_driver("d").headers.items())
        reply = proto.Stub(channel).BatchDriverLocations(batch, PATIENCE_S, metadata)
    assert [rejection.index for rejection in reply.rejected] == [1]
    assert service.driver("other") is None


def test_a_socket_takes_a_subprotocol_or_a_header_and_never_echoes_the_token(service, websocket):
    rider = service.as_rider()
    page = websocket(rider, RIDER_SOCKET)
    assert page.subprotocol == "hailer"
    assert page.receive() == {"drivers": []}
    assert websocket(rider.server, RIDER_SOCKET, extra_headers=rider.headers).receive()
    with pytest.raises(websockets.InvalidStatusCode, match="401"):
        websocket(rider.server, f"{RIDER_SOCKET}&token={rider.token}")


def test_sockets_streams_and_remembered_tokens_end_on_time(service, websocket, cleanup):
    def open_briefly(ttl_s):
        brief = Caller(service.server, "service", "s", ttl_s=ttl_s)
        stream = cleanup.enter_context(contextlib.closing(service.connect()))
        with contextlib.suppress(websockets.InvalidStatusCode):
            sockets = [
                websocket(service.as_rider(ttl_s=ttl_s), RIDER_SOCKET),
                websocket(service.as_driver(ttl_s=ttl_s), "/driver"),
            ]
            stream.request("GET", "/v1/dispatch/events", headers=brief.headers)
            if (response := stream.getresponse()).status == 200:
                return brief, sockets, response
        return open_briefly(4 * ttl_s)  # The machine was too busy to use so short a token.

    lasting = websocket(service.as_rider(), RIDER_SOCKET)
    brief, sockets, events = open_briefly(0.5)
    for socket in sockets:
        assert "expired" in socket.next(type="error", status=401)["detail"]
        assert socket.await_close() == POLICY_VIOLATION
    eventually(lambda: not events.readline())
    assert "expired" in brief.get("/v1/ring").problem(401)
    lasting.round_trip()


def test_a_users_oldest_socket_gives_way_to_a_seventeenth(service, websocket):
    oldest, second, *_ = [websocket(service.as_rider(), RIDER_SOCKET) for _ in range(17)]
    assert oldest.next(type="error")["status"] == 429
    assert oldest.await_close() == POLICY_VIOLATION
    second.round_trip()


def test_a_users_body_is_small(service):
    body = json.dumps(booking()).encode() + b" " * 65536
    assert "65536" in service.as_rider().post(TRIPS, body).problem(413)
    assert service.post(TRIPS, body).status == 201


def test_each_user_has_a_rate_whatever_the_token_and_a_service_has_none(serve, websocket):
    service = as_service(serve(*GUARDED, "--user-rate", "1"))

    def refusal():
        reply = service.as_driver().post(LOCATIONS, fix("driver"))  # With a new token each time.
        return reply.status != 200 and reply

    refused = eventually(refusal)
    assert "1 calls a second" in refused.problem(429)
    assert refused.headers["Retry-After"]
    service.as_driver("other").ping("other")
    assert service.as_rider("driver").nearby()
    for _ in range(10):
        service.ping("driver")

    phone = websocket(service.as_driver("chatty"), "/driver")
    for _ in range(200):
        phone.send(lat=HERE[0], lng=HERE[1])
    assert phone.next(type="error")["status"] == 429


def test_one_rider_cannot_call_out_the_fleet(serve):
    service = as_service(serve(*GUARDED))
    rider = service.as_rider()
    with ThreadPoolExecutor(30) as pool:
        replies = list(pool.map(lambda _: rider.post(TRIPS, booking("rider")), range(30)))
    assert 20 <= sum(reply.status == 201 for reply in replies) < 30
    assert "3 a minute" in max(replies, key=lambda reply: reply.status).problem(429)
    assert service.as_rider("other").post(TRIPS, booking("other")).status == 201
    assert service.post(TRIPS, booking("rider")).status == 201


def test_a_booking_that_is_turned_away_uses_up_none(serve):
    rider = as_service(serve(*GUARDED)).as_rider()
    for _ in range(30):
        assert "pickup_location" in rider.post(TRIPS, {}).problem(400)
    assert rider.post(TRIPS, booking("rider")).status == 201


def test_a_secret_that_went_missing_does_not_open_the_server(hailer, tmp_path):
    flags = ["serve", "--data", tmp_path, "--listen", "127.0.0.1:0"]
    for done in (hailer(*flags, env={"HAILER_SECRET": ""}), hailer(*flags, "--behind-tls-proxy")):
        assert done.returncode == 2
        assert "secret" in done.stderr.lower()


def test_a_long_list_of_cars_counts_as_many_calls(serve, websocket):
    service = as_service(serve(*GUARDED, "--user-rate", "1"))
    service.ping_all([fix(f"d{n}", moved(HERE, north=n / 10)) for n in range(10_000)])
    assert len(service.as_rider("polls").nearby()) == 10_000
    assert service.as_rider("polls").get(TRIPS).problem(429)
    assert websocket(service.as_rider("listens"), RIDER_SOCKET).receive()["truncated"]
    assert service.as_rider("listens").get(TRIPS).problem(429)


def test_a_long_batch_of_pings_counts_as_many_calls(serve):
    driver = as_service(serve(*GUARDED, "--user-rate", "1")).as_driver()
    assert len(driver.post(LOCATIONS, {"locations": [0] * 20_000}).json()["rejected"]) == 20_000
    assert driver.post(LOCATIONS, fix("driver")).problem(429)
