"""`hailer demo`, and the console's files. tests/tools/test_console.py opens them in a browser."""

import re
import signal

import pytest

from demo import Demo
from harness import HERE, ROOT, TRIPS, distance_m, eventually, moved


def billed_trips(server):
    return server.get(TRIPS, state="BILLED").json()["trips"]


def policy_of(server):
    directives = server.get("/").headers["Content-Security-Policy"].split("; ")
    return dict(directive.split(" ", 1) for directive in directives)


def test_the_demo_dispatches_and_bills_in_a_store_of_its_own(tmp_path, hailer):
    with Demo(tmp_path / "tmp", ["--drivers", 100, "--rate", 5, "--speedup", 100]) as demo:
        eventually(lambda: billed_trips(demo))
        eventually(lambda: len(demo.get("/v1/drivers", limit=1000).json()["drivers"]) == 100)
        assert demo.get("/v1/console").json()["demo_speedup"] == 100
        assert hailer("audit", *demo.store_flags).returncode == 0


def test_the_demo_plays_a_file_again_and_again(tmp_path):
    trips = tmp_path / "trips.csv"
    ends = ",".join(map(str, (*HERE, *moved(HERE, north=300))))
    trips.write_text(
        f"pickup_time,pickup_lat,pickup_lng,dropoff_lat,dropoff_lng\n2027-01-31 08:00:00,{ends}\n"
    )
    with Demo(tmp_path / "tmp", ["--trips", trips, "--speedup", 100]) as demo:
        eventually(lambda: len(demo.get(TRIPS, limit=100).json()["trips"]) > 7)
        for trip in eventually(lambda: billed_trips(demo)):
            pickup = trip["pickup_location"]
            assert distance_m(HERE, (pickup["latitude"], pickup["longitude"])) < 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_the_store_goes_with_the_terminal(tmp_path, number):
    with Demo(tmp_path / "tmp", ["--drivers", 10]) as demo:
        eventually(lambda: demo.get("/v1/drivers").json()["drivers"])
        demo.process.send_signal(number)
        eventually(lambda: demo.process.poll() is not None)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--trips", "/dev/null"], "/dev/null"),
        (["--listen", "0.0.0.0:0"], "expected a loopback address"),
        (["--tile-url", "http://127.0.0.1; script-src */{z}/{x}/{y}"], "--tile-url: expected"),
        (["--tile-url", "http://127.0.0.1/tile.png"], "--tile-url: expected"),
    ],
)
def test_a_demo_that_cannot_start_says_why(tmp_path, hailer, flags, words):
    done = hailer("demo", "--listen", "127.0.0.1:0", *flags, env={"TMPDIR": str(tmp_path)})
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert words in done.stderr


def test_every_file_of_the_console_is_built_in(server):
    page = server.get("/")
    assert page.headers["Content-Type"] == "text/html; charset=utf-8"
    for path in re.findall(r'(?:src|href)="([^#].*?)"', page.body.decode()):
        assert server.get(f"/{path}").status == 200
    for script in ROOT.glob("console/*.js"):
        assert server.get(f"/console/{script.name}").body == script.read_bytes()
    server.get("/console/..%2FMakefile").problem(404)


def test_the_policy_lets_in_no_other_host_but_that_of_the_tiles(serve):
    policy = policy_of(serve("--tile-url", ""))
    assert set(" ".join(policy.values()).split()) == {"'none'", "'self'", "data:"}
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"

    tiled = policy_of(serve("--tile-url", "https://{s}.tiles.invalid/{z}/{x}/{y}.png?key=k"))
    assert tiled == {**policy, "img-src": "'self' data: https://*.tiles.invalid"}
