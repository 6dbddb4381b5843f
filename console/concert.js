// The demo's view of a concert's end.

import { Crowd, RIDERS } from "./crowd.js";
import { el, facts, fill, quiet } from "./dom.js";
import { count, duration } from "./format.js";
import { ENDS, STATES, tripHash } from "./links.js";
import { layerFor, onPick, placeOf } from "./map.js";
import { pin } from "./pins.js";
import { onSubmit, poll } from "./tasks.js";

const REFRESH_MS = 500;

/** @type {Crowd | null} The last one, which is still there after a look at another view. */
let crowd = null;

/** @param {Crowd} crowd */
const isHome = ({ trips }) =>
  trips.size === RIDERS && [...trips.values()].every(({ state }) => ENDS.includes(state));

/** @param {Crowd} crowd */
function verdict({ trips, ledger }) {
  const clashes = ledger.doubleBooked.size;
  const isEarly = clashes === 0 && ![...trips.values()].some((trip) => trip.driver);
  const title = clashes > 0 ? `${count(clashes)} booked twice` : "No driver booked twice";
  return el(
    "section",
    { class: `verdict ${clashes > 0 ? "bad" : isEarly ? "plain" : "good"}` },
    el("h3", {}, isEarly ? "Reading the store…" : title),
    quiet(
      `Checked against all ${count(ledger.steps)} trip steps in the store since the gate opened.`,
    ),
  );
}

/** @param {Crowd} crowd */
function tally({ trips }) {
  const all = [...trips.values()];
  const matched = all.filter((trip) => trip.driver !== undefined);
  const waits = Float64Array.from(matched, (trip) => trip.matchMs ?? 0).sort();
  return facts([
    ["Riders booked", count(all.length)],
    ["Given a driver", count(matched.length)],
    ["Different drivers", count(new Set(matched.map((trip) => trip.driver)).size)],
    ["Median time to match", waits.length > 0 && duration(waits[waits.length >> 1])],
    ["Home and billed", count(all.filter((trip) => trip.state === "BILLED").length)],
  ]);
}

/**
 * One dot for each rider, in the colour of the trip's state. A click opens the trip.
 * @param {Element} seats
 * @param {Crowd} crowd
 */
function paint(seats, { trips }) {
  const entries = [...trips];
  [...seats.children].forEach((seat, i) => {
    const [id, trip] = entries[i] ?? [];
    seat.className = trip ? STATES[trip.state][1] : "";
    if (id) seat.setAttribute("href", tripHash(id));
  });
}

/** @param {Stage} stage */
export function showConcert(stage) {
  const button = el("button", { class: "primary" }, "The concert ends");
  const problem = el("p", { class: "problem", role: "alert" });
  const form = el("form", {}, button, problem);
  const dots = Array.from({ length: RIDERS }, () => el("a", { tabindex: "-1" }));
  const seats = el("div", { class: "seats", "aria-hidden": "true" }, ...dots);
  const results = el("div", { id: "concert" });
  const help = quiet(
    `${RIDERS} riders leave by one gate and all want the same few cars. Click the map to move the gate.`,
  );
  fill(stage.panel, el("h2", {}, "A crowd at one gate"), help, form, seats, results);

  const layer = layerFor(stage);
  /** @type {Place | undefined} */
  let gate;
  const moveGate = (/** @type {Place} */ place) =>
    pin((gate = place), "Gate", "gate").addTo(layer.clearLayers());
  if (crowd !== null) moveGate(crowd.gate);
  onPick(stage.map, stage.signal, (at) => moveGate(placeOf(at)));

  const load = async () => {
    if (crowd === null) return;
    if (!isHome(crowd)) await crowd.catchUp();
    paint(seats, crowd);
    fill(results, verdict(crowd), tally(crowd));
  };
  const refresh = poll(REFRESH_MS, load, stage.signal);

  onSubmit(form, problem, async () => {
    const next = new Crowd(gate ?? placeOf(stage.map.getCenter()));
    moveGate(next.gate);
    await next.mark();
    crowd = next;
    refresh();
    await next.book();
  });
}
