"""Stores of each released format still open whole. The dumps in formats/ must never change."""

import contextlib
import sqlite3
from pathlib import Path

import pytest

from harness import TRIPS

pytestmark = pytest.mark.sqlite


def test_a_store_of_format_1_opens_whole(serve, tmp_path):
    for name in ("hailer", "followers"):
        with contextlib.closing(sqlite3.connect(tmp_path / f"{name}.db")) as database:
            database.executescript((Path(__file__).parent / f"formats/1-{name}.sql").read_text())
    server = serve(data=tmp_path)

    riding, billed = server.get(TRIPS).json()["trips"]
    assert (billed["fare"]["total_minor"], billed["fare"]["distance_meters"]) == (408, 900)
    key = {"Idempotency-Key": "first"}
    assert server.book(headers=key, metadata={"seat": 2}) == billed["trip_uuid"]
    assert server.get("/v1/cells/ann/notes").json()["body"] == ["x" * 3000]

    server.ping("bob")
    assert server.driver("bob")["trip_uuid"] == riding["trip_uuid"]
    server.step(riding["trip_uuid"], "complete", "bob").json()
    server.await_trip(riding["trip_uuid"], state="BILLED")
