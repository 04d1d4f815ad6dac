// Shows a table block. The address holds its order, and the search that a tab's tables share.
/* global element, button, labelledSelect, capitalised, breakable, count, counted, amendAddress, followAddress,
   openDialog, topicOf, rowsOf, chooseRows, isFigureColumn */
/* exported dataTable, plainTable, searchBox */

/**
 * @typedef {object} TableOptions
 * @property {number} [rows] how many are shown at first
 * @property {boolean} [isBrief] it has only the columns of a narrow window
 * @property {string} [order] unless the address has one: a column's name, after a "-" to descend
 * @property {(cell: Cell, title: string, row: Row) => Child} [draw] what to show in place of a text
 * @property {{before: string, head: Node, draw: (row: Row) => Child}} [plot] one more column
 */

/** @param {string} label */
function searchBox(label) {
  const input = element("input", { type: "search", placeholder: label, "aria-label": label });
  input.addEventListener("input", () => amendAddress({ q: input.value.trim() }));
  followAddress(input, ["q"], (search) => {
    if (input.value.trim() !== search) input.value = search;
  });
  return input;
}

/** @param {Data} block @param {number} column */
function alignmentOf(block, column) {
  return column < block.text_columns ? "text" : "figure";
}

/** A short table that neither sorts nor opens. @param {Data} block */
function plainTable(block) {
  /** @type {string[]} */
  const header = block.header;
  const line = (/** @type {"th" | "td"} */ tag, /** @type {string[]} */ texts) =>
    element(
      "tr",
      {},
      ...texts.map((it, at) => element(tag, { class: alignmentOf(block, at) }, it)),
    );
  const lines = rowsOf(block).map((row) =>
    line(
      "td",
      row.cells.map((cell) => cell.text),
    ),
  );
  const head = element("thead", {}, line("th", header.map(capitalised)));
  return element("table", {}, head, element("tbody", {}, ...lines));
}

/** @param {Row[] | Cell[]} items @param {(item: any) => Cell} cellOf */
function largestValue(items, cellOf) {
  let largest = 0;
  for (const item of items) largest = Math.max(largest, cellOf(item).value ?? 0);
  return largest;
}

class TableView {
  /** @param {Data} block @param {TableOptions} options */
  constructor(block, options) {
    this.block = block;
    this.options = options;
    this.topic = topicOf(block);
    /** @type {string[]} */
    this.header = block.header;
    this.setting = `sort-${block.id}`;
    this.limit = options.rows ?? 25;
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Order | null} */
    this.order = null;
    this.barColumn = this.header.indexOf(this.topic.bar ?? "");
    this.longestBar =
      this.barColumn < 0 ? 0 : largestValue(rowsOf(block), (row) => row.cells[this.barColumn]);

