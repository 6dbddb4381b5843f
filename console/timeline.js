// A trip's history in words, with why each driver was chosen.

import { el, quiet, table } from "./dom.js";
import { clock, count, duration } from "./format.js";
import { personLink } from "./links.js";

/** @type {Record<string, string>} A final space stands before the driver's name. */
const EVENTS = {
  booked: "Booked",
  offered: "Offered to ",
  assigned: "Assigned by hand to ",
  accepted: "Accepted",
  arrived: "At the pickup",
  started: "Ride began",
  completed: "Dropped off",
  billed: "Billed",
  declined: "Declined by ",
  offer_timeout: "No answer from ",
  fenced: "Searching again",
  no_driver: "No driver was found",
  driver_cancelled: "Given up by ",
  driver_silent: "Lost touch with ",
  no_show: "The rider did not show",
  rider_cancelled: "Cancelled by the rider",
  service_cancelled: "Cancelled by an operator",
};

/**
 * @param {string} driver
 * @param {Why} why
 */
function explain(driver, { eta_ms, score = 0, candidates, scarcity_ms, runners_up = [] }) {
  if (!candidates) return null;
  const rows = [{ driver_uuid: driver, eta_ms, score }, ...runners_up].map((row, place) => {
    const behind = row.score - score;
    const gap = `${behind < 0 ? "−" : "+"}${duration(Math.abs(behind))}`;
    return [personLink(row.driver_uuid), duration(row.eta_ms), place === 0 ? "chosen" : gap];
  });
  const reasons = [
    runners_up.some((other) => other.score < score)
      ? `The best fit of ${count(candidates)}: a car that scored better was needed for another rider.`
      : candidates > 1
        ? `The best score of ${count(candidates)} cars considered.`
        : "The only car in reach.",
    scarcity_ms ? `It includes ${duration(scarcity_ms)} for leaving a hexagon short of cars.` : "",
  ];
  return el(
    "div",
    { class: "why" },
    el("h4", {}, "Why this driver"),
    table(["Driver", "ETA", "Score"], rows),
    quiet(reasons.join(" ")),
  );
}

/** @param {Cell[]} cells */
export function timeline(cells) {
  const steps = cells.map(({ body }, index) => {
    const words = EVENTS[body.event ?? body.reason] ?? body.state;
    const when = index === 0 ? clock(body.at) : `+${duration(body.at - cells[0].body.at)}`;
    const driver = body.driver_uuid ?? "";
    return el(
      "li",
      {},
      el("span", {}, words, words.endsWith(" ") && personLink(driver)),
      el("time", {}, when),
      body.event && el("q", {}, body.reason),
      body.why && explain(driver, body.why),
    );
  });
  return el("ol", { class: "timeline" }, ...steps);
}
