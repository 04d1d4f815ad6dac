// The charts of a trace's page.
/* global chart, time, bytes, count, rowsOf */
/* exported usageChart, memoryChart, stepsChart, histogramChart, trendChart */

/** An axis of counts has no label between two whole numbers. @param {number} value */
function wholeNumber(value) {
  return Number.isInteger(value) ? count(value) : "";
}

/** The middles of equal steps of time. @param {Data} steps @param {number} length */
function stepMiddles({ from_ns, step_ns }, length) {
  return Array.from({ length }, (_, index) => from_ns + (index + 0.5) * step_ns);
}

/** @param {Data} usage @param {number} wallNs */
function usageChart(usage, wallNs) {
  const length = Math.max(usage.busy_ns.length, Math.min(Math.ceil(wallNs / usage.step_ns), 1024));
  const x = stepMiddles(usage, length);
  const mean = usage.runs > 1 ? `, as the mean of ${count(usage.runs)} traces` : "";
  return chart({
    title: `How busy device ${usage.device_id} was${mean}`,
    bars: true,
    most: 1,
    x,
    labelX: `time since the start of the run${usage.has_pauses ? ", without the pauses" : ""}`,
    showX: time,
    showY: (share) => `${Math.round(100 * share)}%`,
    series: [
      {
        label: "busy",
        colour: "kernels",
        y: x.map((_, index) => (usage.busy_ns[index] ?? 0) / usage.step_ns),
      },
    ],
  });
}

/** @param {Data} memory */
function memoryChart(memory) {
  const device = memory.device_id == null ? "" : ` on device ${memory.device_id}`;
  const run = memory.run && ` by ${memory.run}, whose peak is the highest`;
  return chart({
    title: `Memory held${device}${run}`,
    bars: true,
    x: stepMiddles(memory, memory.most_bytes.length),
    labelX: "time since the start of the run",
    showX: time,
    showY: bytes,
    series: [{ label: "held", colour: "transfers", y: memory.most_bytes }],
  });
}

/** @param {Data} block the table of steps @param {number} traces */
function stepsChart(block, traces) {
  const rows = rowsOf(block);
  const series = (/** @type {string} */ label, /** @type {string} */ colour) => ({
    label,
    colour,
    y: rows.map((row) => row.cells[block.header.indexOf(label)].value ?? null),
  });
  return chart({
    title: traces > 1 ? "Time of each step, in the slowest trace" : "Time of each step",
    x: rows.map((row) => row.index + 1),
    labelX: "step, counted from the first one shown",
    showX: wholeNumber,
    showY: time,
    // The device time of several traces is a sum, which cannot be held against one trace's time.
    series: [series("host", "series-1"), ...(traces > 1 ? [] : [series("device", "kernels")])],
  });
}

/** @param {Data} histogram */
function histogramChart({ min_ns, max_ns, counts }) {
  const durationAt = (/** @type {number} */ bar) =>
    (min_ns + 1) * ((max_ns + 1) / (min_ns + 1)) ** ((bar + 0.5) / counts.length) - 1;
  return chart({
    title: "How many launches took how long",
    bars: true,
    ticksAtPoints: true,
    x: [...counts.keys()],
    labelX: "duration (log scale)",
    showX: (bar) => time(Math.round(durationAt(bar))),
    showY: wholeNumber,
    series: [{ label: "launches", colour: "kernels", y: counts }],
  });
}

/** @param {Data} trend @param {number} runs */
function trendChart(trend, runs) {
  const firstLaunches = [1];
  for (const launches of trend.counts.slice(0, -1)) {
    firstLaunches.push(firstLaunches[firstLaunches.length - 1] + launches);
  }
  const overlaid = runs > 1 ? `, with ${count(runs)} traces laid over each other` : "";
  return chart({
    title: `Duration over the run${overlaid}`,
    x: firstLaunches,
    labelX: "number of the launch",
    showX: wholeNumber,
    showY: time,
    series: [
      { label: "mean", y: trend.mean_ns },
      { label: "least", y: trend.min_ns },
    ],
  });
}
