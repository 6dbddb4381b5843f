"""What the throwaway servers of tests and benchmarks have in common."""

import shutil
import signal
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Self

PATIENCE_S = 60


def wait_until(is_done: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not is_done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {PATIENCE_S} s for {what}")
        time.sleep(0.02)


def free_port() -> int:
    """It is left in TIME_WAIT, so that for a minute the kernel draws it for nobody else."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(listener.getsockname()):
            listener.accept()[0].close()
        return int(listener.getsockname()[1])


class Throwaway(ABC):
    """One process in a temporary folder. `with` starts it, and removes every trace."""

    process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def set_up(self) -> None:
        """Fills `self.folder`, and starts the server for the first time."""

    def __enter__(self) -> Self:
        self.folder = Path(tempfile.mkdtemp(prefix="hailer-server-"))
        try:
            self.set_up()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def pause(self) -> None:
        assert self.process
        self.process.send_signal(signal.SIGSTOP)

    def resume(self) -> None:
        assert self.process
        self.process.send_signal(signal.SIGCONT)
