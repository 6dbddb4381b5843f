"""Small valid inputs for each target to start from. The target's own file gives their form."""

import base64
import json
import struct

NOW = 1_800_000_000_000
TRIP = "trip_01a31857-8000-7000-8000-000000000000"
LAT, LNG = 40.758, -73.985
HEX = "882a100d67fffff"
PLACE = {"latitude": LAT, "longitude": LNG, "h3_index": HEX, "street_address": "Café 1"}
BOOKING = {
    "rider_uuid": "r$N",
    "pickup_location": PLACE,
    "dropoff_location": {"latitude": 40.7, "longitude": -74},
    "vehicle_category": "c$N",
    "surge_multiplier": 1.5,
    "max_acceptable_eta_seconds": 600,
    "metadata": {"a": [1.50, None]},
}
REQUEST = BOOKING | {"created_at_epoch_ms": NOW, "client_uuid": "c", "immediate": True}
SURGE = [{"h3_index": HEX, "surge_multiplier": 1.8, "expires_at_epoch_ms": NOW + 900_000}]
CELL = {"row_key": "u$N", "column_name": "profile", "ref_key": 2, "body": {"city": "a", "age": 3}}
PING = {
    "driver_uuid": "d$N",
    "latitude": LAT,
    "longitude": LNG,
    "bearing_degrees": 90,
    "speed_meters_per_sec": 5.5,
    "vehicle_category": "c$N",
    "status": "AVAILABLE",
}
RIDER, DRIVER = "Authorization:rider", "Authorization:driver"
METER = {"fare": {"total_minor": 1850, "currency": "EUR"}, "extras_minor": 100}


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def parts(*items):
    return b"\n--\n".join(item.encode() if isinstance(item, str) else item for item in items)


def counted(text, width):
    return len(text).to_bytes(width, "little") + text


def call(line, body):
    return line.encode() + b"\n" + compact(body)


def status(state, reason, **more):
    times = dict.fromkeys(["at", "searching_since", "expires_at", "pickup_at"], NOW)
    return compact({"state": state, "reason": reason, "rider_uuid": "r", **times, **more})


OFFERED = status("OFFERED", "offered", driver_uuid="d1", offers=1, claim=1)
STARTED = status("IN_TRANSIT", "x", event="started", driver_uuid="d1", started_at=NOW)
PROTO_PING = (
    b"\x0a\x02d1"
    + struct.pack("<BdBdBfBf", 0x11, LAT, 0x19, LNG, 0x25, 90, 0x2D, 5)
    + b"\x30\x81\x01\x3a\x01c\x40\x00\x48\x80\xa0\xf1\xc2\xb1\x34"
)
PROTO_BATCH = (b"\x0a" + counted(PROTO_PING, 1)) * 2


def grpc():
    return [struct.pack(">BI", 0, len(message)) + message for message in (PROTO_PING, PROTO_BATCH)]


SOCKET_KEY = base64.b64encode(bytes(16))
SOCKET_FRAMES = [
    b"\x01\x02a\xc3",
    b"\x89\x01p",
    b"\x80\x01\xa9",
    b"\x82\x00",
    b"\x88\x04\x03\xe8no",
]


def masked(frame):
    return bytes([frame[0], frame[1] | 0x80, 0, 0, 0, 0]) + frame[2:]


def websocket():
    return [
        b"\x00" + b"".join(SOCKET_FRAMES),
        b"\x03" + b"".join(map(masked, SOCKET_FRAMES)),
        b"\x10\x81\x7e\x00\x80" + b"x" * 128 + b"\x81\x7f" + struct.pack(">Q", 1) + b"x",
        b"\x00" + SOCKET_KEY,
    ]


def http1():
    requests = [
        "GET /a?b=c HTTP/1.1\nHost: h\n\nHEAD http://h/a HTTP/1.0\nConnection: keep-alive\n\n",
        "POST / HTTP/1.1\nHost: h\nExpect: 100-continue\nContent-Length: 2\nA:\n\n{}",
        "PUT / HTTP/1.1\nHost: h\nTransfer-Encoding: chunked\n\n1;x=y\n{\n1\n}\n0\nT: t\n\n",
        "GET / HTTP/1.1\nHost: h\nConnection: Upgrade\nUpgrade: websocket\n\nGET / HTTP/1.1\n\n",
    ]
    return [b"\x02" + request.replace("\n", "\r\n").encode() for request in requests]


