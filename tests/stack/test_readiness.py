"""/readyz and /metrics while shards, members and Redis fail. No client's write shows the fault."""

import re

import grpc

from harness import HERE, PATIENCE_S, eventually, ids, moved
from redis_servers import Redis
from rings import PATIENT, Ring, free_address
from scrape import OF_A_RING, Scrape, assert_names_agree


def readiness(server):
    reply = server.get("/readyz")
    body = reply.json(reply.status)
    return body["status"] if reply.status == 200 else reply.status, body.get("detail", "")


def await_readiness(server, status, words=""):
    eventually(lambda: (got := readiness(server))[0] == status and words in got[1])


def test_a_server_is_ready_while_any_shard_is(new_shards, new_host, serve):
    host, [other] = new_host(), new_shards(1)
    server = serve(*PATIENT, shards=[host.create_shard(), other])
    await_readiness(server, "ok")

    host.kill()
    await_readiness(server, "degraded", host.address)
    eventually(lambda: Scrape(server).values("hailer_shard_up") == [0, 1])
    assert Scrape(server)("hailer_healthy") == 0

    other.sql("RENAME TABLE schemaless_head TO hidden")
    await_readiness(server, 503)
    assert Scrape(server)("hailer_ready") == 0
    with grpc.insecure_channel(f"127.0.0.1:{server.port}") as channel:
        not_serving = b"\x08\x02"
        assert channel.unary_unary("/grpc.health.v1.Health/Check")(b"", PATIENCE_S) == not_serving
    server.get("/healthz").json()
    server.ping("driver")
    assert ids(server.nearby()) == ["driver"]

    other.sql("RENAME TABLE hidden TO schemaless_head")
    host.start()
    await_readiness(server, "ok")


def test_a_store_that_only_reads_is_not_ready_and_strangers_learn_no_more(new_host, serve):
    host = new_host()
    server = serve(shards=[host.create_shard()], env={"HAILER_SECRET": "s" * 32})
    host.sql("SET GLOBAL read_only = ON")
    await_readiness(server, 503, "a shard of the store is failing")
    assert host.address not in readiness(server)[1]
    host.sql("SET GLOBAL read_only = OFF")
    await_readiness(server, "ok")


def test_a_node_that_finds_nobody_says_so(new_shards, serve):
    shards, seed = new_shards(1), free_address()
    early = serve("--ring-listen", free_address(), "--join", seed, shards=shards)
    await_readiness(early, "degraded", "alone")
    serve("--ring-listen", seed, shards=shards)
    await_readiness(early, "ok")


def test_a_ring_counts_each_thing_once_and_tells_of_its_losses(new_shards, serve, cleanup):
    cache = cleanup.enter_context(Redis())
    ring = Ring(serve, new_shards(1), 2, [*PATIENT, "--redis", cache.url])
    one, two = ring.nodes
    assert_names_agree(Scrape(one).families, lambda name: name.startswith(OF_A_RING))
    eventually(lambda: Scrape(one)("hailer_ring_view") == Scrape(two)("hailer_ring_view"))

    one.trip_in("ACCEPTED", at=ring.inland(two))

    def total(name, **labels):
        return sum(Scrape(node)(name, **labels) for node in ring)

    eventually(lambda: total("hailer_trip_steps_total", state="ACCEPTED") == 1)
    assert total("hailer_pings_total") == total("hailer_ride_requests_total") == 1
    assert total("hailer_match_duration_seconds_count") == 1

    two.kill()
    eventually(lambda: Scrape(one)("hailer_ring_members", state="faulty") == 1)
    await_readiness(one, "degraded", "ring")
    assert Scrape(one)("hailer_ring_losses_total") > 0
    assert Scrape(one)("hailer_ring_whole") == 0

    cache.kill()
    await_readiness(one, "degraded", str(cache.port))
    assert Scrape(one)("hailer_redis_up") == 0


def test_what_redis_quotes_of_a_command_is_not_logged(serve, cleanup):
    cache = cleanup.enter_context(Redis(options=["--rename-command", "GEOADD", ""]))
    server = serve(*PATIENT, "--redis", cache.url, "--log-level", "debug")
    server.ping("driver", moved(HERE, north=1))
    eventually(lambda: "unknown" in server.log.lower())
    assert not re.search(r"37\.77|122\.41", server.log)
