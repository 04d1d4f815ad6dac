// A flame graph of device time. Each bar is as wide as its time, and has its parts below it.
/* global counted, element, percent, time */
/* exported createFlameGraph */

/**
 * @typedef {object} FlameNode
 * @property {FlameNode | null} parent
 * @property {FlameNode[]} children the longest first
 * @property {string} sort
 * @property {string} name
 * @property {number} ns
 */

/** @type {Record<string, {title: string, root: string}>} */
const flameWords = {
  zone: { title: "By zone", root: "All device time in zones" },
  stack: { title: "By call stack", root: "All device time with a call stack" },
  kernel: { title: "By kernel", root: "All device time" },
};

/** Returns the root. @param {Data} tree @param {number} totalNs */
function unpackFlameTree(tree, totalNs) {
  /** @type {FlameNode[]} */
  const nodes = [];
  for (const [parent, sort, ns, name] of tree.nodes) {
    const node = { parent: nodes[parent] ?? null, children: [], sort, name, ns };
    node.parent?.children.push(node);
    nodes.push(node);
  }
  const [root] = nodes;
  root.sort = "root";
  root.name = flameWords[root.ns >= totalNs * 0.999 ? "kernel" : tree.by].root;
  return root;
}

/**
 * The children of a node, with those under `leastNs` in groups that can be zoomed to. A last part
 * stands for the time of which the data tells no more.
 * @param {FlameNode} node @param {number} leastNs
 */
function flamePartsOf(node, leastNs) {
  const groupSize = 100;
  const sumOf = (/** @type {FlameNode[]} */ nodes) => nodes.reduce((sum, it) => sum + it.ns, 0);
  const parts = node.children.filter((child) => child.ns >= leastNs);
  for (let first = parts.length; first < node.children.length; first += groupSize) {
    const children = node.children.slice(first, first + groupSize);
    const name = counted(children.length, "smaller part", "smaller parts");
    parts.push({ parent: node, children, sort: "rest", name, ns: sumOf(children) });
  }
  if (parts.length > 0) {
    const ns = node.ns - sumOf(node.children);
    parts.push({ parent: node, children: [], sort: "rest", name: "other parts", ns });
  }
  return parts;
}

