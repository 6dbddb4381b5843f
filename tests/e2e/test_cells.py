"""The cell API. Every back end must pass all of it, with any number of shards."""

import contextlib
import json
import random
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from harness import Reply
from mysql_servers import PASSWORD

MB = 1 << 20
REF_MAX = 2**63 - 1
NO_SUCH_TRIP = "trip_018f2c1e-7a3b-7c4d-8e5f-0123456789ab"

# Each would change in a round trip through some parser, or would not survive it.
BODIES = [
    b"null",
    b"0",
    b'""',
    b"[ ]",
    b'{"b":1, "a":2,\n\t"b":3}',
    b"[1.0, 1.10, -0, 1E+2, 1e999, 123456789012345678901234567890]",
    b'"\\u0041\\/\\u0000 \\ud800 \\"}]\\\\"',
    '"Straße 東京 🚕"'.encode(),
    b'{"body":{"cells":[{"body":"],\\"ref_key\\":2}"}]}}',
    b"[" * 256 + b"]" * 256,
]

NOT_JSON = [
    b"",
    b" ",
    b"{",
    b"1 2",
    b"01",
    b"NaN",
    b"[1,]",
    b"{'a':1}",
    b'"\xff"',
    b'"\n"',
    b"1\0",
    b"\x28\xb5\x2f\xfd",
    b'1,"is_deleted":true',
    b'1},{"row_key":"other"',
]

# Each pair is one key under some collation, or in some careless decoder.
NAMES = ["a", "A", "a ", "a  ", " a", "á", "a\u0301", "a\0", "a\0b", "a/b", "a%2Fb", "a+b", "a b"]
NAMES += ["..", "?#&", "'\"\\", "🚕", "🚖", "x" * 64, "é" * 32]


def path(*key):
    return "/v1/cells/" + "/".join(quote(str(part), safe="") for part in key)


def put(server, row, column, ref, body):
    return server.request("PUT", path(row, column, ref), body)


def delete(server, row, column, ref):
    return server.request("DELETE", path(row, column, ref))


def cell(row, column, ref, body, **members):
    return {"row_key": row, "column_name": column, "ref_key": ref, "body": body, **members}


def key_of(found):
    return found["row_key"], found["column_name"], found["ref_key"]


def post(server, cells):
    """The status of each cell of a batch."""
    results = server.post("/v1/cells", {"cells": cells}).json()["results"]
    assert all(result["status"] < 300 or result["detail"] for result in results)
    return [result["status"] for result in results]


def raw_batch(row, bodies):
    spelling = b'{ "body" : %s , "row_key":"%s","column_name":"c","ref_key":%d}'
    cells = [spelling % (body, row.encode(), ref) for ref, body in enumerate(bodies)]
    return b'{"cells":[' + b",".join(cells) + b"]}"


def raw_body(reply):
    assert reply.status in (200, 201), reply
    return reply.body.partition(b',"body":')[2].rpartition(b',"is_deleted":')[0]


def pages(server, target, cursor_name="cursor", **query):
    while True:
        page = server.get(target, **query).json()
        yield page["cells"]
        if page["next_cursor"] is None:
            return
        query[cursor_name] = page["next_cursor"]


def all_of(server, target, **query):
    return [found for page in pages(server, target, **query) for found in page]


def shard_numbers(server):
    return [shard["shard"] for shard in server.get("/v1/shards").json()["shards"]]


def feed(server, shard, **query):
    return all_of(server, f"/v1/shards/{shard}/cells", cursor_name="after", **query)


def whole_feed(server, **query):
    return [found for shard in shard_numbers(server) for found in feed(server, shard, **query)]


def test_a_cell_is_written_once(server):
    stored = put(server, "user", "name", 7, {"first": "Ada"}).json(201)
    assert stored.items() >= cell("user", "name", 7, {"first": "Ada"}, is_deleted=False).items()
    assert server.get(path("user", "name", 7)).json() == stored
    assert put(server, "user", "name", 7, {"first": "Ada"}).json(200) == stored
    assert "ref_key" in put(server, "user", "name", 7, {"first": "Grace"}).problem(409)
    assert put(server, "user", "name", 7, b'{"first":"Ada" }').status == 409
    assert delete(server, "user", "name", 7).status == 409
    assert whole_feed(server) == [stored]
    for absent in [("user", "name", 6), ("user", "name", 8), ("user", "age"), ("other", "name")]:
        server.get(path(*absent)).problem(404)
    assert all_of(server, path("other")) == []
    assert all_of(server, path("user", "age"), history="true") == []


