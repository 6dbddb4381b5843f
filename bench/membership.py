"""The membership protocol at sizes that no one machine could run, on virtual time."""

import statistics
import subprocess
from collections import defaultdict
from collections.abc import Iterator

from harness import HAILER, Case, Scale, require
from report import Figure

PROGRAM = "bench_membership"
LOSS_PERCENT = 5


def run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    require(done.returncode == 0, f"{command[0]} failed: {(done.stdout + done.stderr)[-500:]}")
    return done.stdout


def simulate(members: int, quiet_seconds: int, deaths: int) -> dict[str, list[float]]:
    """Builds bench/membership.c beside the server, and returns all that it printed of each name."""
    run("cmake", "--build", HAILER.parent, "--target", PROGRAM)
    output = run(HAILER.parent / PROGRAM, members, LOSS_PERCENT, quiet_seconds, deaths)
    values = defaultdict(list)
    for name, value in map(str.split, output.splitlines()):
        values[name].append(float(value))
    return values


def agreement(members: int, deaths_ms: list[float], at_most: float | None = None) -> Figure:
    note = f"the worst of {len(deaths_ms)}; median {statistics.median(deaths_ms) / 1000:.1f} s"
    name = f"{members:,} agree on a death"
    return Figure(name, max(deaths_ms) / 1000, "s", at_most=at_most, note=note)


def hour(scale: Scale) -> Iterator[Figure]:
    """300 simulated members at 5% loss: an hour in peace, then 20 deaths one by one."""
    members = scale(300, 50)
    got = simulate(members, scale(3600, 60), scale(20, 3))
    yield Figure(f"{members} join at once and agree", got["join_ms"][0] / 1000, "s")
    yield agreement(members, got["death_ms"], at_most=5)
    yield Figure("False evictions", got["false_evictions"][0], at_most=0)
    note = f"{got['datagrams_per_s'][0]:.0f} datagrams/s"
    yield Figure("A member sends", got["bytes_per_s"][0] / 1000, "kB/s", note=note)


def thousand(scale: Scale) -> Iterator[Figure]:
    """1,000 simulated members at 5% loss join at once through one seed; then three die."""
    members = scale(1000, 100)
    got = simulate(members, 10, 3)
    yield Figure(f"{members:,} join at once and agree", got["join_ms"][0] / 1000, "s")
    yield agreement(members, got["death_ms"])
    yield Figure("False evictions", got["false_evictions"][0], at_most=0)


CASES: list[Case] = [hour, thousand]
