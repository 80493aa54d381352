// Numbers and dates, written as `text.rs` writes them.

export const DAY_MS = 86_400_000;

/** @param {number} number */
export function grouped(number) {
  return number.toLocaleString("en-US");
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} share */
export function percent(share) {
  if (share === 0) return "0%";
  return share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

/**
 * A rate with its denominator: `3 of 200 calls (1.5%)`.
 * @param {number} part
 * @param {number} whole
 * @param {string} unit
 */
export function rate(part, whole, unit) {
  if (whole === 0) return "not observable";
  const counts = `${grouped(part)} of ${grouped(whole)} ${unit}`;
  return part === 0 ? counts : `${counts} (${percent(part / whole)})`;
}

/** @param {number} nanos billionths of a dollar */
export function dollars(nanos) {
  const usd = nanos / 1e9;
  if (usd >= 99.995) return `$${grouped(Math.round(usd))}`;
  return `$${usd.toFixed(usd > 0 && usd < 0.005 ? 4 : 2)}`;
}

/** @param {number} day since 1970 */
export function date(day) {
  return new Date(day * DAY_MS).toISOString().slice(0, -14);
}

/** @param {number} seconds since 1970 */
export function clock(seconds) {
  return new Date(seconds * 1000).toISOString().slice(-13, -5);
}

/**
 * @param {number} first
 * @param {number} last
 */
export function dates(first, last) {
  if (first === -Infinity) return `until ${date(last)}`;
  if (last === Infinity) return `since ${date(first)}`;
  return first === last ? date(first) : `${date(first)} to ${date(last)}`;
}
