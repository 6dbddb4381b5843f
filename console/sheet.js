// A canvas that lies on the map. Leaflet moves and scales it while the user drags or zooms, so it
// needs drawing again only once the view has settled.

import { el } from "./dom.js";

const MARGIN = 0.12; // Of the view, on each side.
const WORLD = 256; // Its width at zoom 0, in pixels.

/**
 * A position at zoom 0. Any other zoom is one multiplication away.
 * @param {number} lat
 * @param {number} lng
 */
export const worldPoint = (lat, lng) => L.CRS.EPSG3857.latLngToPoint(L.latLng(lat, lng), 0);

export class Sheet {
  /**
   * @param {L.Map} map
   * @param {number} zIndex
   * @param {() => void} onSettled
   */
  constructor(map, zIndex, onSettled) {
    this.map = map;
    this.canvas = el("canvas");
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.bounds = map.getBounds();
    this.origin = L.point(0, 0);
    this.density = 1; // The canvas's pixels in one of the page's.
    this.scale = 1;
    this.middle = 0;
    // It is meant for SVG, but takes any element.
    this.overlay = L.svgOverlay(/** @type {any} */ (this.canvas), this.bounds, { zIndex });
    this.overlay.addTo(map);
    this.#fit();
    map.on("moveend", () => {
      this.#fit();
      onSettled();
    });
  }

  #fit() {
    const { map, canvas } = this;
    const density = Math.min(devicePixelRatio, 2);
    const margin = map.getSize().multiplyBy(MARGIN).round();
    const size = map.getSize().add(margin).add(margin);
    const corner = map.getPixelBounds().getTopLeft().subtract(margin);
    this.density = density;
    this.scale = density * 2 ** map.getZoom();
    this.origin = corner.multiplyBy(density);
    this.middle = (corner.x + size.x / 2) / 2 ** map.getZoom();
    this.bounds = L.latLngBounds(map.unproject(corner), map.unproject(corner.add(size)));
    this.overlay.setBounds(this.bounds);
    canvas.width = size.x * density;
    canvas.height = size.y * density;
  }

  /**
   * The canvas's column for a world position, in the copy of the world that is in view.
   * @param {number} x
   */
  x(x) {
    return (x + WORLD * Math.round((this.middle - x) / WORLD)) * this.scale - this.origin.x;
  }

  /** @param {number} y */
  y(y) {
    return y * this.scale - this.origin.y;
  }

  clear() {
    this.context.resetTransform();
    this.context.clearRect(0, 0, this.canvas.width, this.canvas.height);
  }
}
