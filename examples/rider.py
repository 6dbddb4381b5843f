#!/usr/bin/env python3
"""A rider who books a trip near Times Square and follows it to the bill.

Usage: rider.py [RIDER_ID]. Reads HAILER_URL and HAILER_TOKEN. Needs the package websockets.
"""

import asyncio
import json
import os
import sys
import uuid
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import websockets

URL = os.environ.get("HAILER_URL", "http://127.0.0.1:8080")
TOKEN = os.environ.get("HAILER_TOKEN")


def book(rider: str) -> str:
    booking = {
        "rider_uuid": rider,
        "pickup_location": {"latitude": 40.761, "longitude": -73.982},
        "dropoff_location": {"latitude": 40.748, "longitude": -73.986},
    }
    # To retry after a 503 or a broken connection, send the same key: it never books twice.
    headers = {"Content-Type": "application/json", "Idempotency-Key": str(uuid.uuid4())}
    if TOKEN:
        headers["Authorization"] = f"Bearer {TOKEN}"
    request = Request(f"{URL}/v1/dispatch/trips", json.dumps(booking).encode(), headers)
    try:
        with urlopen(request) as reply:
            return str(json.load(reply)["trip_uuid"])
    except HTTPError as refusal:
        sys.exit(json.load(refusal)["detail"])


async def follow(trip_uuid: str) -> None:
    address = f"{URL.replace('http', 'ws', 1)}/rider?trip={trip_uuid}"
    protocols = ["hailer", f"bearer.{TOKEN}"] if TOKEN else None
    async with websockets.connect(address, subprotocols=protocols) as socket:
        async for text in socket:
            trip = json.loads(text).get("trip")
            if not trip:
                continue  # Where the car is, once a second.
            print(trip_uuid, trip["state"], flush=True)
            if trip["state"] == "BILLED":
                print(f"Paid {trip['fare']['total_minor'] / 100:.2f} {trip['fare']['currency']}")
                return
            if trip["state"] in ("CANCELLED", "UNFULFILLED"):
                break
    sys.exit("The trip did not reach its bill")


try:
    asyncio.run(follow(book(sys.argv[1] if len(sys.argv) > 1 else "r1")))
except (OSError, websockets.WebSocketException) as error:
    sys.exit(f"No connection to {URL}: {error}")
