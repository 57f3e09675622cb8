// Numbers and types, as the page shows them.

/**
 * @param {number} amount
 * @param {number} base
 * @param {string[]} units
 */
function scaled(amount, base, units) {
  let power = 0;
  while (amount >= base ** (power + 1) && power + 1 < units.length) ++power;
  const rest = amount / base ** power;
  return (rest >= 100 ? rest.toFixed(0) : Number(rest.toPrecision(3))) + units[power];
}

/** @param {number} count */
export const formatBytes = (count) => scaled(count, 1024, [" B", " KiB", " MiB", " GiB"]);

/** @param {number} count */
export const formatCount = (count) => scaled(count, 1000, ["", " k", " M", " G", " T"]);

/** @param {number} seconds */
export const formatTime = (seconds) => scaled(seconds * 1e9, 1000, [" ns", " µs", " ms", " s"]);

/** @param {number} count */
export const formatExactly = (count) => count.toLocaleString("en");

/** @param {string} type As in IR text. */
export const formatType = (type) => type.replace(/\[(.*?)\]/g, (_, sizes) => ` ${sizes.replace(/, /g, "×")}`).trim();
