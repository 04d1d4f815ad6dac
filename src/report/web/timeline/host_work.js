// Works out what the host did during a gap, and tells it.
/* global count, element, percent, time */
/* global isTimelineCommand, timelineName, timelinePlace, TimelineList */
/* exported describeTimelineHost, timelineGapAround */

/**
 * @typedef {object} TimelineShare what the events of one name have of a stretch
 * @property {string} name
 * @property {number} ns
 * @property {number} count
 * @property {TimelineSlice} longest
 */

/**
 * All of the gap of which a slice is the piece with one cause, and the commands on either side.
 * @param {TimelineLayout} layout @param {TimelineSlice} piece
 */
function timelineGapAround(layout, piece) {
  const { slices } = /** @type {TimelineRow} */ (layout.rowOf(piece));
  const commandsAt = (/** @type {number} */ time) =>
    layout
      .slicesOf(piece.lane.group, { begin: time, end: time })
      .filter((slice) => isTimelineCommand(slice.lane));
  const all = slices.slices;
  const joins = (/** @type {number} */ at) =>
    all[at]?.end === all[at + 1]?.begin && commandsAt(all[at].end).length === 0;
  let first = slices.indexOf(piece);
  let last = first;
  while (first > 0 && joins(first - 1)) first--;
  while (joins(last)) last++;
  return {
    pieces: all.slice(first, last + 1),
    previous: commandsAt(all[first].begin).find((it) => it.end === all[first].begin),
    next: commandsAt(all[last].end).find((it) => it.begin === all[last].end),
  };
}

/**
 * The time that each name has within a stretch, the most first. An event inside one of its own name
 * counts once.
 * @param {TimelineSlice[]} slices @param {TimelineStretch} stretch
 * @returns {TimelineShare[]}
 */
function timelineShares(slices, stretch) {
  /** @type {Map<string, TimelineShare & {until: number, longestNs: number}>} */
  const shares = new Map();
  for (const slice of new TimelineList(slices).slices) {
    const name = timelineName(slice);
    const share = shares.get(name) ?? {
      name,
      ns: 0,
      count: 0,
      longest: slice,
      longestNs: 0,
      until: stretch.begin,
    };
    const end = Math.min(slice.end, stretch.end);
    const ns = end - Math.max(slice.begin, share.until);
    if (ns <= 0) continue;
    shares.set(name, share);
    share.ns += ns;
    share.count++;
    share.until = end;
    if (ns > share.longestNs) Object.assign(share, { longest: slice, longestNs: ns });
  }
  return [...shares.values()].sort((one, other) => other.ns - one.ns);
}

/**
 * What one thread did in a stretch. Of the zones that fill nearly all of it, the innermost says the
 * most, and the others are only its context.
 * @param {TimelineLayout} layout @param {TimelineGroup} thread @param {TimelineStretch} stretch
 */
function timelineHostWork(layout, thread, stretch) {
  const slices = layout.slicesOf(thread, stretch);
  const styled = (/** @type {string[]} */ ...styles) =>
    slices.filter((slice) => styles.includes(slice.lane.style));
  const fills = (/** @type {TimelineSlice} */ { begin, end }) =>
    Math.min(end, stretch.end) - Math.max(begin, stretch.begin) >=
    0.9 * (stretch.end - stretch.begin);
  const zones = styled("zone", "range");
  const context = new TimelineList(zones.filter(fills)).slices.slice(0, -1);
  const inner = zones.filter((zone) => !context.includes(zone));
  return {
    context,
    functions: timelineShares(styled("sample"), stretch),
    zones: timelineShares(inner, stretch),
    calls: timelineShares(styled("call", "wait", "build"), stretch),
  };
}

/** @param {TimelineDetails} details @param {TimelineSlice} gap @param {TimelineShare[]} shares */
function timelineSharesTable(details, gap, shares) {
  const gapNs = gap.end - gap.begin;
  const body = element("tbody");
  for (const share of shares.filter((it) => it.ns >= gapNs / 100 || it === shares[0])) {
    const { lane, label } = share.longest;
    const isSample = lane.style === "sample";
    const state = label.traits.includes("blocked") ? "blocked in" : "running in";
    const sort = label.traits.includes("operator") ? "operator" : lane.style;
    const word = element("span", { class: "faint" }, isSample ? state : sort, " ");
    const name = isSample && label.callSite ? timelinePlace(label.callSite) : share.name;
    const times = !isSample && share.count > 1 && ` × ${count(share.count)}`;
    const cells = [
      element("td", {}, word, details.link(share.longest, name), times),
      element("td", {}, time(share.ns)),
      element("td", {}, percent(share.ns / gapNs)),
    ];
    body.append(element("tr", {}, ...cells));
  }
  return element("table", { class: "timeline-shares" }, body);
}

/**
 * The thread that made the next call is to blame. Where it did little or is unknown, the thread
 * that has the most to tell is shown too.
 * @param {TimelineState} state @param {TimelineSlice} gap @param {TimelineGroup | undefined} blamed
 */
function timelineThreadsAtWork({ layout, model }, gap, blamed) {
  const workOf = (/** @type {TimelineGroup} */ thread) => {
    const work = timelineHostWork(layout, thread, gap);
    const ns = Math.max(...[work.functions, work.zones, work.calls].map((it) => it[0]?.ns ?? 0));
    return { thread, ns, ...work };
  };
  const own = blamed ? [workOf(blamed)] : [];
  if (own[0]?.ns >= (gap.end - gap.begin) / 10) return own;
  const others = model.groups
    .filter((group) => group.run === gap.lane.group.run && group !== blamed)
    .filter((group) => group.lanes.some(({ style }) => style === "call" || style === "zone"))
    .map(workOf)
    .sort((one, other) => other.ns - one.ns);
  return [...others.slice(0, 1), ...own].filter((work) => work.ns > 0);
}

/**
 * @param {TimelineDetails} details @param {TimelineSlice} gap
 * @param {TimelineGroup | undefined} blamed @param {boolean} endsGap whether that thread does
 */
function describeTimelineHost(details, gap, blamed, endsGap) {
  const { model } = details.state;
  const holder = element("div", {}, element("h4", {}, "What the host did"));
  const note = (/** @type {string} */ text) =>
    holder.append(element("p", { class: "faint" }, text));
  const threads = timelineThreadsAtWork(details.state, gap, blamed);
  for (const { thread, context, functions, zones, calls } of threads) {
    const role = thread === blamed && endsGap ? ", which enqueued the next command" : "";
    const path = context.map(timelineName).join(" › ");
    note(`On ${thread.title}${role}${path && `, inside ${path}`}:`);
    const shares = [...functions.slice(0, 4), ...zones.slice(0, 4), ...calls.slice(0, 3)];
    holder.append(timelineSharesTable(details, gap, shares));
  }
  if (threads.length === 0) note("The trace has no zone, call or sample in this time.");
  const fewSamplesNs = 2e6;
  if (gap.end - gap.begin < fewSamplesNs && threads.some((it) => it.functions.length > 0)) {
    note("This gap is too short for samples to be sure of the function.");
  }
  const isInWindow = model.windows.some((it) => it.begin <= gap.begin && it.end >= gap.end);
  if (model.shortestNs > 0 && !isInWindow) {
    note(`Events under ${time(model.shortestNs)} are merged, and not counted here.`);
  }
  return holder;
}
