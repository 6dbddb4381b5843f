// What an operator can do to a trip: cancel it, or choose its driver.

import { get, post, TRIPS } from "./api.js";
import { el, field, quiet } from "./dom.js";
import { distance } from "./format.js";
import { onSubmit } from "./tasks.js";

const NEAREST = 3;
const REACH_M = 50000;

/**
 * @param {string} id
 * @param {() => void} onDone
 */
export function cancelForm(id, onDone) {
  const reason = field("Reason", { name: "reason", placeholder: "Optional" });
  const problem = el("p", { class: "problem", role: "alert" });
  const button = el("button", { class: "danger" }, "Cancel it now");
  const form = el("form", {}, el("div", { class: "pair wide" }, reason.label, button), problem);
  onSubmit(form, problem, async () => {
    await post(`${TRIPS}/${id}/cancel`, { reason: reason.input.value || undefined });
    onDone();
  });
  return el("details", { id: "cancel" }, el("summary", {}, "Cancel this trip"), form);
}

/**
 * @param {Trip} trip
 * @param {() => void} onDone
 */
export async function assignForm(trip, onDone) {
  const { latitude, longitude } = trip.pickup_location;
  const query = { latitude, longitude, radius_meters: REACH_M, limit: NEAREST };
  /** @type {{ drivers: { driver_uuid: string, distance_meters: number }[] }} */
  const { drivers } = await get("v1/drivers/nearby", query);
  const choices = drivers.map(({ driver_uuid, distance_meters }) =>
    el(
      "button",
      { class: "choice", value: driver_uuid, formnovalidate: "" },
      el("bdi", {}, driver_uuid),
      el("small", {}, distance(distance_meters)),
    ),
  );
  const driver = field("Driver", { name: "driver", required: "" });
  const problem = el("p", { class: "problem", role: "alert" });
  const form = el(
    "form",
    { id: "assign" },
    el("h3", {}, "Assign by hand"),
    el("div", { class: "pair wide" }, driver.label, el("button", {}, "Assign")),
    quiet(
      drivers.length > 0 ? "Or one of the nearest, of any category:" : "No car is free nearby.",
    ),
    ...choices,
    problem,
  );
  onSubmit(form, problem, async (button) => {
    const driver_uuid = button?.value || driver.input.value;
    await post(`${TRIPS}/${trip.trip_uuid}/assign`, { driver_uuid });
    onDone();
  });
  return form;
}
