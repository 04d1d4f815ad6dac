// How the page presents each topic of the report's Document. The tables' names and figures all
// come from there; this adds only their titles and the words that explain them.
/* exported topicOf */

/**
 * @typedef {object} Topic
 * @property {string} [tab] on a trace's page
 * @property {string} [title]
 * @property {string} [about]
 * @property {string[]} [brief] the columns that a narrow window keeps; without it, all scroll
 * @property {string} [bar] the column that gets bars; "*" draws them across each row
 * @property {Record<string, string>} [columns] what each means
 */

/** @type {Topic} */
const hostCallTopic = { tab: "host", brief: ["count", "total"], bar: "total" };

const rangeColumns = {
  host: "From its beginning to its end on the host.",
  self: "The part of the host's time that is in no zone or operator inside it.",
  device: "The device's time for all that was enqueued inside it.",
  own: "The device's time for what it enqueued itself, and not through anything inside it.",
};

const comparisonColumns = {
  interval: "The confidence interval of the change.",
  "more runs": "About how many more runs of each side would settle the verdict.",
};

/** @type {Record<string, Topic>} */
const topics = {
  device: { tab: "kernels" },
  activity: { tab: "kernels" },
  kernels: {
    tab: "kernels",
    title: "Kernels",
    about: "Times are the device's. Open a kernel for its whole name, its charts and its callers.",
    brief: ["share", "total"],
    bar: "share",
    columns: {
      share: "Its part of the time of all kernels on this device.",
      p99: "99 of 100 launches took no longer than this.",
      spread: "The standard deviation of its launches, over their mean.",
    },
  },
  occupancy: {
    tab: "kernels",
    title: "Low occupancy",
    about: "These kernels can use at most half of the threads that the device could hold.",
    brief: ["limit", "occup."],
    columns: {
      "occup.": "The share of the device's threads that it can keep resident.",
      limit:
        "What holds it back: a group's size, the number of groups, registers or shared memory.",
      regs: "Registers for each thread.",
      shared: "Shared memory for each group.",
      grid: "Its groups over the device's compute units, where they are too few to fill it.",
    },
  },
  graphs: {
    tab: "kernels",
    title: "Graphs",
    about: "A graph or command buffer launches many commands with one call.",
    brief: ["replays", "duration"],
    columns: {
      launch: "The host's call.",
      device: "The sum of its commands' times.",
      duration: "From the start of its first command to the end of its last.",
    },
  },
  transfers: { tab: "kernels", title: "Transfers", brief: ["bytes", "total"], bar: "total" },
  memory: { tab: "memory" },
  operators: {
    tab: "operators",
    title: "Operators",
    about: "A framework's operators. “Own” is the device time of what each enqueued itself.",
    brief: ["host", "own"],
    bar: "own",
    columns: {
      ...rangeColumns,
      "FLOP/s": "The arithmetic that its shapes call for, over its device time.",
      "B/s": "The bytes that its shapes call for, over its device time.",
    },
  },
  call_sites: {
    tab: "sites",
    title: "Call sites",
    about:
      "The lines that enqueued work or waited for it. Open one for its stack. The tab Host has the functions that ran in between.",
    brief: ["of", "total"],
    bar: "total",
    columns: { total: "On the device for kernels and transfers, and on the host for the rest." },
  },
  builds: { ...hostCallTopic, title: "Builds", about: "The host compiled device code." },
  waits: { ...hostCallTopic, title: "Host waits", about: "The host waited for the device." },
  calls: { ...hostCallTopic, title: "Other API calls" },
  samples: {
    tab: "host",
    title: "Where the host's threads were",
    about: "From samples of every thread, by the innermost line of your own code.",
    brief: ["blocked", "running"],
    bar: "running",
    columns: { running: "The thread was on a core.", blocked: "The thread slept or waited." },
  },
  zones: {
    tab: "zones",
    title: "Zones",
    about: "The stretches that the program has named, each below the one that holds it.",
    brief: ["device", "host"],
    bar: "host",
    columns: rangeColumns,
  },
  counters: { tab: "zones", title: "Counters and instants", brief: ["count", "last"] },
  steps: {
    tab: "steps",
    title: "Steps",
    about: "Each repetition of the program's main loop.",
    brief: ["device", "host"],
    bar: "host",
    columns: rangeColumns,
  },
  runs: {
    tab: "ranks",
    title: "Each trace",
    about: "How the wall time of each rank or run is split.",
    brief: ["idle", "kernels"],
    bar: "kernels",
  },
  imbalance: {
    tab: "ranks",
    title: "Kernels across the traces",
    about: "The least, mean and most time that one trace spent in each kernel.",
    brief: ["imbalance", "mean"],
    bar: "mean",
    columns: { imbalance: "The most time, over the mean." },
  },
  communication: {
    tab: "ranks",
    title: "Communication",
    about: "The time in collectives. It is exposed where no other kernel ran beside it.",
    brief: ["time", "exposed"],
    bar: "exposed",
  },
  zone_host_by_run: { tab: "ranks", title: "Zones by trace, on the host", bar: "*" },
  zone_device_by_run: { tab: "ranks", title: "Zones by trace, on the device", bar: "*" },
  host_during_idle: {
    title: "What the host did meanwhile",
    brief: ["of the run", "idle"],
    bar: "idle",
    columns: { idle: "How long the device stood idle while the host was here." },
  },

  kernel_sites: { title: "Launched from" },
  stages: { title: "From the call to the end" },
  sizes: { title: "Work sizes" },

  benchmarks: {
    brief: ["95%", "median"],
    bar: "median",
    columns: {
      "95%": "The confidence interval of the median.",
      noise: "How much the samples scatter.",
      host: "The median of a call with its wait, by the host's clock.",
      first: "The first call, which often compiles or loads something.",
    },
  },
  changes: { title: "Changes", brief: ["change", "verdict"], columns: comparisonColumns },
  overall: {
    title: "The whole run",
    about:
      "These show what a change does outside the kernels. They are not among the rows that the headline counts.",
    brief: ["change", "verdict"],
    columns: comparisonColumns,
  },
};

/** @param {Data} block @returns {Topic} */
function topicOf(block) {
  return topics[block.topic] ?? {};
}
