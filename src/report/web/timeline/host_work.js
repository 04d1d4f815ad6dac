// Works out what the host did during a gap.
/* global isTimelineCommand, timelineName, TimelineList */
/* exported timelineGapAround, timelineHostWork */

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
 * What one thread did in a stretch. Zones that enclose all of it say nothing of their own, so they
 * are only its context.
 * @param {TimelineLayout} layout @param {TimelineGroup} thread @param {TimelineStretch} stretch
 */
function timelineHostWork(layout, thread, stretch) {
  const slices = layout.slicesOf(thread, stretch);
  const styled = (/** @type {string[]} */ ...styles) =>
    slices.filter((slice) => styles.includes(slice.lane.style));
  const encloses = (/** @type {TimelineSlice} */ slice) =>
    slice.begin <= stretch.begin && slice.end >= stretch.end;
  const zones = styled("zone", "range");
  const context = new TimelineList(zones.filter(encloses)).slices;
  const inner = zones.filter((zone) => !context.slice(0, -1).includes(zone));
  return {
    context,
    functions: timelineShares(styled("sample"), stretch),
    zones: timelineShares(inner.length > 1 ? inner.filter((it) => !encloses(it)) : inner, stretch),
    calls: timelineShares(styled("call", "wait", "build"), stretch),
  };
}
