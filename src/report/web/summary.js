// The page of a trace. summary_page.cpp makes its data.
/* global time, bytes, rate, count, percent, element, section, table, bar, chart, createTimeline, createFlameGraph */
/* exported summaryView */

/** @typedef {Record<string, any>} Data */

/** @param {string} title @param {string} key @param {(value: any, row: any) => Child} show @returns {Column<any>} */
const column = (title, key, show = String) => ({ title, value: (row) => row[key], show });

/**
 * Gives back the objects of a list whose field names are stored only once, to keep the page small.
 * @param {{fields: string[], rows: any[][]}} packed @returns {Data[]}
 */
function unpack({ fields, rows }) {
  return rows.map((row) => Object.fromEntries(fields.map((field, index) => [field, row[index]])));
}

/** @param {Data} data */
function wallTime(data) {
  const parts = [
    ["Kernels", "kernels"],
    ["Transfers", "transfers"],
    ["Builds", "builds"],
    [data.has_unmarked_gaps ? "Idle or left out" : "Device idle", "idle"],
  ];
  const wall = data.time.wall_ns;
  const { seen, ...launches } = data.launches;
  const outcomes = Object.entries(launches)
    .filter(([, it]) => it)
    .map(([name, it]) => `${count(it)} ${name}`);
  return section(
    "Wall time",
    element(
      "p",
      { class: "lead" },
      element("strong", {}, time(wall)),
      data.run_count > 1 && ` a run, over ${data.run_count} traces`,
      ` · ${count(seen)} launches${seen ? `: ${outcomes.join(", ")}` : ""}`,
    ),
    data.shown_part !== "" && element("p", { class: "faint" }, `Part shown: ${data.shown_part}`),
    element(
      "div",
      { class: "split", "aria-hidden": "true" },
      ...parts.map(([, key]) =>
        element("span", { class: key, style: `width: ${(100 * data.time[`${key}_ns`]) / wall}%` }),
      ),
    ),
    element(
      "ul",
      { class: "legend" },
      ...parts.map(([title, key]) => {
        const ns = data.time[`${key}_ns`];
        return element(
          "li",
          { "data-value": ns },
          element("i", { class: key }),
          `${title} `,
          element("strong", {}, time(ns)),
          ` ${percent(ns / wall)}`,
        );
      }),
    ),
  );
}

/** @param {Data} split @returns {string} */
function withoutFindings(split) {
  const busy = split.kernels_ns + split.transfers_ns;
  if (busy === 0 || busy >= split.wall_ns / 2) return "Nothing stands out.";
  return `The device was busy for only ${percent(busy / split.wall_ns)} of the time, but the run is too short or too incomplete to name a fix.`;
}

/** @param {Data} data */
function findings(data) {
  const item = (/** @type {Data} */ it) =>
    element(
      "li",
      {},
      element(
        "span",
        { class: "gain" },
        it.expected_gain_ns === null
          ? `up to ${time(it.gain_ns)}`
          : `about ${time(it.expected_gain_ns)}`,
      ),
      element("p", {}, it.evidence),
      element("p", { class: "advice" }, it.advice),
    );
  return section(
    "What to fix",
    data.findings.length
      ? element("ol", { class: "findings" }, ...data.findings.map(item))
      : element("p", {}, withoutFindings(data.time)),
    ...data.warnings.map((/** @type {Data} */ it) =>
      element("p", { class: "warning" }, `${it.message} `, element("code", {}, it.code)),
    ),
  );
}

