"""One round's assignment, beside SciPy's two solvers on the very same costs."""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any

from harness import HAILER, Case, Scale, require
from report import Figure

if find_spec("scipy"):  # The other parts run without it.
    import numpy as np
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching
    from scipy.spatial.distance import cdist

SOLVER = HAILER.with_name("bench_solver")
REPEATS = 3
CITY_SIDE_M = 20_000
MS_PER_M = 156  # The default detour at the default speed.
SHORTLIST = 32

Array = Any


def etas(scale: Scale, rider_spread_m: float, driver_spread_m: float) -> Array:
    """Milliseconds from each driver to each rider. Both thin out from the centre by their spread,
    or with none are even over the city. A driver's heading costs up to 30 s."""
    require(find_spec("scipy"), "SciPy is missing: run make bench")
    rng = np.random.default_rng(1)

    def scatter(count: int, spread_m: float) -> Array:
        if spread_m:
            return rng.normal(0, spread_m, (count, 2))
        return rng.uniform(0, CITY_SIDE_M, (count, 2))

    riders = scatter(scale(1000, 100), rider_spread_m)
    straight = cdist(riders, scatter(scale(5000, 500), driver_spread_m))
    return np.ceil(straight * MS_PER_M + rng.uniform(1, 30_000, straight.shape))


def shortlisted(costs: Array) -> Array:
    """Rules out all but each rider's best drivers."""
    cut = np.partition(costs, SHORTLIST - 1, axis=1)[:, [SHORTLIST - 1]]
    return np.where(costs <= cut, costs, np.inf)


def by_hailer(sparse: Array) -> tuple[float, Array]:
    require(SOLVER.exists(), f"{SOLVER} is missing: run make bench")
    edges = np.column_stack([sparse.indices, sparse.data]).ravel()
    words = np.concatenate([sparse.shape, np.diff(sparse.indptr), edges]).astype(np.uint32)
    run = subprocess.run([SOLVER], input=words.tobytes(), capture_output=True, check=True)
    seconds, *drivers = run.stdout.split()
    return float(seconds), np.array([int(driver) for driver in drivers])


def by_scipy(solve: Callable[[Array], Array], costs: Array) -> tuple[float, Array]:
    spent = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        _, drivers = solve(costs)
        spent.append(time.perf_counter() - start)
    return statistics.median(spent), drivers


def compare(name: str, costs: Array) -> Iterator[Figure]:
    """Each solver is handed the form that it takes, so no conversion is timed."""
    sparse = csr_matrix(np.where(np.isfinite(costs), costs, 0))
    results = {
        "Hailer": by_hailer(sparse),
        "SciPy dense": by_scipy(linear_sum_assignment, costs),
        "SciPy sparse": by_scipy(min_weight_full_bipartite_matching, sparse),
    }
    totals = set()
    for solver, (_, drivers) in results.items():
        require(len(set(drivers) - {-1}) == len(costs), f"{name}: {solver} left a rider out")
        totals.add(costs[np.arange(len(costs)), drivers].sum())
    require(len(totals) == 1, f"{name}: the optima differ: {totals}")

    spent = {solver: seconds * 1e3 for solver, (seconds, _) in results.items()}
    ours, *theirs = spent.values()
    yield Figure(name, ours, "ms", at_most=10, note=f"mean ETA {totals.pop() / len(costs):,.0f} ms")
    yield Figure(
        "  against SciPy's faster", min(theirs) / ours, "x", 2, sides=spent, sides_unit="ms"
    )


def shortlists(scale: Scale) -> Iterator[Figure]:
    """1,000 riders, each with their best 32 of 5,000 drivers: more pairs than a server's round
    ever holds. All three solvers must reach the same total."""
    yield from compare("Even city", shortlisted(etas(scale, 0, 0)))
    yield from compare("Riders nearer the centre", shortlisted(etas(scale, 2000, 4000)))


def all_pairs(scale: Scale) -> Iterator[Figure]:
    """The same, with all 5,000,000 pairs allowed."""
    yield from compare("Even city", etas(scale, 0, 0))
    yield from compare("Riders nearer the centre", etas(scale, 2000, 4000))


def shortage(scale: Scale) -> Iterator[Figure]:
    """All pairs again, where riders must reach past hundreds of taken drivers. A server cuts such
    a crowd into rounds of 12,000 pairs; here it is solved whole."""
    yield from compare("Three riders to a driver at the centre", etas(scale, 2000, 8000))


CASES: list[Case] = [shortlists, all_pairs, shortage]
