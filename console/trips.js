// The view that lists trips: the newest, or those of one rider or driver.

import { ApiError, get, list, TRIPS } from "./api.js";
import { LOOKS } from "./cars.js";
import { el, facts, field, fill, quiet } from "./dom.js";
import { clock, coordinates, money } from "./format.js";
import { driverOf, personHash, stateBadge, STATES, tripHash } from "./links.js";
import { latLngOf, onPick } from "./map.js";
import { poll } from "./tasks.js";

const REFRESH_MS = 2000;
const SHOWN = 30;
const TRIP_ID = /^trip_[0-9a-f-]{36}$/;

/** @param {Trip} trip */
function row(trip) {
  const driver = driverOf(trip);
  const { fare } = trip;
  const who = el("span", {}, el("bdi", {}, trip.rider_uuid));
  const details = el(
    "small",
    {},
    clock(trip.created_at_epoch_ms),
    driver && el("bdi", {}, ` · ${driver}`),
    fare && ` · ${money(fare.total_minor, fare.currency)}`,
  );
  return el("li", {}, el("a", { href: tripHash(trip.trip_uuid) }, who, stateBadge(trip), details));
}

/**
 * @param {string} person A rider or a driver, or empty for everyone.
 * @param {string} state
 * @returns {Promise<Trip[]>}
 */
async function findTrips(person, state) {
  /** @type {import("./api.js").Query[]} */
  const filters = person ? [{ rider_uuid: person }, { driver_uuid: person }] : [{}];
  const lists = await Promise.all(
    filters.map((filter) => list(TRIPS, "trips", SHOWN, { state, ...filter })),
  );
  return lists.flat().sort((a, b) => b.created_at_epoch_ms - a.created_at_epoch_ms);
}

/**
 * Shows the driver's car, if there is one on the map.
 * @param {Stage} stage
 * @param {string} id
 * @param {HTMLElement} card
 */
async function showDriver({ map, cars, signal }, id, card) {
  /** @type {Driver | null} */
  const driver = await get(`v1/drivers/${encodeURIComponent(id)}`).catch((error) => {
    if (error instanceof ApiError && !error.isPassing) return null;
    throw error;
  });
  if (signal.aborted || !driver?.driver_uuid) return fill(card);
  if (cars.spotlight !== id && !map.getBounds().contains(latLngOf(driver)))
    map.setView(latLngOf(driver), Math.max(map.getZoom(), 13));
  cars.spotlight = id;
  const rows = facts([
    ["Car", LOOKS[driver.status].label],
    ["Category", el("bdi", {}, driver.vehicle_category)],
    ["Position", coordinates(driver)],
  ]);
  fill(card, rows);
}

/**
 * @param {Stage} stage
 * @param {string} person
 */
export function showTrips(stage, person) {
  const search = field("Trip, rider or driver", {
    id: "search",
    type: "search",
    placeholder: "An id",
    value: person,
  });
  const options = Object.entries(STATES).map(([value, [name]]) => el("option", { value }, name));
  const state = el("select", {}, el("option", { value: "" }, "Any"), ...options);
  const filters = [search.label, el("label", {}, "State", state)];
  const form = el("form", { class: "pair wide", role: "search" }, ...filters);
  const card = el("div", { id: "driver" });
  const results = el("ol", { class: "trips" });
  const help = quiet("Type an id and press Enter, or click a car.");
  fill(
    stage.panel,
    el("h2", {}, person ? "Their trips" : "Newest trips"),
    help,
    form,
    card,
    results,
  );

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const id = search.input.value;
    location.hash = TRIP_ID.test(id.trim()) ? tripHash(id.trim()) : personHash(id);
  });
  onPick(stage.map, stage.signal, (at) => {
    const driver = stage.cars.driverAt(at);
    if (driver !== null) location.hash = personHash(driver);
  });

  const load = async () => {
    const trips = await findTrips(person, state.value);
    // A list that is about to be clicked holds still.
    if (!results.matches(":has(a:hover), :focus-within"))
      fill(results, ...trips.map(row), trips.length === 0 && el("li", {}, quiet("No trips.")));
    if (person && !trips.some((trip) => trip.rider_uuid === person))
      await showDriver(stage, person, card);
  };
  state.addEventListener("change", poll(REFRESH_MS, load, stage.signal));
}
