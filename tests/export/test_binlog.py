"""`hailer relay` on the binlogs of MariaDB and MySQL."""

import contextlib
import socket
import threading
import time

import pytest
from kafka_support import assert_relayed, await_checkpoint, largest_body, put_cells

from certificates import Authority
from harness import eventually
from mysql_servers import FLAVORS, PASSWORD, USER, Host, ReplicaSet, shard_flags

COM_BINLOG_DUMP = 0x12


def create_account(host):
    """With the privileges that docs/relay.md asks for, and no more."""
    host.sql(f"CREATE USER relay@'127.0.0.1' IDENTIFIED BY '{PASSWORD}'")
    host.sql("GRANT SELECT, INSERT, UPDATE ON `shard%`.* TO relay@'127.0.0.1'")
    host.sql("GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO relay@'127.0.0.1'")


@pytest.fixture(scope="module", params=FLAVORS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def host(kind, authority):
    with Host(kind, authority.server_options()) as started:
        create_account(started)
        yield started


@pytest.fixture(scope="module")
def replica_set(kind):
    with ReplicaSet(kind) as started:
        create_account(started.primary)
        yield started


@pytest.fixture
def follow(daemon, topic):
    """follow(server) starts a relay that may read the binlog, and waits until it does."""

    def start(server, *flags, through=None, is_standby=False):
        urls = [shard.url.replace(f"//{USER}:", "//relay:") for shard in server.shards]
        if through:
            urls = [url.replace(server.shards[0].hosts[0].address, through) for url in urls]
        running = daemon("relay", *topic.flags, *flags, *(f"--shard={url}" for url in urls))
        if not is_standby:
            await_binlog(running, len(urls))
        return running

    return start


def await_binlog(running, times=1):
    eventually(lambda: running.log.count("following the binlog") >= times)


def assert_comes_by_binlog(server, running, topic, numbers):
    """A quiet relay also looks at the table, which may be first with the odd cell."""
    before = running.metric("hailer_relay_binlog_cells_total")
    for number in numbers:
        put_cells(server, [number])
    assert_relayed(server, topic)
    eventually(lambda: running.metric("hailer_relay_binlog_cells_total") > before)


@contextlib.contextmanager
def transaction(shard, rows, is_confirmed=True):
    """Another writer's, up to but not including its end."""
    with shard.hosts[0].connect(shard.database) as connection, connection.cursor() as cursor:
        cursor.execute("BEGIN")
        cursor.execute("SELECT last_id FROM schemaless_head FOR UPDATE")
        [last] = cursor.fetchone()
        marks = [last + len(rows), last + len(rows) * is_confirmed]
        cursor.execute("UPDATE schemaless_head SET last_id = %s, confirmed_id = %s", marks)
        cursor.executemany(
            "INSERT INTO schemaless_cells VALUES (%s, %s, %s, %s, %s, %s, %s, %s)",
            [
                (added_id, row, "note", 1, f'"{"x" * 300}"', 0, "2040-02-29 23:59:58.999", 0)
                for added_id, row in enumerate(rows, last + 1)
            ],
        )
        yield connection


class Cutter:
    """A proxy that ends a binlog's connection once `allowance` more bytes of it have passed."""

    def __init__(self, port):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.allowance = None
        self.cuts = 0
        self._dumps = set()
        threading.Thread(target=self._accept, args=[port], daemon=True).start()

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def _accept(self, port):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                server = socket.create_connection(("127.0.0.1", port))
                for pair in ((client, server), (server, client)):
                    pair[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._copy, args=pair, daemon=True).start()

    def _copy(self, source, target):
        with source, contextlib.suppress(OSError):
            while data := source.recv(8192):
                if data[3:5] == bytes([0, COM_BINLOG_DUMP]):
                    self._dumps.add(target)
                if source in self._dumps and self.allowance is not None:
                    self.allowance -= len(data)
                    if self.allowance < 0:
                        self.allowance, self.cuts = None, self.cuts + 1
                        break
                target.sendall(data)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


def test_cells_come_from_the_table_and_then_from_the_binlog(host, serve, follow, topic, authority):
    server = serve(shards=[host.create_shard() for _ in range(2)])
    put_cells(server, range(3000))
    running = follow(server, "--mysql-ca", authority.certificate)
    server.trip_in("BILLED")
    put_cells(server, range(3000, 6000), padding=700)
    server.request("DELETE", "/v1/cells/%00%27%5C/note/9223372036854775807").json(201)
    server.request("PUT", "/v1/cells/large/note/1", largest_body()).json(201)
    assert len(assert_relayed(server, topic)) == len(topic.records()), "none came twice"
    eventually(lambda: running.metric("hailer_relay_binlog_cells_total") > 1000)
    assert "for want of the binlog" not in running.log


def test_a_link_cut_inside_a_transaction_loses_none_of_it(host, serve, follow, topic, cleanup):
    server = serve(shards=[host.create_shard()])
    cutter = cleanup.enter_context(contextlib.closing(Cutter(host.port)))
    running = follow(server, through=cutter.address)
    cutter.allowance = 150_000
    with transaction(server.shards[0], [f"cut-{n}" for n in range(1000)]) as connection:
        connection.commit()
    assert len(assert_relayed(server, topic)) == 1000
    assert cutter.cuts == 1
    await_binlog(running, 2)
    assert_comes_by_binlog(server, running, topic, range(10))


def test_a_writer_that_stalls_or_rolls_back_leaves_no_gap(host, serve, follow, topic):
    server = serve(shards=[host.create_shard()])
    running = follow(server)
    for row, end in (("undone", "rollback"), ("late", "commit")):
        with transaction(server.shards[0], [row]) as connection:
            behind = threading.Thread(target=put_cells, args=[server, [len(row)]])
            behind.start()
            time.sleep(0.6)  # The stall.
            getattr(connection, end)()
        behind.join()
    assert [cell["row_key"] for cell in assert_relayed(server, topic)] == ["row-6", "late", "row-4"]
    assert_comes_by_binlog(server, running, topic, range(10, 20))


def test_binlogs_may_be_purged_while_the_relay_is_down(host, serve, follow, topic):
    server = serve(shards=[host.create_shard()])
    running = follow(server)
    host.sql("FLUSH BINARY LOGS")
    assert_comes_by_binlog(server, running, topic, range(10))
    running.stop()
    put_cells(server, range(10, 500))
    host.sql("FLUSH BINARY LOGS")

    def purge():
        host.sql("PURGE BINARY LOGS TO %s", host.sql("SHOW BINARY LOGS")[-1][0])
        return len(host.sql("SHOW BINARY LOGS")) == 1

    eventually(purge)
    running.start()
    await_binlog(running)
    assert_comes_by_binlog(server, running, topic, range(500, 510))
    assert len(topic.records()) == 510


def test_without_replication_rights_it_follows_the_table(host, serve, relay, topic):
    server = serve(shards=[host.create_shard()])
    running = relay(server)
    running.await_log("the account needs REPLICATION SLAVE and REPLICATION CLIENT")
    put_cells(server, range(100))
    assert_relayed(server, topic)
    running.get("/healthz").json()


@pytest.mark.parametrize(
    ("setting", "value", "usual"),
    [("binlog_row_image", "MINIMAL", "FULL"), ("binlog_checksum", "NONE", "CRC32")],
)
def test_other_binlog_settings(host, serve, follow, topic, cleanup, setting, value, usual):
    host.sql(f"SET GLOBAL {setting} = {value}")
    cleanup.callback(host.sql, f"SET GLOBAL {setting} = {usual}")
    server = serve(shards=[host.create_shard()])
    assert_comes_by_binlog(server, follow(server), topic, range(10))


def test_a_compressed_binlog_is_done_without(kind, host, serve, follow, topic, cleanup):
    server = serve(shards=[host.create_shard()])
    running = follow(server)
    setting = "log_bin_compress" if kind == "mariadb" else "binlog_transaction_compression"
    host.sql(f"SET GLOBAL {setting} = ON")
    cleanup.callback(host.sql, f"SET GLOBAL {setting} = OFF")
    with transaction(server.shards[0], ["one", "two"]) as connection:
        connection.commit()
    assert_relayed(server, topic)
    running.stop()
    running.start()
    running.await_log(f"{setting} is ON")


def test_cells_that_are_not_in_the_binlog_still_arrive(host, serve, follow, topic):
    server = serve(shards=[host.create_shard()])
    follow(server)
    for logged_after in ([], [1]):
        with host.connect(server.shards[0].database) as connection, connection.cursor() as cursor:
            cursor.execute("SET sql_log_bin = 0")
            cursor.execute("BEGIN")
            cursor.execute("UPDATE schemaless_head SET last_id = last_id + 1")
            cursor.execute("UPDATE schemaless_head SET confirmed_id = last_id")
            cursor.execute(
                "INSERT INTO schemaless_cells SELECT last_id, 'unlogged', 'note', last_id, '0', 0, "
                "UTC_TIMESTAMP(3), 0 FROM schemaless_head"
            )
            connection.commit()
        put_cells(server, logged_after)
        assert_relayed(server, topic)


def test_a_standby_takes_over_when_the_lease_runs_out(host, serve, follow, topic):
    server = serve(shards=[host.create_shard()])
    first, second = follow(server), follow(server, is_standby=True)
    second.await_log("standing by")
    put_cells(server, range(100))
    await_checkpoint(first, 100)
    assert second.metric("hailer_relay_active") == 0
    first.kill()
    put_cells(server, range(100, 200))
    assert len(assert_relayed(server, topic)) == len(topic.records())


def test_a_move_and_a_prune_wait_for_the_relay(host, serve, follow, topic, hailer):
    shards = [host.create_shard()]
    server = serve(shards=shards)
    running = follow(server)
    server.stop()
    shards.append(host.create_shard())
    server.shards = shards
    server.start()
    moved = hailer("store", "move", *shard_flags(shards), "--buckets=0", "--to-shard=1")
    assert moved.returncode == 0, moved.stderr
    running.await_log("restart with one more --shard")
    running.stop()

    put_cells(server, range(200))
    assert hailer("store", "move", *shard_flags(shards)).returncode == 0
    pruned = hailer("store", "prune", *shard_flags(shards))
    assert f"follower relay:{topic.name} is at cell 0" in pruned.stderr
    running = follow(server)
    put_cells(server, range(200), ref=2)
    assert len(assert_relayed(server, topic)) > 400, "copies come too"

    running.stop()
    forgot = hailer("store", "forget", f"--follower=relay:{topic.name}", *shard_flags(shards))
    assert forgot.returncode == 0, forgot.stderr


def test_a_cell_that_no_replica_has_is_held_back(replica_set, serve, follow, topic):
    server = serve(shards=[replica_set.create_shard()])
    running = follow(server)
    assert_comes_by_binlog(server, running, topic, range(10))
    replica_set.set_semi_sync("timeout", 100)
    replica_set.stop_replication()
    try:
        with transaction(server.shards[0], ["planted"], is_confirmed=False) as connection:
            connection.commit()
        server.request("PUT", "/v1/cells/doubtful/note/1", 0).problem(503)
        # Two renewals of its lease later, the relay has read past those cells.
        lease = "SELECT lease_until FROM checkpoints WHERE follower LIKE 'relay:%'"
        seen = set()
        eventually(lambda: seen.update(server.shards[0].sql(lease)) or len(seen) == 3)
        assert len(topic.records()) == 10
    finally:
        replica_set.set_semi_sync("timeout", 10_000)
        replica_set.start_replication()
        eventually(lambda: replica_set.semi_sync_status("status") == "ON")
    eventually(lambda: server.request("PUT", "/v1/cells/doubtful/note/1", 0).status != 503)
    assert len(assert_relayed(server, topic)) == 12


def test_nothing_is_skipped_when_a_replica_with_other_binlogs_is_promoted(
    replica_set, serve, follow, topic
):
    server = serve(shards=[replica_set.create_shard()])
    running = follow(server)
    put_cells(server, range(500))
    replica_set.primary.kill()
    replica_set.promote()
    eventually(lambda: server.request("PUT", "/v1/cells/first/note/1", 0).status != 503)
    put_cells(server, range(500, 1000))
    eventually(lambda: "following the binlog" in running.log.partition("for want of")[2])
    assert_comes_by_binlog(server, running, topic, range(1000, 1010))
    running.get("/healthz").json()
