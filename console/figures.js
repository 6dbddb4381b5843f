// The live figures along the top, each with its last minute as a line.

import { byId, el } from "./dom.js";
import { count, duration, rate } from "./format.js";
import { quantile, scrape } from "./metrics.js";
import { poll } from "./tasks.js";

const REFRESH_MS = 1000;
const POINTS = 60;
const RATE_SCRAPES = 4;
const QUANTILE_SCRAPES = 30;

/** @typedef {{ atMs: number, values: import("./metrics.js").Scrape }} Moment */
/** @typedef {{ value: number | null, text: string, note: string }} Reading */

/**
 * @param {Moment[]} past Newest first.
 * @param {number} scrapes
 */
const ago = (past, scrapes) => past[Math.min(scrapes, past.length - 1)];

/**
 * @param {Moment} moment
 * @param {string} name
 */
const valueOf = (moment, name) => moment.values.get(name) ?? 0;

/**
 * @param {string} name
 * @param {string} partName
 * @param {string} partLabel
 * @returns {(past: Moment[]) => Reading}
 */
const gauge = (name, partName, partLabel) => (past) => {
  const value = valueOf(past[0], name);
  return { value, text: count(value), note: `${count(valueOf(past[0], partName))} ${partLabel}` };
};

/**
 * @param {string} name
 * @returns {(past: Moment[]) => Reading}
 */
const counter = (name) => (past) => {
  const [now, then] = [past[0], ago(past, RATE_SCRAPES)];
  if (now === then) return { value: null, text: "–", note: "a second" };
  const value = ((valueOf(now, name) - valueOf(then, name)) * 1000) / (now.atMs - then.atMs);
  return { value, text: rate(value), note: "a second" };
};

/**
 * @param {string} name
 * @returns {(past: Moment[]) => Reading}
 */
const histogram = (name) => (past) => {
  const [now, then] = [past[0].values, ago(past, QUANTILE_SCRAPES).values];
  const [value, tail] = [0.5, 0.99].map((share) => quantile(name, share, then, now));
  if (value === null || tail === null) return { value, text: "–", note: "median" };
  return { value, text: duration(value * 1000), note: `p99 ${duration(tail * 1000)}` };
};

const FIGURES = {
  Drivers: gauge("hailer_drivers", "hailer_drivers_available", "free"),
  Pings: counter("hailer_pings_total"),
  Requests: counter("hailer_ride_requests_total"),
  "Open trips": gauge("hailer_open_trips", "hailer_waiting_riders", "waiting"),
  "Time to match": histogram("hailer_match_duration_seconds"),
  "Wait for pickup": histogram("hailer_rider_wait_seconds"),
};

/**
 * @param {HTMLCanvasElement} canvas
 * @param {number[]} values
 */
function drawLine(canvas, values) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const { width, height } = canvas;
  const top = 1.15 * Math.max(...values) || 1;
  context.clearRect(0, 0, width, height);
  if (values.length < 2) return;
  context.beginPath();
  values.forEach((value, i) =>
    context.lineTo((i * width) / (values.length - 1), (height - 2) * (1 - value / top)),
  );
  context.lineWidth = 3;
  context.lineJoin = "round";
  context.strokeStyle = "#8f8cff";
  context.stroke();
  context.lineTo(width, height);
  context.lineTo(0, height);
  const fade = context.createLinearGradient(0, 0, 0, height);
  fade.addColorStop(0, "#8f8cff48");
  fade.addColorStop(1, "#8f8cff00");
  context.fillStyle = fade;
  context.fill();
}

/**
 * @param {string} label
 * @returns {(reading: Reading) => void}
 */
function addTile(label) {
  const [number, small] = [el("b", {}, "–"), el("small")];
  const canvas = el("canvas", { width: "128", height: "64", "aria-hidden": "true" });
  byId("figures").append(el("div", {}, el("dt", {}, label), el("dd", {}, number, small, canvas)));
  /** @type {number[]} */
  let values = [];
  return ({ value, text, note }) => {
    number.textContent = text;
    small.textContent = note;
    if (value !== null) values = [...values, value].slice(-POINTS);
    drawLine(canvas, values);
  };
}

export function showFigures() {
  const tiles = Object.entries(FIGURES).map(([label, read]) => ({ show: addTile(label), read }));
  /** @type {Moment[]} */
  let moments = [];
  poll(REFRESH_MS, async () => {
    const now = { values: await scrape(), atMs: performance.now() };
    moments = [now, ...moments.slice(0, POINTS)];
    // A restart, or a load balancer, gives the counters of another process.
    const born = (/** @type {Moment} */ moment) => valueOf(moment, "process_start_time_seconds");
    const past = moments.filter((moment) => born(moment) === born(now));
    for (const { show, read } of tiles) show(read(past));
  });
}
