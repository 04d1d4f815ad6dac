// The first tab of a trace's page, which gives the answer: where the time went, and what to fix.
/* global element, section, button, time, percent, counted, blocksOn, paragraphOf,
   dataTable, tableSection, openDialog, keyOfRow, timelineLink, topicOf */
/* exported overview, isOnOverview */

const overviewTopics = ["lead", "wall_time", "launches", "ledger", "finding", "warning", "scope"];
const rankFindings = ["rank_imbalance", "exposed_communication"];

/** Whether the overview or the header has a place of its own for a block. @param {Data} block */
function isOnOverview(block) {
  return [...overviewTopics, "host_during_idle"].includes(block.topic);
}

/** Draws the parts of a paragraph. @param {Data} block @param {string} prefix of their colours */
function splitBar(block, prefix) {
  const pieces = block.parts.map((/** @type {Data} */ { key, name, ns }) =>
    element("span", {
      title: `${name} ${time(ns)}`,
      style: `flex-grow: ${ns}; background: var(--${prefix}${key})`,
    }),
  );
  const sentence = `${block.label} ${block.text}`;
  return element("div", { class: "split", role: "img", "aria-label": sentence }, ...pieces);
}

/** @param {Data} part @param {string} prefix @param {number} wallNs @param {Child[]} more */
function partItem({ key, name, ns }, prefix, wallNs, ...more) {
  return element(
    "li",
    { "data-value": ns },
    element("i", { style: `background: var(--${prefix}${key})` }),
    element("span", {}, `${name} `),
    element("strong", {}, time(ns)),
    element("span", { class: "faint" }, ` ${percent(ns / wallNs)}`),
    ...more,
  );
}

/** @param {Data} data */
function wallTimeSection(data) {
  const [wall] = blocksOn(data, "wall_time");
  const items = wall.parts.map((/** @type {Data} */ part) => partItem(part, "", data.wall_ns));
  const mean = data.origin.traces > 1 ? `, as the mean of ${data.origin.traces} traces` : "";
  return section(
    `${wall.label} ${items.length > 0 ? time(data.wall_ns) + mean : wall.text}`,
    items.length > 0 && splitBar(wall, ""),
    element("ul", { class: "legend" }, ...items),
    element("div", { class: "faint" }, ...blocksOn(data, "launches").map((it) => paragraphOf(it))),
  );
}

/** @param {Data} data */
function ledgerSection(data) {
  const ledgers = blocksOn(data, "ledger");
  const explained = new Set();
  const item = (/** @type {Data} */ part) => {
    const explanation =
      !explained.has(part.key) &&
      element(
        "p",
        { class: "faint" },
        `${data.idle_causes[part.key].meaning} `,
        timelineLink(data.timeline?.causes?.[part.key], "Show the longest gap", ""),
      );
    explained.add(part.key);
    return partItem(part, "idle-", data.wall_ns, explanation);
  };
  const shown = ledgers.map((block) =>
    element(
      "div",
      {},
      ledgers.length > 1 && element("h3", {}, block.label.replace(/:$/, "")),
      splitBar(block, "idle-"),
      element("ul", { class: "ledger" }, ...block.parts.map(item)),
    ),
  );
  const rest = shown.splice(4);
  const more = counted(rest.length, "more device", "more devices");
  return (
    ledgers.length > 0 &&
    section(
      ledgers.length > 1 ? "Why the devices were idle" : "Why the device was idle",
      ...shown,
      rest.length > 0 && element("details", {}, element("summary", {}, more), ...rest),
    )
  );
}

/** @param {Data} data @param {Data} finding @param {number} index */
function findingCard(data, finding, index) {
  const opener = (/** @type {string | null} */ key, /** @type {Child[]} */ ...label) =>
    key && button({ class: "action" }, () => openDialog(key), ...label);
  const kernel = finding.kernel && keyOfRow(data, finding.kernel, "kernels");
  const range = finding.range && keyOfRow(data, finding.range, "operators", "zones");
  const [firstSentence, ...otherSentences] = finding.evidence.split(/(?<=\.)(?= [A-Z])/);
  const isAboutRanks = rankFindings.includes(finding.code) && blocksOn(data, "runs").length > 0;
  return element(
    "li",
    {},
    element("p", {}, element("strong", {}, firstSentence), ...otherSentences),
    element("p", {}, finding.advice),
    element("p", { class: "gain" }, finding.gain),
    element(
      "div",
      { class: "actions" },
      timelineLink(data.timeline?.findings?.[index], "Show on the timeline"),
      finding.site &&
        opener(`finding:${index + 1}`, "Call site: ", element("code", {}, finding.site)),
      opener(kernel, "Open the kernel"),
      opener(range, "Show its figures"),
      isAboutRanks && element("a", { class: "action", href: "#ranks" }, "Compare the ranks"),
    ),
  );
}

/** The first rows of a table of another tab. @param {Data} block @param {string} title */
function preview(block, title) {
  const link = element("a", { href: `#${topicOf(block).tab}` }, "See them with every figure");
  return section(title, dataTable(block, { rows: 6, isBrief: true }), element("p", {}, link));
}

/** @param {Data} data @returns {Child[]} */
function overview(data) {
  /** @type {Data[]} */
  const findings = data.findings;
  const cards = findings.map((finding, index) => findingCard(data, finding, index));
  const hasStacks =
    blocksOn(data, "call_sites", "samples").length > 0 || findings.some((it) => it.site);
  const kernels = blocksOn(data, "kernels");
  // One device's kernels must not pass for those of the whole job.
  const [longest] = kernels.length === 1 ? kernels : blocksOn(data, "imbalance");
  const advice = [
    cards.length > 0 &&
      section(
        "What to fix",
        element("ol", { class: "findings" }, ...cards),
        !hasStacks &&
          element(
            "p",
            { class: "faint" },
            "This trace has no stacks, so no finding can name a line of your code.",
          ),
      ),
    ...blocksOn(data, "runs").map((block) => preview(block, "Each trace")),
    longest && preview(longest, "Longest kernels"),
  ];
  const causes = [
    ledgerSection(data),
    ...blocksOn(data, "host_during_idle").map((it) => tableSection(it, { rows: 5, isBrief: true })),
  ];
  const columns = [advice, causes].filter((parts) => parts.some(Boolean));
  return [
    ...blocksOn(data, "lead").map((it) => element("p", { class: "lead" }, it.text)),
    wallTimeSection(data),
    ...blocksOn(data, "warning").map((block) => paragraphOf(block)),
    element("div", { class: "columns" }, ...columns.map((parts) => element("div", {}, ...parts))),
  ];
}