def connection():
    def frame(kind, flags, stream, body=b""):
        return len(body).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + body

    def headers(stream, path, kind=b"application/grpc", flags=4):
        """POST over http, by their numbers in HPACK's table, and then three literals."""
        literals = [(b"\x01", b"h"), (b"\x04", path), (b"\x0f\x10", kind)]
        return frame(
            1, flags, stream, b"\x83\x86" + b"".join(n + counted(v, 1) for n, v in literals)
        )

    def data(stream, body, ends=False):
        return frame(0, ends, stream, body)

    preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frame(4, 0, 0)
    message, reset = b"\0\0\0\0\2hi", frame(3, 0, 1, bytes(4))
    dialogue = preface + headers(1, b"/grpc.reflection.v1/a")
    upgrade = (
        b"GET / HTTP/1.1\r\nHost: h\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: " + SOCKET_KEY + b"\r\n\r\n"
    )
    return [
        parts(preface + headers(1, b"/a"), data(1, message[:3]), data(1, message[3:], True)),
        parts(dialogue + data(1, message * 2 + message[:3]), data(1, message[3:], True)),
        parts(dialogue + data(1, message), data(1, b"\1" + message[1:]), reset),
        parts(
            preface + headers(1, b"/w") + data(1, message, True) + reset, frame(6, 0, 0, bytes(8))
        ),
        parts(
            preface + headers(1, b"/s", b"a", 5) + headers(3, b"/", b"a"),
            data(3, b"{}", True),
            reset,
        ),
        parts(upgrade, *map(masked, SOCKET_FRAMES)),
        parts(b"GET /w HTTP/1.1\r\nHost: h\r\n\r\nGET /s HTTP/1.1\r\nHost: h\r\n\r\n", "x", "y"),
        *(request[1:] for request in http1()),
    ]


def requests():
    here = f"latitude={LAT}&longitude={LNG}"
    trip = "/v1/dispatch/trips/$T"
    ping = call("POST /v1/drivers/locations", PING)
    book = call("POST /v1/dispatch/trips Idempotency-Key:k Prefer:wait=1 X-Client-UUID:c", BOOKING)
    service = b"GRPC /uber.dispatch.v1.LocationIngestionService/"
    reflect = b"GRPC /grpc.reflection.v1.ServerReflection/ServerReflectionInfo\n"

    def step(verb, **more):
        return call(f"POST {trip}/{verb}", {"driver_uuid": "d$N", **more})

    return [
        parts(ping, book, *map(step, ["accept", "arrive", "start"]), step("complete", **METER)),
        parts(ping, book, step("decline", reason="far"), step("assign"), f"GET {trip}/history"),
        parts(book, book, call(f"POST {trip}/cancel", {"rider_uuid": "r$N"}), f"GET {trip}"),
        parts(ping, f"POST /ride?rider=r&lat={LAT}&lng={LNG}&vehicle_category=c$N"),
        call("POST /v1/drivers/locations", {"locations": [PING | {"timestamp_epoch_ms": NOW}, 1]}),
        service + b"PushDriverLocation\n" + PROTO_PING,
        service + b"BatchDriverLocations\n" + PROTO_BATCH,
        b"GRPC /grpc.health.v1.Health/Check\n\x0a\x15grpc.health.v1.Health",
        reflect + b"\x22\x1bgrpc.health.v1.Health.Check",
        reflect + b"\x3a\x01*\x1a\x0chealth.proto",
        parts(ping, f"GET /v1/drivers/nearby?{here}&radius_meters=900&limit=3&vehicle_category=c"),
        parts(ping, f"GET /v1/dispatch/candidates?{here}&max_acceptable_eta_seconds=60"),
        parts(ping, "GET /v1/drivers/d$N", "GET /v1/drivers?status=AVAILABLE&cursor=1&limit=2"),
        "GET /v1/dispatch/heatmap?min_latitude=1&min_longitude=9&max_latitude=50&max_longitude=8",
        f"GET /v1/dispatch/quote?{here}&dropoff_latitude=40&dropoff_longitude=-74",
        call("PUT /v1/dispatch/surge", {"multipliers": SURGE}),
        parts("GET /v1/dispatch/events?state=REQUESTED,reposition Last-Event-ID:4-28419", book),
        "GET /v1/dispatch/trips?rider_uuid=r1&state=REQUESTED&created_from=1&limit=1&cursor=00",
        parts(call("PUT /v1/cells/u$N/profile/1", CELL["body"]), "GET /v1/cells/u$N/profile/1"),
        parts("DELETE /v1/cells/u$N/a%20b/2", "GET /v1/cells/u$N/a%20b?history=true&cursor=1"),
        parts(call("POST /v1/cells", {"cells": [CELL, {"is_deleted": True}]}), "GET /v1/cells/u$N"),
        "GET /v1/indexes/by_city?eq=a&from=1&to=%22z%22&order=desc&limit=1&cursor=00",
        parts("GET /v1/shards", "GET /v1/shards/0/cells?after=1&limit=2", f"GET /v1/ring?{here}"),
        parts("GET /v1/triggers", "GET /v1/triggers/billing", "POST /v1/triggers/billing/replay"),
        parts("GET /", "GET /console/index.html", "GET /v1/console", "GET /metrics X-Request-Id:a"),
        parts("GET /v1/suspensions?limit=1&cursor=1", "GET /v1/suspensions/d", "PUT /healthz"),
        "GET /readyz Host:localhost:80 Origin:http://localhost:80",
        f"OPTIONS /ride {RIDER} Origin:https://app.example Access-Control-Request-Method:POST",
        parts(
            call(f"POST /v1/drivers/locations {DRIVER}", {"lat": LAT, "lng": LNG}),
            f"GET /v1/drivers/nearby?{here} {RIDER}",
            call(f"POST /v1/dispatch/trips {RIDER}", {"pickup_location": PLACE}),
            f"POST {trip}/accept {DRIVER}",
            f"GET {trip}/history {RIDER}",
            f"POST {trip}/cancel {RIDER}",
        ),
        parts(call("PUT /v1/suspensions/d$N", {"reason": "x"}), ping, "DELETE /v1/suspensions/d$N"),
    ]


