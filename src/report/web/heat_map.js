// A heat map of a benchmark's results over two of its axes, which the reader chooses.
/* global element, labelledSelect, time, amendAddress, followAddress */
/* exported heatMap */

/**
 * @typedef {object} Point a result, from bench_page.cpp
 * @property {string} name
 * @property {Map<string, string>} at its value on each axis
 * @property {number} [median_ns]
 * @property {number} [low_ns]
 * @property {number} [high_ns]
 * @property {string} [fault] "failed" or "skipped"
 * @property {number} [search] those of one search do the same work
 * @property {string} [mark] "fastest" or "tied"
 *
 * @typedef {{name: string, values: string[], isProblem: boolean}} Axis
 */

/** @type {Record<string, string>} */
const heatSigns = { fastest: "★ ", tied: "≈ " };

/** The winner, or else the fastest, or else one that was not measured. @param {Point[]} points */
function bestPoint(points) {
  const rank = (/** @type {Point} */ it) =>
    it.mark === "fastest" ? 0 : (it.median_ns ?? Infinity);
  return points.reduce((best, it) => (rank(it) < rank(best) ? it : best), points[0]);
}

/** How many times slower each point is than the fastest of its search. @param {Point[]} points */
function slowdownsOf(points) {
  /** @type {Map<number | undefined, number>} */
  const least = new Map();
  for (const { search, median_ns } of points) {
    if (median_ns) least.set(search, Math.min(median_ns, least.get(search) ?? Infinity));
  }
  return new Map(points.map((it) => [it, (it.median_ns ?? 0) / (least.get(it.search) ?? 1) || 1]));
}

/** @param {Point | undefined} point @param {number} heat from 0 for the fastest to 1 */
function heatCell(point, heat) {
  if (point?.median_ns === undefined) {
    return element(
      "td",
      { class: "faint", title: point?.name ?? "not tried" },
      point?.fault ?? "·",
    );
  }
  return element(
    "td",
    { class: `heat ${point.mark ?? ""}`, style: `--heat: ${100 * heat}%`, title: point.name },
    (heatSigns[point.mark ?? ""] ?? "") + time(point.median_ns),
  );
}

/**
 * @param {Point[]} points @param {Axis} across @param {Axis | undefined} down
 * @param {(point: Point) => number} heatOf
 */
function heatTable(points, across, down, heatOf) {
  const line = (/** @type {string} */ value) => {
    const inLine = points.filter((it) => !down || it.at.get(down.name) === value);
    const cells = across.values.map((column) => {
      const point = bestPoint(inLine.filter((it) => it.at.get(across.name) === column));
      return heatCell(point, point ? heatOf(point) : 0);
    });
    return element("tr", {}, element("th", { scope: "row" }, value), ...cells);
  };
  const heads = across.values.map((it) => element("th", { scope: "col" }, it));
  const corner = element("th", { rowspan: "2", class: "axis-name" }, down?.name);
  const title = element("th", { colspan: String(heads.length), class: "axis-name" }, across.name);
  return element(
    "table",
    { class: "heat-map" },
    element("thead", {}, element("tr", {}, corner, title), element("tr", {}, ...heads)),
    element("tbody", {}, ...(down?.values ?? [""]).map(line)),
  );
}

/** @param {Point[]} points @param {Axis[]} axes those that vary, the most telling first @param {string} id */
function heatMap(points, axes, id) {
  const slowdowns = slowdownsOf(points);
  const worst = [...slowdowns.values()].reduce((most, it) => Math.max(most, it), 1);
  // Differences of a few percent must not get the colours of large ones.
  const hottest = Math.max(worst, 1.5);
  const heatOf = (/** @type {Point} */ it) => Math.log(slowdowns.get(it) ?? 1) / Math.log(hottest);

  const chooser = (
    /** @type {string} */ setting,
    /** @type {string} */ label,
    /** @type {[string, string][]} */ choices,
  ) => labelledSelect(label, choices, (value) => amendAddress({ [`${id}-${setting}`]: value }));
  /** @type {[string, string][]} */
  const names = axes.map(({ name }) => [name, name]);
  const sides = [chooser("across", "Across", names), chooser("down", "Down", names)];
  const others = axes.map(({ name, values, isProblem }) => {
    /** @type {[string, string][]} */
    const choices = values.map((value) => [value, value]);
    return chooser(`at-${name}`, name, isProblem ? choices : [["", "the fastest"], ...choices]);
  });
  const holder = element("div", { class: "scroll", tabindex: "0" });
  const controls = axes.length > 1 ? [...sides, ...others].map((it) => it.node) : [];
  const rivals = points.some((it) => it.search !== points[0].search) ? " of its problem" : "";
  const figure = element(
    "figure",
    {},
    element("figcaption", {}, "Median time"),
    element("div", { class: "actions" }, ...controls),
    holder,
    element(
      "p",
      { class: "faint" },
      `The fastest${rivals} `,
      element("i", { class: "heat-scale" }),
      ` ${hottest.toFixed(1)} times as long (log scale).`,
      points.some((it) => it.mark) && " ★ is the winner, ≈ is a tie, and · was not tried.",
    ),
  );
  const settings = ["across", "down", ...axes.map(({ name }) => `at-${name}`)];
  const draw = (/** @type {string[]} */ ...[acrossName, downName, ...wanted]) => {
    const across = axes.find((it) => it.name === acrossName) ?? axes[0];
    const rest = axes.filter((it) => it !== across);
    const down = rest.find((it) => it.name === downName) ?? rest.at(0);
    sides[0].select.value = across.name;
    sides[1].select.value = down?.name ?? "";
    let shown = points;
    for (const [index, axis] of axes.entries()) {
      const usual = axis.isProblem ? axis.values[0] : "";
      const value = axis.values.includes(wanted[index]) ? wanted[index] : usual;
      others[index].select.value = value;
      others[index].node.hidden = axis === across || axis === down;
      if (value && !others[index].node.hidden) {
        shown = shown.filter((it) => it.at.get(axis.name) === value);
      }
    }
    holder.replaceChildren(heatTable(shown, across, down, heatOf));
  };
  followAddress(
    figure,
    settings.map((it) => `${id}-${it}`),
    draw,
  );
  return figure;
}
