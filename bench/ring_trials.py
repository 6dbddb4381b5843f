"""The cases of ring.py that harm a ring, in the lab of scripts/ring_lab.py."""

import itertools
import random
import time
from collections import Counter
from collections.abc import Callable

from harness import wait_until
from report import Figure
from ring_client import DEADLINE_S, Traffic
from ring_lab import Lab, borders
from ring_network import isolated

PLACES = list(itertools.islice(borders(), 20))
RIDES_PER_S, SEARCHES_PER_S = 5, 40
RIDE = ("accept", "arrive", "start")


@isolated
def take_over(has_redis: bool, drivers_per_area: int) -> list[Figure]:
    name = "With Redis" if has_redis else "Without"
    with Lab("--driver-ttl", "60s", has_redis=has_redis) as lab:
        victim, *rest = lab.nodes
        areas = list(itertools.islice(lab.inland(victim), 10))
        fleets = {at: [f"d{a}-{n}" for n in range(drivers_per_area)] for a, at in enumerate(areas)}
        riding, waiting = {}, {}
        for at, fleet in fleets.items():
            lab.front.ping(fleet, at)
            for _ in range(3):
                trip = lab.front.book("rider", at)
                riding[trip] = lab.front.await_offer(trip)
                lab.front.step(trip, riding[trip], *RIDE)
                waiting[lab.front.book("rider", at, vehicle_category="VAN")] = at
        free = {at: set(fleet) - set(riding.values()) for at, fleet in fleets.items()}

        def share_found() -> float:
            found = [len(n.search(at)[0] & free[at]) for n in rest for at in areas]
            return 100 * sum(found) / len(rest) / sum(map(len, free.values()))

        time.sleep(1)
        start = time.monotonic()
        victim.kill()
        wait_until(lambda: all(victim.address not in node.members() for node in rest), "an heir")
        owned_s = time.monotonic() - start
        share = share_found()
        if not has_redis:
            for at, fleet in fleets.items():
                rest[0].ping(fleet, at)
        wait_until(lambda: share_found() == 100, "the supply")
        supplied_s = time.monotonic() - start

        for n, at in enumerate(waiting.values()):
            rest[0].ping([f"van-{n}"], at, vehicle_category="VAN")
        for trip in waiting:
            riding[trip] = rest[0].await_offer(trip)
            rest[1].step(trip, riding[trip], *RIDE)
        for trip, driver in riding.items():
            rest[0].step(trip, driver, "complete")
        lab.settle(riding)
    how = "no ping" if has_redis else "one ping each"
    return [
        Figure(f"{name}: a new owner", owned_s, "s", at_most=3),
        Figure("  drivers found by the first searches then", share, "%"),
        Figure(f"  all found, after {how}", supplied_s, "s", at_most=3 if has_redis else None),
        Figure("  open trips that went on to their bill", len(riding), at_least=60),
    ]


def verdict(traffic: Traffic, per_million: float) -> list[Figure]:
    count, failures = len(traffic.outcomes), traffic.failures()
    retried = sum(bool(outcome.troubles) for outcome in traffic.outcomes)
    note = f"{len(failures)} of {count:,} failed; {retried:,} were retried"
    for failure in failures[:20]:
        print(" ", failure)
    return [
        Figure(
            f"Requests per million that fail in {DEADLINE_S} s",
            1e6 * len(failures) / count,
            at_most=per_million,
            note=note,
        ),
        Figure("The slowest", max(outcome.seconds for outcome in traffic.outcomes), "s"),
        Figure("Searches that were partial", traffic.partial_searches),
        Figure("Trips, each billed once, with a clean audit", len(traffic.trips)),
    ]


@isolated
def rolling_restart(rounds: int) -> list[Figure]:
    with Lab() as lab:
        with Traffic(lab.front, PLACES, 4 * RIDES_PER_S, 4 * SEARCHES_PER_S) as traffic:
            for _ in range(rounds):
                time.sleep(1)
                lab.restart_in_turn()
        lab.settle(traffic.trips)
    return [Figure("Restarts", rounds * len(lab.nodes)), *verdict(traffic, 0)]


def harm(lab: Lab, rng: random.Random) -> str:
    """Makes one fault, and ends it after a while. Returns its name."""
    node, other, *_ = rng.sample(lab.nodes, 2)
    faults: dict[str, tuple[Callable[[], None], Callable[[], None]]] = {
        "kill": (node.kill, node.start),
        "pause": (node.pause, node.resume),
        "split 2/3": (lambda: lab.split([node, other]), lab.mend),
        "deaf": (lambda: lab.deafen(node, lab.others(node)), lab.mend),
        "one link": (lambda: lab.deafen(node, [other]), lab.mend),
        "unplugged": (lambda: lab.unplug(node), lab.mend),
        "no store": (lambda: lab.cut_from_store(node), lab.mend),
        "no Redis": (lab.redis.kill, lab.redis.start),
    }
    name = rng.choice(list(faults))
    begin, end = faults[name]
    begin()
    time.sleep(rng.uniform(1, 8))
    end()
    return name


@isolated
def chaos(seconds: int, seed: int) -> list[Figure]:
    rng, faults = random.Random(seed), Counter[str]()
    with Lab(nodes=5) as lab:
        with Traffic(lab.front, PLACES, RIDES_PER_S, SEARCHES_PER_S) as traffic:
            end = time.monotonic() + seconds
            while time.monotonic() < end:
                faults[harm(lab, rng)] += 1
                time.sleep(rng.uniform(0.5, 3))
        lab.await_whole()
        lab.settle(traffic.trips)
    note = ", ".join(f"{name} {count}" for name, count in faults.most_common())
    return [Figure("Faults", faults.total(), note=note), *verdict(traffic, 100)]