def sockets():
    driver = "SOCKET /driver?id=d$N&vehicle_category=c$N"
    ping = compact({"lat": LAT, "lng": LNG, "id": [1]})
    book = call("POST /v1/dispatch/trips", BOOKING)

    def step(verb, **more):
        return compact({"type": verb, "trip_uuid": "$T", "id": 7, **more})

    ride = [*map(step, ["accept", "arrive", "start"]), ping, step("complete", **METER)]
    return [
        parts(driver, ping, book, *ride),
        parts(f"SOCKET /driver {DRIVER}", ping, f"SOCKET /rider?lat={LAT}&lng={LNG} {RIDER}", ping),
        f"SOCKET /driver {DRIVER}x Sec-WebSocket-Protocol:hailer,bearer.a.b.c",
        parts(driver, ping, book, step("decline", reason="far"), step("cancel")),
        parts(driver, compact(PING | {"type": "ping", "timestamp_epoch_ms": NOW}), driver),
        parts(driver, ping, book, step("accept"), "SOCKET /rider?trip=$T", ping),
        parts(driver, ping, f"SOCKET /rider?lat={LAT}&lng={LNG}&km=2&vehicle_category=c$N", ping),
    ]


def token():
    header = compact({"alg": "HS256", "typ": "JWT"})
    claims = {"sub": "d1", "role": "driver", "vehicle_category": "c", "exp": NOW / 1000, "nbf": 1}
    return [
        header + b"\n" + compact(claims),
        header + b"\n" + compact(claims | {"role": "service", "aud": ["other", "hailer"]}),
        b".".join(base64.urlsafe_b64encode(part).strip(b"=") for part in (header, compact(claims))),
    ]


def gossip():
    def record(port, state=0):
        address = counted(b"127.0.0.1:%d" % port, 1)
        return address + struct.pack("<QQBBqqI", 1, port, state, 0, NOW * (state > 1), 0, state)

    def message(kind, *records, other=b"", token=0):
        header = struct.pack("<BBBIQQq", 1, kind, 1 + 2 * (kind == 6), 0, 7, token, NOW)
        return header + counted(other, 1) + record(2) + b"".join(records)

    view = message(6, record(3), record(4))
    news = message(4, record(1, 1), record(3, 2), record(4, 3))
    others = [message(kind, other=b"127.0.0.1:3", token=1) for kind in range(8)]
    return [parts(view, news, "", "", view), b"x" * 20, *(parts(view, other) for other in others)]


def peer():
    def frame(kind, body, view=0, latitude=0):
        return struct.pack("<4I", len(body), latitude, view, kind) + body

    def cell(ref, body):
        return struct.pack("<Q", ref) + counted(TRIP.encode(), 4) + counted(body, 4)

    point = struct.pack("<ii", round(LAT * 1e7), round(LNG * 1e7))
    now, zero = struct.pack("<q", NOW), bytes(4)
    ping = struct.pack("<ddqffI4B", LAT, LNG, 0, 90, 5, 0, 0, 0, 2, 1) + b"d1c"
    sighting = point + struct.pack("<qdffI4B", NOW, 10, 90, 5, 0, 0, 0, 2, 1) + b"d1c"
    record = sighting + point + struct.pack("<ii4B", 100, 100, 0, 1, 1, 0)
    inquiry = point + struct.pack("<dII", 2000, 0, 5) + counted(b"c", 4) + counted(b"", 4)
    booked = frame(8, cell(1, compact(REQUEST)) + cell(1, status("REQUESTED", "booked")))
    move = frame(10, point + now + b"d1")
    questions = [
        frame(1, now),
        frame(2, ping) + frame(3, ping),
        frame(7, record) + frame(4, inquiry),
        frame(2, ping) + frame(5, point + point + struct.pack("<IIQ", 4, 10, 0)),
        booked + frame(9, cell(2, OFFERED)),
        frame(9, cell(3, STARTED)) + move + frame(6, bytes.fromhex(TRIP[5:].replace("-", ""))),
        frame(11, now + bytes(8) + b"d1"),
        frame(2, ping) + frame(12, point + struct.pack("<II", 600_000, 3) + b"c") + frame(13, b""),
        frame(14, point + now + struct.pack("<II", 500, 60_000)),
        frame(15, point + struct.pack("<II", 500, 60_000) + now + b"d2"),
    ]
    found = struct.pack("<III", 0, 1, 0) + sighting
    answers = [
        (1, found),
        (2, found),
        (7, bytes(8) + counted(b"\x98", 4)),  # A refusal whose reason is not UTF-8.
        (3, sighting + bytes(8)),
        (4, b"\0" + struct.pack("<II", 1000, 0) + sighting),
        (5, struct.pack("<QII", int(HEX, 16), 1, 100)),
        (6, found),
        (7, zero + record),
        (7, zero + struct.pack("<I", 1) + counted(b"no", 4)),
    ]
    # The other node owns one of the latitudes, and we the other.
    return questions + [frame(0, body, view, lat) for view, body in answers for lat in (40, 41, 42)]


