#!/usr/bin/env python3
"""Throwaway Redis and Valkey servers, on loopback and in temporary folders.

Tests and benchmarks import this. Run, it serves until interrupted, and prints the flag that points
Hailer at it. `scripts/setup stack` installs the servers.

    with redis_url() as url:
        serve("--redis", url)
"""

import argparse
import contextlib
import signal
import subprocess
from collections.abc import Iterable, Iterator
from typing import Any, Self

import redis  # type: ignore[import-not-found]

from certificates import Authority
from mysql_servers import ROOT
from throwaway import PATIENCE_S, Throwaway, free_port, wait_until

FLAVORS = ("redis", "valkey")
SLOTS = 16384


class Redis(Throwaway):
    """One server that keeps nothing on disk.

    With `tls`, `port` takes only TLS, under a certificate for `name` from that authority."""

    def __init__(
        self,
        flavor: str = "redis",
        options: Iterable[str] = (),
        *,
        host: str = "127.0.0.1",
        password: str | None = None,
        tls: Authority | None = None,
        name: str = "IP:127.0.0.1",
    ) -> None:
        self.program = ROOT / f".deps/bin/{flavor}-server"
        self.password = password
        self.port = free_port()
        self.host = host
        self.url = f"{'rediss' if tls else 'redis'}://{host}:{self.port}"
        self.options = ["--bind", host, "--protected-mode", "no", *options]
        if password:
            self.options += ["--requirepass", password, "--masterauth", password]
        if tls:
            pair = tls.issue(name)
            self.options += ["--port", "0", "--tls-port", str(self.port)]
            self.options += ["--tls-cert-file", str(pair.certificate)]
            self.options += ["--tls-key-file", str(pair.key)]
            self.options += ["--tls-ca-cert-file", str(tls.certificate), "--tls-auth-clients", "no"]
        else:
            self.options += ["--port", str(self.port)]

    def set_up(self) -> None:
        self.client = self.connect()
        if not self.program.exists():
            raise RuntimeError(f"{self.program} is missing: run scripts/setup stack")
        self.start()

    def start(self) -> None:
        """Also starts a killed server again, empty and on its own port."""
        command = [str(self.program.resolve()), "--save", "", "--unixsocket", "socket"]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [*command, *self.options],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_until(self._answers, f"{self.url} to start")

    def _answers(self) -> bool:
        if self.process is None or self.process.poll() is not None:
            raise RuntimeError(f"the server did not start:\n{(self.folder / 'log').read_text()}")
        with contextlib.suppress(redis.ConnectionError):
            return bool(self.client.ping())
        return False

    def kill(self) -> None:
        self.client.connection_pool.disconnect()
        super().kill()

    def connect(self, database: int = 0) -> redis.Redis:
        """A redis-py client that takes and gives text."""
        return redis.Redis(
            unix_socket_path=str(self.folder / "socket"),
            password=self.password,
            db=database,
            decode_responses=True,
            socket_timeout=PATIENCE_S,
        )

    def call(self, *words: object) -> Any:  # noqa: ANN401
        """Runs one command, and gives its reply as it came."""
        connection = self.client.connection_pool.get_connection("")
        try:
            connection.send_command(*words)
            return connection.read_response()
        finally:
            self.client.connection_pool.release(connection)


@contextlib.contextmanager
def redis_url(flavor: str = "redis") -> Iterator[str]:
    with Redis(flavor) as server:
        yield server.url


class Cluster:
    """Three primaries that share the slots, and fail over within about a second."""

    def __init__(self, flavor: str = "redis", options: Iterable[str] = (), **traits: Any) -> None:  # noqa: ANN401
        self.flavor, self.traits = flavor, traits
        self.options = ["--cluster-enabled", "yes", "--cluster-node-timeout", "1000", *options]
        self.options += [
            "--repl-diskless-sync-delay",
            "0",
            "--cluster-allow-replica-migration",
            "no",
        ]
        self.servers: list[Redis] = []
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        with self._stack as stack:
            for nth in range(3):
                slots = (nth * SLOTS // 3, (nth + 1) * SLOTS // 3 - 1)
                self._add(nth + 1).call("CLUSTER", "ADDSLOTSRANGE", *slots)
            self.url = self.servers[0].url
            wait_until(self._is_whole, "the cluster to form")
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _add(self, epoch: int = 0) -> Redis:
        bus_port = free_port()
        server = Redis(self.flavor, [*self.options, "--cluster-port", str(bus_port)], **self.traits)
        self._stack.enter_context(server).call("CLUSTER", "SET-CONFIG-EPOCH", epoch)
        for other in self.running:
            other.call("CLUSTER", "MEET", server.host, server.port, bus_port)
        self.servers.append(server)
        return server

    @property
    def running(self) -> list[Redis]:
        return [server for server in self.servers if server.process]

    def _is_whole(self) -> bool:
        return all("cluster_state:ok" in server.call("CLUSTER", "INFO") for server in self.running)

    def holder(self, key: str) -> Redis:
        """The primary of the key's slot."""
        slot = self.running[0].call("CLUSTER", "KEYSLOT", key)
        ranges = self.running[0].call("CLUSTER", "SLOTS")
        name = next(primary[2] for first, last, primary, *_ in ranges if first <= slot <= last)
        return next(server for server in self.running if server.call("CLUSTER", "MYID") == name)

    def add_replica(self, primary: Redis) -> Redis:
        replica = self._add()
        name = primary.call("CLUSTER", "MYID")
        wait_until(lambda: name in str(replica.call("CLUSTER", "SLOTS")), "the replica to join")
        replica.call("CLUSTER", "REPLICATE", name)

        def is_known() -> bool:
            views = (server.call("CLUSTER", "NODES") for server in self.running)
            return all(f"slave {name}" in view for view in views)

        wait_until(is_known, "all to know the replica")
        wait_until(lambda: replica.client.info()["master_link_status"] == "up", "its first sync")
        return replica


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flavor", choices=FLAVORS)
    parser.add_argument("--cluster", action="store_true", help="three primaries")
    given = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    servers = Cluster(given.flavor) if given.cluster else Redis(given.flavor)
    with contextlib.suppress(KeyboardInterrupt), servers:
        print("--redis", servers.url, flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
