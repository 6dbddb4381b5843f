"""A ring as operators run it: nodes on machines of their own, HAProxy, MariaDB and Redis.

@isolated
def trial():
    with Lab(nodes=5) as lab:
        lab.split(lab.nodes[:2])
"""

import contextlib
import itertools
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from haproxy_servers import Proxy
from mysql_servers import PASSWORD, PRIVILEGES, ROOT, USER, Host, shard_flags
from redis_servers import Redis
from ring_client import Client, Point, where
from ring_network import HUB, Machine
from throwaway import PATIENCE_S, wait_until

HAILER = Path(os.environ.get("HAILER", ROOT / "build/hailer")).resolve()
HTTP_PORT, RING_PORT = 8080, 7946
AREA_HEIGHT_DEG = 180 / 1024


class Node(Client):
    """One `hailer serve`, and a client that goes straight to it."""

    process: subprocess.Popen[bytes]

    def __init__(self, machine: Machine, log: Path) -> None:
        super().__init__(machine.ip, HTTP_PORT)
        self.machine, self.log = machine, log
        self.address = f"{machine.ring_ip}:{RING_PORT}"
        self.flags = ["--listen", f"{machine.ip}:{HTTP_PORT}", "--ring-listen", self.address]

    def __repr__(self) -> str:
        return self.address

    def start(self) -> None:
        with self.log.open("ab") as log:
            command = [*self.machine.enter, str(HAILER), "serve", *self.flags]
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=log)

    def is_running(self) -> bool:
        """It is an error for a node to end unasked."""
        if self.process.returncode is None and self.process.poll() is not None:
            raise RuntimeError(f"{self} ended with {self.process.returncode}")
        return self.process.returncode is None

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        self.process.terminate()
        if self.process.wait(PATIENCE_S) != 0:
            raise RuntimeError(f"{self} stopped with {self.process.returncode}")

    def pause(self) -> None:
        self.process.send_signal(signal.SIGSTOP)

    def resume(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def members(self) -> set[str]:
        """Those that this node has not given up on. Empty until it serves."""
        with contextlib.suppress(ConnectionError):
            members = self.get("/v1/ring")["members"]
            return {each["address"] for each in members if each["status"] in ("alive", "suspect")}
        return set()

    def whole_search(self, at: Point) -> set[str]:
        """The drivers of the first search that is not partial."""
        found: list[tuple[set[str], bool]] = []

        def is_whole() -> bool:
            found.append(self.search(at))
            return not found[-1][1]

        wait_until(is_whole, f"a whole search through {self}")
        return found[-1][0]

    def owner(self, at: Point) -> str:
        return str(self.get(f"/v1/ring?{where(at)}")["owner"])


class Lab:
    """`with` starts it all, and removes every trace. `front` is a client of HAProxy."""

    def __init__(self, *flags: str, nodes: int = 3, has_redis: bool = True) -> None:
        self._flags, self._count, self._has_redis = flags, nodes, has_redis
        self._stack = contextlib.ExitStack()
        self.nodes: list[Node] = []
        self.front = Client(HUB, HTTP_PORT)

    def __enter__(self) -> Self:
        with self._stack as stack:
            self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(".lab")))
            stack.push(self._explain)
            self._start_store()
            self._start_nodes()
            self._start_proxy()
            self.await_whole()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:  # noqa: ANN401
        self._stack.__exit__(*failure)

    def _explain(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if error:
            for log in sorted(self._folder.glob("*.log")):
                error.add_note(f"{log.name}:\n{log.read_text()[-2500:]}")

    def _start_store(self) -> None:
        self.database = self._stack.enter_context(Host("mariadb", [f"--bind-address={HUB}"]))
        account = f"{USER}@'127.77.0.0/255.255.255.0'"
        self.database.sql(f"CREATE USER {account} IDENTIFIED BY '{PASSWORD}'")
        self.database.sql(f"GRANT {PRIVILEGES} ON `shard%`.* TO {account}")
        self.database.address = f"{HUB}:{self.database.port}"
        self.shards = [self.database.create_shard() for _ in range(2)]

    def _start_nodes(self) -> None:
        for number in range(1, self._count + 1):
            machine = self._stack.enter_context(contextlib.closing(Machine(number)))
            self.nodes.append(Node(machine, self._folder / f"node{number}.log"))
        flags = [*shard_flags(self.shards), "--ring-secret", os.urandom(32).hex(), *self._flags]
        flags += [word for node in self.nodes for word in ("--join", node.address)]
        if self._has_redis:
            self.redis = self._stack.enter_context(Redis(host=HUB))
            flags += ["--redis", self.redis.url]
        for node in self.nodes:
            node.flags += flags
            node.start()
            self._stack.callback(node.kill)

    def _start_proxy(self) -> None:
        servers = [f"{node.host}:{node.port}" for node in self.nodes]
        self._proxy = self._stack.enter_context(Proxy(f":{HTTP_PORT}", servers))

    def in_service(self) -> list[Node]:
        """The nodes that HAProxy sends calls to."""
        return [self.nodes[place] for place in self._proxy.in_service()]

    def others(self, *nodes: Node) -> list[Node]:
        return [node for node in self.nodes if node not in nodes]

    def await_ring(self, nodes: Sequence[Node]) -> None:
        """Waits until these nodes are a ring, with no other member."""
        wanted = {node.address for node in nodes}
        wait_until(
            lambda: all(node.is_running() and node.members() == wanted for node in nodes),
            f"a ring of {nodes}",
        )

    def await_whole(self) -> None:
        self.await_ring(self.nodes)
        wait_until(lambda: self.in_service() == self.nodes, "HAProxy to use every node")

    def restart_in_turn(self) -> None:
        for node in self.nodes:
            node.stop()
            node.start()
            self.await_whole()

    # Cuts. Packets vanish, as they do when a switch fails.

    def deafen(self, node: Node, senders: Sequence[Node]) -> None:
        node.machine.drop(f"ip saddr {{ {', '.join(each.machine.ring_ip for each in senders)} }}")

    def split(self, side: Sequence[Node]) -> None:
        """Both sides still reach MariaDB and Redis, and get calls."""
        for node in self.nodes:
            self.deafen(node, self.others(*side) if node in side else side)

    def cut_from_store(self, node: Node) -> None:
        node.machine.drop(f"ip saddr {HUB} tcp sport {self.database.port}")

    def unplug(self, node: Node) -> None:
        node.machine.drop("iifname eth0")

    def mend(self) -> None:
        for node in self.nodes:
            node.machine.mend()

    # Places and results

    def inland(self, node: Node) -> Iterator[Point]:
        """The middles of the node's areas."""
        middles = ((lat + AREA_HEIGHT_DEG / 2, lng) for lat, lng in borders())
        return (at for at in middles if node.owner(at) == node.address)

    def drivers_in_redis(self) -> int:
        keys = self.redis.client.keys("*:records:*")
        return sum(self.redis.client.hlen(key) for key in keys)

    def audit(self) -> None:
        command = [str(HAILER), "audit", *shard_flags(self.shards)]
        audit = subprocess.run(command, capture_output=True, text=True, check=False)
        if audit.returncode != 0:
            raise RuntimeError(f"hailer audit: {(audit.stdout + audit.stderr)[-2000:]}")

    def _rows(self, column: str) -> set[str]:
        query = "SELECT row_key FROM schemaless_cells WHERE column_name = %s"
        return {row.decode() for shard in self.shards for (row,) in shard.sql(query, column)}

    def settle(self, trips: Iterable[str]) -> None:
        """Requires these trips and no others, a bill for each, and a clean audit."""
        if odd := self._rows("request") ^ set(trips):
            raise RuntimeError(f"trips were lost or made twice: {odd}")
        wait_until(lambda: self._rows("payment") == self._rows("request"), "the bills")
        self.audit()


def borders() -> Iterator[Point]:
    """Points on the line between two areas, too far apart to share drivers."""
    return ((row * AREA_HEIGHT_DEG - 90, 28.98) for row in itertools.count(600, 2))
