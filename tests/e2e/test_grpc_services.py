"""gRPC's health and reflection. tests/tools/test_grpcurl.py has a whole client use them."""

import queue

import grpc
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from harness import PATIENCE_S
from test_grpc import HEADERS, SERVICE, framed

CHECK = "/grpc.health.v1.Health/Check"
REFLECT = "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo"
SERVING = b"\x08\x01"
BY_FILENAME, BY_SYMBOL, LIST_SERVICES = 3, 4, 7
FILE_RESPONSE, ERROR_RESPONSE = 4, 7


def field(number, text):
    return bytes([number << 3 | 2, len(text)]) + text.encode()


def fields(message):
    """The strings and messages in `message`, by number."""
    parsed = {}
    while message:
        number, length, shift, at = message[0] >> 3, 0, 0, 1
        while True:
            length |= (message[at] & 0x7F) << shift
            shift, at = shift + 7, at + 1
            if message[at - 1] < 0x80:
                break
        parsed[number], message = message[at : at + length], message[at + length :]
    return parsed


def test_health(channel):
    check = channel.unary_unary(CHECK)
    assert check(b"", PATIENCE_S) == check(field(1, SERVICE[1:]), PATIENCE_S) == SERVING
    for request, code in [
        (field(1, "no.Such"), grpc.StatusCode.NOT_FOUND),
        (field(1, "uber.dispatch.v1.DriverLocationRequest"), grpc.StatusCode.NOT_FOUND),
        (b"\x0a\x05a", grpc.StatusCode.INVALID_ARGUMENT),
    ]:
        with pytest.raises(grpc.RpcError) as refusal:
            check(request, PATIENCE_S)
        assert refusal.value.code() == code


@pytest.mark.parametrize("path", [REFLECT, REFLECT.replace("v1", "v1alpha")])
def test_reflection_answers_each_question_as_it_comes(channel, path):
    questions = queue.SimpleQueue()
    answers = channel.stream_stream(path)(iter(questions.get, None), PATIENCE_S)

    def file_for(number, name):
        questions.put(field(number, name))
        answer = fields(next(answers))
        assert answer[2] == field(number, name)
        if ERROR_RESPONSE in answer:
            return None
        return FileDescriptorProto.FromString(fields(answer[FILE_RESPONSE])[1]).name

    try:
        assert file_for(BY_FILENAME, "location.proto") == "location.proto"
        assert file_for(BY_FILENAME, "../location.proto") is None
        assert file_for(BY_SYMBOL, "grpc.health.v1.Health.Check") == "health.proto"
        for symbol in ("DriverLocationRequest.DriverStatus", "DriverLocationResponse.rejected"):
            assert file_for(BY_SYMBOL, f"uber.dispatch.v1.{symbol}") == "location.proto"
        for symbol in ("", ".", ".Driver", ".DriverLocationRequest.", "0.DriverLocationRequest"):
            assert file_for(BY_SYMBOL, f"uber.dispatch.v1{symbol}") is None
    finally:
        questions.put(None)
    assert list(answers) == []
    assert answers.code() == grpc.StatusCode.OK


def test_questions_may_be_framed_in_any_way(http2):
    question = framed(field(LIST_SERVICES, ""))
    one = http2.reply(http2.send("POST", REFLECT, [question], HEADERS))
    assert SERVICE[1:].encode() in one.body
    wire = question * 40
    for size in (1, 3, 7, 10, len(wire)):
        frames = [wire[at : at + size] for at in range(0, len(wire), size)]
        reply = http2.reply(http2.send("POST", REFLECT, frames, HEADERS))
        assert (reply.grpc_status, reply.body) == (0, one.body * 40)

    # What was answered stands, and the trailers say what then went wrong.
    for fault, status in [(framed(b"\x3a\x05"), 3), (question[:-1], 13), (b"\1\0\0\0\0", 12)]:
        reply = http2.reply(http2.send("POST", REFLECT, [question + fault], HEADERS))
        assert (reply.grpc_status, reply.body) == (status, one.body)
        assert reply.trailers["grpc-message"]
