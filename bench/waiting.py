"""How long riders wait, by `hailer sim`, against nearest-first dispatch in the same run.

TRIPS names the file of New York's morning of 1 March 2013, for which the targets are set. Without
it a generated city stands in. Run as a script, this draws the curve of --wait-worth.
"""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import HAILER, Case, Scale, require
from report import Figure

TRIPS = os.environ.get("TRIPS")
FLEETS = [1500, 2000, 2600] if TRIPS else [700, 1000, 2000]
WORTHS = [0, 0.5, 1, 2, 5, 100]
DEFAULT_WORTH = 5
MEAN_WAIT_MAX, HALF_DEAF_WAIT_MAX, EMPTY_MAX = 0.33, 0.6, 1.25

Run = dict[str, Any]


def run_json(*command: object) -> Run:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    require(done.returncode == 0, f"{command[0]}: {done.stderr[-500:]}")
    found: Run = json.loads(done.stdout)
    return found


def sim(drivers: int, *flags: str) -> Run:
    source = [f"--trips={TRIPS}"] if TRIPS else []
    return run_json(HAILER, "sim", "--json", f"--drivers={drivers}", *source, *flags)


def ratio(name: str, key: str, ours: Run, nearest: Run, **target: float) -> Figure:
    figure = Figure(name, ours[key] / nearest[key], "x")
    figure.note = f"{ours[key]:g} against {nearest[key]:g}"
    if TRIPS:
        figure.at_least, figure.at_most = target.get("at_least"), target.get("at_most")
    return figure


def against_nearest(scale: Scale) -> Iterator[Figure]:
    """Default settings, over --policy nearest. Set TRIPS to the New York morning for the targets;
    without it the city is generated."""
    for drivers in FLEETS[: scale(len(FLEETS), 1)]:
        nearest = sim(drivers, "--policy=nearest")
        start = time.monotonic()
        ours = sim(drivers)
        seconds = time.monotonic() - start
        half = sim(drivers, "--follow-rate=0.5")
        mean = "wait_mean_seconds"
        yield ratio(f"{drivers:,} drivers: mean wait", mean, ours, nearest, at_most=MEAN_WAIT_MAX)
        yield ratio("  p95 wait", "wait_p95_seconds", ours, nearest, at_most=1)
        yield ratio("  served", "served", ours, nearest, at_least=1)
        yield ratio("  empty km a trip", "empty_km_per_trip", ours, nearest, at_most=EMPTY_MAX)
        yield ratio("  mean, half ignoring hints", mean, half, nearest, at_most=HALF_DEAF_WAIT_MAX)
        yield Figure("  time to simulate", seconds, "s", at_most=5)


def planning(scale: Scale) -> Iterator[Figure]:
    """The census and the planner alone, over a real supply: 1,500,000 drivers in 300 cities, half
    of them idle, and 5,200 requests a second for five virtual minutes."""
    sizes = scale(1_500_000, 30_000), scale(5200, 100), scale(300, 6)
    found = run_json(HAILER.with_name("bench_balance"), *sizes)
    yield Figure("CPU", found["slice_cores"] + found["request_cores"], "cores", at_most=0.1)
    yield Figure("A slice, p99", found["slice_p99_ms"], "ms")
    yield Figure("The longest slice", found["slice_max_ms"], "ms")
    yield Figure("Hints", found["hints_per_second"], "/s")


CASES: list[Case] = [against_nearest, planning]

COLOURS = ["#c45500", "#1565c0", "#0f8b8d"]
EMPTY_TICKS, WAIT_TICKS = [0.5, 0.75, 1, 1.25, 1.5], [0, 0.25, 0.5, 0.75, 1]


def across(empty: float) -> float:
    return 70 + 620 * (empty - EMPTY_TICKS[0]) / (EMPTY_TICKS[-1] - EMPTY_TICKS[0])


def down(wait: float) -> float:
    return 400 - 320 * wait


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" style="{style}">{words}</text>'


def draw_frame() -> Iterator[str]:
    left, right = across(EMPTY_TICKS[0]), across(EMPTY_TICKS[-1])
    yield '<rect width="720" height="460" fill="#fff"/>'
    yield text(24, 32, "Waiting against empty driving, by --wait-worth", "font-size:18px;fill:#111")
    yield text(24, 62, "mean wait, over nearest first's")
    yield text(380, 444, "empty distance, over nearest first's", "text-anchor:middle")
    top = down(MEAN_WAIT_MAX)
    yield f'<path d="M{left} {top:.0f}H{across(EMPTY_MAX)}V{down(0)}H{left}z" fill="#e6f4ea"/>'
    yield text(left + 8, down(0) - 8, "target")
    for wait, empty in zip(WAIT_TICKS, EMPTY_TICKS, strict=True):
        yield f'<path d="M{left} {down(wait)}H{right}" stroke="#0002"/>'
        yield text(left - 8, down(wait) + 4, f"{wait:g}", "text-anchor:end")
        yield text(across(empty), down(0) + 20, f"{empty:g}", "text-anchor:middle")


def draw_curve(place: int, drivers: int) -> Iterator[str]:
    nearest, colour = sim(drivers, "--policy=nearest"), COLOURS[place]
    points = []
    for worth in WORTHS:
        run = sim(drivers, f"--wait-worth={worth}")
        empty, wait = (run[k] / nearest[k] for k in ("empty_km_per_trip", "wait_mean_seconds"))
        print(f"{drivers} drivers, worth {worth:g}: wait {wait:.3f}x, empty {empty:.3f}x")
        x, y = across(empty), down(wait)
        points.append(f"{x:.0f},{y:.0f}")
        radius = 6 if worth == DEFAULT_WORTH else 3
        yield f'<circle cx="{x:.0f}" cy="{y:.0f}" r="{radius}" fill="{colour}"/>'
        if place == len(FLEETS) - 1:
            yield text(x - 6, y + 16, f"{worth:g}", f"fill:{colour};text-anchor:end")
    yield f'<polyline points="{" ".join(points)}" fill="none" stroke="{colour}" stroke-width="2"/>'
    yield text(560, 104 + 18 * place, f"{drivers:,} drivers", f"fill:{colour};font-weight:600")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("svg", type=Path, help="the file to write")
    svg = parser.parse_args().svg
    lines = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 460" fill="#59636e" '
        'font-family="system-ui, sans-serif" font-size="13">',
        *draw_frame(),
        text(560, 104 + 18 * len(FLEETS), "large dot: default"),
    ]
    for place, drivers in enumerate(FLEETS):
        lines += draw_curve(place, drivers)
    svg.write_text("\n".join([*lines, "</svg>\n"]))


if __name__ == "__main__":
    main()
