"""`hailer audit` finds breaches whose evidence lies on different shards."""

import pytest

from harness import Server
from mysql_servers import shard_flags

CELLS = "schemaless_cells"
LATER = "created_at = created_at + INTERVAL 1 MINUTE"


class Scene:
    """A stopped store of two shards, where driver-a has had two trips and driver-b is on one.

    The trips all lie on the drivers' shard, or all on the other.
    """

    def __init__(self, server, is_apart):
        self.shards = server.shards
        self.home = self.shard_of(server, "driver-a")
        self.away = 1 - self.home if is_apart else self.home
        self.driver_b = next(
            name for n in range(100) if self.shard_of(server, name := f"driver-b{n}") == self.home
        )
        self.first = self.trip(server, "driver-a")
        server.step(self.first, "cancel").json()
        self.second = self.trip(server, "driver-a")
        self.other = self.trip(server, self.driver_b)

    @staticmethod
    def shard_of(server, row):
        return server.request("PUT", f"/v1/cells/{row}/probe/1", {}).json(201)["shard"]

    def trip(self, server, driver):
        """Books until a trip lands on the wanted shard, with no driver about until then."""
        while self.shard_of(server, trip := server.book()) != self.away:
            server.step(trip, "cancel").json()
        server.ping(driver, status="AVAILABLE")
        server.await_trip(trip, offered_driver=driver)
        server.ping(driver, status="OFFLINE")
        return trip

    def sql(self, query, *values):
        for shard in self.shards:
            shard.sql(query, *values)


def lose_a_claim(scene):
    scene.sql(f"DELETE FROM {CELLS} WHERE column_name = 'claim' AND row_key = %s", scene.driver_b)
    return f"{scene.other}/status/2: an offer that claim 1"


def skip_a_claim(scene):
    scene.sql(f"UPDATE {CELLS} SET ref_key = 3 WHERE column_name = 'claim' AND ref_key = 2")
    return "driver-a/claim/3: claims skip from ref 1"


def leave_a_claim_binding(scene):
    scene.sql(f"DELETE FROM {CELLS} WHERE row_key = %s AND ref_key = 3", scene.first)
    return f"the one on {scene.first} is not closed"


def leave_a_claim_pending(scene):
    scene.sql(f"DELETE FROM {CELLS} WHERE row_key = %s AND ref_key >= 2", scene.first)
    return f"the one on {scene.first} is not closed"


def close_a_claim_late(scene):
    """By the order of the feed where there is one, and else by a minute."""
    change = "added_id = 1000" if scene.home == scene.away else LATER
    scene.sql(f"UPDATE {CELLS} SET {change} WHERE row_key = %s AND ref_key = 3", scene.first)
    scene.sql("UPDATE schemaless_head SET last_id = 1000, confirmed_id = 1000")
    return f"the one on {scene.first} was closed later"


def share_a_bucket(scene):
    scene.shards[0].sql("UPDATE schemaless_head SET buckets = REPEAT(x'FF', 512)")
    return "2048 buckets, from bucket 2048, have more than one shard"


@pytest.fixture
def stage(new_shards, tmp_path):
    """Its server is not the `serve` fixture's, which would insist on a clean audit."""

    def build(is_apart):
        server = Server(tmp_path, ["--offer-timeout", "120s"], shards=new_shards(2))
        server.start()
        try:
            return Scene(server, is_apart)
        finally:
            server.finish()

    return build


@pytest.mark.parametrize(
    ("damage", "is_apart"),
    [
        (lose_a_claim, True),
        (skip_a_claim, True),
        (leave_a_claim_binding, True),
        (leave_a_claim_pending, True),
        (close_a_claim_late, True),
        (close_a_claim_late, False),
        (share_a_bucket, True),
    ],
)
def test_a_breach_is_found_and_named(stage, hailer, damage, is_apart):
    scene = stage(is_apart)
    words = damage(scene)
    audit = hailer("audit", *shard_flags(scene.shards))
    assert audit.returncode == 1
    assert words in audit.stdout


@pytest.mark.parametrize(("is_apart", "flags"), [(False, []), (True, ["--clock-tolerance", "2m"])])
def test_a_wrong_clock_alone_is_no_breach(stage, hailer, is_apart, flags):
    scene = stage(is_apart)
    scene.sql(f"UPDATE {CELLS} SET {LATER} WHERE row_key = %s", scene.first)
    assert hailer("audit", *shard_flags(scene.shards), *flags).returncode == 0
