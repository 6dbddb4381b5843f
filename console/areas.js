// The ring's areas in view, each in the colour of the node that owns it.

import { get } from "./api.js";
import { el } from "./dom.js";
import { placeOf } from "./map.js";

const SIDE = 1024; // A geohash of four letters cuts each axis into this many.
const [HEIGHT, WIDTH] = [180 / SIDE, 360 / SIDE];
const AREAS_MAX = 64; // Each takes a call.

/**
 * The golden angle keeps any number of members apart.
 * @param {Ring} ring
 * @param {string | null} address
 */
export function colorOf(ring, address) {
  const seat = ring.members.filter((member) => member.address < (address ?? "")).length;
  return `hsl(${(40 + seat * 137.5) % 360} 85% 68%)`;
}

/**
 * Those that `view` touches, or none if they are too many.
 * @param {L.LatLngBounds} view
 */
function areasIn(view) {
  const areas = [];
  const [south, north] = [Math.max(view.getSouth(), -90), Math.min(view.getNorth(), 90)];
  for (let lat = Math.floor(south / HEIGHT) * HEIGHT; lat < north; lat += HEIGHT)
    for (let lng = Math.floor(view.getWest() / WIDTH) * WIDTH; lng < view.getEast(); lng += WIDTH)
      if (areas.push(L.latLngBounds([lat, lng], [lat + HEIGHT, lng + WIDTH])) > AREAS_MAX)
        return [];
  return areas;
}

/**
 * @param {L.LayerGroup} layer
 * @param {L.LatLngBounds} view
 * @param {Ring} ring
 * @returns {Promise<(string | null)[]>} The owner of each area that was drawn.
 */
export async function drawAreas(layer, view, ring) {
  const areas = areasIn(view);
  /** @type {{ area: string, owner: string | null }[]} */
  const answers = await Promise.all(areas.map((area) => get("v1/ring", placeOf(area.getCenter()))));
  layer.clearLayers();
  answers.forEach(({ area, owner }, i) => {
    const color = colorOf(ring, owner);
    const style = {
      color,
      weight: 1.5,
      fill: owner !== null,
      fillOpacity: 0.08,
      interactive: false,
    };
    L.rectangle(areas[i].pad(-0.0005), style).addTo(layer);

    const html = el("span", { class: "area" }, el("b", {}, area), owner ?? "this node");
    html.style.color = color;
    const corner = L.latLng(
      Math.min(areas[i].getNorth(), view.pad(-0.08).getNorth()),
      Math.max(areas[i].getWest(), view.getWest()),
    );
    const icon = L.divIcon({ html, className: "", iconSize: [0, 0] });
    if (areas[i].contains(corner))
      L.marker(corner, { icon, interactive: false, keyboard: false }).addTo(layer);
  });
  return answers.map(({ owner }) => owner);
}
