"""Each example driver takes the other language's rider to the bill."""

import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

from harness import PATIENCE_S, ROOT, environment, run
from throwaway import free_port

SECRET = {"HAILER_SECRET": "the secret of the examples, long enough"}
INTERPRETERS = {"py": [sys.executable], "mjs": [ROOT / ".deps/bin/node"]}


@pytest.fixture
def example(cleanup):
    def start(name, caller, server, token=""):
        process = subprocess.Popen(
            [*INTERPRETERS[name.split(".")[1]], ROOT / "examples" / name, caller],
            env=environment({"HAILER_URL": server.url, "HAILER_TOKEN": token}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
        return process

    return start


def mint(role, caller):
    return run("token", "--role", role, "--sub", caller, env=SECRET).stdout.strip()


@pytest.mark.parametrize("has_secret", [False, True])
@pytest.mark.parametrize(("driver", "rider"), [("py", "mjs"), ("mjs", "py")])
def test_a_ride_ends_with_its_bill(serve, example, driver, rider, has_secret):
    server = serve("--fare", "*=1250,0,0", env=SECRET if has_secret else None)
    tokens = [mint("driver", "zoë & co"), mint("rider", "r1")] if has_secret else ["", ""]
    example(f"driver.{driver}", "zoë & co", server, tokens[0])
    riding = example(f"rider.{rider}", "r1", server, tokens[1])
    said, errors = riding.communicate(timeout=2 * PATIENCE_S)
    assert riding.returncode == 0, errors
    assert re.search(r"trip_\S+ BILLED\nPaid 12\.50 USD\n$", said)


@pytest.mark.parametrize("rider", INTERPRETERS)
def test_a_rider_without_a_token_is_told_why(serve, example, rider):
    server = serve(env=SECRET)
    riding = example(f"rider.{rider}", "r1", server)
    errors = riding.communicate(timeout=PATIENCE_S)[1]
    assert riding.returncode == 1
    assert server.post("/v1/dispatch/trips", {}).problem(401) in errors


@pytest.mark.parametrize("name", ["driver.py", "driver.mjs", "rider.py", "rider.mjs"])
def test_a_missing_server_is_named(example, name):
    missing = SimpleNamespace(url=f"http://127.0.0.1:{free_port()}")
    errors = example(name, "somebody", missing).communicate(timeout=PATIENCE_S)[1]
    assert errors.startswith(f"No connection to {missing.url}")


@pytest.mark.parametrize("rider", INTERPRETERS)
def test_a_rider_whom_nobody_serves_gives_up(serve, example, rider):
    riding = example(f"rider.{rider}", "r1", serve("--search-timeout", "200ms"))
    said = riding.communicate(timeout=PATIENCE_S)[0]
    assert riding.returncode == 1
    assert said.endswith("UNFULFILLED\n")
