"""`hailer load` as a child process, beside a server on SQLite."""

import json
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from typing import Any, Self

from harness import HAILER, PATIENCE_SECONDS, BenchError, Hailer, require

FINISH_SECONDS = 60  # For the trips that are open when the last rider has come.


def ask_store(hailer: Hailer, query: str, *values: int) -> int:
    uri = (hailer.data / "hailer.db").as_uri() + "?mode=ro"
    with closing(sqlite3.connect(uri, uri=True)) as store:
        return int(store.execute(query, values).fetchone()[0] or 0)


def last_cell(hailer: Hailer) -> int:
    return ask_store(hailer, "SELECT max(added_id) FROM schemaless_cells")


class Generator:
    """Books for `seconds`. Leaving the `with` block ends it."""

    def __init__(self, hailer: Hailer, seconds: int, **flags: object) -> None:
        self.hailer = hailer
        self.deadline = time.monotonic() + seconds + FINISH_SECONDS
        self.progress, self.output = hailer.folder / "progress", hailer.folder / "summary"
        flags = {"url": hailer.url, "patience": "15s", "duration": f"{seconds}s", **flags}
        words = [f"--{flag.replace('_', '-')}={value}" for flag, value in flags.items()]
        with self.progress.open("w") as stderr, self.output.open("w") as stdout:
            command = [str(HAILER), "load", "--json", *words]
            self.process = subprocess.Popen(command, stdout=stdout, stderr=stderr)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def complaint(self, problem: str) -> str:
        return f"hailer load {problem}: {self.progress.read_text()[-500:]}"

    def await_first_booking(self) -> None:
        """The drivers come online before it."""
        while last_cell(self.hailer) == 0 and self.process.poll() is None:
            time.sleep(0.01)
        require(last_cell(self.hailer), self.complaint("booked nothing"))

    def summary(self) -> Any:  # noqa: ANN401
        """Waits for the end of the run."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(self.deadline - time.monotonic())
        self.process.send_signal(signal.SIGINT)  # It then sums up what it has achieved.
        try:
            self.process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired as error:
            raise BenchError(self.complaint("did not finish")) from error
        require(self.output.read_text(), self.complaint("failed"))
        return json.loads(self.output.read_text())
