// Replays one shard's feed, and finds any driver whom two trips held at once.

const BINDING = ["OFFERED", "ACCEPTED", "ARRIVING", "IN_TRANSIT"];

export class Ledger {
  /** @type {Map<string, string>} The trip that holds each driver. */
  #holders = new Map();

  /** @type {Set<string>} */
  doubleBooked = new Set();

  steps = 0;

  /**
   * Takes the status cells in commit order, starting anywhere. One that names a driver says that
   * its trip held that driver at that moment, or until then. Only the bill comes later.
   * @param {Cell} cell
   */
  enter({ row_key: trip, body: { state, driver_uuid: driver } }) {
    this.steps++;
    if (driver === undefined || state === "BILLED") return;
    if ((this.#holders.get(driver) ?? trip) !== trip) this.doubleBooked.add(driver);
    if (BINDING.includes(state)) this.#holders.set(driver, trip);
    else this.#holders.delete(driver);
  }
}
