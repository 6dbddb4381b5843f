#!/usr/bin/env python3
"""The whole system on loopback: three nodes, HAProxy, shards, Redis, Kafka, the relay and sinks.

`up` leaves one keeper process behind, which is the parent of every server and holds a lock for as
long as it lives. `down` signals only that process. The servers' data goes with them.
"""

import argparse
import contextlib
import fcntl
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from haproxy_servers import Proxy
from kafka_servers import Broker
from mysql_servers import ROOT, USER, Host, shard_flags
from redis_servers import Redis
from ring_client import Client
from ring_lab import HAILER
from sink_servers import S3, OpenSearch
from throwaway import free_port, wait_until

NODES = SHARDS = 3


class Stack:
    """What it starts ends with `cleanup`, last first. Hailer's logs go into `folder`."""

    def __init__(self, folder: Path, cleanup: contextlib.ExitStack) -> None:
        self.folder, self.cleanup = folder, cleanup
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.clients: dict[str, Client] = {}
        self.database, self.redis, self.kafka = Host("mariadb"), Redis(), Broker()
        self.search, self.s3 = OpenSearch(), S3()

    def start(self, port: int) -> None:
        with ThreadPoolExecutor(2) as pool:  # OpenSearch takes as long as all the rest.
            servers = (self.search, self.kafka, self.s3, self.database, self.redis)
            list(pool.map(self.cleanup.enter_context, servers))
        rights = "REPLICATION SLAVE, REPLICATION CLIENT"
        self.database.sql(f"GRANT {rights} ON *.* TO {USER}@'127.0.0.1'")
        self.shards = shard_flags(self.database.create_shard() for _ in range(SHARDS))
        self._start_ring(port)
        self._start_export()

    def _start_ring(self, port: int) -> None:
        flags = [*self.shards, "--redis", self.redis.url, *self.search.flags]
        nodes = []
        for number in range(1, NODES + 1):
            member = f"127.0.0.1:{free_port()}"
            flags += ["--join", member]
            nodes.append(self._run(f"node{number}", "serve", "--ring-listen", member, *flags))
        wait_until(lambda: all(len(n.get("/v1/ring")["members"]) == NODES for n in nodes), "a ring")
        self.proxy = Proxy(f"127.0.0.1:{port}", [f"{node.host}:{node.port}" for node in nodes])
        self.cleanup.enter_context(self.proxy)
        wait_until(lambda: len(self.proxy.in_service()) == NODES, "HAProxy to use every node")

    def _start_export(self) -> None:
        kafka = ["--kafka", self.kafka.address]
        archive = [*self.s3.flags("cells"), *self.s3.key_flags, "--archive-interval", "2s"]
        self._run("relay", "relay", *kafka, *self.shards)
        self._run("sink-opensearch", "sink", "opensearch", *kafka, *self.search.flags)
        self._run("sink-s3", "sink", "s3", *kafka, *archive)

    def _run(self, name: str, *arguments: str) -> Client:
        """Starts a hailer, free of the caller's own settings, and waits until it is healthy."""
        client, log = Client("127.0.0.1", free_port()), self.folder / f"{name}.log"
        listen = "--listen" if arguments[0] == "serve" else "--metrics-listen"
        command = [str(HAILER), *arguments, listen, f"{client.host}:{client.port}"]
        with log.open("wb") as output:
            process = subprocess.Popen(command, env={}, stdout=output, stderr=output)
        self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)

        def is_healthy() -> bool:
            if process.poll() is not None:
                raise RuntimeError(f"{name} did not start:\n{log.read_text()}")
            with contextlib.suppress(ConnectionError):
                return client.call("/healthz")[0] == 200
            return False

        wait_until(is_healthy, f"{name} to be healthy: see {log}")
        self.processes[name], self.clients[name] = process, client
        return client

    def describe(self) -> str:
        rows = {
            "Hailer": f"http://{self.proxy.address}  (the console and the API, through HAProxy)",
            **{
                name: f"http://{client.host}:{client.port}  (pid {self.processes[name].pid})"
                for name, client in self.clients.items()
            },
            "MariaDB": " ".join(self.shards),
            "Redis": f"--redis {self.redis.url}",
            "Kafka": f"--kafka {self.kafka.address}",
            "OpenSearch": " ".join(self.search.flags),
            "Archive": " ".join([*self.s3.flags("cells"), *self.s3.key_flags]),
            "Logs": str(self.folder),
        }
        return "".join(f"{name:17}{text}\n" for name, text in rows.items())


def is_running(folder: Path) -> bool:
    with contextlib.suppress(FileNotFoundError), (folder / "pid").open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def keep(folder: Path, port: int) -> None:
    """Runs the stack until SIGTERM. The file `addresses` appears once all of it serves."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as cleanup:
        try:
            stack = Stack(folder, cleanup)
            stack.start(port)
            (folder / "addresses.new").write_text(stack.describe())
            (folder / "addresses.new").rename(folder / "addresses")
            signal.pause()
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Nothing may cut the cleanup short.
            (folder / "addresses").unlink(missing_ok=True)


def start_keeper(folder: Path, port: int) -> None:
    """Does nothing if there is one. It inherits the lock, which so is never free in between."""
    with (folder / "pid").open("a") as pid:
        try:
            fcntl.flock(pid, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        pid.truncate(0)
        (folder / "addresses").unlink(missing_ok=True)
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError as error:
            sys.exit(f"Port {port}: {os.strerror(error.errno or 0)}. Choose another with --port.")
        print("Starting the stack, which takes about half a minute", file=sys.stderr)
        with (folder / "keeper.log").open("w") as log:
            keeper = subprocess.Popen(
                [sys.executable, __file__, "keep", f"--folder={folder}", f"--port={port}"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[pid.fileno()],
                start_new_session=True,
            )
        pid.write(str(keeper.pid))


def up(folder: Path, port: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    start_keeper(folder, port)
    while not (folder / "addresses").exists():
        if not is_running(folder):
            sys.exit(f"The stack did not start:\n{(folder / 'keeper.log').read_text()}")
        time.sleep(0.1)
    print((folder / "addresses").read_text(), end="")


def down(folder: Path) -> None:
    if is_running(folder):
        os.kill(int((folder / "pid").read_text()), signal.SIGTERM)
        wait_until(lambda: not is_running(folder), "the stack to stop")
    print("The stack is down")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["up", "down", "keep"])
    parser.add_argument("--port", type=int, default=8080, help="HAProxy's")
    parser.add_argument("--folder", type=Path, default=ROOT / "hailer-stack", help="for the logs")
    given = parser.parse_args()
    if given.action == "up":
        up(given.folder, given.port)
    elif given.action == "keep":
        keep(given.folder, given.port)
    else:
        down(given.folder)


if __name__ == "__main__":
    main()
