"""One city of phones, each on a WebSocket of its own."""

import json
import select
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

import world
from harness import MB, ROOT, Case, Hailer, Scale, allow_open_files, find_tool, require
from report import Figure
from wire import WebSocket

PING_INTERVAL_SECONDS = 4
TURN_SECONDS = 0.001


class Town:
    """Drivers who ping in turn, and riders who note what they are sent and when."""

    def __init__(self, hailer: Hailer, drivers: int, riders: int) -> None:
        self.drivers = world.drivers_at(world.scatter(drivers))
        self.phones = [WebSocket(hailer, f"/driver?id={driver.id}") for driver in self.drivers]
        self.riders: dict[int, WebSocket] = {}
        self.poller = select.epoll()
        for lat, lng in world.search_points(riders):
            rider = WebSocket(hailer, f"/rider?lat={lat:.6f}&lng={lng:.6f}&km=2")
            self.riders[rider.socket.fileno()] = rider
            self.poller.register(rider.socket, select.EPOLLIN)
        self.start = time.monotonic()
        self.pings = 0
        self.last_push = dict.fromkeys(self.riders, self.start)
        self.reset_counts()

    def reset_counts(self) -> None:
        self.pushes_by_tenth: Counter[int] = Counter()
        self.drivers_seen = 0
        self.longest_gap = 0.0

    def run(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (now := time.monotonic()) < end:
            while self.pings < (now - self.start) / PING_INTERVAL_SECONDS * len(self.drivers):
                turn = self.pings % len(self.drivers)
                self.phones[turn].send(WebSocket.frame(self.drivers[turn].drive().as_message()))
                self.pings += 1
            for descriptor, _ in self.poller.poll(0):
                self.take_pushes(descriptor)
            time.sleep(TURN_SECONDS)
        self.longest_gap = max(self.longest_gap, now - min(self.last_push.values()))

    def take_pushes(self, descriptor: int) -> None:
        rider = self.riders[descriptor]
        while True:
            self.drivers_seen += rider.reply().count(b'"driver"')
            now = time.monotonic()
            self.longest_gap = max(self.longest_gap, now - self.last_push[descriptor])
            self.last_push[descriptor] = now
            self.pushes_by_tenth[int(now * 10) % 10] += 1
            if rider.at == len(rider.input):
                return


def sockets(scale: Scale) -> Iterator[Figure]:
    """10,000 drivers who ping every 4 s, and 6,000 riders who are sent the cars within 2 km every
    second, for 20 s."""
    drivers, riders, seconds = scale(10_000, 1000), scale(6000, 600), scale(20, 2)
    allow_open_files(drivers + riders)
    with Hailer() as hailer:
        town = Town(hailer, drivers, riders)
        town.run(PING_INTERVAL_SECONDS + 1)
        town.reset_counts()
        cpu_seconds = hailer.cpu_of(lambda: town.run(seconds))
        pushes = town.pushes_by_tenth.total()
        yield Figure("Drivers that a rider sees", town.drivers_seen / pushes, note="about 67")
        yield Figure("Pushes", pushes / seconds, "/s")
        busiest = max(town.pushes_by_tenth.values()) / pushes * 100
        yield Figure("  in the busiest tenth of the second", busiest, "%")
        yield Figure("Longest gap between pushes", town.longest_gap, "s", at_most=1.1)
        yield Figure("Server CPU", cpu_seconds / seconds, "cores", at_most=0.15)
        yield Figure(
            "Server memory at its peak", hailer.rss_bytes(peak=True) / MB, "MB", at_most=100
        )


def run_k6(k6: str, hailer: Hailer, script: str, **settings: int) -> Any:  # noqa: ANN401
    """Returns the script's metrics. The figures, not k6's exit code, say if a threshold failed."""
    summary = hailer.folder / "k6.json"
    command = [k6, "run", "--no-usage-report", "--quiet", "--address=127.0.0.1:0"]
    command += [f"--env={name.upper()}={value}" for name, value in settings.items()]
    command += [f"--env=URL={hailer.url}", f"--summary-export={summary}"]
    run = subprocess.run([*command, ROOT / "bench/k6" / script], capture_output=True, check=False)
    thresholds_failed = 99
    require(run.returncode in (0, thresholds_failed), f"k6: {run.stderr[-500:].decode()}")
    return json.loads(summary.read_text())["metrics"]


def k6(scale: Scale) -> Iterator[Figure]:
    """The city and a crowd at one gate, played by the scripts in bench/k6. The city has half its
    riders, since with all of them k6 itself falls behind on two cores."""
    if (tool := find_tool("k6")) is None:
        print("  skipped: k6 is not installed")
        return
    drivers, riders, crowd = scale(10_000, 1000), scale(3000, 100), scale(2000, 100)
    allow_open_files(drivers + riders)
    with Hailer() as hailer:
        city = run_k6(tool, hailer, "city.js", drivers=drivers, riders=riders, seconds=scale(15, 2))
        size = f"{drivers:,} drivers, {riders:,} riders"
        yield Figure("Drivers that a rider sees", city["drivers_seen"]["avg"], note=size)
        gap_seconds = city["push_gap"]["max"] / 1000
        yield Figure("Longest gap between pushes", gap_seconds, "s", at_most=1.1)
        yield Figure("Socket errors", city["socket_errors"]["count"], at_most=0)
    with Hailer() as hailer:
        gate = run_k6(tool, hailer, "crowd.js", riders=crowd)
        yield Figure(f"Different drivers for {crowd:,} riders", gate["drivers"]["count"], "", crowd)
        yield Figure("Longest wait for an offer", gate["time_to_offer"]["max"], "ms")


CASES: list[Case] = [sockets, k6]
