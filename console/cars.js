// Fetches and draws the cars in view.

import { list } from "./api.js";
import { Car } from "./car.js";
import { byId, el, fill } from "./dom.js";
import { count } from "./format.js";
import { boxOf, wantsStillness } from "./map.js";
import { Sheet, worldPoint } from "./sheet.js";
import { poll, sleep } from "./tasks.js";

const REFRESH_MS = 1000;
const CARS_MAX = 4000; // With more in view, or from further away, only hexagons are drawn.
const ZOOM_MIN = 10.5;
const CROWDED_REST_MS = 20000; // Before a view that had too many is tried again.
const FRAME_MS = 20; // One that takes longer is slow.
const TRAIL_MS = 3500;
const TRAIL_MAX_PX = 36;
const REACH_PX = 16; // Of a click.

/** @type {Record<DriverStatus, { label: string, color: string, size: number }>} */
export const LOOKS = {
  AVAILABLE: { label: "Free", color: "#4be3ac", size: 0.8 },
  ASSIGNED: { label: "To a pickup", color: "#ffc247", size: 1.15 },
  IN_TRANSIT: { label: "With a rider", color: "#8cc8ff", size: 1 },
};

const nextFrame = () => new Promise(requestAnimationFrame);

export class Cars {
  /** @type {Map<string, Car>} */
  #all = new Map();
  #sheet;
  #onShown;
  #crowdedUntilMs = 0;

  /** @type {string | null} The driver who stands out. */
  spotlight = null;

  /**
   * @param {L.Map} map
   * @param {(areShown: boolean) => void} onShown
   */
  constructor(map, onShown) {
    this.#onShown = onShown;
    this.#sheet = new Sheet(map, 2, () => {
      this.#crowdedUntilMs = 0;
      this.#draw();
      refresh();
    });
    const refresh = poll(REFRESH_MS, () => this.#load());
    this.#animate();
  }

  /**
   * The driver of the car that a click there would hit.
   * @param {L.LatLng} at
   */
  driverAt(at) {
    const { x, y } = worldPoint(at.lat, at.wrap().lng);
    let reach = REACH_PX / 2 ** this.#sheet.map.getZoom();
    let found = null;
    for (const car of this.#all.values()) {
      const distance = Math.hypot(car.x - x, car.y - y);
      if (distance < reach) [reach, found] = [distance, car.driver.driver_uuid];
    }
    return found;
  }

  /** @returns {Promise<Driver[] | null>} Null if there are too many to draw. */
  async #fetch() {
    const { map, bounds } = this.#sheet;
    if (map.getZoom() < ZOOM_MIN || performance.now() < this.#crowdedUntilMs) return null;
    const drivers = await list("v1/drivers", "drivers", CARS_MAX + 1, boxOf(bounds));
    if (drivers.length <= CARS_MAX) return drivers;
    if (bounds === this.#sheet.bounds) this.#crowdedUntilMs = performance.now() + CROWDED_REST_MS;
    return null;
  }

  async #load() {
    const drivers = await this.#fetch();
    const before = this.#all;
    const nowMs = performance.now();
    this.#all = new Map();
    for (const driver of drivers ?? []) {
      const car = before.get(driver.driver_uuid) ?? new Car(driver);
      car.advance(nowMs);
      car.hear(driver, nowMs);
      this.#all.set(driver.driver_uuid, car);
    }
    if ((this.#all.size === 0) !== (before.size === 0)) this.#draw();
    showLegend(drivers);
    this.#onShown(drivers !== null);
  }

  /** A frame costs the time until the next. Slow ones are spaced out, to leave room for input. */
  async #animate() {
    for (;;) {
      await nextFrame();
      const startMs = performance.now();
      if (this.#all.size > 0) this.#draw();
      await nextFrame();
      const lateMs = Math.max(performance.now() - startMs - FRAME_MS, 0);
      if (wantsStillness.matches || this.#all.size === 0) await sleep(REFRESH_MS);
      else if (lateMs > 0) await sleep(Math.min(2 * lateMs, REFRESH_MS));
    }
  }

  #draw() {
    const { map, context, density } = this.#sheet;
    const size = density * Math.min(Math.max(1.3 * map.getZoom() - 12.4, 2.6), 9);
    const star = this.spotlight === null ? undefined : this.#all.get(this.spotlight);
    const nowMs = performance.now();
    this.#sheet.clear();
    for (const car of this.#all.values()) car.advance(nowMs);
    for (const [status, look] of Object.entries(LOOKS)) {
      context.fillStyle = look.color;
      for (const car of this.#all.values())
        if (car.driver.status === status) this.#drawCar(car, size * look.size, star ? 0.5 : 1);
    }
    if (star) this.#drawStar(star, size + 4 * density);
  }

  /**
   * An arrowhead, with a trail if it is on a trip. Leaves the context turned the car's way.
   * @param {Car} car
   * @param {number} size
   * @param {number} alpha
   */
  #drawCar(car, size, alpha) {
    const sheet = this.#sheet;
    const { context } = sheet;
    const [cos, sin] = [Math.cos(car.heading) * size, Math.sin(car.heading) * size];
    context.setTransform(cos, sin, -sin, cos, sheet.x(car.x), sheet.y(car.y));
    const trail = Math.min(car.speed * TRAIL_MS * sheet.scale, TRAIL_MAX_PX * sheet.density) / size;
    if (car.driver.status !== "AVAILABLE" && trail > 1) {
      context.globalAlpha = 0.3 * alpha;
      context.beginPath();
      context.lineTo(-0.35, 0.4);
      context.lineTo(0.35, 0.4);
      context.lineTo(0, trail);
      context.fill();
    }
    context.globalAlpha = alpha;
    context.beginPath();
    context.lineTo(0, -1);
    context.lineTo(0.72, 0.85);
    context.lineTo(0, 0.45);
    context.lineTo(-0.72, 0.85);
    context.fill();
  }

  /**
   * @param {Car} car
   * @param {number} size
   */
  #drawStar(car, size) {
    const sheet = this.#sheet;
    const { context } = sheet;
    context.resetTransform();
    context.globalAlpha = 1;
    context.beginPath();
    context.arc(sheet.x(car.x), sheet.y(car.y), 1.8 * size, 0, 2 * Math.PI);
    context.fillStyle = "#0b0e17";
    context.fill();
    context.fillStyle = context.strokeStyle = LOOKS[car.driver.status].color;
    context.lineWidth = 2 * sheet.density;
    context.stroke();
    this.#drawCar(car, size, 1);
  }
}

/** @param {Driver[] | null} drivers */
function showLegend(drivers) {
  byId("car-note").hidden = drivers !== null;
  byId("car-legend").hidden = drivers === null;
  const items = Object.entries(LOOKS).map(([status, { label, color }]) => {
    const total = drivers?.filter((driver) => driver.status === status).length ?? 0;
    const swatch = el("i", { class: "swatch" });
    swatch.style.background = color;
    return el("li", {}, swatch, `${label} `, el("b", {}, count(total)));
  });
  fill(byId("car-legend"), ...items);
}
