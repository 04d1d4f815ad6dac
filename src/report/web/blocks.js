// Shows the headings, paragraphs and tables of the report's Document.
/* global element, counted, capitalised, dataTable, topicOf, rowsOf */
/* exported nameBlocks, blocksOn, paragraphOf, tableSection, showBlocks, findRow, rowDetails */

/** Gives each table the id by which the address names it: "kernels", "kernels2". @param {Data[]} blocks */
function nameBlocks(blocks) {
  /** @type {Map<string, number>} */
  const seen = new Map();
  for (const block of blocks.filter((it) => it.kind === "table")) {
    const number = (seen.get(block.topic) ?? 0) + 1;
    seen.set(block.topic, number);
    block.id = `${block.topic}${number > 1 ? number : ""}`;
  }
}

/** @param {Data} data @param {string[]} wanted @returns {Data[]} */
function blocksOn(data, ...wanted) {
  return data.blocks.filter((/** @type {Data} */ block) => wanted.includes(block.topic));
}

/** @param {Data} block @param {Child} text */
function paragraphOf(block, text = block.text) {
  const label = block.label && element("strong", {}, block.label);
  return element("p", block.is_alert ? { class: "warning" } : {}, label, label && " ", text);
}

/** A table with its title and its small print. @param {Data} block @param {TableOptions & {heading?: "h2" | "h3"}} options */
function tableSection(block, options = {}) {
  const { title, about } = topicOf(block);
  const leftOut = counted(block.rows_left_out, "more row is", "more rows are");
  return element(
    "section",
    {},
    title && element(options.heading ?? "h2", {}, title),
    about && block.id === block.topic && element("p", { class: "faint" }, about),
    dataTable(block, options),
    block.note && element("p", { class: "faint" }, `(${block.note})`),
    block.rows_left_out > 0 &&
      element("p", { class: "faint" }, `${leftOut} only in the text and JSON reports.`),
  );
}

/** @param {Data[]} blocks @param {(block: Data) => TableOptions} optionsOf @returns {Child[]} */
function showBlocks(blocks, optionsOf = () => ({})) {
  const heading = blocks.some((block) => block.kind === "heading") ? "h3" : "h2";
  return blocks.map((block) => {
    if (block.kind === "heading") return element("h2", { class: "group" }, block.text);
    if (block.kind === "paragraph") return paragraphOf(block);
    return tableSection(block, { heading, ...optionsOf(block) });
  });
}

/** The row that a dialog's key names, such as "kernels:3". @param {Data} data @param {string} key */
function findRow(data, key) {
  const [id, index] = key.split(":");
  const block = data.blocks.find((/** @type {Data} */ it) => it.id === id);
  /** @type {Row | undefined} */
  const row = block && rowsOf(block)[Number(index)];
  return row ? { block, row } : null;
}

/**
 * A row's whole name and all of its figures, with what they mean.
 * @param {{block: Data, row: Row}} found @param {Child[]} more @returns {Details}
 */
function rowDetails({ block, row }, ...more) {
  const [name, ...cells] = row.cells;
  const meanings = topicOf(block).columns ?? {};
  const figures = cells.map((cell, index) => {
    const title = block.header[index + 1];
    return (
      cell.text !== "" &&
      element(
        "div",
        cell.value === undefined && cell.text.length > 16 ? { class: "long" } : {},
        element("dt", {}, /^p\d/.test(title) ? title : capitalised(title)),
        element("dd", {}, cell.whole ?? cell.text),
      )
    );
  });
  const explained = Object.entries(meanings).filter(([title]) => block.header.includes(title));
  const glossary = explained.map(([title, meaning]) =>
    element("p", { class: "faint" }, element("strong", {}, `${title}: `), meaning),
  );
  return {
    title: name.text,
    content: [
      name.whole && element("p", { class: "name" }, name.whole),
      element("dl", { class: "figures" }, ...figures),
      ...more,
      glossary.length > 0 &&
        element("details", {}, element("summary", {}, "What the figures mean"), ...glossary),
    ],
  };
}
