"""`hailer load --inspect` reads a trip file the same however it was saved, or says why not."""

import json

import pytest

HEADER = "pickup_time,dropoff_time,pickup_lat,pickup_lon,dropoff_lat,dropoff_lon"
ROWS = [
    "2013-03-01 08:37:51,2013-03-01 08:53:33,40.773613,-73.951759,40.762115,-73.974525",
    "2013-03-14 13:00:00,2013-03-14 13:12:35,40.745949,-73.994247,40.715611,-74.01355",
    "2013-03-01 08:00:05,2013-03-01 08:05:14,40.760277,-73.971687,40.752232,-73.975525",
]
PLAIN = "\n".join([HEADER, *ROWS, ""])
FOUND = """\
file      3 trips, from 2013-03-01 08:00:05 to 2013-03-14 13:00:00, median speed 11.1 km/h
area      latitude 40.71561 to 40.77361, longitude -74.01355 to -73.95176
"""


def dated(first, second):
    return PLAIN.replace("2013-03-01", first).replace("2013-03-14", second)


def headed(header):
    return PLAIN.replace(HEADER, header)


SPELLINGS = {
    "plain": PLAIN,
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "no last newline": PLAIN.rstrip(),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", " | "),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "quoted": "\n".join('"' + row.replace(",", '","') + '"' for row in [HEADER, *ROWS]),
    "title and blanks": "Trips; by pickup time\n\n" + PLAIN.replace("\n", ",,\n,,,\n\n"),
    "reversed": "\n".join([HEADER, *reversed(ROWS)]),
    "day first": dated("01/03/2013", "14/03/2013"),
    "month first": dated("3/1/13", "3/14/13"),
    "dotted": dated("01.03.2013", "14.03.2013"),
    "capitals": headed(HEADER.upper().replace("_", " ")),
    "nyc 2009": headed(
        "Trip_Pickup_DateTime,Trip_Dropoff_DateTime,Start_Lat,Start_Lon,End_Lat,End_Lon"
    ),
    "nyc 2015": headed(
        "tpep_pickup_datetime,tpep_dropoff_datetime,"
        "pickup_latitude,pickup_longitude,dropoff_latitude,dropoff_longitude"
    ),
    "bikes": headed("started_at,ended_at,start_lat,start_lng,end_lat,end_lng"),
}

REFUSALS = {
    "ambiguous": (
        dated("01/02/2013", "03/02/2013"),
        ["line 2", '"01/02/2013 08:37:51"', "--date-order"],
    ),
    "both orders": (dated("13/03/2013", "03/14/2013"), ["line 2", "line 3", "--date-order"]),
    "column missing": (headed(HEADER.replace("dropoff_lon", "x")), ["line 1", "dropoff_lon="]),
    "column twice": (headed(HEADER + ",start_lat"), ['"pickup_lat"', '"start_lat"', "--columns"]),
    "no header": ("\n".join(ROWS), ["no header", "--columns"]),
    "open quote": (PLAIN.replace("40.745949", '"40.745949'), ["line 3", "quote"]),
    "no rows": (HEADER, ["no usable rows"]),
    "empty": ("", ["empty"]),
    "wide characters": ("\0".join(PLAIN), ["UTF-8"]),
}


@pytest.fixture
def inspect(hailer, tmp_path):
    def read(text, *flags):
        path = tmp_path / "trips.csv"
        path.write_bytes(text.encode())
        return hailer("load", "--inspect", "--trips", path, *flags)

    return read


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spelling_changes_nothing(inspect, spelling):
    done = inspect(SPELLINGS[spelling])
    assert (done.returncode, done.stdout) == (0, FOUND), done.stderr


@pytest.mark.parametrize("case", REFUSALS)
def test_a_refusal_names_the_cause_and_the_fix(inspect, case):
    text, words = REFUSALS[case]
    done = inspect(text)
    assert done.returncode != 0
    assert all(word in done.stderr for word in ["trips.csv", *words]), done.stderr


@pytest.mark.parametrize(("order", "day"), [("dmy", "2013-02-01"), ("mdy", "2013-01-02")])
def test_date_order_settles_ambiguous_dates(inspect, order, day):
    done = inspect(dated("01/02/2013", "03/02/2013"), "--date-order", order)
    assert f"from {day} 08:00:05" in done.stdout


def test_other_names_can_be_mapped(inspect):
    text = headed("Abfahrt,Ankunft,Breite 1,pickup_lon,dropoff_lat,dropoff_lon")
    names = "pickup_time=abfahrt,dropoff_time=Ankunft,pickup_lat=Breite 1"
    assert inspect(text, "--columns", names).stdout == FOUND
    assert '"Start"' in inspect(text, "--columns", "pickup_time=Start").stderr
    assert "pickup_time" in inspect(text, "--columns", "when=Abfahrt").stderr


def test_unusable_rows_are_counted_and_explained(inspect):
    no_fix = ROWS[0].replace("-73.951759", "0")
    text = PLAIN + "\n".join([no_fix, "Total,3", no_fix])
    assert "2 rows: a coordinate is 0" in inspect(text).stdout
    assert "(first on line 5, pickup_lon)" in inspect(text).stdout

    found = json.loads(inspect(text, "--json").stdout)
    assert (found["usable_rows"], found["skipped_rows"]) == (3, 3)
    assert [(kind["rows"], kind["first_line"]) for kind in found["skipped"]] == [(1, 6), (2, 5)]


def test_a_missing_file_is_named(hailer, tmp_path):
    done = hailer("load", "--inspect", "--trips", tmp_path / "absent.csv")
    assert done.returncode != 0
    assert "absent.csv: No such file" in done.stderr
