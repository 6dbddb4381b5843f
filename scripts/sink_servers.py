#!/usr/bin/env python3
"""A throwaway OpenSearch, and SeaweedFS's S3, on loopback and in temporary folders.

Tests and benchmarks import this. Run, it serves both until interrupted, and prints the flags that
point Hailer at them. `scripts/setup export` installs the servers.
"""

import contextlib
import http.client
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

from mysql_servers import ROOT
from throwaway import PATIENCE_S, free_port

CONDA = ROOT / ".deps/conda"
START_PATIENCE_S = 180

KEY_ID = "hailer"
SECRET = "open/sesame+s3"
BUCKET = "archive"
JSON = {"Content-Type": "application/json"}
ACCEPT_JSON = {"Accept": "application/json"}
DIRECTORY_BIT = 1 << 31

# All that Hailer needs of OpenSearch. The others take a good part of its start.
MODULES = ("lang-painless", "transport-netty4")

# A short life is best served by the quick compiler alone.
QUICK_JVM = ("-Xms512m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")


def fetch(
    port: int, method: str, path: str, body: bytes | None = None, headers: Mapping[str, str] = JSON
) -> tuple[int, bytes]:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE_S)
    with contextlib.closing(connection):
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response.status, response.read()


class Service:
    """`with` starts it, and removes every trace."""

    prefix: Path
    user: str | None = None

    def __init__(self) -> None:
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process: subprocess.Popen[bytes] | None = None

    def command(self) -> tuple[Sequence[str | Path], Mapping[str, str]]:
        """Prepares the folder, and gives the command line and the variables."""
        raise NotImplementedError

    def is_ready(self) -> bool:
        raise NotImplementedError

    def _launch(self) -> None:
        if not self.prefix.exists():
            raise RuntimeError(f"{self.prefix} is missing: run scripts/setup export")
        self.folder = Path(tempfile.mkdtemp(prefix=f"hailer-{self.prefix.name}-"))
        command, variables = self.command()
        with (self.folder / "log").open("wb") as log:
            self.process = subprocess.Popen(
                command,
                user=self.user,
                cwd=self.folder,
                env={"PATH": os.environ["PATH"], "HOME": str(self.folder), **variables},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _log(self) -> str:
        return (self.folder / "log").read_text()[-4000:]

    def _answers(self) -> bool:
        if self.process is None or self.process.poll() is not None:
            raise RuntimeError(f"it did not start:\n{self._log()}")
        with contextlib.suppress(ConnectionError):
            return self.is_ready()
        return False

    def __enter__(self) -> Self:
        try:
            self._launch()
            deadline = time.monotonic() + START_PATIENCE_S
            while not self._answers():
                if time.monotonic() > deadline:
                    raise TimeoutError(f"it is slow to start:\n{self._log()}")
                time.sleep(0.1)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None
            shutil.rmtree(self.folder)


class OpenSearch(Service):
    """One node, with no security plugin."""

    prefix = (CONDA / "opensearch").resolve()
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.

    def __init__(self, jvm: Sequence[str] = QUICK_JVM) -> None:
        super().__init__()
        self.jvm = jvm

    def _readable_prefix(self) -> Path:
        """A checkout of root's may lie where nobody else can read, and then it takes a copy."""
        if subprocess.run(["test", "-r", self.prefix], user=self.user, check=False).returncode == 0:
            return self.prefix
        return shutil.copytree(self.prefix, self.folder / "prefix", symlinks=True)

    def command(self) -> tuple[Sequence[str | Path], Mapping[str, str]]:
        prefix = self._readable_prefix()
        for part in ("bin", "config", "agent", "lib", *(f"modules/{name}" for name in MODULES)):
            shutil.copytree(prefix / "libexec/opensearch" / part, self.folder / part)
        config = self.folder / "config"
        needed = ("-javaagent:agent/opensearch-agent.jar", f"-Djava.io.tmpdir={self.folder}")
        (config / "jvm.options").write_text("\n".join([*needed, *self.jvm]))
        settings = {
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": free_port(),
            "discovery.type": "single-node",
            "cluster.routing.allocation.disk.threshold_enabled": False,
        }
        (config / "opensearch.yml").write_text(json.dumps(settings))
        if self.user:
            for path in (self.folder, config, *config.iterdir()):
                shutil.chown(path, self.user)
        return [self.folder / "bin/opensearch"], {
            "OPENSEARCH_TMPDIR": str(self.folder),
            "OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"),
        }

    def is_ready(self) -> bool:
        return fetch(self.port, "GET", "/_cluster/health?wait_for_status=yellow")[0] == 200

    def call(self, method: str, path: str, body: object = None) -> Any:  # noqa: ANN401
        """The JSON of the reply, whatever its status."""
        text = None if body is None else json.dumps(body).encode()
        return json.loads(fetch(self.port, method, path, text)[1])

    @property
    def flags(self) -> list[str]:
        return ["--opensearch", self.url]


