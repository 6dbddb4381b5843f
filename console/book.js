// The view that books a ride.

import { get, nonce, post, TRIPS } from "./api.js";
import { el, facts, field, fill, quiet } from "./dom.js";
import { coordinates, distance, duration, money } from "./format.js";
import { tripHash } from "./links.js";
import { layerFor, onPick, placeOf } from "./map.js";
import { drawRide } from "./pins.js";
import { attempt, onSubmit } from "./tasks.js";

const POINT = /^\s*(-?\d+(?:\.\d+)?)[\s,]+(-?\d+(?:\.\d+)?)\s*$/;

/**
 * The place that is typed there, or null. Other text keeps the form from being sent.
 * @param {HTMLInputElement} input
 */
function readPlace(input) {
  const [, latitude, longitude] = (POINT.exec(input.value) ?? []).map(Number);
  const isValid = Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180;
  const isWrong = !isValid && input.value !== "";
  input.setCustomValidity(isWrong ? "Give a latitude and a longitude: 48.8584, 2.2945" : "");
  return isValid ? { latitude, longitude } : null;
}

/**
 * @param {Place} pickup
 * @param {Place | null} dropoff
 * @param {string} category
 */
async function quote(pickup, dropoff, category) {
  const { eta_seconds, surge_multiplier, fare } = await get("v1/dispatch/quote", {
    ...pickup,
    dropoff_latitude: dropoff?.latitude ?? null,
    dropoff_longitude: dropoff?.longitude ?? null,
    vehicle_category: category,
  });
  return facts([
    ["Nearest car", eta_seconds === null ? "None in reach" : duration(eta_seconds * 1000)],
    ["Distance", fare && distance(fare.distance_meters)],
    ["Surge", surge_multiplier > 1 && `${surge_multiplier}×`],
    ["Likely fare", fare && money(fare.total_minor, fare.currency)],
  ]);
}

/** @param {Stage} stage */
export function showBooking(stage) {
  const placeholder = "Click the map, or type lat, lng";
  const pickup = field("Pickup", { name: "pickup", placeholder, required: "" });
  const dropoff = field("Drop-off", { name: "dropoff", placeholder });
  const guest = `guest-${nonce().slice(-4)}`;
  const rider = field("Rider", { name: "rider", value: guest, required: "" });
  const category = field("Vehicle category", { name: "category", placeholder: "The default" });
  const estimate = el("div", { id: "quote", "aria-live": "polite" });
  const problem = el("p", { class: "problem", role: "alert" });
  const button = el("button", { class: "primary" }, "Book the ride");
  const pair = el("div", { class: "pair" }, rider.label, category.label);
  const form = el("form", {}, pickup.label, dropoff.label, pair, estimate, problem, button);
  const help = quiet("Click the map for the pickup, and again for the drop-off.");
  fill(stage.panel, el("h2", {}, "Book a ride"), help, form);

  const layer = layerFor(stage);
  let key = ""; // One for each version of the form, so that a second try cannot book twice.
  const update = async () => {
    const version = (key = nonce());
    const [from, to] = [readPlace(pickup.input), readPlace(dropoff.input)];
    drawRide(layer, from, to);
    problem.textContent = await attempt(async () => {
      const rows = from && (await quote(from, to, category.input.value));
      if (version === key) fill(estimate, rows);
    });
  };
  form.addEventListener("input", update);

  onPick(stage.map, stage.signal, (at) => {
    const isSecond = pickup.input.value !== "" && dropoff.input.value === "";
    dropoff.input.value = "";
    (isSecond ? dropoff : pickup).input.value = coordinates(placeOf(at));
    if (isSecond) button.focus();
    update();
  });

  onSubmit(form, problem, async () => {
    const booking = {
      rider_uuid: rider.input.value,
      pickup_location: readPlace(pickup.input),
      dropoff_location: readPlace(dropoff.input) ?? undefined,
      vehicle_category: category.input.value || undefined,
    };
    const trip = await post(TRIPS, booking, { key });
    location.hash = tripHash(trip.trip_uuid);
  });
}
