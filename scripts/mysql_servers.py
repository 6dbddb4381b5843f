#!/usr/bin/env python3
"""Throwaway MariaDB and MySQL servers, on loopback and in temporary folders.

Tests and benchmarks import this. Run, it serves empty shards until interrupted, and prints the
flags that point Hailer at them. `scripts/setup stack` installs the servers.
"""

import argparse
import contextlib
import functools
import getpass
import itertools
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pymysql

from throwaway import PATIENCE_S, Throwaway, free_port, wait_until

ROOT = Path(__file__).resolve().parents[1]

# Hailer's account has the privileges that docs/mysql.md asks for, and no more.
USER = "hailer"
PASSWORD = "open-sesame"
PRIVILEGES = "CREATE, SELECT, INSERT, UPDATE, DELETE"

Rows = list[tuple[Any, ...]]


@dataclass(frozen=True)
class Flavor:
    """How one kind of server differs from the other."""

    program: Path
    initialise: tuple[str | Path, ...]
    options: tuple[str, ...]
    semi_sync_options: tuple[str, ...]
    source: str  # Its word for a primary, in the names of settings.
    replica: str
    follow: str


MYSQLD = ROOT / ".deps/bin/mysqld"
FLAVORS = {
    "mariadb": Flavor(
        program=Path("/usr/sbin/mariadbd"),
        initialise=(
            "mariadb-install-db",
            "--no-defaults",
            "--auth-root-authentication-method=normal",
            "--skip-test-db",
            "--innodb-log-file-size=8M",
        ),
        options=("--innodb-log-file-size=256M", "--binlog-format=ROW"),
        semi_sync_options=("--rpl-semi-sync-master-wait-point=AFTER_SYNC",),
        source="master",
        replica="slave",
        follow="CHANGE MASTER TO MASTER_HOST='127.0.0.1', MASTER_PORT=%s, MASTER_USER='replica', "
        "MASTER_CONNECT_RETRY=1, MASTER_USE_GTID=current_pos",
    ),
    "mysql": Flavor(
        program=MYSQLD,
        initialise=(
            MYSQLD,
            "--no-defaults",
            "--initialize-insecure",
            "--innodb-redo-log-capacity=8M",
        ),
        options=(
            "--innodb-redo-log-capacity=256M",
            "--mysqlx=OFF",
            "--gtid-mode=ON",
            "--enforce-gtid-consistency=ON",
        ),
        semi_sync_options=("--plugin-load=semisync_source.so;semisync_replica.so",),
        source="source",
        replica="replica",
        follow="CHANGE REPLICATION SOURCE TO SOURCE_HOST='127.0.0.1', SOURCE_PORT=%s, "
        "SOURCE_USER='replica', SOURCE_CONNECT_RETRY=1, SOURCE_AUTO_POSITION=1",
    ),
}


def run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")


@functools.cache
def template(flavor: Flavor) -> tempfile.TemporaryDirectory[str]:
    """An initialised data folder, made once and copied for each server."""
    if not flavor.program.exists():
        raise RuntimeError(f"{flavor.program} is missing: run scripts/setup stack")
    folder = tempfile.TemporaryDirectory(prefix="hailer-template-")
    run(*flavor.initialise, f"--user={getpass.getuser()}", f"--datadir={folder.name}/data")
    Path(folder.name, "data/auto.cnf").unlink(missing_ok=True)  # Each draws its own identity.
    return folder


class Host(Throwaway):
    """One server, fully synced and with a binlog."""

    _numbers = itertools.count(1)

    def __init__(self, flavor: str, options: Iterable[str] = ()) -> None:
        self.flavor = FLAVORS[flavor]
        self.options = list(options)
        self.number = next(self._numbers)
        self.port = free_port()
        self.address = f"127.0.0.1:{self.port}"

    def set_up(self) -> None:
        shutil.copytree(Path(template(self.flavor).name, "data"), self.folder / "data")
        self.start()
        self._create_accounts()

    def _create_accounts(self) -> None:
        with self.connect() as connection, connection.cursor() as cursor:
            cursor.execute("SET sql_log_bin = 0")
            cursor.execute(f"CREATE USER {USER}@'127.0.0.1' IDENTIFIED BY '{PASSWORD}'")
            cursor.execute(f"GRANT {PRIVILEGES} ON `shard%`.* TO {USER}@'127.0.0.1'")
            cursor.execute("CREATE USER replica@'127.0.0.1'")
            cursor.execute("GRANT REPLICATION SLAVE ON *.* TO replica@'127.0.0.1'")

    def start(self) -> None:
        """Also starts a killed server again, on its own data and port."""
        command = [
            str(self.flavor.program.resolve()),
            "--no-defaults",
            f"--user={getpass.getuser()}",
            f"--datadir={self.folder}/data",
            f"--socket={self.folder}/socket",
            f"--tmpdir={self.folder}",
            "--bind-address=127.0.0.1",
            f"--port={self.port}",
            "--skip-name-resolve",
            "--max-connections=1000",
            "--performance-schema=OFF",
            "--innodb-buffer-pool-size=512M",
            f"--server-id={self.number}",
            f"--log-bin=binlog-{self.number}",
            "--relay-log=relay",
            "--log-slave-updates",
            "--sync-binlog=1",
            *self.flavor.options,
            *self.options,
        ]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
            )
        wait_until(self._answers, f"{self.address} to start")

    def _answers(self) -> bool:
        if self.process is None or self.process.poll() is not None:
            raise RuntimeError(f"the server did not start:\n{(self.folder / 'log').read_text()}")
        with contextlib.suppress(pymysql.OperationalError):
            return bool(self.sql("SELECT 1"))
        return False

    def connect(self, database: str | None = None) -> pymysql.Connection:
        """A PyMySQL connection as root, in autocommit."""
        return pymysql.connect(
            unix_socket=str(self.folder / "socket"),
            user="root",
            database=database,
            autocommit=True,
            read_timeout=PATIENCE_S,
        )

    def sql(self, query: str, *values: object, database: str | None = None) -> Rows:
        """Runs one statement as root. Each %s takes a value."""
        with self.connect(database) as connection, connection.cursor() as cursor:
            cursor.execute(query, values or None)
            return list(cursor.fetchall())

    def status(self, name: str) -> str:
        return str(self.sql("SHOW GLOBAL STATUS LIKE %s", name)[0][1])

    def create_shard(self) -> "Shard":
        return Shard.create([self])


