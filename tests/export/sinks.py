"""OpenSearch, S3 and the sinks that fill them. DuckDB reads the archive's objects as they are."""

import http.server
import itertools
import json
import subprocess
import threading
import uuid

import pytest

from harness import ROOT, eventually, run
from sink_servers import S3, OpenSearch, fetch

SEARCH = "/v1/dispatch/search"
LARGEST_BODY = 1 << 20
NOON_MS = 1801396800000  # 2027-01-31T12:00:00Z
DAY_MS = 86_400_000

# A killed sink then gives up its partitions in two seconds, and not in ten.
HASTY = ["--kafka-property", "session.timeout.ms=2000;heartbeat.interval.ms=200"]

NUMBERS = itertools.count(1)


def trip_id(booked_ms=NOON_MS):
    return f"trip_{uuid.UUID(int=booked_ms << 80 | 7 << 76 | 1 << 63 | next(NUMBERS))}"


def record(row, column, ref, body, **members):
    """A Kafka record, as the relay would make it."""
    key = {"row_key": row, "column_name": column, "ref_key": ref}
    stamps = {"created_at_epoch_ms": NOON_MS, "shard": 0, "added_id": next(NUMBERS)}
    cell = {**key, "body": body, "is_deleted": False, **stamps, **members}
    return row.encode(), json.dumps(cell, separators=(",", ":")).encode()


def feed(server):
    """Every cell, as the bytes that the server gives, less its place in the feed."""
    cells = []
    for shard in server.get("/v1/shards").json()["shards"]:
        after = 0
        while after is not None:
            page = server.get(f"/v1/shards/{shard['shard']}/cells", after=after, limit=10_000)
            pieces = page.body.split(b'{"row_key":')[1:]
            cells += [piece.rpartition(b',"shard":')[0] for piece in pieces]
            after = json.loads(page.body[page.body.rindex(b":") + 1 : -1])
    return cells


def await_committed(sink, count):
    try:
        eventually(lambda: sink.metric("hailer_sink_committed_records_total") >= count)
    except AssertionError:
        figures = sink.get("/metrics").body.decode()
        raise AssertionError(f"fewer than {count} committed:\n{figures}{sink.log}") from None


class Index:
    """One test's own index."""

    def __init__(self, opensearch, start_sink):
        self.opensearch = opensearch
        self.name = f"trips-{next(NUMBERS)}"
        self.flags = [*opensearch.flags, "--opensearch-index", self.name]
        self._start_sink = start_sink

    def sink(self, *flags, env=None):
        return self._start_sink("opensearch", *self.flags, *flags, env=env)

    def document(self, trip):
        return self.opensearch.call("GET", f"/{self.name}/_doc/{trip}").get("_source")

    def refresh(self):
        self.opensearch.call("POST", f"/{self.name}/_refresh")


class Archive:
    """One test's own prefix."""

    def __init__(self, s3, start_sink, folder):
        self.s3 = s3
        self.folder = folder
        self.prefix = f"{next(NUMBERS)}/a&b's <ü+=>"
        self.flags = s3.flags(self.prefix)
        self._start_sink = start_sink

    def sink(self, *flags, env=S3.variables):
        return self._start_sink("s3", *self.flags, "--archive-interval", "100ms", *flags, env=env)

    def restore(self, *flags):
        return run("store", "restore", *self.flags, *flags, env=S3.variables)

    def put(self, name, lines):
        packed = subprocess.run(["zstd"], input=b"\n".join(lines), capture_output=True, check=True)
        assert self.s3.put(f"{self.prefix}/{name}", packed.stdout)

    def sql(self, query):
        """DuckDB's rows. `lines` has every line, and `cells` each cell once."""
        self.s3.download(self.prefix, self.folder)
        script = f"""
            SET autoinstall_known_extensions = false;
            CREATE VIEW lines AS FROM read_json('{self.folder}/*/*.jsonl.zst', columns = {{
              row_key: 'VARCHAR', column_name: 'VARCHAR', ref_key: 'BIGINT', body: 'JSON',
              body_text: 'VARCHAR', is_deleted: 'BOOLEAN', created_at_epoch_ms: 'BIGINT'}});
            CREATE VIEW cells AS SELECT DISTINCT ON (row_key, column_name, ref_key) * FROM lines;
            {query}"""
        command = [ROOT / ".deps/conda/duckdb/bin/duckdb", "-jsonlines", "-c", script]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return [tuple(json.loads(row).values()) for row in done.stdout.splitlines()]


class Gate(http.server.ThreadingHTTPServer):
    """Stands before a real server, and shows each request to `intercept` first.

    That may answer it, with (status, body), or return None to let it through.
    """

    def __init__(self, behind):
        super().__init__(("127.0.0.1", 0), Gatekeeper)
        self.behind = behind
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.intercept = lambda request: None

    def handle_error(self, *_):
        """A killed sink hangs up."""


class Gatekeeper(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def forward(self, body=None):
        headers = {name: value for name, value in self.headers.items() if name != "Expect"}
        body = self.body if body is None else body
        headers["Content-Length"] = str(len(body))
        return fetch(self.server.behind.port, self.command, self.path, body, headers)

    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, body = self.server.intercept(self) or self.forward()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = do_POST = answer

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def opensearch(s3):
    """S3 starts first, so that its slow first seconds pass meanwhile."""
    with OpenSearch() as server:
        yield server


@pytest.fixture(scope="session")
def s3():
    with S3() as server:
        yield server


@pytest.fixture
def gate(cleanup):
    """gate(opensearch) puts a Gate before a server."""

    def build(behind):
        built = cleanup.enter_context(Gate(behind))
        threading.Thread(target=built.serve_forever, args=(0.01,), daemon=True).start()
        cleanup.callback(built.shutdown)
        return built

    return build


@pytest.fixture
def start_sink(request):
    """It asks for Kafka only when called, since a restore needs none."""

    def start(kind, *flags, env):
        topic, daemon = request.getfixturevalue("topic"), request.getfixturevalue("daemon")
        own = ["--group", f"{kind}-{topic.name}", *HASTY]
        return daemon("sink", kind, *topic.flags, *own, *flags, env=env)

    return start


@pytest.fixture
def index(opensearch, start_sink):
    return Index(opensearch, start_sink)


@pytest.fixture
def archive(s3, start_sink, tmp_path):
    return Archive(s3, start_sink, tmp_path / "archive")
