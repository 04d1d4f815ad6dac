/* exported counted, compareNaturally */

/** @param {number} value @param {string} one @param {string} several */
function counted(value, one, several) {
  return `${value.toLocaleString("en-US")} ${value === 1 ? one : several}`;
}

/** @param {string} one @param {string} other */
function compareNaturally(one, other) {
  return one.localeCompare(other, "en", { numeric: true });
}
