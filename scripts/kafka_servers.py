#!/usr/bin/env python3
"""A throwaway Apache Kafka in KRaft mode, on loopback and in a temporary folder.

Tests and benchmarks import this. Run, it serves until interrupted, and prints the flag that points
Hailer at it. `scripts/setup export` installs the broker.
"""

import contextlib
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from mysql_servers import ROOT
from throwaway import Throwaway, free_port, wait_until

JARS = ROOT / ".deps/kafka"
CLUSTER_ID = "aGFpbGVyLXRocm93YXdheQ"

# A short life is best served by the quick compiler alone.
QUICK_JVM = ("-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")


class Broker(Throwaway):
    """One process that is broker and controller."""

    def __init__(
        self, settings: Mapping[str, object] | None = None, jvm: Sequence[str] = QUICK_JVM
    ) -> None:
        """A protocol given as "listeners" is served on `second_port`, beside plain text."""
        self.settings = settings or {}
        self.jvm = jvm
        self.port, self.second_port, self._controller_port = free_port(), free_port(), free_port()
        self.address = f"127.0.0.1:{self.port}"

    def set_up(self) -> None:
        if not JARS.exists():
            raise RuntimeError(f"{JARS} is missing: run scripts/setup export")
        self._format()
        self.start()

    def _java(self, *arguments: str | Path) -> list[str | Path]:
        quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
        but = "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info"
        return ["java", *self.jvm, quiet, but, "-cp", f"{JARS}/*", *arguments]

    def _format(self) -> None:
        controller = f"127.0.0.1:{self._controller_port}"
        listeners = f"PLAINTEXT://{self.address},CONTROLLER://{controller}"
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "log.dirs": self.folder / "data",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "log.cleaner.enable": "false",
            # A killed broker is let back in only once its last session has run out.
            "broker.session.timeout.ms": 2000,
            "broker.heartbeat.interval.ms": 200,
            "controller.quorum.election.timeout.ms": 100,
            **self.settings,
            "listeners": listeners,
        }
        if second := self.settings.get("listeners"):
            settings["listeners"] = f"{listeners},{second}://127.0.0.1:{self.second_port}"
            protocols = f"PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,{second}:{second}"
            settings["listener.security.protocol.map"] = protocols
        self._file = self.folder / "server.properties"
        self._file.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        tool = self._java("kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", self._file)
        subprocess.run(tool, check=True, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        """Also starts a killed broker again, on its own data and port."""
        with (self.folder / "log").open("wb") as log:
            self.process = subprocess.Popen(
                self._java("kafka.Kafka", self._file),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_until(self._has_started, f"Kafka at {self.address} to start")

    def _has_started(self) -> bool:
        log = (self.folder / "log").read_text()
        if self.process is None or self.process.poll() is not None:
            raise RuntimeError(f"Kafka did not start:\n{log}")
        return "Kafka Server started" in log

    def restart(self) -> None:
        self.kill()
        self.start()


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), Broker() as broker:
        print("--kafka", broker.address, flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
