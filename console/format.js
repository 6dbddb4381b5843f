// Numbers, in words.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });

/** @param {number} value */
export const count = (value) => whole.format(value);

/** @param {number} value */
export const rate = (value) => (value < 10 ? short : whole).format(value);

/** @param {number} ms */
export function duration(ms) {
  if (Number.isNaN(ms)) return "–";
  if (ms < 999.5) return `${rate(ms)} ms`;
  if (ms < 99.5e3) return `${rate(ms / 1e3)} s`;
  return ms < 6e6 ? `${rate(ms / 60e3)} min` : `${rate(ms / 3600e3)} h`;
}

/** @param {number} meters */
export const distance = (meters) =>
  meters < 999.5 ? `${count(meters)} m` : `${(meters / 1000).toFixed(1)} km`;

/** @param {number} epochMs */
export const clock = (epochMs) => new Date(epochMs).toLocaleTimeString([], { hourCycle: "h23" });

/**
 * @param {number} minor
 * @param {string} currency
 */
export function money(minor, currency) {
  if (!/^[a-z]{3}$/i.test(currency)) return `${count(minor)} ${currency}`;
  const format = new Intl.NumberFormat("en", { style: "currency", currency });
  return format.format(minor / 10 ** (format.resolvedOptions().maximumFractionDigits ?? 2));
}

/** @param {Place} place */
export const coordinates = (place) => `${place.latitude.toFixed(5)}, ${place.longitude.toFixed(5)}`;
