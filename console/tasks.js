// Work that calls the server, and where its failures are shown.

import { ApiError } from "./api.js";
import { byId } from "./dom.js";

/** A round that is slow earns a longer rest, so a console never keeps a server busy. */
const REST_PER_WORK = 3;

/** @type {Map<object, string>} */
const complaints = new Map();

/**
 * Shows a notice over the map, until the same source sends an empty one.
 * @param {object} source
 * @param {string} text
 */
export function complain(source, text) {
  if (text) complaints.set(source, text);
  else complaints.delete(source);
  const shown = [...complaints.values()].at(-1) ?? "";
  if (byId("notice").textContent !== shown) byId("notice").textContent = shown;
}

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * What the server had against the work, or empty text. Any other error is a bug, and goes on up.
 * @param {() => Promise<unknown>} work
 */
export async function attempt(work) {
  try {
    await work();
    return "";
  } catch (error) {
    if (error instanceof ApiError) return error.message;
    throw error;
  }
}

/**
 * Repeats `work` while the page is visible, one round at a time, until `signal` aborts.
 * @param {number} intervalMs
 * @param {() => Promise<unknown>} work
 * @param {AbortSignal} [signal]
 * @returns {() => void} Starts the next round without the wait.
 */
export function poll(intervalMs, work, signal) {
  let wake = () => {};
  signal?.addEventListener("abort", () => wake());
  (async () => {
    while (!signal?.aborted) {
      const woken = new Promise((resolve) => (wake = () => resolve(null)));
      const start = performance.now();
      if (!document.hidden) complain(work, await attempt(work));
      const took = performance.now() - start;
      const rest = Math.max(intervalMs - took, Math.min(took * REST_PER_WORK, 5 * intervalMs));
      await Promise.race([woken, sleep(rest)]);
    }
    complain(work, "");
  })();
  return () => wake();
}

/**
 * Runs `work` when the form is submitted, one at a time, and shows a refusal in `problem`.
 * @param {HTMLFormElement} form
 * @param {HTMLElement} problem
 * @param {(submitter: HTMLButtonElement | null) => Promise<unknown>} work
 */
export function onSubmit(form, problem, work) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    problem.textContent = await attempt(() => work(/** @type {any} */ (event.submitter)));
    form.ariaBusy = "false";
  });
}
