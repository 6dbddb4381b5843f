"""Rings behind HAProxy, on a network that is cut. Always on MariaDB: see scripts/ring_lab.py."""

import asyncio
import contextlib
import itertools
import json
import socket
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import websockets

from harness import PATIENCE_S, eventually
from mysql_servers import FLAVORS, template
from ring_client import Traffic
from ring_lab import HTTP_PORT, RING_PORT, Lab, borders
from ring_network import HUB, isolated
from rings import PATIENT

RIDE = ("accept", "arrive", "start", "complete")


@pytest.fixture(autouse=True)
def _share_one_empty_database():
    template(FLAVORS["mariadb"])


def names(prefix, count):
    return [f"{prefix}-{n}" for n in range(count)]


def offer(node, trip):
    return eventually(lambda: node.trip(trip)["offered_driver"])


@isolated
def test_both_sides_of_a_split_compete_for_drivers_and_then_heal():
    with Lab(*PATIENT, nodes=5) as lab, ThreadPoolExecutor(20) as pool:
        at, drivers = next(borders()), names("driver", 20)
        sides = lab.nodes[:2], lab.nodes[2:]
        lab.split(sides[0])
        for side in sides:
            lab.await_ring(side)
        assert lab.in_service() == lab.nodes
        for side in sides:
            side[0].ping(drivers, at)
            assert side[1].search(at)[0] == set(drivers)

        def offers():
            return {trip: d for trip in trips if (d := lab.front.trip(trip)["offered_driver"])}

        def finish(offered):
            list(pool.map(lambda trip: lab.front.step(trip, offered[trip], *RIDE), offered))

        trips = list(pool.map(lambda rider: lab.front.book(rider, at), names("rider", 40)))
        first = eventually(lambda: len(found := offers()) >= 20 and found)
        assert sorted(first.values()) == sorted(drivers)

        lab.mend()
        lab.await_whole()
        assert offers() == first
        finish(first)
        rest = {trip: offer(lab.front, trip) for trip in trips if trip not in first}
        assert sorted(rest.values()) == sorted(drivers)
        finish(rest)
        lab.settle(trips)
        eventually(lambda: all(node.search(at) == (set(drivers), False) for node in lab.nodes))


@isolated
def test_a_node_that_only_sends_does_not_turn_the_others_on_each_other():
    with Lab(*PATIENT, nodes=4) as lab:
        deaf, *rest = lab.nodes
        at = next(lab.inland(deaf))
        lab.deafen(deaf, rest)
        lab.await_ring([deaf])  # It has accused each of the others by now.
        lab.await_ring(rest)
        rest[0].ping(["driver"], at)
        assert offer(rest[1], rest[2].book("rider", at)) == "driver"

        lab.mend()
        lab.await_whole()
        for node, other in itertools.permutations(rest, 2):
            assert f"{deaf} is lost" in node.log.read_text()
            assert f"{other} is lost" not in node.log.read_text()
        lab.audit()


@isolated
def test_others_match_the_trips_of_a_node_that_is_cut_from_the_store():
    with Lab(*PATIENT) as lab:
        owner, *rest = lab.nodes
        at = next(lab.inland(owner))
        owner.ping(["driver"], at)
        lab.cut_from_store(owner)
        trip = rest[0].book("rider", at)
        assert offer(rest[1], trip) == "driver"
        assert rest[0].owner(at) == owner.address
        eventually(lambda: lab.in_service() == rest)
        lab.front.step(trip, "driver", *RIDE)

        lab.mend()
        lab.await_whole()
        lab.settle([trip])
        eventually(lambda: owner.search(at) == ({"driver"}, False))


@isolated
def test_redis_gives_a_new_owner_all_drivers_without_a_ping():
    with Lab(*PATIENT) as lab:
        victim, *rest = lab.nodes
        fleets = {
            at: names(f"driver-{n}", 200)
            for n, at in enumerate(itertools.islice(lab.inland(victim), 8))
        }
        for at, drivers in fleets.items():
            lab.front.ping(drivers, at)
        trip = lab.front.book("rider", at)
        busy = offer(lab.front, trip)
        eventually(lambda: lab.drivers_in_redis() == 8 * 200)

        victim.kill()
        for node, (at, drivers) in itertools.product(rest, fleets.items()):
            assert node.whole_search(at) == set(drivers) - {busy}
        lab.front.step(trip, busy, *RIDE)
        lab.settle([trip])


