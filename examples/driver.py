#!/usr/bin/env python3
"""A driver who waits in Times Square and takes every ride.

Usage: driver.py [DRIVER_ID]. Reads HAILER_URL and HAILER_TOKEN. Needs the package websockets.
"""

import asyncio
import json
import os
import sys
from urllib.parse import quote

import websockets

URL = os.environ.get("HAILER_URL", "http://127.0.0.1:8080")
TOKEN = os.environ.get("HAILER_TOKEN")
NEXT_STEP = {
    "OFFERED": "accept",
    "ACCEPTED": "arrive",
    "ARRIVING": "start",
    "IN_TRANSIT": "complete",
}


async def drive(driver: str) -> None:
    address = f"{URL.replace('http', 'ws', 1)}/driver?id={quote(driver)}"
    protocols = ["hailer", f"bearer.{TOKEN}"] if TOKEN else None
    async with websockets.connect(address, subprotocols=protocols) as socket:

        async def report_position() -> None:
            while True:
                await socket.send(json.dumps({"lat": 40.758, "lng": -73.985}))
                await asyncio.sleep(4)

        reporting = asyncio.create_task(report_position())
        # A new socket is sent the live trip first, so a restart carries on where it left off.
        async for text in socket:
            message = json.loads(text)
            if message["type"] == "error":
                print(message["detail"], file=sys.stderr)
            elif message["type"] in ("offer", "trip"):
                trip = message["trip"]
                print(trip["trip_uuid"], trip["state"], flush=True)
                if step := NEXT_STEP.get(trip["state"]):
                    await socket.send(json.dumps({"type": step, "trip_uuid": trip["trip_uuid"]}))
        reporting.cancel()


try:
    asyncio.run(drive(sys.argv[1] if len(sys.argv) > 1 else "d1"))
except (OSError, websockets.WebSocketException) as error:
    sys.exit(f"No connection to {URL}: {error}")
