// The heatmap. It is also the ground on which the cars drive, and all that shows from far away.

import { get } from "./api.js";
import { byId } from "./dom.js";
import { count } from "./format.js";
import { boxOf } from "./map.js";
import { Sheet, worldPoint } from "./sheet.js";
import { poll } from "./tasks.js";

const REFRESH_MS = 3000;
const FILL = 0.95; // Of a hexagon's radius. The rest is the gap to its neighbours.
const DOT_PX = 2; // One that is smaller than this is drawn as a dot.
const TOP_QUANTILE = 0.98; // So that one concert does not turn the rest of the city dark.

/** @typedef {"demand" | "supply"} Shade */
/** @typedef {{ demand: number, supply: number, center: L.Point, corners: L.Point[] }} Hexagon */

/** @type {Record<Shade, string[]>} */
const RAMPS = {
  demand: ["#151a2e", "#1c1f3e", "#26234f", "#33275f", "#452a6d", "#5b2d76", "#76317a", "#96377a"],
  supply: ["#121d2a", "#122b38", "#123b46", "#124d53", "#15625f", "#1c7a6b", "#2a9878", "#45bd88"],
};

/**
 * @param {any} feature
 * @returns {Hexagon}
 */
function hexagonOf({ properties, geometry }) {
  /** @type {[number, number][]} */
  const ring = geometry.coordinates[0].slice(1);
  const points = ring.map(([lng, lat]) => worldPoint(lat, lng));
  const center = points.reduce((sum, point) => sum.add(point)).divideBy(points.length);
  const corners = points.map((point) => point.subtract(center).multiplyBy(FILL));
  return { demand: properties.demand, supply: properties.supply, center, corners };
}

export class Hexagons {
  /** @type {Hexagon[]} */
  #all = [];
  #sheet;
  #isChosen = false;

  /** @param {L.Map} map */
  constructor(map) {
    this.#sheet = new Sheet(map, 1, () => {
      this.#draw();
      refresh();
    });
    const refresh = poll(REFRESH_MS, () => this.#load());
    byId("shade").addEventListener("change", () => {
      this.#isChosen = true;
      this.#draw();
    });
  }

  /** @param {Shade} shade */
  #button(shade) {
    return /** @type {HTMLInputElement} */ (byId("shade").querySelector(`[value=${shade}]`));
  }

  /**
   * Shows `shade`, unless the user has made a choice.
   * @param {Shade} shade
   */
  suggest(shade) {
    if (this.#isChosen || this.#button(shade).checked) return;
    this.#button(shade).checked = true;
    this.#draw();
  }

  async #load() {
    const { features } = await get("v1/dispatch/heatmap", boxOf(this.#sheet.bounds.pad(0.25)));
    this.#all = features.map(hexagonOf);
    this.#draw();
  }

  #draw() {
    const shade = this.#button("supply").checked ? "supply" : "demand";
    const ramp = RAMPS[shade];
    const values = Float64Array.from(this.#all, (hexagon) => hexagon[shade]).sort();
    const top = Math.max(values[Math.floor(values.length * TOP_QUANTILE)] ?? 0, 1);
    this.#sheet.clear();
    for (let i = this.#all.length; i-- > 0;) {
      // The busiest last, and so on top.
      const share = Math.min(this.#all[i][shade] / top, 1);
      this.#sheet.context.fillStyle = ramp[Math.round(share ** 0.8 * (ramp.length - 1))];
      this.#fill(this.#all[i]);
    }
    byId("ramp").style.background = `linear-gradient(to right, ${ramp})`;
    byId("ramp-top").textContent = `${count(top)} ${shade === "supply" ? "idle" : "in 15 min"}`;
  }

  /** @param {Hexagon} hexagon */
  #fill({ center, corners }) {
    const { context, scale, density } = this.#sheet;
    const x = this.#sheet.x(center.x);
    const y = this.#sheet.y(center.y);
    const dot = DOT_PX * density;
    if (Math.hypot(corners[0].x, corners[0].y) * scale < dot) {
      context.fillRect(x - dot, y - dot, 2 * dot, 2 * dot);
      return;
    }
    context.beginPath();
    for (const corner of corners) context.lineTo(x + corner.x * scale, y + corner.y * scale);
    context.fill();
  }
}