@isolated
def test_a_rolling_restart_fails_no_request():
    with Lab() as lab:
        with Traffic(lab.front, list(itertools.islice(borders(), 6)), 8, 50) as traffic:
            eventually(lambda: len(traffic.trips) >= 8)
            lab.restart_in_turn()
        assert traffic.failures() == []
        lab.settle(traffic.trips)


def grpc_ping(driver, at):
    message = struct.pack("<BdBdBB", 0x11, at[0], 0x19, at[1], 0x0A, len(driver)) + driver.encode()
    method = "uber.dispatch.v1.LocationIngestionService/PushDriverLocation"
    curl = ["curl", "-sSf", "--noproxy", "*", "--http2-prior-knowledge", "--data-binary", "@-"]
    curl += ["-H", "content-type: application/grpc", f"http://{HUB}:{HTTP_PORT}/{method}"]
    body = struct.pack(">BI", 0, len(message)) + message
    subprocess.run(curl, input=body, check=True, capture_output=True, timeout=PATIENCE_S)


async def offer_by_socket(lab, driver, at):
    line = socket.create_connection((HUB, HTTP_PORT))
    async with websockets.connect(f"ws://{HUB}/driver?id={driver}", sock=line) as phone:
        await phone.send(json.dumps({"lat": at[0], "lng": at[1]}))
        trip = lab.front.book("rider-in-the-clear", at)
        assert json.loads(await phone.recv())["trip"]["trip_uuid"] == trip


async def ping_by_socket(lab, driver, at):
    line = socket.create_connection((HUB, HTTP_PORT))
    async with websockets.connect(f"ws://{HUB}/driver?id={driver}", sock=line) as phone:
        await phone.send(json.dumps({"lat": at[0], "lng": at[1]}))
        eventually(lambda: driver in lab.front.search(at)[0])


@isolated
def test_the_map_lives_on_when_no_node_is_ready():
    with Lab(*PATIENT, nodes=2, has_redis=False) as lab:
        at = next(borders())
        lab.database.kill()
        eventually(lambda: lab.in_service() == [])
        eventually(lambda: lab.front.call("/healthz")[0] == 200)
        lab.front.ping(["by-http"], at)
        grpc_ping("by-grpc", at)
        eventually(lambda: lab.front.search(at)[0] == {"by-http", "by-grpc"})
        asyncio.run(ping_by_socket(lab, "by-socket", at))

        lab.database.start()
        lab.await_whole()


def captured(tap):
    """The IPv4 packets so far, as (protocol, ports, all bytes)."""
    with contextlib.suppress(BlockingIOError):
        while packet := tap.recv(1 << 17, socket.MSG_DONTWAIT):
            if packet[12:14] == b"\x08\x00":
                yield packet[23], struct.unpack_from(">HH", packet, 34), packet


@isolated
def test_every_protocol_passes_the_proxy_and_the_ring_shows_no_names():
    every_protocol = socket.htons(3)
    with (
        Lab(*PATIENT) as lab,
        socket.socket(socket.AF_PACKET, socket.SOCK_RAW, every_protocol) as tap,
    ):
        tap.bind(("port1", 0))
        packets = []
        for n, node in enumerate(lab.nodes):
            at, elsewhere = itertools.islice(lab.inland(node), 2)
            packets += captured(tap)
            grpc_ping(f"driver-in-the-clear-{n}", at)
            for other in lab.nodes:
                assert other.search(at)[0] == {f"driver-in-the-clear-{n}"}
                packets += captured(tap)
            asyncio.run(
                asyncio.wait_for(
                    offer_by_socket(lab, f"phone-in-the-clear-{n}", elsewhere), PATIENCE_S
                )
            )

        def ring():
            packets.extend(captured(tap))
            return {protocol for protocol, ports, _ in packets if RING_PORT in ports}

        eventually(lambda: ring() == {socket.IPPROTO_TCP, socket.IPPROTO_UDP})
        telling = [
            ports for _, ports, data in packets if b"in-the-clear" in data or b"10.77." in data
        ]
        assert any(HTTP_PORT in ports for ports in telling)
        assert not any(RING_PORT in ports for ports in telling)
