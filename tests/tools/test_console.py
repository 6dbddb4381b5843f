"""The console, in a real browser. Every test also fails on an exception in the page, or on
anything that its Content-Security-Policy had to block."""

import contextlib
import http.server
import random
import re
import threading

import pytest
from browser import PHONE, Browser
from selenium.webdriver.common.keys import Keys
from stack.rings import Ring, address_of

from demo import Demo
from harness import HERE, TRIPS, distance_m, eventually, fix, moved, place
from mysql_servers import Host

CALM = ["--driver-ttl", "10m", "--offer-timeout", "10m"]
SECRET = "a secret that is long enough to sign with"
MARKUP = "<img src=x onerror=alert(1)>\"'&amp;/#%"


@pytest.fixture(scope="module")
def chromium():
    with contextlib.closing(Browser()) as browser:
        yield browser


@pytest.fixture
def page(chromium, cleanup):
    """It asks for `cleanup` so that it is closed before the servers are stopped."""
    yield chromium
    assert chromium.leave() == []


@pytest.fixture
def server(serve):
    return serve(*CALM, "--tile-url", "")


def shown_trip(page):
    return page.see("#panel .id", "trip_")


def point_in(page, field):
    return tuple(map(float, page.value(f"[name={field}]").split(",")))


def painted(page):
    script = """return [...map.querySelectorAll("canvas")].map((it) =>
        it.getContext("2d").getImageData(0, 0, it.width, it.height).data.some(Boolean))"""
    return dict(zip(["hexagons", "cars"], page.run(script), strict=True))


def tab_to(page, selector):
    for _ in range(40):
        if page.has_focus(selector):
            return
        page.press(Keys.TAB)
    raise AssertionError(f"Tab never reaches {selector}")


def test_a_ride_from_two_clicks_to_the_bill(page, server):
    server.ping("near", HERE)
    server.ping("far", moved(HERE, east=900))
    page.open(server.url)
    page.see("#car-legend", "Free 2")
    page.click_map(-150, 0)
    page.click_map(100, -100)
    page.see("#quote", "Likely fare $")
    pickup = point_in(page, "pickup")
    page.click("#panel .primary")

    trip = shown_trip(page)
    assert server.trip(trip)["pickup_location"].items() >= place(pickup).items()
    page.see("#state", "Offered")
    page.see(".why", "The best score of 2 cars")
    assert re.search(r"near .* chosen far .* \+", page.see(".why"))
    for step in ["accept", "arrive", "start"]:
        server.step(trip, step, "near").json()
    page.see("#state", "Riding")
    page.see("#car-legend", "Free 1 To a pickup 0 With a rider 1")
    page.see("#figures", "Open trips 1")

    server.step(trip, "complete", "near", extras_minor=1234).json()
    total = server.await_trip(trip, state="BILLED")["fare"]["total_minor"]
    assert "Extras $12.34" in page.see(".bill", f"The bill ${total / 100:.2f}")
    assert page.texts(".timeline li > span") == [
        "Booked",
        "Offered to near",
        "Accepted",
        "At the pickup",
        "Ride began",
        "Dropped off",
        "Billed",
    ]
    assert page.texts("#cancel") == []


def test_trips_are_found_by_id_rider_driver_and_car(page, server):
    first = server.trip_in("BILLED", driver="dee", rider="ann")
    second = server.trip_in("ACCEPTED", driver="dee", rider="bob")
    eventually(lambda: len(server.get(TRIPS, driver_uuid="dee").json()["trips"]) == 2)
    page.open(f"{server.url}/#trips")
    page.see("#car-legend", "To a pickup 1")
    page.click_map()
    page.see("#driver", "To a pickup")
    assert page.value("#search") == "dee"
    assert [row.split()[0] for row in page.texts(".trips li")] == ["bob", "ann"]

    page.type("#search", "ann", Keys.ENTER)
    eventually(lambda: [row.split()[:2] for row in page.texts(".trips li")] == [["ann", "Billed"]])
    page.click(".trips a")
    assert shown_trip(page) == first

    for wanted, words in [(second, "Offered to dee"), (second[:-12] + "0" * 12, "no such trip")]:
        page.click("nav [href='#trips']")
        page.type("#search", wanted, Keys.ENTER)
        page.see("#panel", words)


