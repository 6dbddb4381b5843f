"""A throwaway HAProxy on docs/haproxy.cfg. `scripts/setup stack` installs the program."""

import re
import socket
import subprocess
from collections.abc import Sequence

from certificates import Pair
from mysql_servers import ROOT
from throwaway import Throwaway, wait_until

HAPROXY = ROOT / ".deps/bin/haproxy"
CONFIG = ROOT / "docs/haproxy.cfg"


class Proxy(Throwaway):
    """It listens at `address`, in front of the nodes at `servers`; without `tls`, in plain text."""

    def __init__(self, address: str, servers: Sequence[str], tls: Pair | None = None) -> None:
        self.address, self.servers, self.tls = address, servers, tls

    def _config(self) -> str:
        """Each back end's first server is the pattern for ours."""

        def ours(first: re.Match[str]) -> str:
            return "".join(
                first[1].replace("node1", f"node{number}").replace("10.0.0.1:8080", server)
                for number, server in enumerate(self.servers, 1)
            )

        config = re.sub(r"(?m)^( +server .*\n)( +server .*\n)*", ours, CONFIG.read_text())
        bind = self.address
        if self.tls:
            pem = self.folder / "hailer.pem"
            pem.write_text(self.tls.certificate.read_text() + self.tls.key.read_text())
            bind += rf" ssl crt {pem}\2"
        config = re.sub(r"(?m)^( +bind) \S+ ssl crt \S+(.*)", rf"\1 {bind}", config)
        # Without noreuseport it would silently share a port that another HAProxy has.
        return f"global\n    noreuseport\n    stats socket {self.folder}/control\n{config}"

    def set_up(self) -> None:
        if not HAPROXY.exists():
            raise RuntimeError(f"{HAPROXY} is missing: run scripts/setup stack")
        config = self.folder / "haproxy.cfg"
        config.write_text(self._config())
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen([HAPROXY, "-db", "-f", config], stdout=log, stderr=log)
        wait_until(self._has_started, "HAProxy to start")

    def _has_started(self) -> bool:
        if self.process is None or self.process.poll() is not None:
            raise RuntimeError(f"HAProxy did not start:\n{(self.folder / 'log').read_text()}")
        return (self.folder / "control").exists()

    def in_service(self) -> list[int]:
        """The places in `servers` of those that it sends calls to."""
        with socket.socket(socket.AF_UNIX) as control:
            control.connect(str(self.folder / "control"))
            control.sendall(b"show stat\n")
            up = re.findall(r"^http,node(\d+),.*?,UP\b", control.makefile().read(), re.MULTILINE)
        return [int(number) - 1 for number in up]
