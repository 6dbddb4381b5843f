"""Finds the longest stall of a server's loop from outside, by asking /healthz back to back."""

import multiprocessing
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection as Pipe

from harness import BenchError, Hailer
from wire import Http, get


@dataclass
class Stall:
    wait_ms: float = 0
    # The most CPU that the loop's thread spent within one probe, to a tick of the scheduler. A long
    # wait with little of it means that the loop was blocked, or that the machine was busy.
    loop_cpu_ms: float = 0


def probe(hailer: Hailer, pipe: Pipe, parent: int) -> None:
    http, request, stall = Http(hailer), get("/healthz"), Stall()
    schedstat = os.open(hailer.proc / "schedstat", os.O_RDONLY)

    def clocks_ms() -> tuple[float, float]:
        return time.perf_counter() * 1e3, int(os.pread(schedstat, 64, 0).split()[0]) / 1e6

    pipe.send("ready")
    while not pipe.poll() and os.getppid() == parent:
        wall, cpu = clocks_ms()
        http.send(request)
        http.reply()
        wall_after, cpu_after = clocks_ms()
        stall.wait_ms = max(stall.wait_ms, wall_after - wall)
        stall.loop_cpu_ms = max(stall.loop_cpu_ms, cpu_after - cpu)
    pipe.send(stall)


def longest_stall(hailer: Hailer, work: Callable[[], object]) -> Stall:
    """The prober has a process of its own, so that it never waits for this one's interpreter."""
    ours, theirs = multiprocessing.Pipe()
    context = multiprocessing.get_context("fork")
    prober = context.Process(target=probe, args=(hailer, theirs, os.getpid()))
    prober.start()
    theirs.close()
    try:
        ours.recv()
        work()
        ours.send("stop")
        stall: Stall = ours.recv()
    except EOFError as error:
        raise BenchError("the prober lost the server") from error
    finally:
        prober.kill()
        prober.join()
    return stall
