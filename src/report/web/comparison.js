// The page of a comparison. Its data is what --format json writes.
/* global time, count, percent, element, section, table, column */
/* exported comparisonView */

/** @param {Figure} change */
const signed = (change) => `${change != null && change > 0 ? "+" : ""}${percent(change)}`;

/** @param {Data} measure */
const measureName = (measure) => `${measure.metric.replace("_", " ")} ${measure.statistic}`;

/** A row with the figures of the measure that gave it its verdict. @param {Data} row */
function withDecidingMeasure(row) {
  const measure = row.measures.find((/** @type {Data} */ it) => it.decides);
  return { ...row, ...measure, verdict: row.verdict, measure: measure && measureName(measure) };
}

/** Draws a row's interval over the band of the threshold. @param {Data[]} rows @param {number} threshold */
function intervalPlotter(rows, threshold) {
  const widest = rows.reduce((most, it) => Math.max(most, -it.low, it.high), 2 * threshold);
  const reach = Math.min(1, widest);
  const at = (/** @type {number} */ change) =>
    `${50 + 50 * Math.max(-1, Math.min(1, change / reach))}%`;
  const span = (
    /** @type {string} */ sort,
    /** @type {number} */ low,
    /** @type {number} */ high,
  ) => element("i", { class: sort, style: `left: ${at(low)}; right: calc(100% - ${at(high)})` });
  return (/** @type {Figure} */ change, /** @type {Data} */ it) =>
    change != null &&
    element(
      "span",
      { class: `interval ${it.verdict}`, "aria-hidden": "true" },
      span("noise", -threshold, threshold),
      span("range", it.low, it.high),
      span("point", change, change),
    );
}

/** @param {Data[]} rows @param {number} threshold */
function changeColumns(rows, threshold) {
  return [
    column("Base", "base_ns", time),
    column("New", "new_ns", time),
    column("Change", "change", signed),
    column("Interval", "low", (low, it) =>
      low == null ? "–" : `${signed(low)} to ${signed(it.high)}`,
    ),
    column("Faster | slower", "change", intervalPlotter(rows, threshold)),
  ];
}

/** @param {Data} data @returns {Child[]} */
function comparisonView(data) {
  /** @type {Data[]} */
  const rows = data.rows.map(withDecidingMeasure);
  /** @type {Data[]} */
  const overall = data.overall.map((/** @type {Data} */ it) => ({
    ...it,
    name: it.name[0].toUpperCase() + it.name.slice(1),
  }));
  /** @type {Data[]} */
  const otherChanges = data.rows.flatMap((/** @type {Data} */ row) =>
    row.measures
      .filter((/** @type {Data} */ it) => !it.decides && ["slower", "faster"].includes(it.verdict))
      .map((/** @type {Data} */ it) => ({ ...it, name: row.name, measure: measureName(it) })),
  );
  const name = column("Name", "name");
  const measure = column("Measure", "measure", (it) => it ?? "–");
  const verdict = column("Verdict", "verdict", (it) => element("strong", { class: it }, it));
  const launches = column("Count", "new_launches", (now, it) =>
    now === it.base_launches ? count(now) : `${count(it.base_launches)} → ${count(now)}`,
  );
  const search = element("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search",
  });
  const notes = rows.filter((it) => it.note).slice(0, 50);
  return [
    element(
      "header",
      {},
      element("h1", {}, data.headline),
      ...data.remarks.map((/** @type {string} */ text) => element("p", { class: "faint" }, text)),
    ),
    section(
      "Changes",
      search,
      table([name, measure, ...changeColumns(rows, data.threshold), launches, verdict], rows, {
        search,
      }),
      element(
        "p",
        { class: "faint" },
        `The grey band is the threshold, ±${percent(data.threshold)}.`,
      ),
      ...[...data.warnings, ...notes.map((it) => `${it.name}: ${it.note}`)].map((text) =>
        element("p", { class: "warning" }, text),
      ),
    ),
    overall.length > 0 &&
      section(
        "Overall",
        table([name, ...changeColumns(overall, data.threshold), verdict], overall),
      ),
    otherChanges.length > 0 &&
      section(
        "Other measures that changed",
        table(
          [name, measure, ...changeColumns(otherChanges, data.threshold), verdict],
          otherChanges,
        ),
      ),
  ];
}