class FlameGraph {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    this.tree = data.trees[0];
    /** The node that fills the width. */
    this.zoomed = unpackFlameTree(this.tree, data.total_ns);
    /** @type {Map<FlameNode, HTMLElement>} */
    this.bars = new Map();
    this.graph = element("div", {
      class: "flame-graph",
      role: "tree",
      "aria-label": "Device time",
    });
    this.caption = element("p", { class: "flame-caption" });
    this.note = element("p", { class: "faint" });
    this.width = 0;
    new ResizeObserver(() => {
      // Drawing changes the height, which must not happen while sizes are being reported.
      if (this.graph.clientWidth !== this.width) requestAnimationFrame(() => this.draw());
    }).observe(this.graph);
  }

  /** The buttons that choose a tree. */
  choices() {
    /** @type {HTMLElement[]} */
    const buttons = this.data.trees.map((/** @type {Data} */ tree) => {
      const pressed = String(tree === this.tree);
      const button = element(
        "button",
        { type: "button", "aria-pressed": pressed },
        flameWords[tree.by].title,
      );
      button.addEventListener("click", () => {
        for (const other of buttons) other.setAttribute("aria-pressed", String(other === button));
        this.tree = tree;
        this.zoomed = unpackFlameTree(tree, this.data.total_ns);
        this.draw();
      });
      return button;
    });
    return buttons.length > 1 && element("div", { class: "flame-choices" }, ...buttons);
  }

  /** @param {FlameNode} node */
  describe(node) {
    return `${node.name}: ${time(node.ns)}, ${percent(node.ns / this.data.total_ns)} of device time`;
  }

  draw() {
    const hadFocus = this.graph.contains(document.activeElement);
    this.width = this.graph.clientWidth;
    if (this.width === 0) return;
    this.bars.clear();
    /** @type {FlameNode[]} */
    const above = [];
    for (let node = this.zoomed.parent; node; node = node.parent) above.unshift(node);
    for (const [depth, node] of above.entries())
      this.addBar(node, 0, 1, depth).classList.add("flame-above");
    const rows = this.addBars(this.zoomed, 0, above.length);
    this.graph.style.setProperty("--rows", String(rows));
    this.graph.replaceChildren(...this.bars.values());
    this.moveTo(this.zoomed, hadFocus);

    const { runs } = this.data;
    this.note.textContent = [
      "Each bar is as wide as the time of its kernels and transfers, and has its parts below it.",
      runs > 1 && `Times are sums over ${counted(runs, "run", "runs")}.`,
      this.tree.is_estimated &&
        "Only some launches had a call stack, so these times are estimates.",
      "Select a bar to zoom to it, and a bar above it to zoom out. The arrow keys move, Enter zooms, and Escape zooms out.",
    ]
      .filter(Boolean)
      .join(" ");
  }

  /** Returns how many rows are in use. @param {FlameNode} node @param {number} left @param {number} depth */
  addBars(node, left, depth) {
    const leastNs = (1.5 / this.width) * this.zoomed.ns;
    this.addBar(node, left, node.ns / this.zoomed.ns, depth);
    let rows = depth + 1;
    const isClosed = node.sort === "rest" && node !== this.zoomed;
    for (const part of isClosed ? [] : flamePartsOf(node, leastNs)) {
      if (part.ns >= leastNs) rows = Math.max(rows, this.addBars(part, left, depth + 1));
      left += part.ns / this.zoomed.ns;
    }
    return rows;
  }

  /** @param {FlameNode} node @param {number} left @param {number} share @param {number} depth */
  addBar(node, left, share, depth) {
    const bar = element(
      "div",
      {
        class: `flame-bar flame-${node.sort}`,
        role: "treeitem",
        tabindex: "-1",
        "aria-level": String(depth + 1),
        "aria-label": this.describe(node),
        style: `left: ${100 * left}%; width: ${100 * share}%; --depth: ${depth}`,
      },
      share * this.width > 28 && node.name,
    );
    bar.addEventListener("click", () => this.zoom(node));
    bar.addEventListener("pointerenter", () => (this.caption.textContent = this.describe(node)));
    bar.addEventListener("keydown", (event) => this.onKey(event, node));
    this.bars.set(node, bar);
    return bar;
  }

  /** @param {FlameNode} node */
  zoom(node) {
    this.zoomed = node;
    this.draw();
  }

  /** Makes a bar the one that the Tab key comes to. @param {FlameNode} node @param {boolean} focuses */
  moveTo(node, focuses) {
    for (const [other, bar] of this.bars) bar.tabIndex = other === node ? 0 : -1;
    if (focuses) this.bars.get(node)?.focus();
    this.caption.textContent = this.describe(node);
  }

  /** @param {KeyboardEvent} event @param {FlameNode} node */
  onKey(event, node) {
    const levelOf = (/** @type {FlameNode} */ it) =>
      Number(this.bars.get(it)?.getAttribute("aria-level"));
    // The bars are in the order of a walk through the tree.
    const shown = [...this.bars.keys()];
    const row = shown.filter((it) => levelOf(it) === levelOf(node));
    const next = shown[shown.indexOf(node) + 1];
    /** @type {Record<string, FlameNode | undefined>} */
    const neighbours = {
      ArrowLeft: row[row.indexOf(node) - 1],
      ArrowRight: row[row.indexOf(node) + 1],
      ArrowUp: shown
        .slice(0, shown.indexOf(node))
        .reverse()
        .find((it) => levelOf(it) < levelOf(node)),
      ArrowDown: next && levelOf(next) > levelOf(node) ? next : undefined,
    };
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Enter" || event.key === " ") this.zoom(node);
    else if (event.key === "Escape") this.zoom(this.zoomed.parent ?? this.zoomed);
    else if (event.key in neighbours) this.moveTo(neighbours[event.key] ?? node, true);
    else return;
    event.preventDefault();
  }
}

/** @param {HTMLElement} container @param {Data} data */
function createFlameGraph(container, data) {
  const flame = new FlameGraph(data);
  container.append(
    element("div", { class: "flame" }, flame.choices(), flame.graph, flame.caption, flame.note),
  );
  flame.draw();
}