def test_an_operator_assigns_and_cancels(page, server):
    server.ping("van", HERE, vehicle_category="VAN")
    trip = server.book()
    page.open(f"{server.url}/#trip/{trip}")
    page.type("#assign input", "nobody", Keys.ENTER)
    page.see("#assign .problem", "driver")
    page.click("#assign .choice")
    page.see(".timeline", "Assigned by hand to van")
    assert server.trip(trip)["offered_driver"] == "van"

    page.click("#cancel summary")
    page.type("#cancel input", "a test", Keys.ENTER)
    page.see(".timeline", "Cancelled by an operator")
    server.await_trip(trip, state="CANCELLED", reason="a test")


def test_users_text_stays_text(page, server):
    server.ping(MARKUP, HERE, vehicle_category="<b>")
    address = {**place(HERE), "street_address": MARKUP}
    trip = server.book(f"r{MARKUP}", pickup_location=address, vehicle_category="<b>")
    server.await_trip(trip, offered_driver=MARKUP)
    server.step(trip, "cancel", reason=MARKUP).json()

    page.open(f"{server.url}/#trip/{trip}")
    page.see(".facts", f"Rider r{MARKUP}")
    page.see(".facts", f"Pickup {MARKUP} Category <b>")
    page.see(".timeline q", MARKUP)
    assert page.run("return document.querySelector('#panel img')") is None
    page.click(".why a")
    page.see("#driver", "Category <b>")
    page.see(".trips", f"r{MARKUP}")
    assert page.value("#search") == MARKUP


def test_it_asks_for_a_token_until_it_has_a_services(page, serve, hailer):
    def token(role):
        return hailer("token", "--secret", SECRET, "--role", role, "--sub", "me").stdout.strip()

    server = serve(*CALM, "--secret", SECRET)
    page.open(server.url)
    page.type("#token", "not.a.token", Keys.ENTER)
    complaint = page.see("#token-problem", "token")
    page.type("#token", token("rider"), Keys.ENTER)
    assert page.see("#token-problem", "role may not") != complaint
    page.type("#token", token("service"), Keys.ENTER)
    page.see("#notice", "No driver has pinged yet")

    page.driver.refresh()
    page.see("#figures", "Drivers 0")
    assert page.texts("#sign-in") == []
    assert page.run("return [location.search, document.cookie, localStorage.length]") == ["", "", 0]
    page.run("sessionStorage.clear()")


def test_a_ride_is_booked_and_cancelled_by_keyboard_alone(page, server):
    server.ping("dee", HERE)
    page.open(server.url)
    page.see("#car-legend", "Free 1")
    tab_to(page, "#map")
    page.press(Keys.ENTER, Keys.ARROW_UP, Keys.ENTER)
    assert distance_m(point_in(page, "pickup"), HERE) < 20
    assert page.has_focus("#panel .primary")
    page.press(Keys.ENTER)

    trip = shown_trip(page)
    page.see("#state", "Offered")
    tab_to(page, "#cancel summary")
    page.press(Keys.ENTER, Keys.TAB, Keys.ENTER)
    server.await_trip(trip, state="CANCELLED")


def test_every_view_fits_a_phone(page, server):
    trip = server.trip_in("BILLED", driver="d" * 64, rider="r" * 64)
    page.open(server.url, PHONE)
    for view, words in [
        ("book", "Book the ride"),
        ("trips", "rrr"),
        (f"trip/{trip}", "The bill"),
        ("system", "billing"),
    ]:
        page.run("location.hash = arguments[0]", view)
        page.see("#panel", words)
        script = "return [document.body, panel].map((part) => part.scrollWidth)"
        assert page.run(script) == [PHONE[0]] * 2
        assert page.run("return map.clientHeight") > PHONE[1] / 3


def test_the_system_view_and_a_server_that_goes_away(page, server):
    server.ping("dee", HERE)
    page.open(f"{server.url}/#system")
    page.see("#ring", "This node is alone")
    page.see(".area", server.get("/v1/ring", **place(HERE)).json()["area"])
    assert re.search(r"sqlite 4,096 [\d.]+ m?s well", page.see("#shards", "well"))
    page.see("#feed", "billing 0 0")
    server.stop()
    page.see("#notice", "The server does not answer")


