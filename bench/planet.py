"""The whole planet's peak on one server, with the load generator beside it."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from generator import Generator, last_cell
from harness import MB, Case, Hailer, Scale
from report import Figure

PING_INTERVAL_SECONDS = 4
# Requests arrive at random, so even a perfect run can fall this far short of the rate asked for.
SHARE_OF_RATE = 0.99


@dataclass
class Sample:
    seconds: float
    cpu_ns: Counter[str]
    cells: int


def sample(hailer: Hailer) -> Sample:
    return Sample(time.monotonic(), hailer.cpu_by_thread(), last_cell(hailer))


def run_load(hailer: Hailer, seconds: int, **sizes: int) -> tuple[Any, Sample, Sample]:
    """Returns the generator's summary, and a sample from either end of the load."""
    with Generator(hailer, seconds, **sizes) as generator:
        generator.await_first_booking()
        first = sample(hailer)
        time.sleep(seconds)
        last = sample(hailer)
        return generator.summary(), first, last


def peak(scale: Scale) -> Iterator[Figure]:
    """`hailer load` for two minutes: 1,500,000 drivers in 300 cities, and 5,200 requests a second
    that are each driven on to BILLED. Rates are those achieved; latencies run from when due."""
    drivers, rate = scale(1_500_000, 30_000), scale(5200, 100)
    with Hailer() as hailer:
        load, first, last = run_load(
            hailer, scale(120, 3), drivers=drivers, cities=scale(300, 6), rate=rate
        )
        seconds = last.seconds - first.seconds
        achieved, latency = load["per_second"], load["latency_ms"]
        yield Figure("Pings", achieved["pings"], "/s", drivers / PING_INTERVAL_SECONDS)
        yield Figure("Ping batch, p99", latency["ping_batch"]["p99"], "ms", at_most=50)
        yield Figure("Requests", achieved["booked"], "/s", rate * SHARE_OF_RATE)
        yield Figure("Request to durable offer, p50", latency["offer"]["p50"], "ms", at_most=20)
        yield Figure("Request to durable offer, p99", latency["offer"]["p99"], "ms", at_most=150)
        yield Figure("Cells synced", (last.cells - first.cells) / seconds, "/s", 30_000)
        unbilled = load["requests"] - load["billed"]
        yield Figure("Trips not billed", unbilled, at_most=0, note=f"of {load['requests']:,}")
        shed = load["shed_bookings"] + load["shed_steps"]
        yield Figure("Calls shed", shed, at_most=0)
        examples = "; ".join(error["example"] for error in load["errors"])
        yield Figure("Errors", sum(e["count"] for e in load["errors"]), at_most=0, note=examples)

        spent = last.cpu_ns - first.cpu_ns
        yield Figure("Server CPU", spent.total() / 1e9 / seconds, "cores")
        for thread, nanoseconds in spent.most_common():
            yield Figure(f"  threads named {thread}", nanoseconds / 1e9 / seconds, "cores")
        yield Figure("Generator CPU", load["generator_cores"], "cores")
        yield Figure("Server memory at its peak", hailer.rss_bytes(peak=True) / MB, "MB")

        hailer.kill()
        start = time.monotonic()
        hailer.audit()
        yield Figure("A clean `hailer audit` after kill -9", time.monotonic() - start, "s")


CASES: list[Case] = [peak]
