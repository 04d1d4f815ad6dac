// The page of a comparison. comparison_page.cpp makes its data.
/* global element, section, percent, blocksOn, rowsOf, tableSection, paragraphOf, searchBox, findRow,
   rowDetails */
/* exported comparisonPage */

/** @param {Data} block @param {Row} row @param {string} title */
function cellUnder(block, row, title) {
  return row.cells[block.header.indexOf(title)];
}

/**
 * A column that draws each row's change and interval over the band of the threshold. Its axis is
 * logarithmic, so that half the time and twice the time are equally far from its middle.
 * @param {Data} block @param {number} threshold
 */
function intervalPlot(block, threshold) {
  let reach = Math.max(0.01, 2 * Math.log1p(threshold));
  for (const row of rowsOf(block)) {
    const { value, upper } = cellUnder(block, row, "interval");
    for (const change of [value, upper, cellUnder(block, row, "change").value]) {
      reach = Math.max(reach, Math.abs(Math.log1p(change ?? 0)));
    }
  }
  // One wild row must not squeeze all the others into the middle.
  reach = Math.min(reach, Math.log(4));
  const at = (/** @type {number} */ change) =>
    50 + 50 * Math.max(-1, Math.min(1, Math.log1p(Math.max(change, -1)) / reach));
  const span = (/** @type {string} */ look, /** @type {number} */ low, high = low) =>
    element("i", { class: look, style: `left: ${at(low)}%; right: ${100 - at(high)}%` });
  const edge = (/** @type {number} */ sign) => Math.abs(100 * Math.expm1(sign * reach)).toFixed(0);
  return {
    before: "verdict",
    head: element(
      "span",
      { class: "axis" },
      element("span", {}, "faster", element("br"), `-${edge(-1)}%`),
      element("span", { class: "zero" }, "0"),
      element("span", {}, "slower", element("br"), `+${edge(1)}%`),
    ),
    draw(/** @type {Row} */ row) {
      const change = cellUnder(block, row, "change").value;
      const { value: low, upper: high, text } = cellUnder(block, row, "interval");
      const verdict = cellUnder(block, row, "verdict").text;
      return (
        change !== undefined &&
        element(
          "span",
          { class: `interval ${verdict}`, role: "img", "aria-label": `interval: ${text}` },
          span("noise", -threshold, threshold),
          span("zero", 0),
          low !== undefined && span("range", low, high),
          span("point", change),
        )
      );
    },
  };
}

/** @param {Data} block @param {number} threshold */
function changesSection(block, threshold) {
  return tableSection(block, {
    plot: intervalPlot(block, threshold),
    draw: (cell, title) =>
      title === "verdict" &&
      cell.text !== "" &&
      element("span", { class: `badge ${cell.text}` }, cell.text),
  });
}

/** @param {Data} data @returns {Child[]} */
function comparisonContent(data) {
  const side = (/** @type {string} */ title, /** @type {string} */ sources) => {
    const [names, runs] = sources.split(/(?=\([^(]*$)/);
    const text = element("dd", {}, names, element("span", { class: "faint" }, runs));
    return element("div", {}, element("dt", {}, title), text);
  };
  const paragraphs = (/** @type {string} */ topic) =>
    blocksOn(data, topic).map((block) => paragraphOf(block));
  const tables = [...blocksOn(data, "overall"), ...blocksOn(data, "changes")];
  const notes = [...paragraphs("remark"), ...paragraphs("")];
  const key =
    `A dot is the change from base to new, and its line the interval. The grey band is the ` +
    `threshold, ±${percent(data.threshold)}. The axis has a log scale, and what lies beyond it is ` +
    `drawn at its end.`;
  return [
    element("dl", { class: "sides" }, side("Base", data.base), side("New", data.new)),
    ...paragraphs("method"),
    ...paragraphs("warning"),
    tables.length > 0 && searchBox("Search by name or verdict"),
    ...tables.map((block) => changesSection(block, data.threshold)),
    tables.length > 0 && element("p", { class: "faint" }, key),
    notes.length > 0 && section("Notes", ...notes),
  ];
}

/** @param {Data} data @returns {Page} */
function comparisonPage(data) {
  const [headline] = blocksOn(data, "headline");
  const [base, changed] = [data.base, data.new].map((it) => it.replace(/(,| \(\d).*/, ""));
  return {
    name: `${changed.split("/").pop()} against ${base.split("/").pop()}`,
    header: [
      element(
        "h1",
        {},
        element("span", { class: "brand" }, "kernlap compare"),
        " ",
        element("span", data.is_regression ? { class: "slower" } : {}, headline.text),
      ),
    ],
    tabs: [
      {
        id: "changes",
        title: "Changes",
        fill: (panel) => panel.append(element("div", {}, ...comparisonContent(data))),
      },
    ],
    details(key) {
      const found = findRow(data, key);
      return found && rowDetails(found);
    },
  };
}
