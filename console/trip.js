// The view that follows one trip to its bill.

import { assignForm, cancelForm } from "./actions.js";
import { ApiError, get, TRIPS } from "./api.js";
import { el, facts, fill, quiet } from "./dom.js";
import { coordinates, distance, duration, money } from "./format.js";
import { driverOf, ENDS, personLink, stateBadge } from "./links.js";
import { latLngOf, layerFor } from "./map.js";
import { drawRide } from "./pins.js";
import { poll } from "./tasks.js";
import { timeline } from "./timeline.js";

const REFRESH_MS = 500;

/** @param {Place | null | undefined} place */
const placeText = (place) => place && el("bdi", {}, place.street_address || coordinates(place));

/** @param {Trip} trip */
function summary(trip) {
  const driver = driverOf(trip);
  return facts([
    ["Rider", personLink(trip.rider_uuid)],
    ["Driver", driver && personLink(driver)],
    ["Pickup", placeText(trip.pickup_location)],
    ["Drop-off", placeText(trip.dropoff_location)],
    ["Category", el("bdi", {}, trip.vehicle_category)],
  ]);
}

/** @param {Fare} fare */
function bill(fare) {
  const amount = (/** @type {number} */ minor) => minor > 0 && money(minor, fare.currency);
  const total = el("b", {}, money(fare.total_minor, fare.currency));
  const parts = facts([
    ["Base", amount(fare.base_minor)],
    [`Distance, ${distance(fare.distance_meters)}`, amount(fare.distance_minor)],
    [`Time, ${duration(fare.duration_seconds * 1000)}`, amount(fare.time_minor)],
    ["Surge", amount(fare.surge_minor)],
    ["Extras", amount(fare.extras_minor)],
  ]);
  return el("section", { class: "bill" }, el("h3", {}, "The bill", total), parts);
}

/**
 * @param {Stage} stage
 * @param {Trip} trip
 */
function showOnMap(stage, { pickup_location, dropoff_location }) {
  drawRide(layerFor(stage), pickup_location, dropoff_location);
  const bounds = L.latLngBounds(
    [pickup_location, dropoff_location ?? pickup_location].map(latLngOf),
  );
  if (stage.map.getZoom() < 12 || !stage.map.getBounds().contains(bounds))
    stage.map.fitBounds(bounds.pad(0.5), { maxZoom: 14 });
}

/**
 * @param {Stage} stage
 * @param {string} id
 */
export function showTrip(stage, id) {
  const path = `${TRIPS}/${encodeURIComponent(id)}`;
  const state = el("span", { id: "state", role: "status" });
  const [details, assign, cancel, history] = [el("div"), el("div"), el("div"), el("div")];
  const name = el("p", { class: "quiet id" }, id);
  fill(stage.panel, el("h2", {}, "Trip", state), name, details, assign, history, cancel);

  const over = new AbortController();
  let shownRef = 0;

  /** @param {Trip} trip */
  const show = async (trip) => {
    const { cells } = await get(`${path}/history`);
    const form = trip.state === "REQUESTED" && (await assignForm(trip, refresh));
    if (stage.signal.aborted) return;
    const isOpen = ![...ENDS, "COMPLETED"].includes(trip.state);
    if (shownRef === 0) {
      showOnMap(stage, trip);
      cancel.append(cancelForm(trip.trip_uuid, refresh));
    }
    shownRef = trip.ref_key;
    stage.cars.spotlight = isOpen ? driverOf(trip) : null;
    cancel.hidden = !isOpen;
    fill(state, stateBadge(trip));
    fill(details, trip.fare && bill(trip.fare), summary(trip));
    fill(assign, form);
    fill(history, el("h3", {}, "Timeline"), timeline(cells));
    if (ENDS.includes(trip.state)) over.abort();
  };

  const load = async () => {
    try {
      const trip = await get(path);
      if (trip.ref_key !== shownRef) await show(trip);
    } catch (error) {
      if (!(error instanceof ApiError) || error.isPassing) throw error;
      fill(details, quiet("There is no such trip."));
      over.abort();
    }
  };
  stage.signal.addEventListener("abort", () => over.abort());
  const refresh = poll(REFRESH_MS, load, over.signal);
}