/** @param {Data} kernel @returns {Child[]} */
function kernelDetails(kernel) {
  const facts = [
    kernel.device,
    `${count(kernel.count)} launches, ${count(kernel.timed)} timed`,
    `first ${time(kernel.first_ns)}`,
    kernel.registers && `${kernel.registers} registers, ${bytes(kernel.shared_bytes)} shared`,
    kernel.occupancy && `occupancy ${percent(kernel.occupancy)}`,
    kernel.occupancy && kernel.occupancy < 1 && `limit: ${kernel.occupancy_limiter}`,
    kernel.small_grid_launches && `${count(kernel.small_grid_launches)} grids too small`,
    kernel.options,
  ];
  const head = [
    element("p", { class: "name" }, kernel.name),
    element("p", { class: "faint" }, facts.filter(Boolean).join(" · ")),
  ];
  if (!kernel.timed) return head;
  const bars = kernel.histogram.length;
  const atBar = (/** @type {number} */ x) =>
    (kernel.min_ns + 1) * ((kernel.max_ns + 1) / (kernel.min_ns + 1)) ** ((x + 0.5) / bars) - 1;
  const whole = (/** @type {number} */ value) => (Number.isInteger(value) ? count(value) : "");
  const trend = unpack(kernel.trend);
  let launched = 0;
  const firstLaunches = trend.map((slice) => {
    const first = launched + 1;
    launched += slice.count;
    return first;
  });
  const stages = Object.entries(kernel.stage_total_ns).map(([name, ns]) => ({
    name,
    total_ns: ns,
    mean_ns: ns == null ? null : ns / kernel.timed,
  }));
  const sizes = kernel.sizes.map((/** @type {Data} */ it) => ({
    name: `${it.global.join("×")}${it.local ? ` / ${it.local.join("×")}` : ""}`,
    timed: it.timed,
    total_ns: it.total_ns,
    mean_ns: it.total_ns / it.timed,
  }));
  return [
    ...head,
    element(
      "div",
      { class: "grid" },
      chart({
        title: "Launches by duration",
        bars: true,
        ticksAtPoints: true,
        x: [...kernel.histogram.keys()],
        showX: (x) => time(Math.round(atBar(x))),
        showY: whole,
        series: [{ label: "launches", y: kernel.histogram }],
      }),
      chart({
        title: "Duration over the run, by launch",
        x: firstLaunches,
        showX: whole,
        showY: time,
        series: [
          { label: "mean", y: trend.map((it) => it.mean_ns) },
          { label: "least", y: trend.map((it) => it.min_ns) },
        ],
      }),
      table(
        [
          column("Stage", "name"),
          column("Total", "total_ns", time),
          column("Mean", "mean_ns", time),
        ],
        stages,
        {
          sorts: false,
        },
      ),
      sizes.length > 0 &&
        table(
          [
            column("Work size / group", "name"),
            column("Launches", "timed", count),
            column("Total", "total_ns", time),
            column("Mean", "mean_ns", time),
          ],
          sizes,
        ),
    ),
  ];
}

/** @param {Data} data */
function kernels(data) {
  /** @type {Data[]} */
  const rows = unpack(data.kernels).map((row, index) => ({
    ...row,
    mean_ns: row.timed ? row.total_ns / row.timed : null,
    details: data.details[index],
  }));
  const total = rows.reduce((sum, row) => sum + row.total_ns, 0);
  const dialog = element("dialog", { "aria-label": "Kernel" });
  const opener = (/** @type {string} */ label, /** @type {Data} */ { details }) => {
    const button = element("button", { class: "link" }, label);
    button.addEventListener("click", () => {
      const missing =
        "To keep this page small, only the longest kernels have charts. Make it again with --include and this name.";
      dialog.replaceChildren(
        element(
          "form",
          { method: "dialog" },
          element("h2", {}, label),
          element("button", {}, "Close"),
        ),
        element("div", {}, ...(details ? kernelDetails(details) : [missing])),
      );
      dialog.showModal();
    });
    return button;
  };
  const search = element("input", {
    type: "search",
    placeholder: "Search kernels",
    "aria-label": "Search kernels",
  });
  const columns = [
    column("Kernel", "label", opener),
    ...(data.devices.length > 1 ? [column("Device", "device_id")] : []),
    column("Share", "total_ns", (ns) => bar(ns / total, percent(ns == null ? null : ns / total))),
    column("Count", "count", count),
    column("Total", "total_ns", time),
    column("Mean", "mean_ns", time),
    column("Median", "median_ns", time),
    column("p99", "p99_ns", time),
    column("Min", "min_ns", time),
    column("Max", "max_ns", time),
  ];
  return section(
    "Kernels",
    search,
    table(columns, rows, { search }),
    dialog,
    data.kernel_count > rows.length &&
      element(
        "p",
        { class: "faint" },
        `The ${count(data.kernel_count - rows.length)} shortest are only in the JSON report.`,
      ),
  );
}

/** @param {Data} device @param {number} wall */
function usage(device, wall) {
  const { step_ns: step, busy_ns: busy } = device.usage;
  const length = Math.max(busy.length, Math.min(Math.ceil(wall / step), 1024));
  const x = Array.from({ length }, (_, index) => (index + 0.5) * step);
  return chart({
    title: `Device ${device.device_id}: ${device.name}, busy for ${time(device.busy_ns)}`,
    bars: true,
    most: 1,
    x,
    showX: time,
    showY: (share) => `${Math.round(100 * share)}%`,
    series: [{ label: "busy", y: x.map((_, index) => (busy[index] ?? 0) / step) }],
  });
}

/** @param {Data} memory */
function memoryUse(memory) {
  const device = memory.device_id == null ? "" : `Device ${memory.device_id}: `;
  return chart({
    title: `${device}peak ${bytes(memory.peak_bytes)} at ${time(memory.peak_at_ns)}`,
    bars: true,
    x: [...memory.most_bytes.keys()].map((index) => (index + 0.5) * memory.step_ns),
    showX: time,
    showY: bytes,
    series: [{ label: "held", y: memory.most_bytes }],
  });
}

