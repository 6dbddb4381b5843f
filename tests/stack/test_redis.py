"""The Redis tier of one node, against real Redis and Valkey. These need no MySQL."""

import contextlib
import socket
import threading

import pytest
import redis

from certificates import Authority
from harness import HERE, eventually, fix, ids, moved, now_ms
from redis_servers import FLAVORS, Cluster, Redis

GEO, RECORDS, INDEX = "city:geo:{9q8y}", "city:records:{9q8y}", "city:{areas}"
SECRET = "s3cret/w@rd"

# A driver in each of 60 areas.
WORLD = [fix(f"d{n}", (10 + n / 2, 20 + n)) for n in range(60)]


@pytest.fixture
def new_redis(cleanup):
    return lambda *options, flavor="redis", **traits: cleanup.enter_context(
        Redis(flavor, options, **traits)
    )


@pytest.fixture
def cache(new_redis):
    return new_redis()


@pytest.fixture
def node(cleanup, serve):
    """node(url) starts a server whose keys are under `city`."""

    def start(url, *flags, ttl="120s", **options):
        tier = ("--redis", url, "--redis-prefix", "city")
        return serve(*tier, "--driver-ttl", ttl, "--offer-timeout", "120s", *flags, **options)

    return start


def listed(cache, key=GEO):
    return set(cache.client.zrange(key, 0, -1))


def everyone(*caches):
    """The members of all geo sets, with any repeats."""
    with contextlib.suppress(redis.ResponseError):  # A slot is on the move.
        keys = [(cache, key) for cache in caches for key in cache.client.keys("*:geo:*")]
        return sorted(driver for cache, key in keys for driver in listed(cache, key))


def trouble(server):
    return server.get("/readyz").json().get("detail", "")


def calls(cache, command):
    return cache.client.info("commandstats").get(f"cmdstat_{command}", {}).get("calls", 0)


# Writing


@pytest.mark.parametrize("flavor_name", FLAVORS)
def test_plain_geo_commands_read_the_drivers(new_redis, node, flavor_name):
    cache = new_redis(flavor=flavor_name)
    server = node(cache.url)
    server.ping_all([fix(f"d{n} é\r\n", moved(HERE, north=-3 * n)) for n in range(1500)])
    eventually(lambda: len(listed(cache)) == 1500)
    circle = ("FROMLONLAT", HERE[1], HERE[0], "BYRADIUS", 301.5, "m", "ASC")
    assert cache.call("GEOSEARCH", GEO, *circle) == ids(server.nearby(limit=101))
    assert cache.call("GEOHASH", GEO, "d0 é\r\n")[0].startswith("9q8yyk8y")
    assert eventually(lambda: listed(cache, INDEX)) == {"9q8y"}
    assert all(cache.client.pttl(key) > 0 for key in (GEO, RECORDS))


def test_only_available_drivers_are_listed(cache, node, websocket):
    server = node(cache.url)
    phone = websocket(server, "/driver?id=phone")
    phone.send(lat=HERE[0], lng=HERE[1])
    server.ping_all([fix(name, moved(HERE, north=-900)) for name in ("busy", "offline", "free")])
    eventually(lambda: listed(cache) == {"phone", "busy", "offline", "free"})

    phone.close()
    server.ping("busy", moved(HERE, north=-900), status="IN_TRANSIT")
    server.ping("offline", moved(HERE, north=-900), status="OFFLINE")
    eventually(lambda: listed(cache) == {"free"})
    trip = server.trip_in("ACCEPTED", "hired")
    eventually(lambda: set(cache.client.hkeys(RECORDS)) == {"busy", "free", "hired"})
    eventually(lambda: listed(cache) == {"free"})
    server.step(trip, "cancel", rider_uuid="rider").json()
    eventually(lambda: listed(cache) == {"free", "hired"})
    assert calls(cache, "zscan") <= 1, "each was removed by name, and only the index was read"


def test_a_driver_who_crosses_a_border_is_listed_once(cache, node):
    server = node(cache.url)
    for lng, key in ((-0.001, "city:geo:{gcpv}"), (0.001, "city:geo:{u10j}")):
        server.ping("d", (51.6, lng))
        eventually(lambda key=key: listed(cache, key))
        assert everyone(cache) == ["d"]


