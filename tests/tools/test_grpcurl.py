"""grpcurl, with no .proto file."""

import json
import subprocess

import pytest

from harness import PATIENCE_S, ROOT, fix

SERVICE = "uber.dispatch.v1.LocationIngestionService"


@pytest.fixture
def grpcurl(tmp_path):
    def run(server, *words, flags=(), fails=False):
        program = [ROOT / ".deps/bin/grpcurl", "-plaintext", *flags]
        done = subprocess.run(
            [*program, f"127.0.0.1:{server.port}", *words],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
            check=False,
        )
        assert (done.returncode != 0) == fails, done.stderr
        return done.stderr if fails else done.stdout

    return run


def test_without_a_secret(server, grpcurl):
    assert grpcurl(server, "list").split() == ["grpc.health.v1.Health", SERVICE]
    assert "rpc BatchDriverLocations" in grpcurl(server, "describe")
    message = grpcurl(server, "describe", "uber.dispatch.v1.DriverLocationRequest")
    assert "int64 timestamp_epoch_ms = 9;" in message
    assert "Symbol not found" in grpcurl(server, "describe", "no.Such", fails=True)
    assert json.loads(grpcurl(server, "grpc.health.v1.Health/Check")) == {"status": "SERVING"}

    reply = grpcurl(server, f"{SERVICE}/PushDriverLocation", flags=["-d", json.dumps(fix("d1"))])
    assert json.loads(reply)["acknowledged"]
    assert server.driver("d1")


def test_with_a_secret(serve, hailer, grpcurl):
    secret = {"HAILER_SECRET": "s" * 32}
    server = serve(env=secret)
    assert "Unauthenticated" in grpcurl(server, "list", fails=True)
    health = ["-import-path", ROOT / "proto", "-proto", "health.proto"]
    assert "SERVING" in grpcurl(server, "grpc.health.v1.Health/Check", flags=health)

    token = hailer("token", "--role", "driver", "--sub", "d1", env=secret).stdout.strip()
    as_d1 = ["-H", f"Authorization: Bearer {token}"]
    assert SERVICE in grpcurl(server, "list", flags=as_d1)
    push = f"{SERVICE}/PushDriverLocation"
    assert "true" in grpcurl(server, push, flags=[*as_d1, "-d", json.dumps(fix("d1"))])
    refusal = grpcurl(server, push, flags=[*as_d1, "-d", json.dumps(fix("d2"))], fails=True)
    assert "PermissionDenied" in refusal
