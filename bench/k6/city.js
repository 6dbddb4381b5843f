// A city of phones: drivers ping every 4 s, and riders are sent the cars within 2 km every second.
//
//   k6 run --no-usage-report -e URL=http://127.0.0.1:8080 bench/k6/city.js
//
// -e DRIVERS=, RIDERS= and SECONDS= change the size. Each phone needs an open file on both sides.

import exec from "k6/execution";
import { WebSocket } from "k6/experimental/websockets";
import { Counter, Trend } from "k6/metrics";
import { setTimeout } from "k6/timers";

import { setting, somewhere, url } from "./common.js";

const PING_MS = 4000;
const STEP_DEGREES = 0.0004; // About 40 m.
const PHONES_PER_VU = 100; // A VU for each phone would take gigabytes.
const WARM_UP_MS = 2 * PING_MS; // To connect, and for every driver's first ping.
const RUN_MS = WARM_UP_MS + setting("SECONDS", 60) * 1000;
// Decoding every push would make k6 the bottleneck.
const SHARE_DECODED = 0.02;

const driversSeen = new Trend("drivers_seen");
const pushGap = new Trend("push_gap", true);
const socketErrors = new Counter("socket_errors");

function phones(role, count) {
  return {
    executor: "per-vu-iterations",
    exec: role,
    vus: Math.ceil(count / PHONES_PER_VU),
    maxDuration: `${RUN_MS + 30000}ms`,
  };
}

export const options = {
  scenarios: {
    drivers: phones("drivers", setting("DRIVERS", 10000)),
    riders: phones("riders", setting("RIDERS", 6000)),
  },
  thresholds: { push_gap: ["max<1100"], socket_errors: ["count==0"] },
};

const elapsedMs = () => Date.now() - exec.scenario.startTime;

// Opens this VU's sockets at random moments within one ping interval, and closes them at the end.
function connect(pathOf, play) {
  for (let phone = 0; phone < PHONES_PER_VU; phone++) {
    setTimeout(() => {
      const address = url.replace(/^http/, "ws") + pathOf(phone);
      const socket = new WebSocket(address, null, { tags: { name: exec.scenario.name } });
      socket.onerror = () => socketErrors.add(1);
      socket.onopen = () => play(socket);
      setTimeout(() => socket.close(), RUN_MS + 1000 - elapsedMs());
    }, Math.random() * PING_MS);
  }
}

function drive(socket) {
  const at = somewhere(0.4, 0.5);
  const ping = () => {
    const angle = Math.random() * 2 * Math.PI;
    at.lat += STEP_DEGREES * Math.cos(angle);
    at.lng += STEP_DEGREES * Math.sin(angle);
    socket.send(JSON.stringify(at));
    if (elapsedMs() + PING_MS < RUN_MS) setTimeout(ping, PING_MS);
  };
  socket.onmessage = () => socketErrors.add(1); // Nobody books, so it can only be a refusal.
  ping();
}

function watch(socket) {
  let last = Date.now();
  socket.onmessage = ({ data }) => {
    const now = Date.now();
    const elapsed = elapsedMs();
    if (elapsed > WARM_UP_MS && elapsed < RUN_MS) {
      pushGap.add(now - last);
      if (Math.random() < SHARE_DECODED) driversSeen.add(JSON.parse(data).drivers.length);
    }
    last = now;
  };
}

export function drivers() {
  connect((phone) => `/driver?id=d-${exec.vu.idInTest}-${phone}`, drive);
}

export function riders() {
  connect(() => {
    const { lat, lng } = somewhere(0.34, 0.42);
    return `/rider?lat=${lat}&lng=${lng}&km=2`;
  }, watch);
}
