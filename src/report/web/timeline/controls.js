// What stands around the timeline's canvas: the buttons, the search, the legend and the notes.
/* global count, counted, element, time, timelineColourName, timelineFocus, timelineMoment, timelineName, timelineWords */
/* exported timelineToolbar, timelineLegend, timelineHelp, describeTimelineView */

/** Selects the next event whose name holds a text, and says how many there are.
 * @param {Timeline} timeline @param {string} wanted @param {number} direction */
function findInTimeline(timeline, wanted, direction) {
  const { layout, model, selected, viewport } = timeline.state;
  const among = model.shortestNs > 0 ? " among the events that are not merged" : "";
  const fits = (/** @type {string} */ name) => name.toLowerCase().includes(wanted);
  const fitsWholeName = (/** @type {TimelineSlice} */ slice) =>
    timelineName(slice) === slice.label.shortName && fits(slice.label.name);
  const found = layout.allRows
    .filter((row) => row.lanes[0]?.style !== "gap")
    .flatMap((row) =>
      row.slices.slices.filter((slice) => fits(timelineName(slice)) || fitsWholeName(slice)),
    )
    .sort((one, other) => one.begin - other.begin);
  if (found.length === 0) return `Nothing fits${among}`;
  const current = selected ? found.indexOf(selected) : -1;
  const firstInView = found.findIndex((slice) => slice.end >= viewport.begin);
  const index =
    current >= 0 ? (current + direction + found.length) % found.length : Math.max(firstInView, 0);
  timeline.goTo(found[index]);
  return `${count(index + 1)} of ${count(found.length)}${among}`;
}

/** @param {TimelineState} state */
function showNextTimelineWindow({ model, viewport }) {
  const { begin, end } = model.windows.find((it) => it.begin > viewport.begin) ?? model.windows[0];
  viewport.set(Math.max(begin, model.extent.begin), Math.min(end, model.extent.end));
}

/** @param {Timeline} timeline */
function timelineToolbar(timeline) {
  const { state } = timeline;
  /** @param {string} text @param {string} label @param {() => void} act */
  const button = (text, label, act) => {
    const made = element("button", { type: "button", "aria-label": label, title: label }, text);
    made.addEventListener("click", () => {
      act();
      timeline.changed();
    });
    return made;
  };
  const search = element("input", {
    type: "search",
    placeholder: "Find an event",
    "aria-label": "Find an event by its name",
  });
  const result = element("span", { class: "faint timeline-found", role: "status" });
  search.addEventListener("input", () => result.replaceChildren());
  search.addEventListener("keydown", (event) => {
    const wanted = search.value.trim().toLowerCase();
    if (event.key === "Enter" && wanted) {
      result.textContent = findInTimeline(timeline, wanted, event.shiftKey ? -1 : 1);
    }
  });
  const hasGaps = state.model.lanes.some((lane) => lane.style === "gap");
  return element(
    "div",
    { class: "timeline-toolbar" },
    button("+", "Zoom in", () => state.viewport.zoom(2, timelineFocus(state))),
    button("−", "Zoom out", () => state.viewport.zoom(1 / 2, timelineFocus(state))),
    button("Show all", "Show all", () => state.viewport.set(-Infinity, Infinity)),
    hasGaps &&
      button("Longest gap in view", "Longest gap in view", () => timeline.selectLongestGap()),
    state.model.windows.length > 0 &&
      button("Full detail", "Go to the next stretch in full detail", () =>
        showNextTimelineWindow(state),
      ),
    search,
    result,
  );
}

/** @param {TimelineState} state */
function timelineLegend(state) {
  /** @type {Record<string, string>} */
  const words = { kernel: "kernel", transfer: "transfer", build: "build", wait: "host waits" };
  const entries = new Map();
  const lanes = state.model.lanes.filter((lane) => lane.slices.length + lane.bundles.length > 0);
  for (const [style, word] of Object.entries(words)) {
    const lane = lanes.find((it) => it.style === style);
    if (lane) entries.set(word, timelineColourName(lane));
  }
  if (state.model.labels.some((label) => label.traits.includes("collective"))) {
    entries.set("collective", "series-2");
  }
  const gaps = lanes.filter((lane) => lane.style === "gap");
  for (const lane of gaps.sort((one, other) => one.level - other.level)) {
    entries.set(`idle: ${timelineWords(state, lane).label}`, timelineColourName(lane));
  }
  const items = [...entries].map(([text, colour]) => {
    const style = `background: var(--${colour})`;
    return element("li", {}, element("span", { class: "timeline-swatch", style }), text);
  });
  return element("ul", { class: "timeline-legend" }, ...items);
}

function timelineHelp() {
  const ways = [
    [
      "Mouse",
      "Click to select, and double-click to zoom to it. Drag to pan. Hold Ctrl and turn the wheel to zoom. Drag along the time axis, or with Shift, to measure a stretch and zoom to it. Click a heading to fold it.",
    ],
    [
      "Keys",
      "The arrows move the selection. W and S zoom, A and D pan, F zooms to the selection, G selects the longest gap in view, and 0 shows all. Enter folds a heading, and Escape clears the selection.",
    ],
    ["Touch", "Tap to select, drag to pan, and pinch to zoom."],
    [
      "Bars",
      "Where events are too small to tell apart, the height of a bar shows how much of the time they fill.",
    ],
  ];
  const entries = ways.flatMap(([term, text]) => [
    element("dt", {}, term),
    element("dd", {}, text),
  ]);
  return element(
    "details",
    { class: "timeline-help" },
    element("summary", {}, "How to use the timeline"),
    element("dl", {}, ...entries),
  );
}

/** Says which stretch is shown, and in what detail. @param {TimelineState} state @returns {Child[]} */
function describeTimelineView({ model, viewport }) {
  const stepNs = viewport.lengthNs / 100;
  const [from, to] = [viewport.begin, viewport.end].map((it) =>
    timelineMoment(it, stepNs, viewport.end),
  );
  /** @type {Child[]} */
  const parts = [`Showing ${time(Math.round(viewport.lengthNs))}, from ${from} to ${to}. `];
  const isInWindow = model.windows.some(
    (it) => it.begin <= viewport.begin && it.end >= viewport.end,
  );
  if (model.shortestNs > 0 && isInWindow) {
    parts.push("This stretch is in full detail, but most of this long run is coarser.");
  } else if (model.shortestNs > 0) {
    const exception =
      model.windows.length > 0 ? ", except in the stretches marked green above" : "";
    const options = `--from ${Math.floor(viewport.begin)}ns --to ${Math.ceil(viewport.end)}ns`;
    parts.push(
      element("strong", {}, "Coarser detail: "),
      `this run is long, so events under ${time(model.shortestNs)} are merged${exception}. For more of them, `,
      ...(viewport.isWhole
        ? [
            "make the page of a shorter stretch with ",
            element("code", {}, "--from"),
            " and ",
            element("code", {}, "--to"),
          ]
        : ["make the page again with ", element("code", {}, options)]),
      ".",
    );
  }
  if (model.eventsWithoutLane > 0) {
    const events = counted(model.eventsWithoutLane, "event is", "events are");
    parts.push(
      ` There are too many threads and queues, so ${events} left out. Choose some with --rank or --pid.`,
    );
  }
  return parts;
}
