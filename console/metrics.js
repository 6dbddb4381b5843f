// Reads the server's metrics, which are in Prometheus's text format.

import { request } from "./api.js";

/** @typedef {Map<string, number>} Scrape By name, with the labels as they were written. */

/** @returns {Promise<Scrape>} */
export async function scrape() {
  const samples = (await request("metrics")).matchAll(/^([^#\n].*) (\S+)$/gm);
  return new Map(Array.from(samples, ([, series, value]) => [series, Number(value)]));
}

/**
 * Of what a histogram took in between two scrapes, as Prometheus estimates it. Null if nothing.
 * @param {string} name
 * @param {number} share
 * @param {Scrape} before
 * @param {Scrape} after
 */
export function quantile(name, share, before, after) {
  const prefix = `${name}_bucket{le="`;
  const buckets = [...after]
    .filter(([series]) => series.startsWith(prefix))
    .map(([series, total]) => ({
      bound: parseFloat(series.slice(prefix.length)), // NaN for +Inf.
      total: total - (before.get(series) ?? 0),
    }));
  const rank = share * (buckets.at(-1)?.total ?? 0);
  if (rank <= 0) return null;
  const index = buckets.findIndex(({ total }) => total >= rank);
  const [low, high] = [buckets[index - 1] ?? { bound: 0, total: 0 }, buckets[index]];
  if (Number.isNaN(high.bound)) return low.bound;
  return low.bound + ((high.bound - low.bound) * (rank - low.total)) / (high.total - low.total);
}
