"""What hints cost a server at the planet's peak."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPException
from urllib.request import ProxyHandler, build_opener

from harness import MB, Case, Hailer, Scale, require
from planet import run_load
from report import Figure


def count_hints(hailer: Hailer, counts: list[int]) -> None:
    url = f"{hailer.url}/v1/dispatch/events?state=reposition"
    with suppress(OSError, HTTPException), build_opener(ProxyHandler({})).open(url) as stream:
        while piece := stream.read1():
            counts.append(piece.count(b"event:"))


def cost(scale: Scale, *flags: str) -> tuple[float, int, int]:
    """Cores, bytes of memory, and hints given."""
    counts: list[int] = []
    with Hailer(*flags) as hailer:
        threading.Thread(target=count_hints, args=[hailer, counts], daemon=True).start()
        _, first, last = run_load(
            hailer,
            scale(60, 3),
            drivers=scale(1_500_000, 30_000),
            cities=scale(300, 6),
            rate=scale(5200, 100),
        )
        cores = (last.cpu_ns - first.cpu_ns).total() / 1e9 / (last.seconds - first.seconds)
        return cores, hailer.rss_bytes(peak=True), sum(counts)


def share(scale: Scale) -> Iterator[Figure]:
    """A minute of the planet's peak without hints, then one in which the planner never lacks work,
    since a plan is due every second instead of every minute."""
    base_cores, base_bytes, _ = cost(scale, "--wait-worth", "0")
    cores, memory, hints = cost(scale, "--hint-interval", "1s")
    require(hints or scale.is_quick, "no hint was given")
    sides = {"with": cores, "without": base_cores}
    percent = 100 * (1 - base_cores / cores)
    yield Figure("Share of server CPU", percent, "%", at_most=10, sides=sides, sides_unit="cores")
    yield Figure("Hints given", hints)
    yield Figure("More memory at the peak", (memory - base_bytes) / MB, "MB")


CASES: list[Case] = [share]
