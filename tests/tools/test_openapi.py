"""Schemathesis, against the document that the server gives out.

It makes the same requests every time. SEED=N makes others, and many more.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from harness import HERE, ROOT, STEPS, moved, place
from tokens import GUARDED, as_service, token

SCHEMATHESIS = ROOT / ".deps/schemathesis/bin/schemathesis"
SETTINGS = Path(__file__).with_name("schemathesis.toml")
FLAGS = ["--user-rate", 0, "--index", "people=profile:city,age"]
SEED = os.environ.get("SEED")


def fill(server):
    """Gives the server trips of the rider r1 in every state, and returns their ids.

    The driver d1 has had one that is over, and has one under way.
    """
    extras = {"dropoff_location": place(moved(HERE, 900)), "metadata": {"seat": 2}}
    trips = [server.trip_in(state, "d1", HERE, "r1", **extras) for state in ["BILLED", "ACCEPTED"]]
    for n, state in enumerate(["OFFERED", *list(STEPS.values())[1:3]], start=2):
        trips.append(server.trip_in(state, f"d{n}", moved(HERE, 50_000 * n), "r1"))
    trips += [server.book("r1", moved(HERE, -50_000)) for _ in range(2)]
    server.step(trips[-1], "cancel").json()
    server.ping("idle", (40.758, -73.985), bearing_degrees=90, speed_meters_per_sec=5)
    return trips


@pytest.mark.parametrize(("role", "name"), [("service", "s1"), ("rider", "r1"), ("driver", "d1")])
def test_no_server_error_and_no_mismatch(serve, tmp_path, role, name):
    server = as_service(serve(*GUARDED, *FLAGS))
    document = server.get("/openapi.json").json()
    # Nobody could guess a trip's id.
    examples = {trip: {"value": trip} for trip in fill(server)}
    document["components"]["parameters"]["trip"]["examples"] = examples
    (tmp_path / "openapi.json").write_text(json.dumps(document))

    if SEED:
        effort = ["--seed", SEED, "--max-examples", "100"]
    elif role == "service":
        effort = ["--generation-deterministic", "--max-examples", "10"]
    else:
        effort = ["--generation-deterministic", "--phases", "examples"]
    command = [SCHEMATHESIS, "--config-file", SETTINGS, "run", "openapi.json", "--url", server.url]
    done = subprocess.run(
        [*command, "--header", f"Authorization: Bearer {token(role, name)}", *effort],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    print(done.stdout)
    assert done.returncode == 0