    this.heads = this.header.map((_, column) => this.makeHead(column));
    this.body = element("tbody");
    this.status = element("span", { class: "faint", role: "status" });
    this.more = button({}, () => this.showMore(), "Show more");
    /** @type {[string, string][]} */
    const orders = this.header.map((title, column) => [
      title,
      column ? capitalised(title) : "Name",
    ]);
    this.sorter = labelledSelect("Sort by", [["", "Report's order"], ...orders], (title) =>
      this.sortBy(this.header.indexOf(title)),
    );
    const plotHead = options.plot && element("th", { class: "plot kept" }, options.plot.head);
    const head = element("thead", {}, element("tr", {}, ...this.withPlot(this.heads, plotHead)));
    const title = this.topic.title ?? capitalised(this.header[0]);
    this.grid = element("table", { "data-table": block.id, "aria-label": title }, head, this.body);
    this.node = element(
      "div",
      { class: "table" },
      this.topic.brief && !options.isBrief && block.rows.length > 1 && this.sorter.node,
      element("div", { class: "scroll" }, this.grid),
      element("footer", {}, this.more, this.status),
    );
    this.node.classList.toggle("folds", Boolean(this.topic.brief));
    this.node.classList.toggle("brief", Boolean(options.isBrief));
    this.node.classList.toggle("plotted", Boolean(options.plot));
  }

  /** @param {Child[]} cells @param {Child} plot */
  withPlot(cells, plot) {
    const at = this.header.indexOf(this.options.plot?.before ?? "");
    return [...cells.slice(0, at), plot, ...cells.slice(at)];
  }

  /** @param {number} column */
  makeHead(column) {
    const title = this.header[column];
    const meaning = this.topic.columns?.[title];
    const isName = column > 0 && this.topic.bar === "*";
    const text = isName || /^p\d/.test(title) ? title : capitalised(title);
    const sort = button(meaning ? { title: meaning } : {}, () => this.sortBy(column), text);
    return element("th", { scope: "col", class: alignmentOf(this.block, column) }, sort);
  }

  /** Figures descend and names ascend, unless that is their order already. @param {number} column */
  sortBy(column) {
    if (column < 0) return amendAddress({ [this.setting]: null });
    const descends =
      this.order?.column === column ? !this.order.descends : isFigureColumn(this.block, column);
    amendAddress({ [this.setting]: (descends ? "-" : "") + this.header[column] });
  }

  /** A narrow window keeps the names, and always the figure that they are sorted by. */
  keptColumns() {
    const kept = (this.topic.brief ?? []).map((title) => this.header.indexOf(title));
    if (this.order?.column && !kept.includes(this.order.column)) kept[0] = this.order.column;
    return [0, ...kept];
  }

  /** @param {Row} row @param {number} column */
  makeCell(row, column) {
    const cell = row.cells[column];
    const content =
      this.options.draw?.(cell, this.header[column], row) ||
      (column < this.block.text_columns ? breakable(cell.text) : cell.text);
    const made = element("td", { class: alignmentOf(this.block, column) });
    if (cell.value !== undefined) made.dataset.value = String(cell.value);
    if (cell.whole) made.title = cell.whole;
    if (column === 0) {
      const open = () => openDialog(`${this.block.id}:${row.index}`);
      made.append(button({ class: "link" }, open, content));
      made.style.setProperty("--depth", String(Math.min(row.depth, 12)));
      return made;
    }
    made.append(content);
    if (cell.value && (column === this.barColumn || this.topic.bar === "*")) {
      const longest = this.longestBar || largestValue(row.cells, (it) => it);
      made.classList.add("bar");
      made.style.setProperty("--share", String(cell.value / longest));
    }
    return made;
  }

  /** @param {Row} row */
  makeLine(row) {
    const cells = row.cells.map((_, column) => this.makeCell(row, column));
    for (const column of this.keptColumns()) cells[column]?.classList.add("kept");
    const { plot } = this.options;
    const drawing = plot && element("td", { class: "plot kept" }, plot.draw(row));
    return element("tr", {}, ...this.withPlot(cells, drawing));
  }

  /** Adds the lines that are missing up to the limit. */
  addLines() {
    for (const row of this.rows.slice(this.body.rows.length, this.limit)) {
      this.body.append(this.makeLine(row));
    }
    const shown = this.body.rows.length;
    this.grid.hidden = shown === 0;
    this.more.hidden = shown === this.rows.length;
    const all = counted(this.rows.length, "row", "rows");
    this.status.textContent = this.more.hidden ? "" : `${count(shown)} of ${all}`;
    if (shown === 0) this.status.textContent = "No row fits this search.";
  }

  showMore() {
    const first = this.limit;
    this.limit += Math.min(3 * this.limit, 1000);
    this.addLines();
    this.body.rows[first].querySelector("button")?.focus({ preventScroll: true });
  }

  /** @param {string} search @param {string} setting */
  show(search, setting) {
    const wanted = setting || this.options.order || "";
    const column = this.header.indexOf(wanted.replace(/^-/, ""));
    this.order = column < 0 ? null : { column, descends: wanted.startsWith("-") };
    this.sorter.select.value = this.header[column] ?? "";
    const kept = this.keptColumns();
    for (const [index, head] of this.heads.entries()) {
      head.classList.toggle("kept", kept.includes(index));
      head.ariaSort = null;
    }
    if (this.order) this.heads[column].ariaSort = this.order.descends ? "descending" : "ascending";
    this.rows = chooseRows(this.block, search, this.order);
    this.body.replaceChildren();
    this.addLines();
  }
}

/** @param {Data} block @param {TableOptions} options */
function dataTable(block, options = {}) {
  const view = new TableView(block, options);
  followAddress(view.node, ["q", view.setting], (search, order) => view.show(search, order));
  return view.node;
}
