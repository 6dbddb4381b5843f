// One car, which glides from where it is drawn to its newest fix.

import { wantsStillness } from "./map.js";
import { worldPoint } from "./sheet.js";

const GLIDE_MAX_MS = 5000;
const SLACK_MS = 1000;

export class Car {
  /** @param {Driver} driver */
  constructor(driver) {
    this.driver = driver;
    this.from = this.to = worldPoint(driver.latitude, driver.longitude);
    this.startMs = 0;
    this.glideMs = 1;
    this.heading = ((driver.bearing_degrees ?? 0) * Math.PI) / 180;
    this.speed = 0; // In world units a millisecond.
    this.x = this.to.x;
    this.y = this.to.y;
  }

  /**
   * The glide outlasts the gap between fixes, so that the next one finds the car still moving.
   * @param {Driver} driver
   * @param {number} nowMs
   */
  hear(driver, nowMs) {
    const gapMs = driver.timestamp_epoch_ms - this.driver.timestamp_epoch_ms;
    this.driver = driver;
    if (gapMs <= 0) return;
    this.from = L.point(this.x, this.y);
    this.to = worldPoint(driver.latitude, driver.longitude);
    if (this.from.distanceTo(this.to) > 1) this.from = this.to; // Over the antimeridian.
    if (!this.from.equals(this.to))
      this.heading = Math.atan2(this.to.x - this.from.x, this.from.y - this.to.y);
    this.startMs = nowMs;
    this.glideMs = wantsStillness.matches ? 1 : Math.min(gapMs, GLIDE_MAX_MS) + SLACK_MS;
  }

  /** @param {number} nowMs */
  advance(nowMs) {
    const done = Math.min((nowMs - this.startMs) / this.glideMs, 1);
    this.x = this.from.x + (this.to.x - this.from.x) * done;
    this.y = this.from.y + (this.to.y - this.from.y) * done;
    this.speed = done < 1 ? this.from.distanceTo(this.to) / this.glideMs : 0;
  }
}
