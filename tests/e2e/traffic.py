"""Background traffic, for tests of what is done to a store while it is being served."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import eventually, run

BATCH = 20


class Writer:
    """While its `with` lasts, writes cells and remembers those that were acknowledged.

    Each row gets several refs, far apart in time, and some bodies are large enough to be packed.
    """

    def __init__(self, server, name="row"):
        self.server, self.name = server, name
        self.acknowledged = {}
        self.refused = 0
        self._numbers = itertools.count()
        self._stop = threading.Event()

    def write(self, count=BATCH):
        cells = [
            {
                "row_key": f"{self.name}-{n % 1000}",
                "column_name": "note",
                "ref_key": n // 1000,
                "body": {"n": n, "text": "ab" * (500 if n % 10 == 0 else 5)},
            }
            for n in itertools.islice(self._numbers, count)
        ]
        results = self.server.post("/v1/cells", {"cells": cells}).json()["results"]
        for cell, result in zip(cells, results, strict=True):
            assert result["status"] in {200, 201, 503}, result
            if result["status"] == 503:
                self.refused += 1
            else:
                self.acknowledged[cell["row_key"], cell["ref_key"]] = cell["body"]
        return self

    def _run(self):
        while not self._stop.wait(0.01):
            self.write()

    def __enter__(self):
        self._pool = ThreadPoolExecutor(1)
        self._running = self._pool.submit(self._run)
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._pool.shutdown()
        self._running.result()

    def await_more(self):
        goal = len(self.acknowledged) + 5 * BATCH
        eventually(lambda: len(self.acknowledged) >= goal)


def missing(server, acknowledged):
    """The keys of those of a Writer's cells that `server` does not give back as they were."""
    stored = {
        (row, cell["ref_key"]): cell["body"]
        for row in {row for row, _ in acknowledged}
        for cell in server.get(f"/v1/cells/{row}/note", history="true").json()["cells"]
    }
    return [key for key, body in acknowledged.items() if stored.get(key) != body]


def ride(server, seconds):
    """Plays a small city in which no trip may fail, and returns the summary."""
    city = ("--drivers", 200, "--rate", 40, "--speedup", 2000, "--duration", f"{seconds}s")
    done = run("load", "--url", server.url, *city, "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)
