"""`hailer audit` finds each kind of breach in a store that was sound before we damaged it."""

import contextlib
import json
import shutil
import sqlite3

import pytest

SECOND_PAYMENT = """
    INSERT INTO schemaless_cells
        (added_id, row_key, column_name, ref_key, body, is_deleted, created_at)
    SELECT (SELECT max(added_id) + 1 FROM schemaless_cells),
        row_key, column_name, ref_key + 1, body, is_deleted, created_at
    FROM schemaless_cells WHERE column_name = 'payment'
"""
NO_PAYMENT = "DELETE FROM schemaless_cells WHERE column_name = 'payment'"
NO_CLAIM = """
    DELETE FROM schemaless_cells WHERE column_name = 'claim' AND row_key = CAST('driver-a' AS BLOB)
"""
OFFERED_TO_IN_TRANSIT = """
    UPDATE schemaless_cells
    SET body = CAST(replace(CAST(body AS TEXT), '"ACCEPTED"', '"IN_TRANSIT"') AS BLOB)
    WHERE column_name = 'status' AND instr(CAST(body AS TEXT), 'driver-a')
"""
# Each of the two trips is sound when read alone, claim and all.
ONE_DRIVER_ON_TWO_TRIPS = """
    UPDATE schemaless_cells
    SET body = CAST(replace(CAST(body AS TEXT), 'driver-b', 'driver-a') AS BLOB)
    WHERE column_name = 'status' AND instr(CAST(body AS TEXT), 'driver-b');
    UPDATE schemaless_cells SET row_key = CAST('driver-a' AS BLOB), ref_key = ref_key + 1
    WHERE column_name = 'claim' AND row_key = CAST('driver-b' AS BLOB)
"""


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("damage", "culprits"),
    [
        pytest.param(SECOND_PAYMENT, ["billed"], id="second payment"),
        pytest.param(NO_PAYMENT, ["billed"], id="billed without a payment"),
        pytest.param(NO_CLAIM, ["a"], id="offer without a claim"),
        pytest.param(OFFERED_TO_IN_TRANSIT, ["a"], id="illegal transition"),
        pytest.param(ONE_DRIVER_ON_TWO_TRIPS, ["a", "b"], id="one driver on two trips"),
    ],
)
def test_a_breach_fails_the_audit_and_names_the_trip(server, hailer, tmp_path, damage, culprits):
    trips = {
        "a": server.trip_in("ACCEPTED", "driver-a", rider="ann"),
        "b": server.trip_in("ACCEPTED", "driver-b", rider="bob"),
        "billed": server.trip_in("BILLED", "driver-c", rider="cat"),
    }
    cells = server.get("/v1/shards/0/cells").json()["cells"]
    compact = json.JSONEncoder(separators=(",", ":")).encode
    unpacked = [(compact(cell["body"]).encode(), cell["added_id"]) for cell in cells]
    server.stop()
    copy = shutil.copytree(server.data, tmp_path / "damaged")
    with contextlib.closing(sqlite3.connect(copy / "hailer.db")) as database:
        database.executemany("UPDATE schemaless_cells SET body = ? WHERE added_id = ?", unpacked)
        database.commit()
        assert hailer("audit", "--data", copy).returncode == 0
        database.executescript(damage)
        assert database.total_changes > len(cells)

    audit = hailer("audit", "--data", copy)
    assert audit.returncode == 1
    assert any(trips[name] in audit.stdout + audit.stderr for name in culprits)


def test_a_running_server_can_be_audited(server, hailer):
    server.trip_in("BILLED")
    server.trip_in("ACCEPTED")
    assert hailer("audit", *server.store_flags).returncode == 0


def test_a_missing_store_is_not_a_clean_one(hailer, tmp_path):
    audit = hailer("audit", "--data", tmp_path / "typo")
    assert audit.returncode == 1
    assert "typo" in audit.stderr
    assert not (tmp_path / "typo").exists()