def stored():
    route = {"polyline6": "_ibE_ibE_pR_pR_pR?", "from": NOW, "times": "?_|B_|B"}
    line = CELL | {"is_deleted": False, "created_at_epoch_ms": NOW, "shard": 0, "added_id": 1}
    claim = compact({"trip_uuid": TRIP, "ref_key": 2})
    raw_block = (len(claim) << 3 | 1).to_bytes(3, "little") + claim
    return [
        *map(compact, [REQUEST, SURGE, route, line, line | {"body_text": "[\n]"}]),
        OFFERED,
        STARTED,
        status("BILLED", "billed", driver_uuid="d1", accepted_at=NOW, **METER),
        b"\x28\xb5\x2f\xfd\x20" + bytes([len(claim)]) + raw_block,
        f"{NOW} {NOW} 407580000 -739850000 0 900 55 UBER_X",
    ]


def binlog():
    cells, head = struct.pack("<Q", 90), struct.pack("<Q", 91)
    columns = {
        b"cells": bytes.fromhex("08 080f0f08fc011201 06 400040000303"),
        b"head": bytes.fromhex("0a 0103080808080803030f 02 0002"),
    }
    maps = [
        b"\x13" + table + b"\x04ours\0" + counted(b"schemaless_" + name, 1) + b"\0" + columns[name]
        for table, name in [(cells, b"cells"), (head, b"head")]
    ]

    def row(added_id):
        key = b"\0" + struct.pack("<Q", added_id) + b"\x01r\x01c" + bytes(8)
        return key + counted(b"{}", 3) + bytes.fromhex("00 99e6bb7efa2706 00")

    rows = b"\x08\xff" + row(1) + row(2)
    mark = bytes.fromhex("0a 0100 1800 0001 00") + struct.pack("<QQ", 2, 0)
    return [
        parts(*maps, b"\x17" + cells + rows, b"\x18" + head + mark, b"\x10", b"\x02"),
        parts(*maps, b"\x1e" + cells + b"\2\0" + rows, b"\x1f" + head + b"\2\0" + mark, b"\x10"),
    ]


def trip_file():
    header = "pickup_time,dropoff_time,pickup_lat,pickup_lon,dropoff_lat,dropoff_lon\n"
    return [
        f"\n\n{header}2015-01-15 19:05:39,2015-01-15T19:23:42.5+01:00,40.75,-73.99,40.7,-73.97\n",
        f"\nmdy\ntitle\n{header}1/2/2015 7:05 PM,01/02/2015 07:25:00 PM,40.7,-73.9,40.8,-73.9\n",
        "pickup_time=T\n\nT;Start_Lat;Start_Lng;End_Lat;End_Lng\r\n13.1.2015 7:05;1,5;2;3;4\r\n",
        '\n\n"TIMESTAMP","POLYLINE"\n1372636858,"[[-8.61,41.14],[-8.62,41.15]]"\n1372636859,[]\n',
    ]


def config():
    return [
        '[serve]\n; note\ndriver_ttl = 1.5s\ndetour = 1.3\ncurrency = "EUR"\n',
        "fare = X=1,2,3;Y=4,5,6\n",
        "shard = mysql://u:p%40@a:1,[::1]:2/db\nredis = rediss://u:p@[::1]:1/2\n",
        "index = by_city=profile:city,a.b\nwebhook-concurrency = 2\nring-secret-file = f\n",
        "cell-webhook = c=http://localhost/a\nwebhook-secret = whsec_" + "QUJD" * 8,
    ]
