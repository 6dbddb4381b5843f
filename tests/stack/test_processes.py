"""Several servers on the same shards."""

from harness import HERE, TRIPS, booking, eventually, fix, moved
from receiver import SECRET, Receiver


def test_one_process_runs_a_trigger_and_another_takes_over(serve, new_shards):
    def put(server, refs):
        for ref in refs:
            server.request("PUT", f"/v1/cells/row/rating/{ref}", ref).json(201)

    def taken():
        return [cell["ref_key"] for cell in receiver.taken]

    with Receiver() as receiver:
        flags = ["--cell-webhook", f"rating={receiver.url}", "--webhook-secret", SECRET]
        shards = new_shards(2)
        runner, standby = serve(*flags, shards=shards), serve(*flags, shards=shards)
        put(standby, range(1, 31))
        eventually(lambda: 30 in taken())
        assert taken() == list(range(1, 31))

        runner.kill()
        put(standby, range(31, 41))
        eventually(lambda: 40 in taken())
        assert list(dict.fromkeys(taken())) == list(range(1, 41))


def test_two_dispatchers_share_drivers_and_keys_without_doubling_either(serve, new_shards):
    shards = new_shards(2)
    flags = ["--driver-ttl", "120s", "--offer-timeout", "120s"]
    servers = [serve(*flags, shards=shards), serve(*flags, shards=shards)]
    for server in servers:
        server.ping_all([fix(f"d{i}", moved(HERE, north=10 * i)) for i in range(40)])

    posts = [(TRIPS, booking(f"r{i}"), {"Idempotency-Key": "k"}) for i in range(30)]
    one, two = ([r.json(201)["trip_uuid"] for r in s.post_at_once(posts)] for s in servers)
    assert one == two
    drivers = [servers[1].await_trip(trip, state="OFFERED")["offered_driver"] for trip in one]
    assert len(set(drivers)) == 30

    for i, step in enumerate(["accept", "arrive", "start", "complete"]):
        for trip, driver in zip(one, drivers, strict=True):
            servers[i % 2].step(trip, step, driver).json()
    for trip in one:
        servers[0].await_trip(trip, state="BILLED")
    assert sorted(servers[0].stored_rows("payment")) == sorted(one)