def test_the_ends_of_the_earth_fail_no_batch(cache, node):
    server = node(cache.url)
    places = {"in": (85.0511, 1), "out": (85.0512, 1), "pole": (-90, 1), "line": (10, 180)}
    server.ping_all([fix(name, at) for name, at in places.items()])
    eventually(lambda: everyone(cache) == ["in", "line"])
    (key,) = cache.client.keys("city:geo:{8*")
    assert cache.call("GEOSEARCH", key, "FROMLONLAT", -179.999, 10, "BYRADIUS", 1, "km") == ["line"]
    server.stop()
    server.start()
    assert all(map(server.driver, places))
    assert "Redis:" not in server.log


def test_a_silent_driver_goes_while_others_stay(cache, node):
    server = node(cache.url, ttl="1s")
    server.ping_all([fix("silent"), fix("live")])
    eventually(lambda: listed(cache) == {"silent", "live"})
    eventually(lambda: server.ping("live") or listed(cache) == {"live"})
    assert server.driver("silent") is None


def test_nobody_outstays_the_ttl_when_the_owner_dies(cache, node):
    server = node(cache.url, ttl="120s")
    server.ping("early")
    pinged_ms = now_ms()
    eventually(lambda: calls(cache, "zcard") >= 2)
    server.ping("late")
    eventually(lambda: listed(cache) == {"early", "late"})
    server.kill()
    assert 0 < cache.call("PEXPIRETIME", GEO) <= pinged_ms + 120_000 + 10
    assert cache.call("PEXPIRETIME", RECORDS) > pinged_ms + 120_000
    assert cache.client.pttl(INDEX) > 0


def test_two_stores_do_not_mix(cache, serve):
    flags = ("--redis", cache.url, "--driver-ttl", "120s")
    servers = {name: serve(*flags) for name in "ab"}
    for name, server in servers.items():
        server.ping(name)
    eventually(lambda: everyone(cache) == ["a", "b"])
    servers["a"].stop()
    servers["a"].start()
    assert ids(servers["a"].nearby()) == ["a"]


# Starting warm


def test_a_lone_node_restarts_with_its_drivers(cache, node, websocket):
    server = node(cache.url)
    motion = {"bearing_degrees": 271.25, "speed_meters_per_sec": 8.5}
    server.ping("van", vehicle_category="big van", timestamp_epoch_ms=now_ms() - 5000, **motion)
    server.ping("busy", status="IN_TRANSIT")
    server.ping("offline")
    server.ping_all([fix(f"d{n}", (50, 8)) for n in range(3000)] + [fix("far", (-33, 151))])
    websocket(server, "/driver?id=phone").send(lat=HERE[0], lng=HERE[1])
    eventually(lambda: {"offline", "phone"} <= listed(cache))
    server.ping("offline", status="OFFLINE")
    server.ping("last")
    names = ("van", "busy", "offline", "far", "phone", "last")
    before = [server.driver(name) for name in names]

    for end in (server.stop, server.kill):
        end()
        server.start()
        assert [server.driver(name) for name in names] == before
        assert len(server.nearby((50, 8), limit=5000)) == 3000


def record(seen_ms, at=HERE, status=0):
    return f"{seen_ms} {seen_ms} {round(at[0] * 1e7)} {round(at[1] * 1e7)} {status} -1 -1 car"


def test_a_warm_start_neither_revives_nor_prolongs_nor_takes_garbage(cache, node):
    now = now_ms()
    records = {
        "fresh": record(now - 50_000),
        "fading": record(now - 118_500),
        "expired": record(now - 120_000),
        "future": record(now + 100_000),
        "offline": record(now, status=3),
        "astray": record(now, (50, 8)),
        "noise": b"\xff\x00",
        "x" * 65: record(now),
    }
    cache.client.hset(RECORDS, mapping=records)
    cache.client.geoadd(GEO, (HERE[1], HERE[0], "ghost"))
    cache.client.set("city:records:{u10j}", "not a hash")
    cache.client.zadd(INDEX, {"9q8y": now, "u10j": now, "no area": now})
    server = node(cache.url)
    assert set(ids(server.nearby())) - {"fading"} == {"fresh"}
    assert server.driver("astray") is None
    eventually(lambda: listed(cache) == {"fresh"})
    assert ids(server.nearby()) == ["fresh"]
    assert int(cache.client.hget(RECORDS, "fresh").split()[0]) <= now - 50_000 + 1