@dataclass(frozen=True)
class Shard:
    """A database, and the hosts that have it, the primary first."""

    hosts: Sequence[Host]
    database: str

    _numbers = itertools.count()

    @classmethod
    def create(cls, hosts: Sequence[Host]) -> Self:
        shard = cls(hosts, f"shard{next(cls._numbers)}")
        hosts[0].sql(f"CREATE DATABASE {shard.database}")
        return shard

    @property
    def url(self) -> str:
        addresses = ",".join(sorted(host.address for host in self.hosts))
        return f"mysql://{USER}:{PASSWORD}@{addresses}/{self.database}"

    def sql(self, query: str, *values: object) -> Rows:
        return self.hosts[0].sql(query, *values, database=self.database)


def shard_flags(shards: Iterable[Shard]) -> list[str]:
    return [word for shard in shards for word in ("--shard", shard.url)]


class ReplicaSet:
    """A primary and its semi-synchronous replicas. `hosts` has the primary first."""

    def __init__(self, flavor: str, replicas: int = 2, options: Iterable[str] = ()) -> None:
        self.flavor = FLAVORS[flavor]
        options = ["--read-only", *self.flavor.semi_sync_options, *options]
        self.hosts = [Host(flavor, options) for _ in range(1 + replicas)]

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            for host in self.hosts:
                stack.enter_context(host)
            self._lead(self.replicas)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def primary(self) -> Host:
        return self.hosts[0]

    @property
    def replicas(self) -> list[Host]:
        """Those that run."""
        return [host for host in self.hosts[1:] if host.process]

    def create_shard(self) -> Shard:
        return Shard.create(self.hosts)

    def set_semi_sync(self, setting: str, value: object) -> None:
        """Sets the primary's rpl_semi_sync_source_SETTING, by whichever name it has."""
        self.primary.sql(f"SET GLOBAL rpl_semi_sync_{self.flavor.source}_{setting} = %s", value)

    def semi_sync_status(self, name: str) -> str:
        return self.primary.status(f"Rpl_semi_sync_{self.flavor.source}_{name}")

    def stop_replication(self) -> None:
        for replica in self.replicas:
            replica.sql("STOP REPLICA IO_THREAD")

    def start_replication(self) -> None:
        for replica in self.replicas:
            replica.sql("START REPLICA")

    def _lead(self, replicas: Sequence[Host]) -> None:
        self.set_semi_sync("enabled", 1)
        for replica in replicas:
            replica.sql("STOP REPLICA")
            replica.sql(f"SET GLOBAL rpl_semi_sync_{self.flavor.replica}_enabled = 1")
            replica.sql(self.flavor.follow, self.primary.port)
            replica.sql("START REPLICA")
        wait_until(lambda: int(self.semi_sync_status("clients")) == len(replicas), "the replicas")
        self.primary.sql("SET GLOBAL read_only = 0")

    def promote(self) -> None:
        """Does what a failover tool does once the primary is dead or read-only: the replica that
        has received the most applies it all, and leads the other replicas."""
        others = self.replicas
        heir = max(others, key=self._apply_relay_log)
        others.remove(heir)
        heir.sql("STOP REPLICA")
        heir.sql("RESET REPLICA ALL")
        self.hosts.sort(key=lambda host: host is not heir)
        self._lead(others)

    def _apply_relay_log(self, replica: Host) -> tuple[str, int]:
        """Returns how far into the primary's binlog that goes."""
        source = self.flavor.source.title()

        def progress() -> dict[str, Any]:
            with replica.connect() as connection:
                cursor = connection.cursor(pymysql.cursors.DictCursor)
                cursor.execute("SHOW REPLICA STATUS")
                return dict(cursor.fetchone())

        def is_idle() -> bool:
            state = progress()[f"{self.flavor.replica.title()}_SQL_Running_State"]
            return "has read all relay log" in state

        replica.sql("STOP REPLICA IO_THREAD")
        wait_until(is_idle, f"{replica.address} to apply its relay log")
        reached = progress()
        return reached[f"{source}_Log_File"], reached[f"Read_{source}_Log_Pos"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flavor", choices=FLAVORS)
    parser.add_argument("--shards", type=int, default=3, help="databases, all on one primary")
    parser.add_argument("--replicas", type=int, default=0)
    given = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    servers = ReplicaSet(given.flavor, given.replicas) if given.replicas else Host(given.flavor)
    with contextlib.suppress(KeyboardInterrupt), servers:
        print(*shard_flags(servers.create_shard() for _ in range(given.shards)), flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