def test_a_ring_shows_its_members_and_the_drivers_of_them_all(page, serve, cleanup):
    host = cleanup.enter_context(Host("mariadb"))
    ring = Ring(serve, [host.create_shard() for _ in range(2)], 2, CALM)
    spots = [moved(ring.border(), north=meters) for meters in (-400, 400)]
    for number, spot in enumerate(spots):
        ring.nodes[0].ping(f"d{number}", spot)
    eventually(lambda: len(ring.nodes[0].nearby(spots[0])) == 2)

    page.open(f"{ring.nodes[0].url}/#system")
    page.see("#car-legend", "Free 2")
    for node in ring:
        page.see("#ring tr", address_of(node))
        page.see(".area", address_of(node))
    eventually(lambda: len(page.texts("#shards .badge.good")) == 2)


def test_street_tiles_load_only_on_request(page, serve, cleanup):
    asked = []

    class Tiles(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        def log_message(self, *_):
            pass

    tiles = cleanup.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Tiles))
    threading.Thread(target=tiles.serve_forever, args=[0.01]).start()
    cleanup.callback(tiles.shutdown)
    url = f"http://127.0.0.1:{tiles.server_port}/{{z}}/{{x}}/{{y}}.png"
    server = serve(*CALM, "--tile-url", url, "--tile-attribution", MARKUP)
    server.ping("dee", HERE)
    page.open(server.url)
    page.see("#car-legend", "Free 1")
    assert asked == []
    page.click("#streets")
    page.see("#attribution", MARKUP)
    assert re.fullmatch(r"/14/\d+/\d+\.png", eventually(lambda: asked)[0])


def test_100000_drivers_are_hexagons_until_one_zooms_in(page, server):
    chance = random.Random(1)
    spots = (moved(HERE, *(chance.uniform(-25e3, 25e3) for _ in "ne")) for _ in range(100_000))
    server.ping_all([fix(f"d{number}", spot) for number, spot in enumerate(spots)])
    page.open(server.url)
    page.see("#figures", "Drivers 100,000")
    page.see("#car-note", "Zoom in")
    page.see("#ramp-top", "idle")
    eventually(lambda: painted(page) == {"hexagons": True, "cars": False})
    assert page.run("return document.querySelectorAll('*').length") < 300

    tab_to(page, "#map")
    page.press(*"++++")
    assert 0 < int(page.see("#car-legend", "Free").split()[1].replace(",", "")) <= 4000
    assert painted(page)["cars"]


def test_a_concert_ends_and_no_driver_is_booked_twice(page, tmp_path, cleanup, hailer):
    flags = ["--drivers", 600, "--rate", 1, "--speedup", 50, "--tile-url", ""]
    demo = cleanup.enter_context(Demo(tmp_path / "tmp", flags))
    page.open(f"{demo.url}/#concert")
    page.see("#car-legend", "Free")
    page.click("#panel .primary")
    page.see("#concert", "Riders booked 500 Given a driver 500", timeout=120)
    page.see(".verdict.good", "No driver booked twice")

    def gates():
        trips = demo.get(TRIPS, limit=1000).json()["trips"]
        return [str(trip["pickup_location"]) for trip in trips if "fan-" in trip["rider_uuid"]]

    eventually(lambda: len(gates()) == 500)
    assert len(set(gates())) == 1
    assert hailer("audit", *demo.store_flags).returncode == 0


def test_the_concerts_ledger_finds_just_the_drivers_that_a_plain_scan_does(page, server):
    def history(seed):
        """Random steps, and the drivers whom two trips held at once."""
        chance, held, twice, cells = random.Random(seed), {}, set(), []
        for _ in range(12):
            trip = f"trip_{chance.randrange(3)}"
            if trip in held:
                state = chance.choice(["ACCEPTED", "REQUESTED", "CANCELLED", "COMPLETED"])
                driver = held[trip] if state == "ACCEPTED" else held.pop(trip)
            else:
                state, driver = "OFFERED", f"d{chance.randrange(6)}"
                twice |= {driver} & set(held.values())
                held[trip] = driver
            cells.append({"row_key": trip, "body": {"state": state, "driver_uuid": driver}})
        return cells, sorted(twice)

    histories, expected = zip(*map(history, range(100)), strict=True)
    assert [] in expected
    assert any(expected)
    page.open(server.url)
    script = """const { Ledger } = await import("/console/ledger.js");
        return arguments[0].map((cells) => {
            const ledger = new Ledger();
            cells.forEach((cell) => ledger.enter(cell));
            return [...ledger.doubleBooked].sort();
        })"""
    assert page.run(script, histories) == list(expected)
