"""gRPC as a transport: through grpcio, and frame by frame through h2."""

import struct

import grpc
import pytest

from harness import HERE, PATIENCE_S, fix, ids, moved

SERVICE = "/uber.dispatch.v1.LocationIngestionService"
PUSH = f"{SERVICE}/PushDriverLocation"
HEADERS = {"content-type": "application/grpc", "te": "trailers"}


def framed(payload):
    return struct.pack(">BI", 0, len(payload)) + payload


@pytest.fixture
def ping_frame(proto):
    return lambda *arguments: framed(proto.Ping(**fix(*arguments)).SerializeToString())


def test_a_ping_is_acknowledged(server, stub, proto):
    reply = stub.PushDriverLocation(proto.Ping(**fix("d")), PATIENCE_S)
    assert reply.acknowledged
    assert reply.next_reporting_interval_seconds > 0
    assert ids(server.nearby()) == ["d"]


def test_a_ping_with_only_an_id_is_refused(server, stub, proto):
    call = stub.PushDriverLocation.future(proto.Ping(driver_uuid="d"), PATIENCE_S)
    assert call.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert server.driver("d") is None


@pytest.mark.parametrize("method", [f"{SERVICE}/Teleport", "/other.Service/PushDriverLocation"])
def test_an_unknown_method_is_unimplemented(channel, method):
    call = channel.unary_unary(method).future(b"", PATIENCE_S)
    assert call.code() == grpc.StatusCode.UNIMPLEMENTED


def test_a_refusal_has_well_formed_trailers(http2, ping_frame):
    reply = http2.reply(http2.send("POST", PUSH, [ping_frame("d", (91, 10))], HEADERS))
    assert reply.headers[":status"] == "200"
    assert reply.headers["content-type"].startswith("application/grpc")
    assert reply.grpc_status == 3
    assert "latitude" in (reply.trailers or reply.headers)["grpc-message"]
    assert reply.body == b""


def test_a_200_kb_batch(server, stub, proto):
    fixes = [fix(f"driver-{n:029}", moved(HERE, north=n / 4)) for n in range(4000)]
    message = proto.Batch(locations=fixes)
    assert message.ByteSize() > 200 * 1024
    assert stub.BatchDriverLocations(message, PATIENCE_S).acknowledged
    assert ids(server.nearby()) == ids(fixes)


def test_20000_calls_on_one_connection(server, http2, ping_frame):
    frames = [ping_frame(f"d{n}") for n in range(20)]
    for _ in range(1000):
        streams = [http2.send("POST", PUSH, [frame], HEADERS) for frame in frames]
        assert {http2.reply(stream).grpc_status for stream in streams} == {0}
    assert len(server.nearby()) == 20


def test_a_message_may_be_split_anywhere(server, http2, proto, ping_frame):
    size = len(ping_frame("d00"))
    for cut in range(1, size):
        frame = ping_frame(f"d{cut:02}")
        reply = http2.reply(http2.send("POST", PUSH, [frame[:cut], frame[cut:]], HEADERS))
        assert reply.trailers["grpc-status"] == "0"
        assert proto.Response.FromString(reply.body[5:]).acknowledged
    assert len(server.nearby()) == size - 1


def test_fields_from_a_newer_client_are_skipped(server, http2, ping_frame):
    varint_15, text_14 = b"\x78\x01", b"\x72\x02hi"
    frame = framed(varint_15 + ping_frame("d")[5:] + text_14)
    assert http2.reply(http2.send("POST", PUSH, [frame], HEADERS)).grpc_status == 0
    assert ids(server.nearby()) == ["d"]


def test_a_broken_message_fails_only_its_own_call(server, http2, ping_frame):
    good = ping_frame("d")
    for broken in (good[:3], good[:-1], framed(good[5:-1]), framed(b"\xff" * 12)):
        assert http2.reply(http2.send("POST", PUSH, [broken], HEADERS)).grpc_status != 0
    assert server.driver("d") is None
    assert http2.reply(http2.send("POST", PUSH, [good], HEADERS)).grpc_status == 0