def test_a_tombstone_hides_a_column_until_a_later_cell(server):
    put(server, "r", "c", 1, b"null").json(201)
    put(server, "r", "d", 1, b"1").json(201)
    assert delete(server, "r", "c", 1).status == 409
    tombstone = delete(server, "r", "c", 3).json(201)
    assert (tombstone["is_deleted"], tombstone["body"]) == (True, None)
    assert delete(server, "r", "c", 3).json(200) == tombstone
    assert server.get(path("r", "c", 3)).json() == tombstone
    assert put(server, "r", "c", 3, b"null").status == 409

    put(server, "r", "c", 2, b"2").json(201)
    assert "ref_key 3" in server.get(path("r", "c")).problem(404)
    assert [found["column_name"] for found in all_of(server, path("r"), limit=1)] == ["d"]
    history = all_of(server, path("r", "c"), history="true")
    assert [found["is_deleted"] for found in history] == [False, False, True]

    put(server, "r", "c", 4, b"4").json(201)
    assert server.get(path("r", "c")).json()["body"] == 4


def test_bodies_come_back_byte_for_byte(server):
    noise = json.dumps(random.Random(1).randbytes(MB // 2 - 1).hex()).encode()
    bodies = [*BODIES, noise, b'"' + b"a" * (MB - 2) + b'"']
    spaced = [*bodies, b" \r\n{}\n"]
    for ref, body in enumerate(spaced):
        assert raw_body(put(server, "single", "c", ref, body)) == body
    results = server.post("/v1/cells", raw_batch("batch", bodies)).json()["results"]
    assert {result["status"] for result in results} == {201}

    server.kill()
    server.start()
    for row, sent in [("single", spaced), ("batch", bodies)]:
        for ref, body in enumerate(sent):
            assert raw_body(server.get(path(row, "c", ref))) == body
            assert put(server, row, "c", ref, body).status == 200


def test_what_is_not_one_json_value_is_refused(server):
    for body in NOT_JSON:
        put(server, "r", "c", 1, body).problem(400)
    for body in NOT_JSON[:-2]:
        server.post("/v1/cells", raw_batch("r", [b"1", body])).problem(400)
    for batch in [b"", b"[]", b"{}", b'{"cells":1}', b'{"cells":[]}x', b'{"cells":[],"cells":[]}']:
        server.post("/v1/cells", batch).problem(400)
    assert whole_feed(server) == []


def test_sizes_have_stated_limits(server):
    too_long = "a" * (MB - 1)
    assert str(MB) in put(server, "r", "c", 1, too_long).problem(413)
    assert post(server, [cell("r", "c", 1, too_long), cell("r", "c", 1, 1)]) == [413, 201]

    cells = [cell(f"row-{i}", "c", 1, i) for i in range(10_001)]
    assert "10000" in server.post("/v1/cells", {"cells": cells}).problem(413)
    assert post(server, cells[1:]) == [201] * 10_000
    assert post(server, []) == []
    assert len(whole_feed(server, limit=10_000)) == 10_001
    for target in [path("r"), "/v1/shards/0/cells"]:
        assert "10000" in server.get(target, limit=10_001).problem(400)


def test_keys_are_compared_as_bytes(server):
    for i, name in enumerate(NAMES):
        assert key_of(put(server, name, "c", 1, i).json(201)) == (name, "c", 1)
    assert set(post(server, [cell("r", name, 1, i) for i, name in enumerate(NAMES)])) == {201}
    for i, name in enumerate(NAMES):
        assert server.get(path(name, "c")).json()["body"] == i
        assert server.get(path("r", name, 1)).json()["body"] == i
    columns = [found["column_name"] for found in all_of(server, path("r"), limit=1)]
    assert columns == sorted(NAMES, key=str.encode)


def test_bad_keys_and_parameters_are_refused_by_name(server):
    for target, name in [
        (path("x" * 65, "c", 1), "row_key"),
        (path("r", "é" * 33, 1), "column_name"),
        ("/v1/cells/%FF/c/1", "row_key"),
        ("/v1/cells/r/%ED%A0%80/1", "column_name"),
        ("/v1/cells/r/%G0/1", "percent-encoding"),
        *[(path("r", "c", ref), "ref_key") for ref in [-1, 1.5, "one", REF_MAX + 1, 2**64]],
    ]:
        for method in ["GET", "PUT", "DELETE"]:
            assert name in server.request(method, target, b"1").problem(400)
    assert "history" in server.get(path("r", "c"), history="yes").problem(400)
    assert "cursor" in server.get(path("r", "c"), history="true", cursor="x").problem(400)
    assert "cursor" in server.get(path("r"), cursor="x" * 65).problem(400)
    assert "after" in server.get("/v1/shards/0/cells", after=-1).problem(400)
    for shard in [len(shard_numbers(server)), "first"]:
        server.get(f"/v1/shards/{shard}/cells").problem(404)


def test_refs_span_63_bits(server):
    refs = [0, 1, 2**32, 2**53 + 1, REF_MAX - 1, REF_MAX]
    assert set(post(server, [cell("r", "c", ref, 1) for ref in reversed(refs)])) == {201}
    assert server.get(path("r", "c")).json()["ref_key"] == REF_MAX
    assert server.get(path("r", "c", 0)).json()["ref_key"] == 0
    history = all_of(server, path("r", "c"), history="true", limit=1)
    assert [found["ref_key"] for found in history] == refs
    assert all_of(server, path("r", "c"), history="true", cursor=REF_MAX) == []
    assert feed(server, history[0]["shard"], after=REF_MAX) == []


def test_each_cell_of_a_batch_fails_alone(server):
    old = put(server, "old", "c", 1, 1).json(201)
    expected = [
        (201, cell("new", "c", 1, 1)),
        (200, old),
        (409, cell("old", "c", 1, 2)),
        (200, cell("new", "c", 1, 1)),
        (409, cell("new", "c", 1, 2)),
        (403, cell("new", "claim", 1, 1)),
        (400, "a cell"),
        (400, {"row_key": "new", "column_name": "c", "ref_key": 2}),
        (400, cell("", "c", 2, 1)),
        (400, cell(7, "c", 2, 1)),
        (400, cell("\ud800", "c", 2, 1)),
        (400, cell("new", "c", "2", 1)),
        (400, cell("new", "c", 2, 1, is_deleted=1)),
        (400, cell("new", "c", 2, 1, is_delted=True)),
        (201, {"row_key": "new", "column_name": "c", "ref_key": 2, "is_deleted": True}),
    ]
    statuses, cells = zip(*expected, strict=True)
    assert post(server, cells) == list(statuses)
    assert delete(server, "new", "c", 2).status == 200
    assert len(whole_feed(server)) == 3

    [again] = server.post("/v1/cells", {"cells": [old]}).json()["results"]
    assert again == {"status": 200, "shard": old["shard"], "added_id": old["added_id"]}


def test_a_page_of_large_bodies_ends_early_and_says_so(server):
    body = "a" * (MB - 2)
    for i in range(6):
        put(server, "r", "c", i, body).json(201)
        shard = put(server, "r", f"c{i}", 0, body).json(201)["shard"]
    for listing, count in [
        (pages(server, path("r", "c"), history="true"), 6),
        (pages(server, path("r")), 7),
        (pages(server, f"/v1/shards/{shard}/cells", "after"), 12),
    ]:
        sizes = [len(page) for page in listing]
        assert sum(sizes) == count
        assert max(sizes) <= 5


def test_many_large_reads_at_once_are_all_answered(server, cleanup):
    body = b'"' + b"a" * (MB - 2) + b'"'
    put(server, "r", "c", 1, body).json(201)
    connections = [cleanup.enter_context(contextlib.closing(server.connect())) for _ in range(60)]
    for connection in connections:
        connection.request("GET", path("r", "c"))
    assert all(raw_body(Reply(each.getresponse())) == body for each in connections)


def test_what_dispatch_writes_is_read_only(server):
    trip = server.trip_in("ACCEPTED")
    columns = ["request", "status", "route", "payment"]
    reserved = [(row, column) for row in (trip, NO_SUCH_TRIP) for column in columns]
    reserved += [("driver", "claim"), ("anyone", "claim"), ("key_abc", "idempotency")]
    for row, column in reserved:
        put(server, row, column, 9, {}).problem(403)
        delete(server, row, column, 9).problem(403)
    assert set(post(server, [cell(row, column, 9, {}) for row, column in reserved])) == {403}
    assert server.get(path(trip, "status")).json()["body"]["state"] == "ACCEPTED"
    assert server.get(path("driver", "claim")).json()["body"]["trip_uuid"] == trip

    free = [(row, column) for row in ("driver", "trip_1", trip.upper()) for column in columns]
    free += [(trip, "rating"), (trip, "Status"), (trip, "status "), (trip, "idempotency")]
    free += [(NO_SUCH_TRIP, "rating"), ("key_abc", "note"), ("driver", "claim ")]
    for row, column in free:
        put(server, row, column, 9, {"state": "COMPLETED"}).json(201)

    server.stop()
    server.start()
    for step in ["arrive", "start", "complete"]:
        server.step(trip, step, "driver").json()
    server.await_trip(trip, state="BILLED")
    server.get(f"/v1/dispatch/trips/{NO_SUCH_TRIP}").problem(404)


def test_shards_share_all_buckets_and_show_no_password(server):
    reply = server.get("/v1/shards")
    shards = reply.json()["shards"]
    assert [shard["shard"] for shard in shards] == list(range(len(server.shards) or 1))
    assert sum(shard["buckets"] for shard in shards) == 4096
    assert all(shard["name"] and shard["epoch"] and shard["trouble"] is None for shard in shards)
    assert PASSWORD.encode() not in reply.body


def test_of_racing_writers_one_wins(server):
    batches = [{"cells": [cell(f"r{row}", "c", 1, i) for row in range(50)]} for i in range(8)]
    replies = server.post_at_once([("/v1/cells", batch) for batch in batches])
    results = [reply.json()["results"] for reply in replies]
    for row in range(50):
        statuses = [result[row]["status"] for result in results]
        assert sorted(statuses) == [201] + [409] * 7
        assert server.get(path(f"r{row}", "c")).json()["body"] == statuses.index(201)


def test_the_feed_skips_nothing_under_eight_writers(server):
    def write(writer):
        for ref in range(40):
            cells = [cell(f"{writer}-{row}", "c", ref, ref) for row in range(10)]
            assert post(server, cells) == [201] * 10

    seen = {shard: [] for shard in shard_numbers(server)}
    with ThreadPoolExecutor(8) as pool:
        writers = [pool.submit(write, writer) for writer in range(8)]
        is_last_pass = False
        while not is_last_pass:
            is_last_pass = all(writer.done() for writer in writers)
            for shard, cells in seen.items():
                cells.extend(feed(server, shard, after=cells[-1]["added_id"] if cells else 0))
    assert [writer.result() for writer in writers] == [None] * 8
    keys = [key_of(found) for cells in seen.values() for found in cells]
    assert len(keys) == len(set(keys)) == 8 * 40 * 10


class Model:
    """The whole store as one dict, in the order of writing."""

    def __init__(self):
        self.cells = {}

    def put(self, new):
        is_new = key_of(new) not in self.cells
        if self.cells.setdefault(key_of(new), new) != new:
            return 409
        return 201 if is_new else 200

    def history(self, row, column):
        return [self.cells[key] for key in sorted(self.cells) if key[:2] == (row, column)]

    def latest(self, row, column):
        return [last for last in self.history(row, column)[-1:] if not last["is_deleted"]]

    def row(self, row):
        columns = sorted({key[1] for key in self.cells}, key=str.encode)
        return [last for column in columns for last in self.latest(row, column)]


def as_written(cells):
    return [cell(*key_of(each), each["body"], is_deleted=each["is_deleted"]) for each in cells]


def as_list(reply):
    return [] if reply.status == 404 else as_written([reply.json()])


@pytest.mark.parametrize("seed", [1, 2])
def test_the_store_agrees_with_a_model(server, seed):
    rng, model = random.Random(seed), Model()
    rows, columns = rng.sample(NAMES, 8), rng.sample(NAMES, 5)

    def any_cell():
        body = rng.choice([None, None, 1, "x" * 2000, {"a": [1.5]}])
        key = rng.choice(rows), rng.choice(columns), rng.randrange(30)
        return cell(*key, body, is_deleted=body is None and rng.random() < 0.5)

    for step in range(150):
        one, batch = any_cell(), [any_cell() for _ in range(rng.randrange(10))]
        body = json.dumps(one["body"]).encode()
        reply = server.request("DELETE" if one["is_deleted"] else "PUT", path(*key_of(one)), body)
        assert reply.status == model.put(one)
        assert post(server, batch) == [model.put(each) for each in batch]
        if step == 75:
            server.kill()
            server.start()

        row, column, ref = key = key_of(any_cell())
        limit = rng.randrange(1, 8)
        history = model.history(row, column)
        assert as_list(server.get(path(*key))) == [c for c in history if c["ref_key"] == ref]
        assert as_list(server.get(path(row, column))) == model.latest(row, column)
        assert as_written(all_of(server, path(row, column), history="true", limit=limit)) == history
        assert as_written(all_of(server, path(row), limit=limit)) == model.row(row)

    feeds = {shard: feed(server, shard, limit=37) for shard in shard_numbers(server)}
    assert sum(map(len, feeds.values())) == len(model.cells)
    for shard, cells in feeds.items():
        here = {found["row_key"] for found in cells}
        assert as_written(cells) == [c for c in model.cells.values() if c["row_key"] in here]
        assert all(found["shard"] == shard for found in cells)
        added_ids = [found["added_id"] for found in cells]
        assert added_ids == sorted(set(added_ids))
