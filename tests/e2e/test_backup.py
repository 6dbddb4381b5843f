"""`hailer store backup`, and what `hailer store` says without a store."""

import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import HAILER, environment
from traffic import Writer, missing, ride

pytestmark = pytest.mark.sqlite


def test_backups_taken_under_load_can_be_served(server, serve, hailer, tmp_path):
    billed = server.trip_in("BILLED")
    writer = Writer(server)
    for _ in range(10):  # Enough that commits land between the steps of a backup.
        writer.write(10_000)

    backups = {}
    with ThreadPoolExecutor() as pool, writer:
        rides = pool.submit(ride, server, 2)
        for name in ("first", "second", "third"):
            writer.await_more()
            backups[name] = dict(writer.acknowledged)
            done = hailer("store", "backup", "--data", server.data, "--to", tmp_path / name)
            assert done.returncode == 0, done.stderr
            assert "backed up" in done.stderr
        rides.result()

    for name, acknowledged in backups.items():
        assert hailer("audit", "--data", tmp_path / name).returncode == 0
        restored = serve(data=tmp_path / name)
        assert not missing(restored, acknowledged)
        assert restored.trip(billed)["state"] == "BILLED"


def test_a_backup_replaces_nothing(server, hailer, tmp_path):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken/precious").write_text("x")
    done = hailer("store", "backup", "--data", server.data, "--to", tmp_path / "taken")
    assert done.returncode == 1
    assert [path.name for path in (tmp_path / "taken").iterdir()] == ["precious"]


def test_a_backup_that_runs_out_of_room_leaves_nothing(server, tmp_path):
    Writer(server).write(10_000)
    done = subprocess.run(
        [HAILER, "store", "backup", "--data", server.data, "--to", tmp_path / "backup"],
        env=environment(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1
    assert "cannot back up hailer.db" in done.stderr
    assert not list(tmp_path.glob("backup*"))


def test_a_missing_store_gives_no_backup(hailer, tmp_path):
    done = hailer("store", "backup", "--data", tmp_path / "typo", "--to", tmp_path / "backup")
    assert done.returncode == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["backup", "copy", "move", "prune"])
def test_each_tool_is_listed_and_has_an_example(hailer, command):
    assert f"store {command}" in hailer("store").stderr
    assert f"  hailer store {command} --" in hailer("store", command, "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("backup", "--to"),
        ("copy", "--shard"),
        ("mvoe", "mvoe"),
        ("move --buckets 1", "--to-shard"),
        ("move --to-shard 1", "--buckets or --drain"),
        ("move --buckets 5-4096 --to-shard 1", "0-4095"),
        ("move --buckets 5- --to-shard 1", "0-4095"),
        ("move --drain one", "a shard's number"),
    ],
)
def test_wrong_usage_is_explained(hailer, arguments, complaint):
    done = hailer("store", *arguments.split())
    assert done.returncode == 2
    assert complaint in done.stderr
