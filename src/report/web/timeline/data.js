// Unpacks the timeline's data, which report/timeline/timeline_json.cpp writes and describes.
/* exported unpackTimeline, timelineName, isTimelineCommand, timelineKeyOf */

/**
 * @typedef {object} TimelineStretch
 * @property {number} begin in nanoseconds from the start of the earliest run
 * @property {number} end
 */

/**
 * @typedef {object} TimelineLink the innermost step of a call stack or of a path of zones
 * @property {TimelineLink | null} outer
 * @property {string} name
 * @property {string} location
 * @property {boolean} isLibrary
 */

/**
 * @typedef {object} TimelineLabel
 * @property {string} name
 * @property {string} shortName
 * @property {string} call
 * @property {string} size
 * @property {string[]} traits
 * @property {TimelineLink | null} zone
 * @property {TimelineLink | null} stack
 * @property {TimelineLink | null} callSite
 * @property {number} bytes
 */

/**
 * @typedef {object} TimelineGroup a thread, a device, or what belongs to a whole run
 * @property {number} run
 * @property {"run" | "thread" | "device"} sort
 * @property {string} process
 * @property {string} title
 * @property {TimelineLane[]} lanes
 */

/**
 * @typedef {object} TimelineLane
 * @property {number} index
 * @property {TimelineGroup} group
 * @property {string} style
 * @property {number} level
 * @property {string} title a queue's name, or the cause of a lane of gaps
 * @property {TimelineSlice[]} slices
 * @property {TimelineSlice[]} bundles
 */

/**
 * @typedef {object} TimelineSlice an event, or a bundle of short ones
 * @property {number} begin
 * @property {number} end
 * @property {TimelineLane} lane
 * @property {TimelineLabel} label of a bundle, that of its longest event
 * @property {TimelineSlice} [call] the host's call for a command
 * @property {TimelineSlice[]} [commands] those that a call enqueued
 * @property {{count: number, totalNs: number}} [bundled]
 */

/**
 * @typedef {object} TimelineModel
 * @property {TimelineStretch} extent
 * @property {number} shortestNs shorter events are bundled, except within `windows`
 * @property {TimelineStretch[]} windows in order, and without overlap
 * @property {number} eventsWithoutLane
 * @property {string[]} runs
 * @property {TimelineGroup[]} groups
 * @property {TimelineLane[]} lanes
 * @property {TimelineLabel[]} labels
 */

/** @param {TimelineLane} lane */
function isTimelineCommand(lane) {
  return lane.style === "kernel" || lane.style === "transfer";
}

/** The text that stands for a slice in the page's address. @param {TimelineSlice} slice */
function timelineKeyOf(slice) {
  return `${slice.lane.index}_${slice.begin}_${slice.end - slice.begin}`;
}

/** The name of an event that is no gap. @param {TimelineSlice} slice */
function timelineName({ lane, label }) {
  if (label.traits.includes("hidden") && !label.name) return "(left out)";
  if (lane.style === "sample") {
    const name = label.callSite?.name ?? "(unknown)";
    return label.traits.includes("blocked") ? `${name} (blocked)` : name;
  }
  const isCall = lane.style === "call" || lane.style === "wait" || lane.style === "build";
  return (isCall && label.call) || label.shortName || label.call || lane.style;
}

/** @param {Data} data @returns {TimelineLabel[]} */
function unpackTimelineLabels({ texts, links, labels }) {
  /** @type {(TimelineLink | null)[]} */
  const chain = [null];
  for (const [outer, name, location, isLibrary] of links) {
    chain.push({
      outer: chain[outer],
      name: texts[name],
      location: texts[location],
      isLibrary: isLibrary === 1,
    });
  }
  const empty = new Array(9).fill(0);
  return [empty, ...labels].map(
    ([name, shortName, call, size, traits, zone, stack, callSite, bytes]) => ({
      name: texts[name],
      shortName: texts[shortName],
      call: texts[call],
      size: texts[size],
      traits: texts[traits] ? texts[traits].split(" ") : [],
      zone: chain[zone],
      stack: chain[stack],
      callSite: chain[callSite],
      bytes,
    }),
  );
}

/**
 * Fills a lane, and adds the calls for its commands to the lanes of their threads.
 * @param {TimelineLane} lane @param {number[]} numbers @param {TimelineModel} model
 * @param {TimelineSlice[]} sharers gets the commands whose call another command owns
 */