class S3(Service):
    """It checks signatures, and has one bucket. put() and download() go straight to its files."""

    prefix = CONDA / "weed"
    variables: Mapping[str, str] = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
    key_flags = ("--aws-access-key-id", KEY_ID, "--aws-secret-access-key", SECRET)

    def __init__(self) -> None:
        super().__init__()
        self._filer_port = free_port()
        self._grpc_ports = {part: free_port() for part in ("master", "volume", "filer", "s3")}

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        for part, port in self._grpc_ports.items():  # No flag moves these into its folder.
            Path(f"/tmp/seaweedfs-{part}-grpc-{port}.sock").unlink(missing_ok=True)

    def command(self) -> tuple[Sequence[str | Path], Mapping[str, str]]:
        credentials = [{"accessKey": KEY_ID, "secretKey": SECRET}]
        actions = ["Read", "Write", "List"]
        identity = {"name": KEY_ID, "credentials": credentials, "actions": actions}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        settings = {
            "dir": self.folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 1024,
            "master.port": free_port(),
            "volume.port": free_port(),
            "volume.minFreeSpace": "100MiB",
            "filer.port": self._filer_port,
            "filer.localSocket": self.folder / "filer.sock",
            "s3": "true",
            "s3.port": self.port,
            "s3.port.iceberg": 0,
            "s3.localSocket": self.folder / "s3.sock",
            "s3.config": self.folder / "s3.json",
            **{f"{part}.port.grpc": port for part, port in self._grpc_ports.items()},
        }
        flags = [f"-{name}={value}" for name, value in settings.items()]
        return [self.prefix / "bin/weed", "server", *flags], {}

    def is_ready(self) -> bool:
        """For its first 15 s, it may still keep a large upload waiting for more volumes."""
        return fetch(self.port, "GET", "/status")[0] == 200 and self.put("ready", b"ready")

    def put(self, key: str, content: bytes) -> bool:
        return (
            fetch(self._filer_port, "PUT", quote(f"/buckets/{BUCKET}/{key}"), content, {})[0] == 201
        )

    def download(self, prefix: str, folder: Path) -> None:
        """Copies the objects under a prefix that `folder` does not have yet, as they are."""
        path = quote(f"/buckets/{BUCKET}/{prefix}/")
        listing = fetch(self._filer_port, "GET", f"{path}?limit=100000", None, ACCEPT_JSON)[1]
        folder.mkdir(exist_ok=True)
        for entry in json.loads(listing)["Entries"]:
            name = Path(entry["FullPath"]).name
            if entry["Mode"] & DIRECTORY_BIT:
                self.download(f"{prefix}/{name}", folder / name)
            elif not (folder / name).exists():
                (folder / name).write_bytes(fetch(self._filer_port, "GET", path + quote(name))[1])

    def flags(self, prefix: str) -> list[str]:
        return ["--s3-endpoint", self.url, "--s3", f"s3://{BUCKET}/{prefix}"]


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), OpenSearch() as search, S3() as s3:
        print(*search.flags)
        print(*s3.flags("cells"), *s3.key_flags, flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
