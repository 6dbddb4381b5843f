// A rider who books a trip near Times Square and follows it to the bill.
//
// Usage: node rider.mjs [RIDER_ID]. Reads HAILER_URL and HAILER_TOKEN.
// Needs Node 22, or Node 20 with --experimental-websocket.

/** @typedef {{state: string, fare?: {total_minor: number, currency: string}}} Trip */

const { HAILER_URL: url = "http://127.0.0.1:8080", HAILER_TOKEN: token } = process.env;

/**
 * @param {string} reason
 * @returns {never}
 */
function fail(reason) {
  console.error(reason);
  process.exit(1);
}

const reply = await fetch(`${url}/v1/dispatch/trips`, {
  method: "POST",
  headers: {
    "Content-Type": "application/json",
    // To retry after a 503 or a broken connection, send the same key: it never books twice.
    "Idempotency-Key": crypto.randomUUID(),
    ...(token && { Authorization: `Bearer ${token}` }),
  },
  body: JSON.stringify({
    rider_uuid: process.argv[2] ?? "r1",
    pickup_location: { latitude: 40.761, longitude: -73.982 },
    dropoff_location: { latitude: 40.748, longitude: -73.986 },
  }),
}).catch(() => fail(`No connection to ${url}`));
const booked = /** @type {{trip_uuid: string, detail: string}} */ (await reply.json());
if (!reply.ok) fail(booked.detail);

const address = `${url.replace("http", "ws")}/rider?trip=${booked.trip_uuid}`;
const socket = new WebSocket(address, token ? ["hailer", `bearer.${token}`] : []);

/** @param {{data: string}} event */
socket.onmessage = (event) => {
  /** @type {{trip?: Trip}} */
  const { trip } = JSON.parse(event.data);
  if (!trip) return; // Where the car is, once a second.
  console.log(booked.trip_uuid, trip.state);
  if (trip.fare) {
    console.log(`Paid ${(trip.fare.total_minor / 100).toFixed(2)} ${trip.fare.currency}`);
    process.exit(0);
  }
  if (trip.state === "CANCELLED" || trip.state === "UNFULFILLED") socket.close();
};

socket.onerror = socket.onclose = () => fail("The trip did not reach its bill");
