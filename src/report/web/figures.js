// Figures for charts, written as src/base/text/units.cpp writes those of the tables.
/* exported time, bytes, count, counted, percent, compareNaturally */

/** @typedef {number | null | undefined} Figure */

/** Three digits and a unit. @param {Figure} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
  if (value == null || !Number.isFinite(value)) return "-";
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= step;
  const size = Math.abs(value);
  if (size >= 99.95 || (unit === 0 && Number.isInteger(value))) {
    return value.toFixed(0) + units[unit];
  }
  return value.toFixed(size >= 9.995 ? 1 : 2) + units[unit];
}

/** @param {Figure} ns */
function time(ns) {
  return scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
}

/** @param {Figure} value */
function bytes(value) {
  return scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);
}

/** @param {Figure} value */
function count(value) {
  return value == null ? "-" : value.toLocaleString("en-US");
}

/** "1 launch", "2 launches". @param {number} value @param {string} one @param {string} several */
function counted(value, one, several) {
  return `${count(value)} ${value === 1 ? one : several}`;
}

/** @param {Figure} share */
function percent(share) {
  if (share == null || !Number.isFinite(share)) return "-";
  if (Math.abs(share) < 0.0005) return "0.0%";
  return `${(100 * share).toFixed(Math.abs(share) >= 0.9995 ? 0 : 1)}%`;
}

const naturalOrder = new Intl.Collator("en", { numeric: true });

/** Puts "n:32" before "n:128", and 0.25 before 0.5. @param {string} one @param {string} other */
function compareNaturally(one, other) {
  return Number(one) - Number(other) || naturalOrder.compare(one, other);
}
