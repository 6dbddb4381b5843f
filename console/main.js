// Starts the console, and shows the view that the address names: #VIEW or #VIEW/ID.

import { get } from "./api.js";
import { showBooking } from "./book.js";
import { Cars } from "./cars.js";
import { showConcert } from "./concert.js";
import { byId } from "./dom.js";
import { showFigures } from "./figures.js";
import { Hexagons } from "./hexagons.js";
import { createMap } from "./map.js";
import { offerStreets } from "./streets.js";
import { showSystem } from "./system.js";
import { poll } from "./tasks.js";
import { showTrip } from "./trip.js";
import { showTrips } from "./trips.js";

/** @typedef {{ tab: string, show: (stage: Stage, id: string) => void }} View */

const BOOKING = { tab: "#book", show: showBooking };

/** @type {Map<string, View>} */
const views = new Map([
  ["#trips", { tab: "#trips", show: showTrips }],
  ["#trip", { tab: "#trips", show: showTrip }],
  ["#system", { tab: "#system", show: showSystem }],
]);

const tabs = /** @type {HTMLAnchorElement[]} */ ([...document.querySelectorAll("nav a")]);

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/**
 * @param {L.Map} map
 * @param {Cars} cars
 */
function followAddress(map, cars) {
  const panel = byId("panel");
  let leaving = new AbortController();
  const show = () => {
    const [name, id = ""] = location.hash.split("/");
    const view = views.get(name) ?? BOOKING;
    const hadFocus = panel.contains(document.activeElement);
    leaving.abort();
    leaving = new AbortController();
    cars.spotlight = null;
    for (const tab of tabs) tab.ariaCurrent = tab.hash === view.tab ? "page" : null;
    panel.replaceChildren();
    view.show({ panel, map, cars, signal: leaving.signal }, decoded(id));
    if (hadFocus) panel.focus();
  };
  addEventListener("hashchange", show);
  show();
}

/**
 * The concert books real trips, so only the demo offers it.
 * @param {number} speedup
 */
function enterDemo(speedup) {
  views.set("#concert", { tab: "#concert", show: showConcert });
  for (const tab of tabs) tab.hidden = false;
  byId("mode").hidden = false;
  byId("mode").textContent = `Demo · ${speedup}× speed`;
}

/** @param {Settings} settings */
function start(settings) {
  const map = createMap();
  const hexagons = new Hexagons(map);
  const cars = new Cars(map, (areShown) => hexagons.suggest(areShown ? "demand" : "supply"));
  if (settings.demo_speedup !== null) enterDemo(settings.demo_speedup);
  offerStreets(map, settings);
  showFigures();
  followAddress(map, cars);
}

const started = new AbortController();
const connect = async () => {
  const settings = await get("v1/console");
  started.abort();
  start(settings);
};
poll(1000, connect, started.signal);
