"""Throwaway certificates for tests and benchmarks, made by the openssl command."""

import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

EC = ("ec", "-pkeyopt", "ec_paramgen_curve:P-256")
RSA = ("rsa:2048",)


@dataclass(frozen=True)
class Pair:
    certificate: Path
    key: Path

    @property
    def flags(self) -> list[str]:
        """Those of `hailer serve`."""
        return ["--tls-cert", str(self.certificate), "--tls-key", str(self.key)]


class Authority:
    """A certificate authority, below `parent` if given. Clients trust the root's `certificate`."""

    def __init__(self, folder: Path, parent: Self | None = None) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self._is_root = folder, parent is None
        stem, signer = ("intermediate", parent._signer) if parent else ("authority", ())
        pair = self._make(stem, EC, *signer, "-addext", "keyUsage=keyCertSign")
        self.certificate = pair.certificate
        self._signer: tuple[str, ...] = ("-CA", str(pair.certificate), "-CAkey", str(pair.key))

    def _make(self, stem: str, kind: tuple[str, ...], *options: str) -> Pair:
        pair = Pair(self.folder / f"{stem}.pem", self.folder / f"{stem}.key")
        request = ["req", "-x509", "-newkey", *kind, "-nodes", "-subj", f"/CN={stem}"]
        files = ["-keyout", str(pair.key), "-out", str(pair.certificate)]
        subprocess.run(["openssl", *request, *files, *options], capture_output=True, check=True)
        return pair

    def issue(
        self, name: str = "IP:127.0.0.1", stem: str = "server", kind: tuple[str, ...] = EC
    ) -> Pair:
        """A server's certificate for `name`, as IP:... or DNS:..., followed by its chain."""
        extensions = ("-addext", f"subjectAltName={name}", "-addext", "basicConstraints=CA:FALSE")
        pair = self._make(stem, kind, *self._signer, *extensions)
        if not self._is_root:
            pair.certificate.write_text(pair.certificate.read_text() + self.certificate.read_text())
        return pair

    def server_options(self, name: str = "IP:127.0.0.1") -> list[str]:
        """The options of a MariaDB or MySQL whose certificate is for `name`."""
        pair = self.issue(name)
        return [f"--ssl-cert={pair.certificate}", f"--ssl-key={pair.key}"]

    def client(self, *protocols: str) -> ssl.SSLContext:
        """A client that trusts this authority alone, and offers `protocols` by ALPN."""
        context = ssl.create_default_context(cafile=self.certificate)
        if protocols:
            context.set_alpn_protocols(protocols)
        return context
