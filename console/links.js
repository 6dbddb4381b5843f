// Trips and people, as they appear in every view.

import { badge, el } from "./dom.js";

/** @type {Record<string, Parameters<typeof badge>>} */
export const STATES = {
  REQUESTED: ["Searching", "warn"],
  OFFERED: ["Offered", "warn"],
  ACCEPTED: ["On the way", "warn"],
  ARRIVING: ["Arriving", "warn"],
  IN_TRANSIT: ["Riding", "busy"],
  COMPLETED: ["Completed", "good"],
  BILLED: ["Billed", "good"],
  CANCELLED: ["Cancelled", "plain"],
  UNFULFILLED: ["No driver", "bad"],
};

export const ENDS = ["BILLED", "CANCELLED", "UNFULFILLED"];

/** @param {Trip} trip */
export const stateBadge = (trip) => badge(...STATES[trip.state]);

/** @param {Trip} trip */
export const driverOf = (trip) => trip.assigned_driver?.driver_uuid ?? trip.offered_driver;

/** @param {string} id */
export const tripHash = (id) => `#trip/${encodeURIComponent(id)}`;

/** @param {string} id */
export const personHash = (id) => `#trips/${encodeURIComponent(id)}`;

/** @param {string} id */
export const personLink = (id) => el("a", { href: personHash(id) }, el("bdi", {}, id));
