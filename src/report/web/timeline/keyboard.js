// The timeline's keys. W, A, S, D and F do what they do in Perfetto.
/* exported listenToTimelineKeys, nearestTimelineSlice, timelineFocus */

/**
 * The event of a row that is nearest to a moment. A single event goes before the bundle around it.
 * @param {TimelineRow} row @param {number} time @param {number} reachNs
 * @param {TimelineStretch[]} windows in which bundles have no events
 */
function nearestTimelineSlice(row, time, reachNs, windows) {
  const distanceOf = (/** @type {TimelineSlice} */ it) =>
    Math.max(it.begin - time, time - it.end, 0);
  const weightOf = (/** @type {TimelineSlice} */ it) => it.bundled?.totalNs ?? it.end - it.begin;
  const isInWindow = windows.some(({ begin, end }) => time >= begin && time <= end);
  for (const list of isInWindow ? [row.slices] : [row.slices, row.bundles]) {
    /** @type {TimelineSlice | undefined} */
    let nearest;
    list.visit({ begin: time - reachNs, end: time + reachNs }, (slice) => {
      const order = nearest
        ? distanceOf(slice) - distanceOf(nearest) || weightOf(nearest) - weightOf(slice)
        : -1;
      if (order < 0) nearest = slice;
    });
    if (nearest) return nearest;
  }
  return undefined;
}

/** The middle of what can be seen of the selection, or else of the view. @param {TimelineState} state */
function timelineFocus({ selected, viewport }) {
  const isInView = selected && selected.end >= viewport.begin && selected.begin <= viewport.end;
  const { begin, end } = isInView ? selected : viewport;
  return (Math.max(begin, viewport.begin) + Math.min(end, viewport.end)) / 2;
}

/** @param {Timeline} timeline @param {number} direction 1 is down */
function stepTimelineRow(timeline, direction) {
  const { state } = timeline;
  const { rows } = state.layout;
  const row = state.row ? rows[rows.indexOf(state.row) + direction] : rows[0];
  if (!row) return;
  const reachNs = state.viewport.lengthNs / 2;
  const slice = nearestTimelineSlice(row, timelineFocus(state), reachNs, state.model.windows);
  timeline.select(slice ?? null, row);
}

/** @param {Timeline} timeline @param {number} direction 1 is later */
function stepTimelineSlice(timeline, direction) {
  const { state } = timeline;
  const { selected, viewport } = state;
  const row =
    state.row ??
    state.layout.rows.find((it) => it.group?.sort === "device") ??
    state.layout.rows[1];
  if (!row?.group) return;
  const list = selected?.bundled ? row.bundles : row.slices;
  const next = selected
    ? list.slices[list.indexOf(selected) + direction]
    : nearestTimelineSlice(row, timelineFocus(state), Infinity, state.model.windows);
  if (!next) return;
  timeline.select(next, row);
  if (next.end < viewport.begin || next.begin > viewport.end) viewport.centreOn(next.begin);
}

/** @param {Timeline} timeline */
function listenToTimelineKeys(timeline) {
  const { state } = timeline;
  const { viewport } = state;
  const zoomIn = () => viewport.zoom(1.5, timelineFocus(state));
  const zoomOut = () => viewport.zoom(1 / 1.5, timelineFocus(state));
  const earlier = () => viewport.pan(-viewport.width / 5);
  const later = () => viewport.pan(viewport.width / 5);
  const enter = () => {
    if (state.row && !state.row.group) timeline.fold(state.row.section);
    else timeline.zoomToSelection();
  };
  /** @type {Record<string, () => void>} */
  const actions = {
    w: zoomIn,
    "+": zoomIn,
    "=": zoomIn,
    s: zoomOut,
    "-": zoomOut,
    a: earlier,
    d: later,
    f: () => timeline.zoomToSelection(),
    g: () => timeline.selectLongestGap(),
    0: () => viewport.set(-Infinity, Infinity),
    enter,
    " ": enter,
    escape: () => timeline.select(null),
    arrowup: () => stepTimelineRow(timeline, -1),
    arrowdown: () => stepTimelineRow(timeline, 1),
    arrowleft: () => stepTimelineSlice(timeline, -1),
    arrowright: () => stepTimelineSlice(timeline, 1),
  };
  timeline.scroller.addEventListener("keydown", (event) => {
    const action = actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
    timeline.changed();
  });
}