/** A paragraph or a table of the text report. @param {Data} block */
function textBlock(block) {
  if (!block.header) return element("p", {}, element("strong", {}, block.label), ` ${block.text}`);
  const columns = block.header.map((/** @type {string} */ title, /** @type {number} */ index) =>
    column(title[0].toUpperCase() + title.slice(1), String(index), (cell) => cell ?? ""),
  );
  return element(
    "div",
    {},
    table(columns, block.rows, { sorts: false }),
    block.note && element("p", { class: "faint" }, block.note),
  );
}

/** @param {Data} data @returns {Child[]} */
function summaryView(data) {
  document.title = `kernlap:${data.command}`;
  const used = data.devices.filter((/** @type {Data} */ it) => it.usage?.step_ns);
  const runs = unpack(data.runs);
  const zones = unpack(data.ranges);
  const longest = Math.max(...runs.map((run) => run.kernels_ns));
  const indented = (/** @type {string} */ name, /** @type {Data} */ row) =>
    element("span", { style: `padding-left: ${Math.min(row.depth, 16)}em` }, name);
  const timed = [
    column("Count", "count", count),
    column("Total", "total_ns", time),
    column("Mean", "mean_ns", time),
  ];
  return [
    element(
      "header",
      {},
      element("h1", {}, "kernlap"),
      element("p", { class: "name" }, data.command),
      element("p", { class: "faint" }, `on ${data.host}`),
    ),
    wallTime(data),
    findings(data),
    data.kernel_count > 0 && kernels(data),
    used.length > 0 &&
      section("Device use", ...used.map((/** @type {Data} */ it) => usage(it, data.time.wall_ns))),
    ...data.text_sections.map((/** @type {Data} */ it) =>
      section(it.title, ...it.blocks.map(textBlock)),
    ),
    data.memory.length > 0 && section("Device memory", ...data.memory.map(memoryUse)),
    data.transfers.length > 0 &&
      section(
        "Transfers",
        table(
          [
            column("Transfer", "name", (name, row) =>
              row.group ? `${name} [${row.group}]` : name,
            ),
            ...(data.devices.length > 1 ? [column("Device", "device_id")] : []),
            ...timed,
            column("Bytes", "bytes", bytes),
            column("Bandwidth", "bytes_per_second", (it) => rate(it, "B/s")),
          ],
          data.transfers,
        ),
      ),
    data.builds.length > 0 &&
      section(
        "Builds",
        table(
          [
            column("Build", "name", (name, row) =>
              [name, row.source_hash && `of source ${row.source_hash.slice(0, 6)}`, row.options]
                .filter(Boolean)
                .join(" "),
            ),
            ...timed,
          ],
          data.builds,
        ),
      ),
    data.waits.length > 0 &&
      section("Host waits", table([column("Call", "name"), ...timed], data.waits)),
    data.calls.length > 0 &&
      section("API calls", table([column("Call", "name"), ...timed], data.calls)),
    zones.length > 0 &&
      section(
        "Zones",
        table(
          [
            column("Zone", "name", indented),
            column("Count", "count", count),
            column("Host", "total_ns", time),
            column("Self", "self_ns", time),
            column("Device", "device_ns", time),
            column("Launches", "launches", count),
          ],
          zones,
          { sorts: false },
        ),
      ),
    runs.length > 1 &&
      section(
        "Ranks",
        table(
          [
            column("Trace", "label"),
            column("Host", "host"),
            column("Wall", "wall_ns", time),
            column("Kernels", "kernels_ns", (ns) => bar(ns / longest, time(ns))),
            column("Transfers", "transfers_ns", time),
          ],
          runs,
        ),
      ),
    data.rows_left_out > 0 &&
      element(
        "p",
        { class: "faint" },
        `${count(data.rows_left_out)} more rows are only in the JSON report.`,
      ),
    data.flame &&
      section(
        "Flame graph",
        filled((it) => createFlameGraph(it, data.flame)),
      ),
    section(
      "Timeline",
      data.timeline &&
        filled((it) =>
          createTimeline(it, data.timeline, { view: null, onViewChange() {}, onOpenKernel() {} }),
        ),
      element(
        "p",
        {},
        "To see every launch in Perfetto, run ",
        element("code", {}, `kernlap open '${data.file.replaceAll("'", "'\\''")}'`),
        ".",
      ),
    ),
  ];
}

/** An element that is filled once it is in the page. @param {(container: HTMLElement) => void} fill */
function filled(fill) {
  const container = element("div");
  queueMicrotask(() => fill(container));
  return container;
}
