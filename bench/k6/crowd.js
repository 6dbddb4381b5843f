// A crowd at one gate: all riders book from one point at once, and each must get another driver.
//
//   k6 run --no-usage-report -e URL=http://127.0.0.1:8080 -e RIDERS=100 bench/k6/crowd.js
//
// It books real trips, and cancels them at the end.

import http from "k6/http";
import { Counter, Trend } from "k6/metrics";

import { center, setting, somewhere, url } from "./common.js";

const RIDERS = setting("RIDERS", 100);

const drivers = new Counter("drivers");
const timeToOffer = new Trend("time_to_offer", true);

// One VU sends them all, each on its own connection, so that it can compare the answers.
export const options = {
  batch: RIDERS,
  batchPerHost: RIDERS,
  thresholds: { drivers: [`count==${RIDERS}`], http_req_failed: ["rate==0"] },
};

/** @returns {[string, string, string, import("k6/http").Params]} */
function post(name, path, body) {
  const headers = { "Content-Type": "application/json", Prefer: "wait=5" };
  return ["POST", url + path, JSON.stringify(body), { headers, tags: { name } }];
}

const place = ({ lat, lng }) => ({ latitude: lat, longitude: lng });
const times = (count, make) => Array.from({ length: count }, (_, number) => make(number));

export function setup() {
  const locations = times(2 * RIDERS, (number) => ({
    driver_uuid: `d-${number}`,
    ...place(somewhere(0.03, 0.04)),
  }));
  http.request(...post("ping", "/v1/drivers/locations", { locations }));
}

export default function () {
  const book = (number) =>
    post("book", "/v1/dispatch/trips", {
      rider_uuid: `r-${number}`,
      pickup_location: place(center),
    });
  const booked = http.batch(times(RIDERS, book)).filter((reply) => reply.status === 201);
  booked.forEach((reply) => timeToOffer.add(reply.timings.duration));

  /** @type {any[]} */
  const trips = booked.map((reply) => reply.json());
  drivers.add(new Set(trips.map((trip) => trip.offered_driver).filter(Boolean)).size);
  const cancel = (trip) => post("cancel", `/v1/dispatch/trips/${trip.trip_uuid}/cancel`, {});
  http.batch(trips.map(cancel));
}
