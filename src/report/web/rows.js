// The rows of a table block, which document_json.cpp writes, and how they are searched and sorted.
/* global compareNaturally */
/* exported rowsOf, wholeName, chooseRows, isFigureColumn */

/**
 * @typedef {object} Cell
 * @property {string} text
 * @property {number} [value]
 * @property {number} [upper]
 * @property {string} [whole]
 * @property {number} [depth]
 * @property {number} [subject]
 *
 * @typedef {{cells: Cell[], index: number, depth: number, children: Row[], words: string}} Row
 * @typedef {{column: number, descends: boolean}} Order
 */

/** @param {string | [string, number] | Cell} stored @returns {Cell} */
function cellOf(stored) {
  if (typeof stored === "string") return { text: stored };
  return Array.isArray(stored) ? { text: stored[0], value: stored[1] } : stored;
}

/** @type {WeakMap<Data, Row[]>} */
const rowsByBlock = new WeakMap();

/** All rows in the report's order, each with those that belong to it. @param {Data} block */
function rowsOf(block) {
  const known = rowsByBlock.get(block);
  if (known) return known;
  /** @type {Row[]} */
  const rows = [];
  /** @type {Row[]} */
  const lastAtDepth = [];
  for (const stored of block.rows) {
    /** @type {Cell[]} */
    const cells = stored.map(cellOf);
    const texts = cells.filter((cell) => cell.value === undefined);
    const words = texts.map((cell) => `${cell.text} ${cell.whole ?? ""}`.toLowerCase()).join(" ");
    const row = { cells, index: rows.length, depth: cells[0].depth ?? 0, children: [], words };
    lastAtDepth[row.depth - 1]?.children.push(row);
    lastAtDepth[row.depth] = row;
    rows.push(row);
  }
  rowsByBlock.set(block, rows);
  return rows;
}

/** @param {Row} row */
function wholeName(row) {
  return row.cells[0].whole ?? row.cells[0].text;
}

/** @param {Data} block @param {number} column */
function isFigureColumn(block, column) {
  return rowsOf(block).some((row) => row.cells[column].value !== undefined);
}

/** A missing figure goes last in either direction. @param {Data} block @param {Order} order */
function rowComparer(block, { column, descends }) {
  const sign = descends ? -1 : 1;
  const byFigure = isFigureColumn(block, column);
  return (/** @type {Row} */ first, /** @type {Row} */ second) => {
    const [one, other] = [first.cells[column], second.cells[column]];
    if (!byFigure) return sign * compareNaturally(one.text, other.text);
    if (one.value === undefined || other.value === undefined) {
      return Number(one.value === undefined) - Number(other.value === undefined);
    }
    return sign * (one.value - other.value);
  };
}

/**
 * The rows that hold every word of a search, with the rows that they belong to and those that
 * belong to them. Sorting keeps each row below the one that it belongs to.
 * @param {Data} block @param {string} search @param {Order | null} order
 */
function chooseRows(block, search, order) {
  const words = search.toLowerCase().split(/\s+/);
  const compare = order && rowComparer(block, order);
  /** @type {Row[]} */
  const chosen = [];
  const add = (/** @type {Row[]} */ siblings, /** @type {boolean} */ parentFits) => {
    for (const row of compare ? [...siblings].sort(compare) : siblings) {
      const fits = parentFits || words.every((word) => row.words.includes(word));
      const length = chosen.push(row);
      add(row.children, fits);
      if (!fits && chosen.length === length) chosen.pop();
    }
  };
  add(
    rowsOf(block).filter((row) => row.depth === 0),
    false,
  );
  return chosen;
}