function unpackTimelineSlices(lane, numbers, model, sharers) {
  const width = isTimelineCommand(lane) ? 6 : 3;
  for (let at = 0, begin = 0; at < numbers.length; at += width) {
    begin += numbers[at];
    const label = model.labels[numbers[at + 2]];
    /** @type {TimelineSlice} */
    const slice = { begin, end: begin + numbers[at + 1], lane, label };
    lane.slices.push(slice);
    const callLane = width > 3 ? numbers[at + 3] : 0;
    if (callLane === 0) continue;
    const callBegin = begin - numbers[at + 4];
    slice.call = {
      begin: callBegin,
      end: callBegin + numbers[at + 5],
      lane: model.lanes[Math.abs(callLane)],
      label,
      commands: [slice],
    };
    if (callLane > 0) slice.call.lane.slices.push(slice.call);
    else sharers.push(slice);
  }
}

/** @param {TimelineLane} lane @param {number[]} numbers @param {TimelineModel} model */
function unpackTimelineBundles(lane, numbers, model) {
  for (let at = 0, begin = 0; at < numbers.length; at += 5) {
    begin += numbers[at];
    lane.bundles.push({
      begin,
      end: begin + numbers[at + 1],
      lane,
      label: model.labels[numbers[at + 2]],
      bundled: { count: numbers[at + 3], totalNs: numbers[at + 4] },
    });
  }
}

/** Gives all commands of a graph the same call. @param {TimelineSlice[]} sharers */
function joinTimelineCalls(sharers) {
  /** @type {Map<TimelineGroup, Map<number, TimelineSlice>>} */
  const callsOfThreads = new Map();
  for (const command of sharers) {
    const own = /** @type {TimelineSlice} */ (command.call);
    const { group } = own.lane;
    if (!callsOfThreads.has(group)) {
      const calls = group.lanes.flatMap((lane) => lane.slices.filter((it) => it.commands));
      callsOfThreads.set(group, new Map(calls.map((call) => [call.begin, call])));
    }
    const shared = callsOfThreads.get(group)?.get(own.begin);
    if (shared) {
      shared.commands?.push(command);
      command.call = shared;
    }
  }
}

/**
 * The ledger books a gap that holds unrecorded time as unknown, but does not say where it lies. It
 * is what neither a command nor another gap fills on both sides of such time.
 * @param {TimelineModel} model @param {TimelineLane} unrecorded
 */
function addTimelineGapsBeside(model, unrecorded) {
  for (const group of model.groups) {
    if (group.sort !== "device" || group.run !== unrecorded.group.run) continue;
    const known = [unrecorded, ...group.lanes].flatMap((it) => [...it.slices, ...it.bundles]);
    known.sort((one, other) => one.begin - other.begin);
    /** @type {TimelineLane} */
    const lane = {
      index: model.lanes.length,
      group,
      style: "gap",
      level: Infinity,
      title: "unknown",
      slices: [],
      bundles: [],
    };
    let latest = known[0];
    for (const next of known) {
      if (next.begin > latest.end && [latest.lane, next.lane].includes(unrecorded)) {
        lane.slices.push({ begin: latest.end, end: next.begin, lane, label: model.labels[0] });
      }
      if (next.end > latest.end) latest = next;
    }
    model.lanes.push(lane);
    group.lanes.push(lane);
  }
}

/** @param {number[][]} pairs @returns {TimelineStretch[]} */
function joinTimelineWindows(pairs) {
  /** @type {TimelineStretch[]} */
  const windows = [];
  for (const [begin, end] of [...pairs].sort((one, other) => one[0] - other[0])) {
    const latest = windows.at(-1);
    if (latest && begin <= latest.end) latest.end = Math.max(latest.end, end);
    else if (end > begin) windows.push({ begin, end });
  }
  return windows;
}

/** @param {Data} data @returns {TimelineModel} */
function unpackTimeline(data) {
  /** @type {TimelineGroup[]} */
  const groups = data.groups.map((/** @type {Data} */ group) => ({ ...group, lanes: [] }));
  /** @type {TimelineModel} */
  const model = {
    extent: { begin: data.extent[0], end: data.extent[1] },
    shortestNs: data.shortest_ns,
    windows: joinTimelineWindows(data.windows),
    eventsWithoutLane: data.events_without_lane,
    runs: data.runs,
    groups,
    lanes: [],
    labels: unpackTimelineLabels(data),
  };
  for (const { group, style, level, title } of data.lanes) {
    const index = model.lanes.length;
    model.lanes.push({ index, group: groups[group], style, level, title, slices: [], bundles: [] });
    groups[group].lanes.push(model.lanes[index]);
  }
  /** @type {TimelineSlice[]} */
  const sharers = [];
  for (const lane of model.lanes) {
    unpackTimelineSlices(lane, data.lanes[lane.index].slices, model, sharers);
    unpackTimelineBundles(lane, data.lanes[lane.index].bundles, model);
  }
  joinTimelineCalls(sharers);
  for (const lane of model.lanes.filter((it) => it.style === "unrecorded")) {
    addTimelineGapsBeside(model, lane);
  }
  return model;
}
