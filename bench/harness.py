"""Starts and stops servers on loopback, and reads what they cost from /proc."""

import os
import platform
import re
import resource
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from report import Figure

ROOT = Path(__file__).resolve().parent.parent
HAILER = Path(os.environ.get("HAILER", ROOT / "build/hailer")).resolve()
PEERS = {"Redis": "redis-server", "Valkey": "valkey-server"}
PATIENCE_SECONDS = 120
MB = 1e6

# With these, nothing that a case has set up expires while it is measured, or is shed.
NO_TIMEOUTS = [
    "--driver-ttl=3600s",
    "--offer-timeout=3600s",
    "--search-timeout=3600s",
    "--silent-driver-timeout=3600s",
    "--overload-delay=3600s",
]


class BenchError(Exception):
    """A case cannot give honest figures: a server failed, or an answer was wrong."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise BenchError(problem)


@dataclass(frozen=True)
class Scale:
    is_quick: bool

    def __call__(self, full: int, quick: int) -> int:
        return quick if self.is_quick else full


Case = Callable[[Scale], Iterator[Figure]]


def find_tool(name: str) -> str | None:
    """Prefers what scripts/setup has installed."""
    return shutil.which(name, path=f"{ROOT}/.deps/bin{os.pathsep}{os.environ['PATH']}")


def installed_peers() -> dict[str, str]:
    return {name: path for name, tool in PEERS.items() if (path := find_tool(tool))}


def environment() -> dict[str, str]:
    require(HAILER.exists(), f"{HAILER} is missing: run make, or set HAILER")
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    facts = {
        "CPU": f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores",
        "Memory": f"{memory_gib:.0f} GiB",
        "Kernel": f"{platform.system()} {platform.release()}",
    }
    for name, path in {"Hailer": str(HAILER), **installed_peers(), "k6": find_tool("k6")}.items():
        if path:
            banner = subprocess.run([path, "--version"], capture_output=True, check=False).stdout
            version = re.search(rb"\d+\.\d+\.\d+", banner)
            facts[name] = version[0].decode() if version else "unknown version"
    return facts


def allow_open_files(count: int) -> None:
    """Raises the limit, for this process and for the servers that it starts afterwards."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    require(hard >= count + 200, f"{count:,} sockets need a higher `ulimit -Hn` than {hard:,}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        require(time.monotonic() < deadline, f"gave up waiting for {what}")
        time.sleep(0.005)


class Server:
    """A child process with a folder of its own. Leaving the `with` block removes both."""

    port: int
    tls: ssl.SSLContext | None = None
    token: str | None = None

    def __init__(self, name: str) -> None:
        self.name = name
        # /tmp is often in memory, where a sync costs nothing.
        self.folder = Path(tempfile.mkdtemp(".bench", dir=os.environ.get("TMPDIR", "/var/tmp")))
        self.log = self.folder / "log"

    def start(self) -> None:
        raise NotImplementedError

    def spawn(self, command: list[str], ready: str) -> re.Match[str]:
        """Runs `command`, and waits until its log matches `ready`."""
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder)
        self.proc = Path(f"/proc/{self.process.pid}")
        wait_until(
            lambda: re.search(ready, self.log.read_text()) or self.process.poll() is not None,
            f"{self.name} to start",
        )
        if match := re.search(ready, self.log.read_text()):
            return match
        raise BenchError(f"{self.name} did not start: {self.log.read_text()[-500:]}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if hasattr(self, "process"):
            self.kill()
        shutil.rmtree(self.folder)

    def cpu_by_thread(self) -> Counter[str]:
        """Nanoseconds on a CPU so far, in user and kernel mode, by thread name."""
        spent: Counter[str] = Counter()
        for task in (self.proc / "task").iterdir():
            name = (task / "comm").read_text().strip()
            spent[name] += int((task / "schedstat").read_text().split()[0])
        return spent

    def cpu_seconds(self) -> float:
        time.sleep(0.002)  # The kernel brings a thread's count up to date when it goes to sleep.
        return self.cpu_by_thread().total() / 1e9

    def cpu_of(self, work: Callable[[], object]) -> float:
        before = self.cpu_seconds()
        work()
        return self.cpu_seconds() - before

    def rss_bytes(self, peak: bool = False) -> int:
        status = dict(
            line.split(":", 1) for line in (self.proc / "status").read_text().splitlines()
        )
        return int(status["VmHWM" if peak else "VmRSS"].split()[0]) * 1024


class Hailer(Server):
    def __init__(self, *flags: str) -> None:
        super().__init__("Hailer")
        self.data = self.folder / "data"
        self.flags = flags

    def start(self) -> None:
        command = [str(HAILER), "serve", "--listen", "127.0.0.1:0", "--data", str(self.data)]
        match = self.spawn([*command, *self.flags], r"listening on (https?://[\d.]+:(\d+)),")
        self.url, self.port = match[1], int(match[2])

    def audit(self) -> None:
        command = [str(HAILER), "audit", "--data", str(self.data)]
        audit = subprocess.run(command, capture_output=True, text=True, check=False)
        require(audit.returncode == 0, f"hailer audit: {(audit.stdout + audit.stderr)[-500:]}")


class Peer(Server):
    """Redis or Valkey at its cheapest: it writes nothing to disk."""

    def __init__(self, name: str, executable: str) -> None:
        super().__init__(name)
        self.executable = executable

    def start(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            self.port = placeholder.getsockname()[1]
        address = ["--bind", "127.0.0.1", "--port", str(self.port)]
        command = [self.executable, *address, "--save", "", "--appendonly", "no"]
        self.spawn(command, "Ready to accept connections")


@contextmanager
def apart(*servers: Server) -> Iterator[None]:
    """Keeps the servers on one core and this client on another. A round trip within one core costs
    a server far less, and the scheduler would grant that to some servers and not to others."""
    cores = os.sched_getaffinity(0)
    for server in servers:
        for task in (server.proc / "task").iterdir():
            os.sched_setaffinity(int(task.name), {max(cores)})
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
