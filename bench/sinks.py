"""The sinks, with Hailer, its relay, Kafka and OpenSearch or SeaweedFS all on this machine."""

import contextlib
import re
import statistics
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from typing import TYPE_CHECKING

import cells
import world
from harness import HAILER, MB, Case, Hailer, Scale, Server, require, wait_until
from relay import KIND, Relay, kafka_broker
from report import Figure
from store import p99
from wire import Http, get, post

if TYPE_CHECKING:
    from kafka_servers import Broker

TOPIC = "cells"
TRIPS_PER_SECOND = 100
PROBE_SECONDS = 0.05


class Sink(Server):
    def __init__(self, kind: str, broker: "Broker", *flags: str) -> None:
        super().__init__(f"the {kind} sink")
        self.arguments = ["sink", kind, "--kafka", broker.address, "--topic", TOPIC, *flags]

    def start(self) -> None:
        ready = r"listening on http://[\d.]+:(\d+),"
        self.port = int(self.spawn([str(HAILER), *self.arguments], ready)[1])

    def await_records(self, count: int) -> None:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def has_all() -> bool:
            time.sleep(0.02)
            with direct.open(f"http://127.0.0.1:{self.port}/metrics") as reply:
                (done,) = re.findall(
                    rb"(?m)^hailer_sink_committed_records_total (.*)", reply.read()
                )
            return float(done) >= count

        wait_until(has_all, f"{self.name} to catch up")


@contextlib.contextmanager
def city(hailer: Hailer) -> Iterator[None]:
    command = [str(HAILER), "load", "--url", hailer.url, "--drivers", "2000", "--speedup", "500"]
    command += ["--rate", str(TRIPS_PER_SECOND), "--duration", "1h"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as load:
        try:
            yield
            require(load.poll() is None, "hailer load ended early")
        finally:
            load.kill()


def delays_until_found(http: Http, rider: str, count: int) -> list[float]:
    """Books a trip and searches for the rider's, in turn, until each has been found."""
    lat, lng = world.ISTANBUL
    booking = {"rider_uuid": rider, "pickup_location": {"latitude": lat, "longitude": lng}}
    book = post("/v1/dispatch/trips", booking)
    search = get(f"/v1/dispatch/search?rider_uuid={rider}&limit=200")
    sought: dict[str, float] = {}
    delays: list[float] = []
    while len(delays) < count:
        turn = time.monotonic()
        if len(delays) + len(sought) < count:
            sought[http.json([book])[0]["trip_uuid"]] = turn
        for trip in http.json([search])[0]["trips"]:
            if trip["trip_uuid"] in sought:
                delays.append(time.monotonic() - sought.pop(trip["trip_uuid"]))
        require(turn - min(sought.values(), default=turn) < 60, "a trip was never found")
        time.sleep(max(0, turn + PROBE_SECONDS - time.monotonic()))
    return delays


def searchable(scale: Scale) -> Iterator[Figure]:
    """From sending a booking until GET /v1/dispatch/search finds it, asked every 50 ms, while a
    city rides 100 trips a second. OpenSearch first has 15 s to warm up."""
    with kafka_broker() as broker:
        from sink_servers import OpenSearch

        with (
            OpenSearch(jvm=["-Xms1g", "-Xmx1g"]) as search,
            Hailer(*search.flags) as hailer,
            Sink("opensearch", broker, *search.flags) as sink,
        ):
            hailer.flags = ()  # They are the relay's too.
            with Relay(hailer, broker, TOPIC), city(hailer):
                sink.await_records(1)
                http = Http(hailer)
                delays_until_found(http, "warm-up", scale(300, 20))
                delays = delays_until_found(http, "probe", scale(400, 20))
            yield Figure("Booking to searchable, p50", statistics.median(delays), "s")
            yield Figure("  p99", p99(delays), "s", at_most=2)
            yield Figure("  longest", max(delays), "s")
            yield Figure("Peak memory of the sink", sink.rss_bytes(peak=True) / MB, "MB")


def archive(scale: Scale) -> Iterator[Figure]:
    """A backlog of 1,000,000 cells of 300 B goes from Kafka to S3, and then into a new SQLite
    store, with its audit."""
    count = scale(1_000_000, 20_000)
    with kafka_broker() as broker, Hailer() as hailer:
        from sink_servers import S3

        with S3() as s3:  # It starts first, since it is slow for its first 15 s.
            cells.write_batches(hailer, KIND, count)
            with Relay(hailer, broker, TOPIC) as relay:
                relay.await_cells(count)

            flags = [*s3.flags("cells"), *s3.key_flags]
            start = time.monotonic()
            with Sink("s3", broker, *flags, "--archive-interval", "2s") as sink:
                sink.await_records(count)
                yield Figure("Archived", count / (time.monotonic() - start), "/s")
                yield Figure("  CPU per cell", sink.cpu_seconds() / count * 1e6, "µs")
                yield Figure("  peak memory", sink.rss_bytes(peak=True) / MB, "MB")

            restore = [str(HAILER), "store", "restore", *flags, "--data", f"{hailer.folder}/new"]
            start = time.monotonic()
            done = subprocess.run(restore, capture_output=True, text=True, check=False)
            require(done.returncode == 0 and f"restored {count} cells" in done.stdout, done.stderr)
            yield Figure("Restored", count / (time.monotonic() - start), "/s")


CASES: list[Case] = [searchable, archive]
