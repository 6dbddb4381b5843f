"""A throwaway network of Linux namespaces, for tests and benchmarks to cut with nftables.

It is built in a child process with a network of its own, so the machine's is never touched. That
takes root, or a kernel that lets users make user namespaces.

Each machine has a ring address in 10.77.0.0/24, and a service address in 127.77.0.0/24 for HTTP,
MySQL and Redis. Those are loopback addresses, routed over the bridge, so that the services need
neither tokens nor certificates. The child process itself is at HUB.
"""

import ctypes
import functools
import multiprocessing
import os
import signal
import subprocess
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

HUB = "127.77.0.254"
CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
LOOPBACK = """
    ip link set lo up
    ip address delete 127.0.0.1/8 dev lo
    ip address add 127.0.0.1/24 dev lo
    echo 1 >/proc/sys/net/ipv4/conf/all/route_localnet
"""

_is_isolated = False


def shell(script: str, prefix: Sequence[str] = ()) -> None:
    assert _is_isolated, "only a function that is @isolated may change its network"
    command = [*prefix, "sh", "-ec", f"PATH=$PATH:/usr/sbin:/sbin\n{script}"]
    subprocess.run(command, stdin=subprocess.DEVNULL, check=True, timeout=30)


def _isolate() -> None:
    global _is_isolated  # noqa: PLW0603
    user, group = os.geteuid(), os.getegid()
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNET | (CLONE_NEWUSER if user else 0)):
        raise OSError(ctypes.get_errno(), "cannot make a network namespace: run this as root")
    _is_isolated = True
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"0 {user} 1")
        Path("/proc/self/gid_map").write_text(f"0 {group} 1")
        os.environ["LOGNAME"] = "root"
    shell(f"""{LOOPBACK}
        ip link add name hub address 02:00:00:00:00:fe up type bridge
        ip address add {HUB}/24 dev hub""")


def isolated(work: Callable[P, T]) -> Callable[P, T]:
    """Makes a function run in a child process, at the hub of an empty network."""

    @functools.wraps(work)
    def run(*arguments: P.args, **keywords: P.kwargs) -> T:
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe()

        def child() -> None:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            os.setpgid(0, 0)  # One interrupt, from the parent, so that it can clean up in peace.
            try:
                _isolate()
                theirs.send((work(*arguments, **keywords), None))
            except Exception as error:
                error.add_note(traceback.format_exc())
                theirs.send((None, error))

        process = context.Process(target=child)
        process.start()
        theirs.close()
        try:
            result: T
            result, error = ours.recv()
        except BaseException:
            process.terminate()
            raise
        finally:
            process.join()
        if error:
            raise error
        return result

    return run


class Machine:
    """A namespace on the hub's bridge. `enter` goes before a command that is to run there."""

    def __init__(self, number: int) -> None:
        self.ring_ip, self.ip = f"10.77.0.{number}", f"127.77.0.{number}"
        self._holder = subprocess.Popen(
            ["unshare", "--net", "sh", "-c", "echo && exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout
        assert self._holder.stdout.readline(), "unshare failed"
        self.enter = ["nsenter", f"--net=/proc/{self._holder.pid}/ns/net"]
        shell(f"""
            ip link add name port{number} type veth peer name eth0 netns {self._holder.pid}
            ip link set port{number} master hub up""")
        shell(
            f"""{LOOPBACK}
            ip address add {self.ip}/24 dev eth0
            ip address add {self.ring_ip}/24 dev eth0
            ip link set eth0 up
            nft add table ip lab
            nft add chain ip lab cuts '{{ type filter hook input priority 0; }}'""",
            self.enter,
        )

    def drop(self, match: str) -> None:
        """Silently drops the incoming packets that this nftables expression matches."""
        shell(f"nft add rule ip lab cuts '{match}' drop", self.enter)

    def mend(self) -> None:
        shell("nft flush chain ip lab cuts", self.enter)

    def close(self) -> None:
        self._holder.communicate()
