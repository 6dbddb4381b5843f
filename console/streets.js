// Street tiles. They come from another host, so nothing is fetched until the user asks.

import { byId } from "./dom.js";

/**
 * @param {L.Map} map
 * @param {Settings} settings
 */
export function offerStreets(map, { tile_url, tile_attribution }) {
  if (tile_url === null) return;
  const tiles = L.tileLayer(tile_url, { maxZoom: map.getMaxZoom() });
  const button = byId("streets");
  button.hidden = false;
  button.title = `Loads tiles from ${tile_url.split("/")[2].replace("{s}.", "")}`;
  byId("attribution").textContent = tile_attribution;
  button.addEventListener("click", () => {
    const areShown = !map.hasLayer(tiles);
    if (areShown) tiles.addTo(map);
    else tiles.remove();
    button.ariaPressed = String(areShown);
    byId("attribution").hidden = !areShown;
    map.getContainer().classList.toggle("has-streets", areShown);
  });
}
