// Builds the page. Strings only ever become text nodes, so nobody's id can become markup.

/** @typedef {Node | string | null | undefined | false} Child */

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...present(children));
  return element;
}

/**
 * Replaces the children, unless they would be the same: that keeps the focus and the selection.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const fresh = /** @type {Element} */ (parent.cloneNode());
  fresh.append(...present(children));
  if (!fresh.isEqualNode(parent)) parent.replaceChildren(...fresh.childNodes);
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} label
 * @param {Record<string, string>} attributes
 */
export function field(label, attributes) {
  const input = el("input", { autocomplete: "off", spellcheck: "false", ...attributes });
  return { input, label: el("label", {}, label, input) };
}

/**
 * A list of names and values, without the rows that have no value.
 * @param {[string, Child][]} rows
 */
export function facts(rows) {
  const items = rows.map(
    ([name, value]) => value && el("div", {}, el("dt", {}, name), el("dd", {}, value)),
  );
  return el("dl", { class: "facts" }, ...items);
}

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const head = el("tr", {}, ...headings.map((text) => el("th", { scope: "col" }, text)));
  const body = rows.map((row) => el("tr", {}, ...row.map((cell) => el("td", {}, cell))));
  return el("table", {}, el("thead", {}, head), el("tbody", {}, ...body));
}

/** @param {string} text */
export const quiet = (text) => el("p", { class: "quiet" }, text);

/**
 * @param {string} text
 * @param {"good" | "warn" | "bad" | "busy" | "plain"} tone
 */
export const badge = (text, tone) => el("span", { class: `badge ${tone}` }, text);
