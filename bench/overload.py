"""Three times what the server can carry: what it still gets done, and how soon it recovers."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import world
from generator import Generator, ask_store, last_cell
from harness import BenchError, Case, Hailer, Scale, apart, require
from report import Figure, number
from wire import Http

SEARCHES_PER_REQUEST = 2
SPEEDUP = 600  # A trip then takes about a second, so that a short run reaches its steady state.
RAMP_SECONDS = 4
NORMAL_MS = 50
ISLAND = (30.0, -40.0)  # Far from every city, so that its one driver is the prober's.


@contextmanager
def loaded(scale: Scale, rate: float, seconds: int) -> Iterator[tuple[Hailer, Generator]]:
    """A fresh server on one core, and on the other a generator that has begun to book."""
    sizes = {"drivers": scale(100_000, 10_000), "cities": scale(20, 2), "speedup": SPEEDUP}
    searches = rate * SEARCHES_PER_REQUEST
    with (
        Hailer() as hailer,
        apart(hailer),
        Generator(hailer, seconds, rate=rate, searches=searches, **sizes) as generator,
    ):
        generator.await_first_booking()
        yield hailer, generator


def watch_load(hailer: Hailer, seconds: int) -> Callable[[], float]:
    """Lets the load run to its end. Returns what counts the bills a second after its ramp, since
    the counting takes time."""
    end = time.monotonic() + seconds
    time.sleep(RAMP_SECONDS)
    start, first = time.monotonic(), last_cell(hailer)
    time.sleep(end - start)
    last = last_cell(hailer)
    query = """SELECT count(*) FROM schemaless_cells
               WHERE added_id > ? AND added_id <= ? AND column_name = 'payment'"""
    return lambda: ask_store(hailer, query, first, last) / (end - start)


def bills_at_rising_rates(scale: Scale) -> Iterator[float]:
    """Up to the first rate that the server does not keep up with."""
    seconds, rate = RAMP_SECONDS + scale(6, 1), 2000.0
    while True:
        with loaded(scale, rate, seconds) as (hailer, _):
            billed = watch_load(hailer, seconds)()
        yield billed
        if billed < 0.9 * rate:
            return
        rate *= scale(125, 300) / 100


def is_normal(hailer: Hailer, http: Http) -> bool:
    """Whether a search, and then a booking up to its offer, are both served within NORMAL_MS."""
    world.put_on_map(hailer, world.drivers_at([ISLAND]))
    with suppress(BenchError):  # One of them was shed.
        start = time.monotonic()
        http.ask([world.nearby(ISLAND, 2000)])
        trips = world.book(http, [ISLAND])
        took_ms = (time.monotonic() - start) * 1000
        world.cancel(http, trips)
        return took_ms <= NORMAL_MS
    return False


def seconds_to_normal(hailer: Hailer, watch_seconds: int) -> float:
    """From now until the end of the last probe that was not normal."""
    http = Http(hailer)
    start = abnormal_until = time.monotonic()
    while time.monotonic() < start + watch_seconds:
        if not is_normal(hailer, http):
            abnormal_until = time.monotonic()
        time.sleep(0.05)
    return abnormal_until - start


def shed_percent(load: Any, shed: str, served: str) -> float:  # noqa: ANN401
    return float(100 * load[shed] / max(load[shed] + load[served], 1))


def threefold(scale: Scale) -> Iterator[Figure]:
    """The server is confined to one core, so that `hailer load` on the other can outrun it. With
    100,000 drivers and two searches for each request, the rate rises by quarters until the bills
    fall behind; the most bills a second are the peak. Then three times that is offered for 20 s,
    open-loop, and shed riders try twice more on top."""
    curve = list(bills_at_rising_rates(scale))
    peak = max(curve)
    require(peak > 0, "the server billed nothing")
    yield Figure("Peak, in trips billed", peak, "/s", note=", ".join(map(number, curve)))

    seconds = RAMP_SECONDS + scale(16, 1)
    with loaded(scale, 3 * peak, seconds) as (hailer, generator):
        count_bills = watch_load(hailer, seconds)
        recovery = seconds_to_normal(hailer, scale(5, 1))
        load, useful = generator.summary(), count_bills()

        yield Figure("Requests offered", load["requests"] / seconds / peak, "x", at_least=2.95)
        note = f"{useful:,.0f} billed a second"
        yield Figure("Useful throughput, of the peak", 100 * useful / peak, "%", 80, note=note)
        bookings = shed_percent(load, "shed_bookings", "booked")
        searches = shed_percent(load, "shed_searches", "searches")
        yield Figure("Searches shed", searches, "%", at_least=bookings)
        yield Figure("Bookings shed", bookings, "%")
        yield Figure("Steps shed", shed_percent(load, "shed_steps", "steps"), "%", at_most=bookings)
        for name, label in {"step": "Step", "ping_batch": "Ping batch"}.items():
            for percentile in ("p50", "p99"):
                yield Figure(f"{label}, {percentile}", load["latency_ms"][name][percentile], "ms")
        unbilled = load["booked"] - load["billed"]
        yield Figure("Trips not billed", unbilled, at_most=0, note=f"of {load['booked']:,} booked")
        errors = sum(error["count"] for error in load["errors"])
        yield Figure("Errors", errors, at_most=0, note=json.dumps(load["errors"]) if errors else "")
        note = f"a search and an offer within {NORMAL_MS} ms"
        yield Figure("From the last rider to normal latency", recovery, "s", at_most=2, note=note)
        yield Figure("Generator CPU", load["generator_cores"], "cores")

        hailer.kill()
        start = time.monotonic()
        hailer.audit()
        yield Figure("A clean `hailer audit`", time.monotonic() - start, "s")


CASES: list[Case] = [threefold]