# Trouble


def test_a_flushed_or_spoiled_redis_fills_again_without_a_ping(cache, node):
    server = node(cache.url)
    server.ping("d")
    eventually(lambda: listed(cache))
    cache.client.flushall()
    eventually(lambda: listed(cache) and cache.client.hkeys(RECORDS))
    cache.client.mset({GEO: "text", INDEX: "text"})
    eventually(lambda: cache.client.type(GEO) == cache.client.type(INDEX) == "zset")
    assert listed(cache) == {"d"}


@pytest.mark.parametrize(("harm", "heal"), [("kill", "start"), ("pause", "resume")])
def test_a_lost_redis_fails_no_request_and_catches_up(cache, node, harm, heal):
    server = node(cache.url)
    server.ping_all([fix("stays", moved(HERE, north=-900)), fix("leaves")])
    eventually(lambda: listed(cache) == {"stays", "leaves"})
    getattr(cache, harm)()
    assert f"127.0.0.1:{cache.port}" in eventually(lambda: trouble(server))
    server.ping("leaves", status="OFFLINE")
    server.trip_in("COMPLETED", "comes")
    getattr(cache, heal)()
    eventually(lambda: listed(cache) == {"stays", "comes"})
    eventually(lambda: "Redis works again" in server.log)
    assert not trouble(server)


def test_a_node_starts_and_stops_while_redis_stalls(cache, node):
    cache.pause()
    server = node(cache.url)
    server.ping("d")
    cache.resume()
    eventually(lambda: listed(cache))
    cache.pause()
    server.ping("e")
    server.stop()


def test_a_full_redis_is_reported(new_redis, node):
    cache = new_redis("--maxmemory", "1")
    server = node(cache.url)
    server.ping("d")
    eventually(lambda: "OOM" in trouble(server))
    cache.client.config_set("maxmemory", 0)
    eventually(lambda: listed(cache))


@pytest.mark.parametrize("answer", [b"HTTP/1.1 400 No\r\n\r\n", b"*2\r\n:1\r\n*0\r\n"])
def test_another_kind_of_server_is_reported(node, cleanup, answer):
    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))

    def answer_once():
        with listener.accept()[0] as connection:
            connection.recv(1000)
            connection.sendall(answer)
            connection.recv(1000)

    threading.Thread(target=answer_once, daemon=True).start()
    server = node(f"redis://127.0.0.1:{listener.getsockname()[1]}")
    eventually(lambda: "it is not Redis" in server.log)


# Access


def test_a_user_with_the_documented_rights_and_a_database(new_redis, node):
    cache = new_redis(flavor="valkey", password="for-the-default-user")
    commands = "time select asking cluster|slots geoadd zadd zrem zremrangebyscore zcard zscan"
    commands += " hset hdel hlen hscan pexpire pexpireat unlink"
    rights = (f"+{command}" for command in commands.split())
    cache.call("ACL", "SETUSER", "hailer", "on", f">{SECRET}", "~city:*", *rights)
    server = node(f"redis://hailer:{SECRET}@localhost:{cache.port}/3")
    server.ping("d")
    eventually(lambda: cache.connect(3).zcard(INDEX))
    server.stop()
    server.start()
    assert server.driver("d")
    assert cache.client.dbsize() == 0
    assert cache.call("ACL", "LOG") == []


@pytest.mark.parametrize(
    ("login", "path", "complaint"),
    [("", "", "NOAUTH"), (":s3cret@", "", "was refused"), (f":{SECRET}@", "/99", "DB index")],
)
def test_a_refused_login_is_reported_and_writes_nothing(new_redis, node, login, path, complaint):
    cache = new_redis(password=SECRET)
    server = node(f"redis://{login}127.0.0.1:{cache.port}{path}")
    server.ping("d")
    eventually(lambda: complaint in trouble(server))
    server.stop()
    assert "s3cret" not in server.log
    assert cache.client.dbsize() == 0


