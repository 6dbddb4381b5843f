// The Leaflet map, and what the rest asks of it.

import { list } from "./api.js";
import { byId } from "./dom.js";
import { complain, poll } from "./tasks.js";

const SAMPLE = 500;
const CITY_RADIUS_M = 60000;
const STRAGGLERS = 0.04; // The share at each edge that the first view may leave out.

export const wantsStillness = matchMedia("(prefers-reduced-motion: reduce)");

/** @param {Place} place */
export const latLngOf = (place) => L.latLng(place.latitude, place.longitude);

/** @param {L.LatLng} at */
export const placeOf = (at) => ({ latitude: at.lat, longitude: at.wrap().lng });

/**
 * The bounds as the API takes them. Across the antimeridian, the minimum is above the maximum.
 * @param {L.LatLngBounds} bounds
 */
export function boxOf(bounds) {
  const isWholeTurn = bounds.getEast() - bounds.getWest() >= 360;
  return {
    min_latitude: Math.max(bounds.getSouth(), -90),
    max_latitude: Math.min(bounds.getNorth(), 90),
    min_longitude: isWholeTurn ? -180 : bounds.getSouthWest().wrap().lng,
    max_longitude: isWholeTurn ? 180 : bounds.getNorthEast().wrap().lng,
  };
}

/**
 * Around the largest crowd among the points.
 * @param {L.LatLng[]} points
 */
function boundsOfCity(points) {
  const crowds = points
    .slice(0, 40)
    .map((center) => points.filter((point) => center.distanceTo(point) < CITY_RADIUS_M));
  const city = crowds.reduce((best, crowd) => (crowd.length > best.length ? crowd : best));
  const lats = Float64Array.from(city, (point) => point.lat).sort();
  const turned = (/** @type {number} */ lng) => lng + 360 * Math.round((city[0].lng - lng) / 360);
  const lngs = Float64Array.from(city, (point) => turned(point.lng)).sort();
  const low = Math.floor(city.length * STRAGGLERS);
  const high = city.length - 1 - low;
  return L.latLngBounds([lats[low], lngs[low]], [lats[high], lngs[high]]);
}

/**
 * Goes to the drivers, as soon as there are any.
 * @param {L.Map} map
 */
function findCity(map) {
  const found = new AbortController();
  const look = async () => {
    /** @type {Driver[]} */
    const drivers = await list("v1/drivers", "drivers", SAMPLE);
    complain(found, drivers.length > 0 ? "" : "No driver has pinged yet.");
    if (drivers.length === 0) return;
    found.abort();
    map.fitBounds(boundsOfCity(drivers.map(latLngOf)).pad(0.08), { maxZoom: 14, animate: false });
  };
  poll(1000, look, found.signal);
}

/**
 * Calls `pick` for a click or a tap, or with the centre for the Enter key.
 * @param {L.Map} map
 * @param {AbortSignal} signal
 * @param {(at: L.LatLng) => void} pick
 */
export function onPick(map, signal, pick) {
  const container = map.getContainer();
  const onClick = (/** @type {L.LeafletMouseEvent} */ event) => pick(event.latlng);
  const onKey = (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter" || event.target !== container) return;
    event.preventDefault(); // Or it would also press whatever `pick` gives the focus to.
    pick(map.getCenter());
  };
  map.on("click", onClick);
  signal.addEventListener("abort", () => map.off("click", onClick));
  container.addEventListener("keydown", onKey, { signal });
}

/**
 * A layer that lasts as long as its view.
 * @param {Stage} stage
 */
export function layerFor({ map, signal }) {
  const layer = L.layerGroup().addTo(map);
  signal.addEventListener("abort", () => layer.remove());
  return layer;
}

export function createMap() {
  const map = L.map(byId("map"), {
    attributionControl: false, // It takes HTML.
    zoomControl: false,
    doubleClickZoom: false, // Two clicks are a pickup and a drop-off.
    zoomAnimation: !wantsStillness.matches,
    zoomSnap: 0.25,
    minZoom: 2,
    maxZoom: 18,
    worldCopyJump: true,
  }).setView([30, 0], 2);
  L.control.zoom({ position: "topright" }).addTo(map);
  L.control.scale({ position: "bottomright", imperial: false }).addTo(map);
  new ResizeObserver(() => map.invalidateSize()).observe(map.getContainer());
  findCity(map);
  return map;
}
