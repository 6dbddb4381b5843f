// A driver who waits in Times Square and takes every ride.
//
// Usage: node driver.mjs [DRIVER_ID]. Reads HAILER_URL and HAILER_TOKEN.
// Needs Node 22, or Node 20 with --experimental-websocket.

/** @typedef {{trip_uuid: string, state: string}} Trip */
/**
 * @typedef {{type: "offer" | "trip" | "reply", trip: Trip}
 *   | {type: "error", detail: string}
 *   | {type: "reposition"}} Message
 */

const { HAILER_URL: url = "http://127.0.0.1:8080", HAILER_TOKEN: token } = process.env;
const driver = process.argv[2] ?? "d1";
const nextStep = new Map([
  ["OFFERED", "accept"],
  ["ACCEPTED", "arrive"],
  ["ARRIVING", "start"],
  ["IN_TRANSIT", "complete"],
]);

const address = `${url.replace("http", "ws")}/driver?id=${encodeURIComponent(driver)}`;
const socket = new WebSocket(address, token ? ["hailer", `bearer.${token}`] : []);

function reportPosition() {
  socket.send(JSON.stringify({ lat: 40.758, lng: -73.985 }));
  setTimeout(reportPosition, 4000);
}

socket.onopen = reportPosition;

// A new socket is sent the live trip first, so a restart carries on where it left off.
/** @param {{data: string}} event */
socket.onmessage = (event) => {
  /** @type {Message} */
  const message = JSON.parse(event.data);
  if (message.type === "error") {
    console.error(message.detail);
  } else if (message.type === "offer" || message.type === "trip") {
    const { trip_uuid, state } = message.trip;
    console.log(trip_uuid, state);
    const step = nextStep.get(state);
    if (step) socket.send(JSON.stringify({ type: step, trip_uuid }));
  }
};

socket.onerror = socket.onclose = () => {
  console.error(`No connection to ${url}`);
  process.exit(1);
};
