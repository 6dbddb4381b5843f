// A crowd that books from one gate, and what the store says became of it.

import { ApiError, get, nonce, post, TRIPS } from "./api.js";
import { Ledger } from "./ledger.js";
import { sleep } from "./tasks.js";

export const RIDERS = 500;

const RETRY_MS = 1000;
const MAX_ETA_S = 1800;
const HOME_M = { min: 1500, max: 4500 };
const METERS_PER_DEGREE = 111195;
const PAGE = 10000;

/** @param {Place} gate */
function somebodysHome(gate) {
  const degrees = (HOME_M.min + Math.random() * (HOME_M.max - HOME_M.min)) / METERS_PER_DEGREE;
  const angle = Math.random() * 2 * Math.PI;
  const east = (degrees * Math.sin(angle)) / Math.cos((gate.latitude * Math.PI) / 180);
  const home = L.latLng(gate.latitude + degrees * Math.cos(angle), gate.longitude + east).wrap();
  return { latitude: home.lat, longitude: home.lng };
}

export class Crowd {
  #prefix = `fan-${nonce().slice(-4)}-`;
  #after = 0;

  /** @type {Map<string, { state: string, bookedMs: number, driver?: string, matchMs?: number }>} */
  trips = new Map();

  ledger = new Ledger();

  /** @param {Place} gate */
  constructor(gate) {
    this.gate = gate;
  }

  /** Notes where the feed stands. The demo's store is one shard, so that feed orders everything. */
  async mark() {
    /** @type {Trigger} */
    const { shards } = await get("v1/triggers/billing");
    this.#after = shards[0].checkpoint + shards[0].cells_behind;
  }

  async book() {
    await Promise.all(Array.from({ length: RIDERS }, (_, index) => this.#bookOne(index + 1)));
  }

  /** @param {number} number */
  async #bookOne(number) {
    const booking = {
      rider_uuid: this.#prefix + number,
      pickup_location: this.gate,
      dropoff_location: somebodysHome(this.gate),
      max_acceptable_eta_seconds: MAX_ETA_S,
    };
    for (;;) {
      try {
        // A browser opens six connections, and the map's calls must not queue behind these.
        return await post(TRIPS, booking, { key: "concert", priority: "low" });
      } catch (error) {
        if (!(error instanceof ApiError && error.isPassing)) throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  /** Reads the feed up to the present: the steps of every trip, and not only the crowd's. */
  async catchUp() {
    for (let isBehind = true; isBehind;) {
      /** @type {{ cells: Cell[] }} */
      const { cells } = await get("v1/shards/0/cells", { after: this.#after, limit: PAGE });
      for (const cell of cells)
        if (cell.column_name === "status" && cell.row_key.startsWith("trip_")) this.#hear(cell);
      this.#after = cells.at(-1)?.added_id ?? this.#after;
      isBehind = cells.length === PAGE;
    }
  }

  /** @param {Cell} cell */
  #hear(cell) {
    const { state, at, rider_uuid, driver_uuid } = cell.body;
    this.ledger.enter(cell);
    if (!rider_uuid.startsWith(this.#prefix)) return;
    const trip = this.trips.get(cell.row_key) ?? { state, bookedMs: at };
    this.trips.set(cell.row_key, trip);
    trip.state = state;
    if (state !== "OFFERED") return;
    trip.driver = driver_uuid;
    trip.matchMs ??= at - trip.bookedMs;
  }
}
