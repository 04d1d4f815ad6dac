// The page of a trace. page.cpp makes its data.
/* global time, bytes, rate, count, percent, element, section, table, bar, chart */
/* exported summaryView */

/** @typedef {Record<string, any>} Data */

/** @param {string} title @param {string | number} key @param {(value: any, row: any) => Child} show @returns {Column<any>} */
const column = (title, key, show = String) => ({ title, value: (row) => row[key], show });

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

/** @param {Data} data */
function findings(data) {
  const item = (/** @type {Data} */ it) =>
    element(
      "li",
      {},
      element("span", { class: "gain" }, `up to ${time(it.gain_ns)}`),
      element("p", {}, it.evidence),
      element("p", { class: "advice" }, it.advice),
    );
  return section(
    "What to fix",
    data.findings.length
      ? element("ol", { class: "findings" }, ...data.findings.map(item))
      : element("p", {}, "Nothing stands out."),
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
  /** @type {number[][]} */
  const trend = kernel.trend;
  let launched = 1;
  const stages = Object.entries(kernel.stage_total_ns).map(([name, ns]) => [
    name,
    ns,
    ns == null ? null : ns / kernel.timed,
  ]);
  const sizes = kernel.sizes.map((/** @type {Data} */ it) => [
    `${it.global.join("×")}${it.local ? ` / ${it.local.join("×")}` : ""}`,
    it.timed,
    it.total_ns,
    it.total_ns / it.timed,
  ]);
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
        x: trend.map(([size]) => (launched += size) - size),
        showX: whole,
        showY: time,
        series: [
          { label: "mean", y: trend.map((it) => it[1]) },
          { label: "least", y: trend.map((it) => it[2]) },
        ],
      }),
      table([column("Stage", 0), column("Total", 1, time), column("Mean", 2, time)], stages, {
        sorts: false,
      }),
      sizes.length > 0 &&
        table(
          [
            column("Work size / group", 0),
            column("Launches", 1, count),
            column("Total", 2, time),
            column("Mean", 3, time),
          ],
          sizes,
        ),
    ),
  ];
}

/** @param {Data} data */
function kernels(data) {
  /** @type {any[][]} */
  const rows = data.kernels.map((/** @type {any[]} */ row, /** @type {number} */ index) => [
    ...row,
    row[8] ? row[3] / row[8] : null,
    index,
  ]);
  const total = rows.reduce((sum, row) => sum + row[3], 0);
  const dialog = element("dialog", { "aria-label": "Kernel" });
  const opener = (/** @type {string} */ label, /** @type {any[]} */ row) => {
    const button = element("button", { class: "link" }, label);
    button.addEventListener("click", () => {
      const details = data.details[row[10]];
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
    column("Kernel", 0, opener),
    ...(data.devices.length > 1 ? [column("Device", 1)] : []),
    column("Share", 3, (ns) => bar(ns / total, percent(ns == null ? null : ns / total))),
    column("Count", 2, count),
    column("Total", 3, time),
    column("Mean", 9, time),
    column("Median", 4, time),
    column("p99", 5, time),
    column("Min", 6, time),
    column("Max", 7, time),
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

/** @param {Data} data @returns {Child[]} */
function summaryView(data) {
  document.title = `kernlap:${data.command}`;
  const used = data.devices.filter((/** @type {Data} */ it) => it.usage?.step_ns);
  const longest = Math.max(...data.runs.map((/** @type {number[]} */ it) => it[3]));
  const indented = (/** @type {string} */ name, /** @type {number[]} */ row) =>
    element("span", { style: `padding-left: ${Math.min(row[1], 16)}em` }, name);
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
    data.kernels.length > 0 && kernels(data),
    used.length > 0 &&
      section("Device use", ...used.map((/** @type {Data} */ it) => usage(it, data.time.wall_ns))),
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
    data.ranges.length > 0 &&
      section(
        "Zones",
        table(
          [
            column("Zone", 0, indented),
            column("Count", 2, count),
            column("Host", 3, time),
            column("Self", 4, time),
            column("Device", 5, time),
            column("Launches", 6, count),
          ],
          data.ranges,
          { sorts: false },
        ),
      ),
    data.runs.length > 1 &&
      section(
        "Ranks",
        table(
          [
            column("Trace", 0),
            column("Host", 1),
            column("Wall", 2, time),
            column("Kernels", 3, (ns) => bar(ns / longest, time(ns))),
            column("Transfers", 4, time),
          ],
          data.runs,
        ),
      ),
    data.rows_left_out > 0 &&
      element(
        "p",
        { class: "faint" },
        `${count(data.rows_left_out)} more rows are only in the JSON report.`,
      ),
    section(
      "Timeline",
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
