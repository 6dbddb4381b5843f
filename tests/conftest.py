"""Fixtures. Every server must exit cleanly on SIGTERM and leave a store that passes the audit.

`--store=sqlite|mariadb|mysql` picks the back end. On the last two, `serve` gives each server three
shards of its own, and tests marked `sqlite` are left out. There a test can also do this:

    shards = new_shards(2)                          # empty databases; each has a `url`
    one, two = serve(shards=shards), serve(shards=shards)
    shards[0].sql("SELECT body FROM schemaless_cells WHERE row_key = %s", "row")
    hailer("audit", *shard_flags(shards))           # or *one.store_flags, on any back end
"""

import asyncio
import contextlib
import importlib
import itertools
import os
import resource
import subprocess
import sys
import threading
from types import SimpleNamespace

import grpc
import pytest

pytest.register_assert_rewrite("clients", "harness")

from clients import EventStream, Http2, WebSocket  # noqa: E402
from harness import HAILER, ROOT, Server, run  # noqa: E402
from mysql_servers import FLAVORS, Host  # noqa: E402
from tokens import POLLED, Caller, as_service  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--store", choices=["sqlite", *FLAVORS], default="sqlite", help="back end")


def pytest_collection_modifyitems(config, items):
    if config.getoption("store") != "sqlite":
        unfit = [item for item in items if item.get_closest_marker("sqlite")]
        config.hook.pytest_deselected(items=unfit)
        items[:] = [item for item in items if item not in unfit]


def pytest_sessionstart():
    if not HAILER.is_file():
        raise pytest.UsageError(f"{HAILER} is missing: run make, or set HAILER")
    # A crowd takes a socket for each rider.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    # All traffic is for loopback, but curl, grpcio and websockets would honour a proxy.
    os.environ["no_proxy"] = "127.0.0.1,localhost"


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def hailer():
    """hailer("audit", "--data", folder) runs a command to its end."""
    return run


@pytest.fixture(scope="session")
def flavor(pytestconfig):
    chosen = pytestconfig.getoption("store")
    assert chosen in FLAVORS, "this test needs --store=mariadb or --store=mysql"
    return chosen


@pytest.fixture(scope="session")
def shared_host(flavor):
    """The database server that tests share, and so must not harm."""
    with Host(flavor) as host:
        yield host


@pytest.fixture
def new_shards(shared_host):
    return lambda count=3: [shared_host.create_shard() for _ in range(count)]


@pytest.fixture
def serve(request, tmp_path, cleanup):
    """serve("--driver-ttl", "1s") starts a server with a store of its own, or on `shards`."""
    numbers = itertools.count()
    is_sharded = request.config.getoption("store") != "sqlite"

    def start(*flags, data=None, shards=(), env=None):
        if is_sharded and not shards:
            shards = request.getfixturevalue("new_shards")()
        server = Server(data or tmp_path / f"data-{next(numbers)}", flags, env, shards)
        cleanup.callback(server.finish)
        server.start()
        return server

    return start


@pytest.fixture
def server(serve):
    """A server on which nothing expires while a test runs."""
    return serve("--driver-ttl", "120s", "--offer-timeout", "120s")


@pytest.fixture
def service(serve):
    """The same with a secret, as a service calls it. It has as_rider() and as_driver()."""
    return as_service(serve(*POLLED))


@pytest.fixture(scope="session")
def proto(tmp_path_factory):
    """Messages and the stub, generated from the .proto file that we ship."""
    out = tmp_path_factory.mktemp("stubs")
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'proto'}"]
    outputs = [f"--python_out={out}", f"--grpc_python_out={out}"]
    subprocess.run([*protoc, *outputs, ROOT / "proto/location.proto"], check=True)
    sys.path.append(str(out))
    messages = importlib.import_module("location_pb2")
    return SimpleNamespace(
        Ping=messages.DriverLocationRequest,
        Batch=messages.BatchDriverLocationRequest,
        Response=messages.DriverLocationResponse,
        Stub=importlib.import_module("location_pb2_grpc").LocationIngestionServiceStub,
    )


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(f"127.0.0.1:{server.port}") as opened:
        yield opened


@pytest.fixture
def stub(proto, channel):
    return proto.Stub(channel)


@pytest.fixture
def http2(server):
    with contextlib.closing(Http2(server.port)) as connection:
        yield connection


@pytest.fixture(scope="session")
def socket_loop():
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    yield loop
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture
def websocket(socket_loop, cleanup):
    """websocket(server, "/driver?id=d") opens a socket. A Caller shows its token as a page does."""

    def connect(server, path, **options):
        if isinstance(server, Caller):
            options["subprotocols"] = ["hailer", f"bearer.{server.token}"]
        opened = WebSocket(socket_loop, f"ws://127.0.0.1:{server.port}{path}", **options)
        return cleanup.enter_context(contextlib.closing(opened))

    return connect


@pytest.fixture
def events(cleanup):
    """events(server) follows the event stream, from now or from a given event id."""

    def follow(server, last_event_id=None):
        return cleanup.enter_context(contextlib.closing(EventStream(server, last_event_id)))

    return follow
