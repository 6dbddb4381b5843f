"""Cells for the store's benchmarks, and clients that send them without setting the pace."""

import functools
import json
import random
import re
import select
import socket
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from harness import PATIENCE_SECONDS, Hailer, require
from wire import Http

COLUMN = b"order"
BATCH_CELLS = 1000
BATCHES_IN_FLIGHT = 4
SCRAMBLER, BITS_64 = 0x9E3779B97F4A7C15, 2**64 - 1

STREETS = ["Market St", "Istiklal Caddesi", "Rue de Rivoli", "Lexington Ave", "Leopoldstrasse"]
GOODS = ["flat white", "margherita", "pad thai", "lentil soup", "falafel wrap", "still water"]
STATES = ["placed", "cooking", "collected", "delivered"]


def compact(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def order(rng: random.Random, size: int) -> bytes:
    """A delivery order of `size` bytes. Its ids and numbers are random, so it packs no better than
    a real one."""

    def token(digits: int) -> str:
        return rng.randbytes(digits).hex()[:digits]

    items: list[object] = []
    body = {
        "customer": token(32),
        "state": rng.choice(STATES),
        "placed_at_epoch_ms": 1_800_000_000_000 + rng.randrange(10**9),
        "address": f"{rng.randrange(1, 400)} {rng.choice(STREETS)}",
        "latitude": round(rng.uniform(40, 41), 6),
        "longitude": round(rng.uniform(-74, -73), 6),
        "items": items,
        "signature": "",
    }
    while len(compact(body)) <= size:
        price = rng.randrange(200, 3000)
        items.append({"sku": token(16), "name": rng.choice(GOODS), "price_minor": price})
    items.pop()
    body["signature"] = token(size - len(compact(body)))
    return compact(body)


@functools.cache
def orders(size: int) -> list[bytes]:
    rng = random.Random(size)
    return [order(rng, size) for _ in range(BATCH_CELLS)]


@dataclass(frozen=True)
class Kind:
    """Cell number n of a kind has a row of its own, as long as a UUID."""

    size: int
    is_ordered: bool

    def __str__(self) -> str:
        return f"{self.size:,} B, {'time-ordered' if self.is_ordered else 'random'} keys"

    def rows(self, numbers: range) -> list[bytes]:
        if self.is_ordered:
            return [b"%020x%016x" % (n, n * SCRAMBLER & BITS_64) for n in numbers]
        return [b"%016x%020x" % (n * SCRAMBLER & BITS_64, n) for n in numbers]

    def row(self, n: int) -> bytes:
        return self.rows(range(n, n + 1))[0]

    def body(self, n: int) -> bytes:
        return orders(self.size)[n % BATCH_CELLS]

    def put(self, n: int) -> bytes:
        return request(b"PUT /v1/cells/%s/%s/1" % (self.row(n), COLUMN), self.body(n))

    def insert(self, n: int) -> bytes:
        """A COM_QUERY packet of the MySQL protocol."""
        query = b"\3INSERT INTO textbook (row_key, column_name, ref_key, body) VALUES "
        query += b"('%s', '%s', 1, '%s')" % (self.row(n), COLUMN, self.body(n))
        return len(query).to_bytes(4, "little") + query


KINDS = [Kind(size, is_ordered) for size in (300, 1200) for is_ordered in (False, True)]


def request(line: bytes, body: bytes) -> bytes:
    return line + b" HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(body) + body


def batch(rows: Sequence[bytes], bodies: Sequence[bytes]) -> bytes:
    spelling = b'{"row_key":"%s","column_name":"' + COLUMN + b'","ref_key":1,"body":%s}'
    cells = b",".join([spelling % cell for cell in zip(rows, bodies, strict=True)])
    return request(b"POST /v1/cells", b'{"cells":[%s]}' % cells)


def await_batch(http: Http, count: int) -> None:
    reply = http.reply()
    require(reply.count(b'"status":201') == count, f"cells were not stored: {reply[:200]!r}")


def write_batches(hailer: Hailer, kind: Kind, count: int) -> float:
    """Writes the kind's first `count` cells, and returns how many that was a second."""
    http, batches = Http(hailer), count // BATCH_CELLS
    # Only the rows change from batch to batch, so they are written over those of one request.
    blank = b"_" * len(kind.row(0))
    text = bytearray(batch([blank] * BATCH_CELLS, orders(kind.size)))
    places = [slice(*found.span()) for found in re.finditer(blank, text)]
    start = time.perf_counter()
    for i in range(batches + BATCHES_IN_FLIGHT):
        if i >= BATCHES_IN_FLIGHT:
            await_batch(http, BATCH_CELLS)
        if i < batches:
            rows = kind.rows(range(i * BATCH_CELLS, (i + 1) * BATCH_CELLS))
            for place, row in zip(places, rows, strict=True):
                text[place] = row
            http.send(text)
    return count / (time.perf_counter() - start)


def is_created(reply: bytes) -> bool:
    return reply.startswith(b"HTTP/1.1 201") and reply.endswith(b"}")


def is_inserted(reply: bytes) -> bool:
    """An OK packet, for one row."""
    return reply[4:6] == b"\0\1"


def write_singly(
    sockets: Sequence[socket.socket],
    spell: Callable[[int], bytes],
    is_done: Callable[[bytes], bool],
    seconds: float,
) -> tuple[float, float]:
    """Keeps one write in flight on each socket. Returns writes a second, and the share of a core
    that this client took. A reply is small enough to arrive whole."""
    by_descriptor = {each.fileno(): each for each in sockets}
    spell(0)
    with select.epoll() as poller:
        start, cpu = time.perf_counter(), time.process_time()
        for n, each in enumerate(sockets):
            poller.register(each, select.EPOLLIN)
            each.sendall(spell(n))
        sent, answered = len(sockets), 0
        while answered < sent:
            ready = poller.poll(PATIENCE_SECONDS)
            require(ready, "gave up waiting for a write")
            goes_on = time.perf_counter() < start + seconds
            for descriptor, _ in ready:
                if not is_done(reply := by_descriptor[descriptor].recv(4096)):
                    require(False, f"a write failed: {reply[:300]!r}")
                answered += 1
                if goes_on:
                    by_descriptor[descriptor].sendall(spell(sent))
                    sent += 1
    elapsed = time.perf_counter() - start
    return answered / elapsed, (time.process_time() - cpu) / elapsed
