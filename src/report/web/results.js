// The page of benchmarks and sweeps. bench_page.cpp makes its data.
/* global element, section, time, compareNaturally, chart, mostSeries, heatMap, blocksOn, rowsOf,
   showBlocks, paragraphOf, searchBox, findRow, rowDetails */
/* exported benchPage */

/**
 * Lets a line break only between the parts of names, and dims the parts that all names share.
 * @param {string} text @param {Set<string>} shared
 */
function nameInParts(text, shared) {
  const parts = text.split(/(?<=\/|, )/).map((part) => {
    const isShared = shared.has(part.replace(/(\/|, )$/, ""));
    return element("span", { class: isShared ? "part shared" : "part" }, part);
  });
  return element("span", {}, ...parts);
}

/** @param {string[]} names */
function sharedParts(names) {
  if (names.length < 2) return new Set();
  const [first, ...others] = names.map((name) => name.split("/"));
  return new Set(first.filter((part) => others.every((parts) => parts.includes(part))));
}

/** The axes on which the points differ, with their values in order. @param {Point[]} points @returns {Axis[]} */
function varyingAxes(points) {
  const names = new Set(points.flatMap((point) => [...point.at.keys()]));
  const axes = [...names].map((name) => {
    const values = new Set(points.flatMap((point) => point.at.get(name) ?? []));
    const bySearch = new Set(points.map((point) => `${point.search} ${point.at.get(name)}`));
    const isProblem = bySearch.size === new Set(points.map((point) => point.search)).size;
    return { name, values: [...values].sort(compareNaturally), isProblem };
  });
  const varying = axes.filter((axis) => axis.values.length > 1);
  // A sweep's global size mostly follows from its other axes, and then tells nothing new.
  const others = varying.filter((axis) => axis.name !== "global");
  const places = new Set(points.map((it) => others.map(({ name }) => it.at.get(name)).join("/")));
  return (places.size === points.length ? others : varying).sort(
    (one, other) =>
      Number(one.isProblem) - Number(other.isProblem) || other.values.length - one.values.length,
  );
}

/** One line for each value of the other axes, if colours can tell them apart. @param {Point[]} points @param {Axis} axis @param {Axis[]} axes */
function alongAxis(points, axis, axes) {
  const others = axes.filter((it) => it !== axis);
  const labelOf = (/** @type {Point} */ point) =>
    others.map(({ name }) => `${name}:${point.at.get(name)}`).join(" ");
  const measured = points.filter((it) => it.median_ns);
  const labels = [...new Set(measured.map(labelOf))].sort(compareNaturally);
  if (labels.length === 0 || labels.length > mostSeries) return null;
  const series = labels.map((label) => {
    const line = axis.values.map((value) =>
      measured.find((it) => it.at.get(axis.name) === value && labelOf(it) === label),
    );
    return {
      label: label || "median",
      y: line.map((it) => it?.median_ns ?? null),
      low: line.map((it) => it?.low_ns || null),
      high: line.map((it) => it?.high_ns || null),
    };
  });
  if (!series.some((it) => it.y.filter(Boolean).length > 1)) return null;
  const hasBands = series.some((it) => it.low.some(Boolean));
  const times = series.flatMap((it) => it.y).filter((ns) => ns !== null);
  return chart({
    title: `Median time by ${axis.name}${hasBands ? ", with its 95% interval" : ""}`,
    x: [...axis.values.keys()],
    ticksAtPoints: true,
    labelX: axis.name,
    showX: (index) => axis.values[index] ?? "",
    showY: time,
    logLabelY: Math.max(...times) > 30 * Math.min(...times) ? "time (log scale)" : undefined,
    series,
  });
}

/** @param {Point[]} points @param {string} family @param {number} index */
function familyCharts(points, family, index) {
  const axes = varyingAxes(points);
  if (axes.length === 0) return null;
  const isSweep = points.some((it) => it.search !== undefined);
  return section(
    family,
    (isSweep || axes.length > 1) && heatMap(points, axes, `map${index || ""}`),
    element("div", { class: "grid" }, ...axes.map((axis) => alongAxis(points, axis, axes))),
  );
}

/** @param {Data[]} paragraphs @param {Set<string>} shared */
function outcomeCard(paragraphs, shared) {
  const line = (/** @type {Data} */ block) => {
    const options = block.text
      .split(/(?<= )(?='?-D)/)
      .map((/** @type {string} */ it) => element("span", { class: "part" }, it));
    const isCode = block.label === "Defines:";
    const text = isCode ? element("code", {}, ...options) : nameInParts(block.text, shared);
    const made = paragraphOf(block, block.label === "note:" ? block.text : text);
    made.classList.toggle("lead", block.label === "Fastest:");
    return made;
  };
  const notes = paragraphs.filter((it) => it.label === "note:");
  const rest = paragraphs.filter((it) => !notes.includes(it));
  return element("div", { class: "outcome" }, ...[...rest, ...notes].map(line));
}

/** @param {Data} data @param {Data} block @returns {TableOptions} */
function resultTableOptions(data, block) {
  const marks = new Map(data.points.map((/** @type {Point} */ it) => [it.name, it.mark]));
  const calls = rowsOf(block).filter((row) => row.depth === 0);
  const shared = sharedParts(calls.map((row) => row.cells[0].text));
  return {
    // Only the variants of one search are rivals, so only those are ranked by their time.
    order: ["", "median"][data.outcomes.length] ?? "benchmark",
    draw(cell, title) {
      if (title !== "benchmark") return null;
      const mark = marks.get(cell.text);
      const badge = mark && element("span", { class: `badge ${mark}` }, mark);
      return element("span", {}, nameInParts(cell.text, shared), badge && " ", badge);
    },
  };
}

/** @param {Data} data @returns {Page} */
function benchPage(data) {
  /** @type {(Point & Data)[]} */
  const points = data.points.map((/** @type {Data} */ it) => ({ ...it, at: new Map(it.axes) }));
  const families = [...new Set(points.map((it) => it.family))];
  const shared = sharedParts(points.map((it) => it.name));
  const remarks = blocksOn(data, "remark");
  const content = () => [
    ...data.outcomes.map((/** @type {Data[]} */ it) => outcomeCard(it, shared)),
    ...families.map((family, index) =>
      familyCharts(
        points.filter((it) => it.family === family),
        family,
        index,
      ),
    ),
    points.length > 1 && searchBox("Search the results"),
    ...showBlocks(blocksOn(data, "benchmarks"), (block) => resultTableOptions(data, block)),
    remarks.length > 0 && section("Failures and notes", ...remarks.map((it) => paragraphOf(it))),
  ];
  const { host_name, date } = data.context;
  const name = families.slice(0, 3).join(", ") + (families.length > 3 ? " and more" : "");
  const sort = data.outcomes.length > 0 ? "sweep" : "benchmarks";
  return {
    name: [`${name} (${sort})`, date].filter(Boolean).join(", "),
    header: [
      element("h1", {}, element("span", { class: "brand" }, `kernlap ${sort}`), " ", name),
      element("p", { class: "faint" }, [host_name, date].filter(Boolean).join(" · ")),
    ],
    tabs: [
      {
        id: "results",
        title: "Results",
        fill: (panel) => panel.append(element("div", {}, ...content())),
      },
    ],
    details(key) {
      const found = findRow(data, key);
      return found && rowDetails(found);
    },
  };
}
