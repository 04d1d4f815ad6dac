// Figures, elements and tables. Text only ever enters the page as text nodes.
/* exported time, bytes, rate, count, percent, element, section, table, bar */

/** @typedef {number | null | undefined} Figure */
/** @typedef {Node | string | null | false} Child */

/** @param {Figure} value @param {number} step @param {string[]} units */
function scaled(value, step, units) {
  if (value == null || !Number.isFinite(value)) return "–";
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= step;
  return `${unit === 0 && Number.isInteger(value) ? value : value.toPrecision(3)} ${units[unit]}`;
}
/** @param {Figure} ns */
const time = (ns) => scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
/** @param {Figure} value */
const bytes = (value) => scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
/** @param {Figure} value @param {string} unit */
const rate = (value, unit) =>
  scaled(
    value,
    1000,
    ["", "k", "M", "G", "T"].map((it) => it + unit),
  );
/** @param {Figure} value */
const count = (value) => (value == null ? "–" : value.toLocaleString("en-US"));
/** @param {Figure} share */
const percent = (share) =>
  share == null || !Number.isFinite(share) ? "–" : `${(100 * share).toFixed(1)}%`;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string>} attributes @param {Child[]} children
 */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const child of children) if (child) made.append(child);
  return made;
}

/** @param {string} title @param {Child[]} children */
function section(title, ...children) {
  const id = title.toLowerCase().replaceAll(" ", "-");
  return element("section", { id }, element("h2", {}, title), ...children);
}

/** A figure with a bar behind it. @param {number} share @param {string} text */
function bar(share, text) {
  return element("span", { class: "bar", style: `--share: ${100 * (share || 0)}%` }, text);
}

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Figure | string} value what it sorts by
 * @property {(value: any, row: Row) => Child} [show]
 */

/**
 * A table that sorts by any column, and shows a long list a page at a time.
 * @template Row
 * @param {Column<Row>[]} columns @param {Row[]} rows
 * @param {{sorts?: boolean, search?: HTMLInputElement}} options the search is in the first column
 */
function table(columns, rows, { sorts = true, search } = {}) {
  const body = element("tbody");
  const more = element("button", { class: "more" });
  const ordered = [...rows];
  let limit = 50;

  const draw = () => {
    const wanted = search?.value.toLowerCase() ?? "";
    const found = ordered.filter((row) =>
      String(columns[0].value(row)).toLowerCase().includes(wanted),
    );
    const cell = (/** @type {Column<Row>} */ column, /** @type {Row} */ row) => {
      const value = column.value(row);
      return element(
        "td",
        { "data-value": String(value ?? "") },
        (column.show ?? String)(value, row),
      );
    };
    body.replaceChildren(
      ...found
        .slice(0, limit)
        .map((row) => element("tr", {}, ...columns.map((it) => cell(it, row)))),
    );
    more.hidden = found.length > 0 && found.length <= limit;
    more.disabled = found.length === 0;
    more.textContent = found.length
      ? `Show more (${count(found.length - limit)} left)`
      : "Nothing fits";
  };

  const heads = columns.map((column, index) => {
    const head = element(
      "th",
      { scope: "col" },
      sorts ? element("button", {}, column.title) : column.title,
    );
    head.querySelector("button")?.addEventListener("click", () => {
      const ascends = head.ariaSort ? head.ariaSort === "descending" : index === 0;
      for (const other of heads) other.ariaSort = null;
      head.ariaSort = ascends ? "ascending" : "descending";
      ordered.sort((first, second) => {
        const [a, b] = [column.value(first), column.value(second)];
        if (a == null || b == null) return Number(a == null) - Number(b == null);
        return (Number(a > b) - Number(a < b)) * (ascends ? 1 : -1);
      });
      draw();
    });
    return head;
  });
  more.addEventListener("click", () => {
    limit *= 4;
    draw();
  });
  search?.addEventListener("input", draw);
  draw();
  const grid = element("table", {}, element("thead", {}, element("tr", {}, ...heads)), body);
  return element("div", {}, element("div", { class: "scroll", tabindex: "0" }, grid), more);
}
