"""Rings of real nodes on loopback."""

import itertools
import re
import socket

from harness import eventually, moved, place

# Nothing expires while a test runs. The ring never settles either, so searches ask every node.
PATIENT = ("--driver-ttl", "120s", "--offer-timeout", "120s")
AREA_HEIGHT_DEG = 180 / 1024


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return f"127.0.0.1:{holder.getsockname()[1]}"


def address_of(node):
    return re.search(r"ring: this node is (\S+)", node.log)[1]


def statuses(node):
    return {m["address"]: m["status"] for m in node.get("/v1/ring").json()["members"]}


class Ring:
    """Nodes over the same shards. A node that is started again keeps its address."""

    def __init__(self, serve, shards, count, flags):
        self._serve, self.shards, self._flags = serve, shards, flags
        self.nodes = []
        for _ in range(count):
            self.add()

    def __iter__(self):
        return (node for node in self.nodes if node.process)

    def add(self):
        joins = [flag for node in self for flag in ("--join", address_of(node))]
        flags = ["--ring-listen", free_address(), *joins, *self._flags]
        self.nodes.append(self._serve(*flags, shards=self.shards))
        for node in self.nodes[:-1]:
            node.flags += ["--join", address_of(self.nodes[-1])]
        self.await_agreement()
        return self.nodes[-1]

    def await_agreement(self):
        def living(node):
            return {at for at, status in statuses(node).items() if status in ("alive", "suspect")}

        eventually(lambda: all(living(node) == set(map(address_of, self)) for node in self))

    def owner(self, at):
        address = next(iter(self)).get("/v1/ring", **place(at)).json()["owner"]
        return next(node for node in self if address_of(node) == address)

    def others(self, *nodes):
        return [node for node in self if node not in nodes]

    def borders(self):
        """Points on the line between an area and the one to its north."""
        rows = itertools.count(700)
        return ((row * AREA_HEIGHT_DEG - 90, 28.98) for row in rows)

    def border(self):
        """A point between the areas of two nodes."""
        return next(
            at
            for at in self.borders()
            if self.owner(moved(at, north=-1)) is not self.owner(moved(at, north=1))
        )

    def inland(self, node):
        """The middle of one of the node's areas."""
        middles = (moved(at, north=9000) for at in self.borders())
        return next(at for at in middles if self.owner(at) is node)
