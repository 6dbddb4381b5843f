// Calls to the server. Paths are relative, so the console also works under a proxy's prefix.

import { currentToken, replaceToken } from "./token.js";

export const TRIPS = "v1/dispatch/trips";

const PATIENCE_MS = 30000;

/** A refusal, in the server's words. The status is 0 if there was no answer. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} detail
   */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }

  get isPassing() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/**
 * @param {string} url
 * @param {RequestInit} options
 */
async function exchange(url, options) {
  try {
    const reply = await fetch(url, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
    return { status: reply.status, text: await reply.text() };
  } catch {
    throw new ApiError(0, "The server does not answer.");
  }
}

/** @param {{ status: number, text: string }} reply */
function detailOf({ status, text }) {
  try {
    return String(JSON.parse(text).detail);
  } catch {
    return `The server answered ${status}.`; // A proxy's page.
  }
}

/**
 * The body of the reply. Waits for the user's token if it takes one.
 * @param {string} url
 * @param {RequestInit & { headers?: Record<string, string> }} options
 */
export async function request(url, options = {}) {
  for (;;) {
    const token = currentToken();
    const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
    const reply = await exchange(url, { ...options, headers, cache: "no-store" });
    if (reply.status < 300) return reply.text;
    const wantsToken = reply.status === 401 || (reply.status === 403 && token !== null);
    if (!wantsToken) throw new ApiError(reply.status, detailOf(reply));
    await replaceToken(token, detailOf(reply));
  }
}

/** @typedef {Record<string, string | number | null>} Query Null and empty values are left out. */

/**
 * @param {string} path
 * @param {Query} query
 * @returns {Promise<any>}
 */
export async function get(path, query = {}) {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query))
    if (value !== null && value !== "") search.set(name, String(value));
  return JSON.parse(await request(`${path}?${search}`));
}

/**
 * @param {string} path
 * @param {object} body
 * @param {{ key?: string, priority?: RequestPriority }} options `key` is for idempotency.
 * @returns {Promise<any>}
 */
export async function post(path, body, { key, priority } = {}) {
  const headers = { "Content-Type": "application/json", ...(key && { "Idempotency-Key": key }) };
  const options = { method: "POST", body: JSON.stringify(body), headers, priority };
  return JSON.parse(await request(path, options));
}

/**
 * The items of a listing, from as many pages as it takes to find `limit` of them.
 * @param {string} path
 * @param {string} member
 * @param {number} limit
 * @param {Query} query
 * @returns {Promise<any[]>}
 */
export async function list(path, member, limit, query = {}) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(path, { ...query, limit: limit - items.length, cursor });
    items.push(...page[member]);
    cursor = page.next_cursor;
  } while (cursor !== null && items.length < limit);
  return items;
}

/** Text for an idempotency key or a made-up name. */
export const nonce = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
