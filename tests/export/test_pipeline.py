"""From the store through the relay, Kafka and both sinks, and back to a store."""

import random
from concurrent.futures import ThreadPoolExecutor

from harness import TRIPS, eventually
from scrape import OF_EXPORT, Scrape, named_families
from sinks import LARGEST_BODY, SEARCH, await_committed, feed
from traffic import Writer, ride


def pages(server, path):
    """Each trip's state and ref, by its id."""
    trips, cursor = {}, ""
    while cursor is not None:
        page = server.get(path, limit=1000, cursor=cursor).json()
        trips |= {trip["trip_uuid"]: (trip["state"], trip["ref_key"]) for trip in page["trips"]}
        cursor = page["next_cursor"]
    return trips


def test_the_largest_and_the_oddest_cells_pass_through(
    server, serve, relay, index, archive, tmp_path
):
    bodies = [
        b'"%s"' % random.randbytes(LARGEST_BODY // 2 - 1).hex().encode(),
        b"[" + b"\n" * (LARGEST_BODY - 2) + b"]",
        b' {\r\n\t"a": 1.10\n}\n',
        b"\t[1e999] ",
        b'"\\ud800"',
        b"[" * 256 + b"]" * 256,
    ]
    for ref, body in enumerate(bodies):
        assert server.request("PUT", f"/v1/cells/{'r' * 64}/a%0A%22b/{ref}", body).status == 201
    assert server.request("DELETE", f"/v1/cells/row/note/{2**63 - 1}").status == 201

    relayer = relay(server)
    for sink in (index.sink(), archive.sink()):
        await_committed(sink, len(bodies) + 1)
        assert sink.metric("hailer_sink_dead_letters_total") == 0
    watched = {name for name in named_families() if name.startswith(OF_EXPORT)}
    assert watched <= Scrape(relayer).families | Scrape(sink).families
    read = archive.sql("SELECT length(body), body->>'a', body_text FROM cells ORDER BY ref_key")
    assert [len(read), read[0][0]] == [len(bodies) + 1, LARGEST_BODY]
    assert read[2][1:] == ("1.1", bodies[2].decode())

    assert archive.restore("--data", tmp_path / "restored").returncode == 0
    assert feed(serve(data=tmp_path / "restored")) == feed(server)


def test_a_replay_survives_each_part_being_killed(serve, relay, kafka, index, archive, tmp_path):
    server = serve(*index.flags)
    relayer, sinks = relay(server), [index.sink(), archive.sink()]

    def await_flow():
        for sink in sinks:
            await_committed(sink, sink.metric("hailer_sink_committed_records_total") + 100)

    def kill_each():
        for part in (relayer, *sinks, kafka):
            await_flow()
            part.kill()
            part.start()
        await_flow()

    booked = 0
    with Writer(server), ThreadPoolExecutor(1) as pool:
        killing = pool.submit(kill_each)
        while not killing.done():
            booked += ride(server, 2)["requests"]
        killing.result()

    def final_states():
        trips = pages(server, TRIPS)
        is_over = all(
            state in {"BILLED", "CANCELLED", "UNFULFILLED"} for state, _ in trips.values()
        )
        return is_over and len(trips) == booked and trips

    trips = eventually(final_states)
    eventually(lambda: pages(server, SEARCH) == trips)
    cells = feed(server)
    eventually(lambda: archive.sql("SELECT count(*) FROM cells") == [(len(cells),)])

    done = archive.restore("--data", tmp_path / "restored")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "0 ids in gaps, 0 trips closed" in done.stdout
    assert feed(serve(data=tmp_path / "restored")) == cells
