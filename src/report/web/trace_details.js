// What the dialog of a trace's page shows of a kernel, a call site or a finding.
/* global element, addressOf, blocksOn, rowsOf, wholeName, findRow, rowDetails, paragraphOf,
   plainTable, topicOf, histogramChart, trendChart */
/* exported traceDetails, keyOfRow, timelineLink, timelineSettings */

/** @typedef {{fromNs: number, toNs: number, selected?: string}} StretchOfRun */

/** @param {StretchOfRun | null} view @returns {Settings} */
function timelineSettings(view) {
  return {
    from: view && String(Math.floor(view.fromNs)),
    to: view && String(Math.ceil(view.toNs)),
    selected: view?.selected,
  };
}

/** @param {StretchOfRun | null | undefined} view @param {string} text @param {string} look */
function timelineLink(view, text, look = "action") {
  if (!view) return null;
  return element("a", { class: look, href: addressOf("timeline", timelineSettings(view)) }, text);
}

/**
 * The dialog's key for the first row with a whole name, in the tables on some topics.
 * @param {Data} data @param {string} name @param {string[]} wanted
 */
function keyOfRow(data, name, ...wanted) {
  for (const block of wanted.flatMap((topic) => blocksOn(data, topic))) {
    const row = rowsOf(block).find((it) => wholeName(it) === name);
    if (row) return `${block.id}:${row.index}`;
  }
  return null;
}

/** @param {[name: string, place: string, isLibrary: boolean][]} stack the innermost frame first */
function stackSection(stack) {
  const frames = stack.map(([name, place, isLibrary]) =>
    element(
      "li",
      isLibrary ? { class: "faint" } : {},
      element(isLibrary ? "span" : "strong", {}, name),
      " ",
      element("span", {}, place),
    ),
  );
  return element(
    "section",
    {},
    element("h3", {}, "Stack"),
    element("p", { class: "faint" }, "Each is called by the one below. Your own code is in bold."),
    element("ol", { class: "stack" }, ...frames),
  );
}

/** @param {Data} data @param {Row} row @returns {Child[]} */
function kernelDetails(data, row) {
  const name = wholeName(row);
  const views = data.timeline?.kernels ?? {};
  const link = timelineLink(
    Object.hasOwn(views, name) ? views[name] : null,
    "Show its longest launch on the timeline",
  );
  const details = data.kernel_details[row.cells[0].subject ?? -1];
  if (!details) {
    const reason =
      "To keep this page small, only the longest kernels have charts. " +
      "Make it again with --include and this kernel's name.";
    return [link, element("p", { class: "faint" }, reason)];
  }
  /** @type {Data[]} */
  const blocks = details.blocks;
  const tables = blocks
    .filter((block) => block.kind === "table")
    .map((it) => element("section", {}, element("h3", {}, topicOf(it).title), plainTable(it)));
  return [
    ...blocks.filter((block) => block.kind === "paragraph").map((block) => paragraphOf(block)),
    link,
    element(
      "div",
      { class: "grid" },
      details.histogram && histogramChart(details.histogram),
      details.trend?.counts.length > 0 && trendChart(details.trend, details.runs),
      ...tables,
    ),
  ];
}

/** @param {Data} data @param {string} key @returns {Details | null} */
function traceDetails(data, key) {
  const [, number] = key.match(/^finding:(\d+)$/) ?? [];
  const finding = data.findings[Number(number) - 1];
  if (finding?.stack) {
    return {
      title: finding.site,
      content: [element("p", {}, finding.evidence), stackSection(finding.stack)],
    };
  }
  const found = findRow(data, key);
  if (!found) return null;
  if (["kernels", "occupancy"].includes(found.block.topic)) {
    return rowDetails(found, ...kernelDetails(data, found.row));
  }
  const stack = data.site_stacks[found.row.cells[0].subject ?? -1];
  return rowDetails(
    found,
    stack?.some((/** @type {string[]} */ it) => it[1]) && stackSection(stack),
  );
}
