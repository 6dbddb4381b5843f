// The token: asked for when the server wants one, and kept for the life of the tab.

import { byId } from "./dom.js";

const KEY = "hailer-token";
const dialog = /** @type {HTMLDialogElement} */ (byId("sign-in"));
const input = /** @type {HTMLInputElement} */ (byId("token"));

/** @type {Promise<void> | null} */
let asking = null;

export const currentToken = () => sessionStorage.getItem(KEY);

/**
 * Resolves once there is another token to try. All who were refused share one prompt.
 * @param {string | null} refused
 * @param {string} reason
 */
export async function replaceToken(refused, reason) {
  if (asking === null && currentToken() === refused) {
    sessionStorage.removeItem(KEY);
    asking = ask(refused === null ? "" : reason);
  }
  await asking;
}

/** @param {string} problem */
async function ask(problem) {
  byId("token-problem").textContent = problem;
  do {
    dialog.showModal();
    await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  } while (!input.validity.valid); // Escape closes it too.
  sessionStorage.setItem(KEY, input.value.trim());
  input.value = "";
  asking = null;
}
