// The ends of a ride, on the map.

import { el } from "./dom.js";
import { latLngOf } from "./map.js";

/**
 * @param {Place} place
 * @param {string} text
 * @param {string} kind
 */
export function pin(place, text, kind) {
  const html = el("span", { class: `pin ${kind}` }, text);
  const icon = L.divIcon({ html, className: "", iconSize: [0, 0] });
  return L.marker(latLngOf(place), { icon, interactive: false, keyboard: false });
}

/**
 * @param {L.LayerGroup} layer
 * @param {Place | null | undefined} pickup
 * @param {Place | null | undefined} dropoff
 */
export function drawRide(layer, pickup, dropoff) {
  layer.clearLayers();
  if (pickup) pin(pickup, "Pickup", "pickup").addTo(layer);
  if (dropoff) pin(dropoff, "Drop-off", "dropoff").addTo(layer);
  if (pickup && dropoff) {
    const style = { color: "#fff", weight: 2.5, dashArray: "1 7", interactive: false };
    L.polyline([latLngOf(pickup), latLngOf(dropoff)], style).addTo(layer);
  }
}