@pytest.mark.parametrize(
    ("flavor_name", "host", "name"),
    [("redis", "127.0.0.1", "IP:127.0.0.1"), ("valkey", "localhost", "DNS:localhost")],
)
def test_tls(new_redis, node, tmp_path, flavor_name, host, name):
    authority = Authority(tmp_path / "ca")
    cache = new_redis(flavor=flavor_name, password=SECRET, tls=authority, name=name)
    url, env = f"rediss://{host}:{cache.port}", {"HAILER_REDIS_PASSWORD": SECRET}
    server = node(url, "--redis-ca", authority.certificate, env=env)
    server.ping_all([fix(f"d{n}") for n in range(3000)])
    server.stop()
    server.start()
    assert len(server.nearby(limit=5000)) == 3000


def test_an_unproven_server_is_not_given_the_password(new_redis, node, tmp_path):
    ours, other = Authority(tmp_path / "ours"), Authority(tmp_path / "other")
    cache = new_redis(password=SECRET, tls=ours, name="DNS:elsewhere.test")
    logins = calls(cache, "auth")
    for host, flags, complaint in (
        ("127.0.0.1", ("--redis-ca", other.certificate), "certificate"),
        ("127.0.0.1", (), "certificate"),
        ("127.0.0.1", ("--redis-ca", ours.certificate), "IP address mismatch"),
        ("localhost", ("--redis-ca", ours.certificate), "hostname mismatch"),
    ):
        server = node(f"rediss://:{SECRET}@{host}:{cache.port}", *flags)
        assert complaint in eventually(lambda server=server: trouble(server))
    assert calls(cache, "auth") == logins


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--redis", "127.0.0.1:1"], "expected redis://"),
        (["--redis", "redis://me@127.0.0.1:1"], "no password"),
        (["--redis", "redis://127.0.0.1:1", "--redis-prefix", "{a}"], "no braces"),
        (["--redis", "redis://127.0.0.1:1", "--redis-ca", "ca.pem"], "rediss://"),
        (["--redis", "rediss://127.0.0.1:1", "--redis-ca", "missing.pem"], "missing.pem"),
    ],
)
def test_bad_settings_stop_the_start(hailer, tmp_path, flags, complaint):
    done = hailer("serve", "--listen", "127.0.0.1:0", "--data", tmp_path / "data", *flags)
    assert done.returncode != 0
    assert complaint in done.stderr


# Cluster


def test_a_cluster_with_tls_is_followed_as_a_slot_moves(cleanup, node, tmp_path):
    authority = Authority(tmp_path / "ca")
    secure = ("--tls-cluster", "yes", "--tls-replication", "yes")
    cluster = cleanup.enter_context(Cluster("valkey", secure, password=SECRET, tls=authority))
    server = node(cluster.url, "--redis-ca", authority.certificate, "--redis-password", SECRET)
    server.ping_all(WORLD)
    eventually(lambda: everyone(*cluster.servers) == sorted(ids(WORLD)))
    assert all(everyone(cache) for cache in cluster.servers)

    # While the slot is on its way, the source answers ASK for keys that it lacks.
    source = cluster.holder(GEO)
    target = next(cache for cache in cluster.servers if cache is not source)
    slot = source.call("CLUSTER", "KEYSLOT", GEO)
    source_id, target_id = (cache.call("CLUSTER", "MYID") for cache in (source, target))
    target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
    source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
    server.ping("asked")
    eventually(lambda: target.call("CLUSTER", "COUNTKEYSINSLOT", slot) == 2)
    for cache in (target, source):
        cache.call("CLUSTER", "SETSLOT", slot, "NODE", target_id)
    server.ping("moved")
    eventually(lambda: listed(target) == {"asked", "moved"})

    server.stop()
    server.start()
    assert all(map(server.driver, ["asked", "moved", *ids(WORLD)]))


def test_a_cluster_is_followed_through_the_failover_of_the_named_server(cleanup, node):
    cluster = cleanup.enter_context(Cluster("redis"))
    first = cluster.holder(GEO)
    heir = cluster.add_replica(first)
    server = node(first.url)
    server.ping_all([fix("stays"), fix("leaves")])
    eventually(lambda: listed(first) == {"stays", "leaves"})
    first.kill()
    server.ping("leaves", status="OFFLINE")
    server.ping("comes")

    def has_caught_up():
        with contextlib.suppress(redis.ResponseError):  # Until the heir has been elected.
            return listed(heir) == {"stays", "comes"}

    eventually(has_caught_up)
    eventually(lambda: not trouble(server))
