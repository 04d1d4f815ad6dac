// The page of a trace, and its tabs. summary_page.cpp makes its data.
/* global element, count, readAddress, amendAddress, followAddress, openDialog, topicOf, blocksOn,
   showBlocks, paragraphOf, searchBox, overview, isOnOverview, traceDetails, keyOfRow,
   timelineSettings, usageChart, memoryChart, stepsChart, createTimeline, createFlameGraph */
/* exported summaryPage */

/** The tabs that hold tables. The last takes any block that has no other place. */
const tableTabs = {
  kernels: "Kernels",
  operators: "Operators",
  sites: "Call sites",
  host: "Host",
  zones: "Zones",
  steps: "Steps",
  ranks: "Ranks",
  memory: "Memory",
  more: "More",
};

/** @param {Data} data @param {string} id @param {Data[]} tables @returns {Child[]} */
function chartsOfTab(data, id, tables) {
  if (id === "memory") return data.memory.map(memoryChart);
  const charted = id === "steps" ? tables.filter((it) => it.rows.length > 1) : [];
  return charted.map((block) => stepsChart(block, data.origin.traces));
}

/** @param {Data} data @param {string} id @param {string} title @returns {Tab[]} none if it is empty */
function tableTab(data, id, title) {
  /** @type {Data[]} */
  const blocks = data.blocks.filter(
    (/** @type {Data} */ block) => !isOnOverview(block) && (topicOf(block).tab ?? "more") === id,
  );
  const tables = blocks.filter((block) => block.kind === "table");
  const rows = tables.length > 3 ? 12 : 25;
  const fill = (/** @type {HTMLElement} */ panel) =>
    panel.append(
      element(
        "div",
        {},
        ...chartsOfTab(data, id, tables),
        tables.length > 0 && searchBox("Search these tables"),
        ...showBlocks(blocks, () => ({ rows })),
      ),
    );
  return blocks.length > 0 ? [{ id, title, fill }] : [];
}

/** Keeps the timeline's view in the address. @param {Data} data @param {HTMLElement} container */
function addTimeline(data, container) {
  const viewInAddress = () => {
    const { settings } = readAddress();
    const [fromNs, toNs] = ["from", "to"].map((name) => parseFloat(settings.get(name) ?? ""));
    const selected = settings.get("selected") ?? undefined;
    return fromNs < toNs && Number.isFinite(toNs - fromNs) ? { fromNs, toNs, selected } : null;
  };
  let followsAddress = false;
  let pendingWrite = 0;
  const write = (/** @type {StretchOfRun | null} */ view) => {
    if (readAddress().tab !== "timeline") return;
    followsAddress = false;
    amendAddress(timelineSettings(view));
    followsAddress = true;
  };
  const timeline = createTimeline(container, data.timeline, {
    view: viewInAddress(),
    idleCauses: data.idle_causes,
    onViewChange(/** @type {StretchOfRun | null} */ view) {
      // Browsers refuse to change the address as often as a drag changes the view.
      clearTimeout(pendingWrite);
      pendingWrite = setTimeout(write, 150, view);
    },
    onOpenKernel(/** @type {string} */ name) {
      const key = keyOfRow(data, name, "kernels");
      if (key) openDialog(key);
    },
  });
  followAddress(container, ["from", "to", "selected"], () => {
    if (!followsAddress) return;
    clearTimeout(pendingWrite);
    timeline.show(viewInAddress());
  });
  followsAddress = true;
}

/** @param {Data} data @param {HTMLElement} panel */
function fillTimelineTab(data, panel) {
  if (data.timeline) {
    const container = element("div");
    panel.append(container);
    addTimeline(data, container);
    const command = `kernlap open '${data.origin.file.replaceAll("'", "'\\''")}'`;
    const whose = data.origin.traces > 1 ? " of the first trace" : "";
    const hint = [
      `To see every event${whose} in Perfetto, run `,
      element("code", {}, command),
      ".",
    ];
    panel.append(element("p", { class: "faint" }, ...hint));
    return;
  }
  const reason = "This trace holds totals and no single events, so it has only a coarse timeline.";
  panel.append(
    element("p", {}, reason),
    ...data.usage.map((/** @type {Data} */ usage) => usageChart(usage, data.wall_ns)),
  );
}

/** @param {Data} data @returns {Page} */
function summaryPage(data) {
  const { file, traces, command, host } = data.origin;
  const name = file.split(/[/\\]/).pop() + (traces > 1 ? ` and ${count(traces - 1)} more` : "");
  const origin = [command && element("code", {}, command), host && ` on ${host}`];
  /** @type {Tab[]} */
  const tabs = [
    {
      id: "summary",
      title: "Summary",
      fill: (panel) => panel.append(element("div", {}, ...overview(data))),
    },
  ];
  if (data.timeline || data.usage.length > 0) {
    const fill = (/** @type {HTMLElement} */ panel) => fillTimelineTab(data, panel);
    tabs.push({ id: "timeline", title: "Timeline", isWide: true, fill });
  }
  if (data.flame) {
    const fill = (/** @type {HTMLElement} */ panel) => createFlameGraph(panel, data.flame);
    tabs.push({ id: "flame", title: "Flame graph", isWide: true, fill });
  }
  tabs.push(...Object.entries(tableTabs).flatMap(([id, title]) => tableTab(data, id, title)));
  return {
    name: data.window ? `${name}, ${data.window}` : name,
    header: [
      element("h1", {}, element("span", { class: "brand" }, "kernlap"), " ", name),
      origin.some(Boolean) && element("p", { class: "origin faint" }, ...origin),
      element("div", { class: "scope" }, ...blocksOn(data, "scope").map((it) => paragraphOf(it))),
    ],
    tabs,
    details: (key) => traceDetails(data, key),
  };
}
