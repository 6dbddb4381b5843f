"""What `make stack-up` and `make stack-down` run."""

import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import ROOT, TRIPS, eventually, run
from ring_client import Client, Traffic
from throwaway import free_port

HERE = (40.758, -73.985)


def stack(action, folder, *flags):
    command = [sys.executable, ROOT / "scripts/local_stack.py", action, "--folder", folder, *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=400, check=False)


def test_a_ride_through_haproxy_reaches_the_index_and_the_archive(serve, tmp_path, cleanup):
    folder, front = tmp_path / "stack", Client("127.0.0.1", free_port())
    cleanup.callback(stack, "down", folder)
    up = stack("up", folder, f"--port={front.port}")
    assert up.returncode == 0, up.stderr
    assert stack("up", folder).stdout == up.stdout
    printed = {name: rest for name, *rest in map(str.split, up.stdout.splitlines())}
    keeper = (folder / "pid").read_text()
    started = [
        pid
        for children in Path(f"/proc/{keeper}/task").glob("*/children")
        for pid in children.read_text().split()
    ]
    assert len(started) == 12

    with Traffic(front, [HERE], rides_per_s=0.001, searches_per_s=1) as traffic:
        (trip,) = eventually(lambda: traffic.trips, timeout=120)

    def is_indexed():
        return trip in run("trips", "search", *printed["OpenSearch"], "--state", "BILLED").stdout

    def is_archived():
        data = Path(tempfile.mkdtemp(dir=tmp_path))
        if run("store", "restore", *printed["Archive"], "--data", data).returncode != 0:
            return False
        reply = serve(data=data).get(f"{TRIPS}/{trip}")
        return reply.status == 200 and reply.json()["state"] == "BILLED"

    eventually(is_indexed, timeout=120)
    eventually(is_archived, timeout=120)

    assert stack("down", folder).returncode == 0
    assert [pid for pid in started if Path(f"/proc/{pid}").exists()] == []


def test_a_port_in_use_is_named_at_once(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        up = stack("up", tmp_path, f"--port={taken.getsockname()[1]}")
    assert up.returncode == 1
    assert "Address already in use" in up.stderr


def test_down_spares_a_process_that_has_only_inherited_the_keepers_id(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        (tmp_path / "pid").write_text(str(stranger.pid))
        assert stack("down", tmp_path).returncode == 0
    assert stranger.returncode == 0
