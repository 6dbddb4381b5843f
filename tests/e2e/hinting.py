"""A town whose riders are in one place and whose cars are in another."""

import json

from harness import HERE, fix, moved

EAGER = ["--driver-ttl", "120s", "--offer-timeout", "120s", "--hint-interval", "100ms"]
HEATMAP = "/v1/dispatch/heatmap"


def make_demand(server, at=HERE, riders=20):
    """Riders who give up before any car is there."""
    for n in range(riders):
        server.step(server.book(f"rider-{n}", at), "cancel").json()


def park(server, drivers, near=HERE):
    """Puts the drivers 2 km to the east."""
    server.ping_all([fix(driver, moved(near, east=2000)) for driver in drivers])


def heat(server, **query):
    """(supply, demand) by hexagon."""
    cells = [feature["properties"] for feature in server.get(HEATMAP, **query).json()["features"]]
    return {cell["h3_index"]: (cell["supply"], round(cell["demand"])) for cell in cells}


def next_event(stream):
    """The name and data of an EventStream's next event, of any kind."""
    name = "message"
    for line in stream.response:
        field, _, value = line.decode().partition(":")
        if field == "event":
            name = value.strip()
        elif field == "data":
            return name, json.loads(value)
    raise AssertionError("the stream ended")
