"""`hailer sim`, on files of its own and on generated cities."""

import json
import random
import re
from xml.etree import ElementTree

import pytest

CITY = ["--rate=0.15", "--duration=90m"]
HEADER = "pickup_time,dropoff_time,pickup_lat,pickup_lon,dropoff_lat,dropoff_lon"


@pytest.fixture
def sim(hailer):
    def run(*flags):
        done = hailer("sim", "--json", *flags)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def commute(count=300):
    """An hour of rides from a suburb to a centre 2 km north of it."""
    rng = random.Random(1)
    for _ in range(count):
        start = rng.randrange(3600)
        times = [
            f"2024-05-20 {8 + at // 3600:02}:{at // 60 % 60:02}:{at % 60:02}"
            for at in (start, start + rng.randrange(300, 400))
        ]
        places = [f"{mid + rng.gauss(0, 0.003):.5f}" for mid in (-33.45, -70.66, -33.43, -70.66)]
        yield ",".join(times + places)


def write(path, lines):
    path.write_text("\n".join(lines) + "\n")
    return path


@pytest.fixture
def trips(tmp_path):
    return write(tmp_path / "trips.csv", [HEADER, *commute()])


def test_riders_wait_far_less_than_under_nearest_first(sim):
    ours, nearest = sim(*CITY, "--drivers=170", "--compare")["runs"]
    assert (ours["policy"], nearest["policy"], nearest["hints"]) == ("hailer", "nearest", 0)
    assert ours["wait_mean_seconds"] < 0.5 * nearest["wait_mean_seconds"]
    assert ours["wait_p95_seconds"] < nearest["wait_p95_seconds"]
    assert ours["served"] >= nearest["served"]
    empty_km = ours["pickup_km"] + ours["reposition_km"]
    assert ours["empty_km_per_trip"] == pytest.approx(empty_km / ours["served"], abs=1e-3)
    assert ours["empty_km_per_trip"] < 1.25 * nearest["empty_km_per_trip"]


def test_hints_do_no_harm_where_riders_are_few(sim):
    flags = ["--rate=0.005", "--duration=8h", "--drivers=40"]
    hinted, plain = sim(*flags), sim(*flags, "--wait-worth=0")
    assert hinted["served"] >= plain["served"]
    assert hinted["wait_mean_seconds"] <= plain["wait_mean_seconds"]


def test_one_setting_trades_waiting_against_empty_driving(sim):
    runs = [sim(*CITY, "--drivers=300", f"--wait-worth={worth}") for worth in (0, 1, 20)]
    waits = [run["wait_mean_seconds"] for run in runs]
    moved = [run["reposition_km"] for run in runs]
    assert waits[0] > waits[1] > waits[2]
    assert 0 == moved[0] < moved[1] < moved[2]


def test_drivers_who_ignore_hints_or_offers_cost_riders_time(sim, trips):
    flags = ["--trips", trips, "--drivers=100"]
    keen, deaf = sim(*flags), sim(*flags, "--follow-rate=0")
    assert deaf["hints"] > 0
    assert deaf["reposition_km"] == 0
    assert deaf["wait_mean_seconds"] > keen["wait_mean_seconds"]
    assert sim(*flags, "--accept-rate=0.5")["wait_mean_seconds"] > keen["wait_mean_seconds"] + 5
    nobody = sim(*flags, "--accept-rate=0")
    assert (nobody["served"], nobody["wait_mean_seconds"]) == (0, None)


def test_the_seed_alone_decides_however_the_file_is_written(sim, trips, tmp_path):
    rows = [row.replace(",", ";") for row in sorted(commute(), reverse=True)]
    header = "Begin" + HEADER.removeprefix("pickup_time").upper().replace(",", ";")
    other = write(tmp_path / "other.csv", ["May trips", "", header, *rows])
    first = sim("--trips", trips, "--drivers=60")
    assert first == sim("--trips", other, "--drivers=60", "--columns=pickup_time=Begin")
    assert first["runs"] != sim("--trips", trips, "--drivers=60", "--seed=2")["runs"]


def test_unusable_rows_are_counted(sim, tmp_path):
    rows = [*commute(5), "2024-05-20 08:00:00,2024-05-20 08:10:00,0,0,0,0"]
    found = sim("--trips", write(tmp_path / "t.csv", [HEADER, *rows]), "--policy=nearest")
    assert (found["requests"], found["served"], found["skipped_rows"]) == (5, 5, 1)


def test_a_speed_that_is_not_the_files_is_owned_up_to(hailer, trips, tmp_path):
    unnamed = write(tmp_path / "t.csv", [HEADER.replace("dropoff_time", "done"), *commute(5)])
    assert "assumed   25.2 km/h" in hailer("sim", "--trips", unnamed, "--drivers=5").stdout
    assert "assumed" not in hailer("sim", "--trips", trips, "--drivers=5").stdout


def test_a_trace_is_a_ride_from_its_first_fix_to_its_last(sim, tmp_path):
    trace = '"[[-8.6,41.15],[-8.6,41.151],[-8.6,41.1527]]"'  # 300 m in 30 s.
    lines = ["TIMESTAMP,POLYLINE", f"1372636858,{trace}", f"1372636958,{trace}"]
    found = sim("--trips", write(tmp_path / "t.csv", lines), "--drivers=1")
    assert found["served"] == 2
    assert found["speed_meters_per_sec"] == pytest.approx(10, abs=0.1)
    assert found["pickup_km"] == pytest.approx(0.3, abs=0.01)


def test_a_sweep_names_the_smallest_fleet_that_is_enough(hailer, sim, trips):
    flags = ["--trips", trips, "--drivers=120,20:80:30", "--target-wait=2m"]
    found = sim(*flags)
    assert [run["drivers"] for run in found["runs"]] == [20, 50, 80, 120]
    needed = min(run["drivers"] for run in found["runs"] if run["in_time_share"] >= 0.9)
    assert 20 < needed == found["drivers_needed"]["hailer"]
    assert f"within 120 s, hailer needs {needed} drivers" in hailer("sim", *flags).stdout


@pytest.mark.parametrize(("drivers", "figures"), [("50", 4), ("40,80", 8)])
def test_the_report_is_one_page_that_needs_nothing_else(sim, trips, tmp_path, drivers, figures):
    found = sim("--trips", trips, "--drivers", drivers, "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    drawings = [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", page, re.S)]
    assert len(drawings) == figures
    titles = [title.text for title in drawings[-1].iterfind("polygon/title")]
    assert sum(int(title.split()[2]) for title in titles) == found["requests"]
    assert f"<td>{found['wait_mean_seconds']:.0f}<td>" in page
    assert not re.search(r"<script|src=|href=|url\(|\bnan\b|\binf\b", page)


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--policy=best", "hailer or nearest"),
        ("--drivers=0", "from 1 to"),
        ("--drivers=1,500", "thousands"),
        ("--drivers=9:1:2", "FROM:TO:STEP"),
        ("--drivers=1:1000:1", "at most 64"),
        ("--follow-rate=50", "0 to 1"),
        ("--trips=/absent.csv", "No such file"),
        ("--report=/absent/r.html", "No such file"),
        ("--duration=1s", "no rider came"),
    ],
)
def test_wrong_usage_names_its_cause(hailer, flag, words):
    done = hailer("sim", "--rate=0.01", flag)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
