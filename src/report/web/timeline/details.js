// Tells about the selected event: a gap's cause and what the host did, or a kernel's launch.
/* global bytes, count, counted, element, time */
/* global isTimelineCommand, timelineColourName, timelineGapAround, describeTimelineHost, timelineMoment, timelineName */
/* exported TimelineDetails, timelinePlace, timelineTitle, timelineWords */

/** @type {Record<string, string>} */
const timelineStyleWords = {
  zone: "Zone",
  range: "Range",
  mark: "Mark",
  call: "Call",
  wait: "Wait",
  build: "Build",
  sample: "Sample",
  kernel: "Kernel",
  transfer: "Transfer",
};

/** @type {Record<string, string>} */
const timelineTraitWords = {
  unfinished: "It had not ended when its process did, so its time is unknown.",
  failed: "It ended in an error, so it has no time on the device.",
  suspect: "The driver's stamps cannot be true, so it has no time on the device.",
  refused: "The driver refused the call.",
  blocking: "The call blocked the host until the command had ended.",
  pageable: "The host memory is pageable.",
  pinned: "The host memory is pinned.",
  replay: "The work was replayed from a graph or a command buffer.",
  hidden: "A filter or the edge of the time window leaves it out of the tables.",
  blocked: "The thread was blocked, and not running.",
  collective:
    "The kernel exchanges data with other devices, and its time includes the wait for them.",
};

/** The name and the meaning of a lane's cause. @param {TimelineState} state @param {TimelineLane} lane */
function timelineWords(state, lane) {
  return state.idleCauses[lane.title] ?? { label: lane.title.replaceAll("_", " "), meaning: "" };
}

/** A line that says what a slice is. @param {TimelineState} state @param {TimelineSlice} slice */
function timelineTitle(state, slice) {
  const { lane, label, bundled } = slice;
  const isGap = lane.style === "gap";
  const word = label.traits.includes("operator") ? "Operator" : timelineStyleWords[lane.style];
  if (bundled) {
    const one = isGap ? "gap" : word.toLowerCase();
    const cause = isGap ? `: ${timelineWords(state, lane).label}` : "";
    return `${counted(bundled.count, `short ${one}`, `short ${one}s`)}, merged${cause}`;
  }
  const lengthNs = slice.end - slice.begin;
  if (isGap) return `Idle for ${time(lengthNs)}: ${timelineWords(state, lane).label}`;
  const hasNoEnd = label.traits.includes("unfinished") && !label.call;
  const length = lane.style === "mark" || hasNoEnd ? "" : `, ${time(lengthNs)}`;
  return `${word} ${timelineName(slice)}${length}`;
}

/** "load (train.py:41)". @param {TimelineLink} frame */
function timelinePlace({ name, location }) {
  return location ? `${name} (${location.slice(location.lastIndexOf("/") + 1)})` : name;
}

/** The links from the innermost to the outermost. @param {TimelineLink | null} link */
function timelineChain(link) {
  const links = [];
  for (; link; link = link.outer) links.push(link);
  return links;
}

/** @typedef {[string, ...Child[]]} TimelineFact a term, and what is known of it */

/** Facts of which nothing is known are left out. @param {TimelineFact[]} facts */
function timelineFacts(facts) {
  const list = element("dl");
  for (const [term, ...parts] of facts.filter((fact) => fact[1])) {
    list.append(element("dt", {}, term), element("dd", {}, ...parts));
  }
  return list;
}

class TimelineDetails {
  /**
   * @param {TimelineState} state
   * @param {{goTo: (slice: TimelineSlice) => void, onOpenKernel: (name: string) => void}} actions
   */
  constructor(state, actions) {
    this.state = state;
    this.actions = actions;
  }

  /** @param {TimelineSlice} slice @returns {Child[]} */
  of(slice) {
    const colour = `background: var(--${timelineColourName(slice.lane)})`;
    const swatch = element("span", { class: "timeline-swatch", style: colour });
    const title = element("h3", {}, swatch, timelineTitle(this.state, slice));
    if (slice.bundled) return [title, this.ofBundle(slice, slice.bundled)];
    if (slice.lane.style === "gap") return [title, ...this.ofGap(slice)];
    const traits = slice.label.traits.map((trait) => timelineTraitWords[trait]).filter(Boolean);
    return [title, traits.length > 0 && element("p", {}, traits.join(" ")), this.ofEvent(slice)];
  }

  /** @param {string} text @param {() => void} act */
  button(text, act) {
    const button = element("button", { class: "timeline-link", type: "button" }, text);
    button.addEventListener("click", act);
    return button;
  }

  /** A button that selects another slice. @param {TimelineSlice} slice */
  link(slice, text = timelineName(slice)) {
    return this.button(text, () => this.actions.goTo(slice));
  }

  /** @param {TimelineGroup} group */
  titleOf(group) {
    const { runs } = this.state.model;
    return [runs.length > 1 && runs[group.run], group.process, group.title]
      .filter(Boolean)
      .join(", ");
  }

  /** @param {TimelineSlice} slice @returns {TimelineFact[]} */
  placeAndTime({ begin, end, lane }) {
    const queue = isTimelineCommand(lane) ? `, ${lane.title}` : "";
    return [
      ["Begins at", timelineMoment(begin, Math.min(Math.max(end - begin, 100), begin || 1) / 100)],
      ["On", this.titleOf(lane.group) + queue],
    ];
  }

  /** @param {TimelineSlice} slice @param {{count: number, totalNs: number}} bundled */
  ofBundle(slice, bundled) {
    const isGap = slice.lane.style === "gap";
    return timelineFacts([
      ["Cause", isGap && timelineWords(this.state, slice.lane).meaning],
      ["Together", `${time(bundled.totalNs)} within ${time(slice.end - slice.begin)}`],
      ["Each", `${time(Math.round(bundled.totalNs / bundled.count))} on average`],
      ["The longest", !isGap && timelineName(slice)],
      ...this.placeAndTime(slice),
    ]);
  }

  /** @param {TimelineSlice} slice */
  ofEvent(slice) {
    const { label, lane, call, commands = [] } = slice;
    const isCommand = isTimelineCommand(lane);
    const isKernel = lane.style === "kernel" && !label.traits.includes("hidden");
    const isUntimedLaunch =
      (lane.style === "call" || lane.style === "wait") &&
      commands.length === 0 &&
      label.call &&
      label.call !== label.name;
    const mostCommands = 5;
    const enqueued = commands
      .slice(0, mostCommands)
      .flatMap((it) => [", ", this.link(it)])
      .slice(1);
    if (commands.length > mostCommands) {
      enqueued.push(` and ${count(commands.length - mostCommands)} more`);
    }
    const zones = timelineChain(label.zone).reverse();
    const origin = timelineFacts([
      ["Launched by", ...(isCommand ? this.launchOf(slice, call) : [])],
      ["Enqueued", ...enqueued],
      ["For", Boolean(isUntimedLaunch) && label.shortName],
      [lane.style === "sample" ? "In" : "Call site", ...this.callSiteOf(slice)],
      ["Blocked in", lane.style === "sample" && label.traits.includes("blocked") && label.name],
      ["Inside", zones.map((zone) => zone.name).join(" › ")],
    ]);
    const figures = timelineFacts([
      [lane.style === "zone" ? "Shapes" : "Work size", label.size],
      ["Moves", label.bytes > 0 && bytes(label.bytes)],
      ...this.placeAndTime(slice),
      [
        "Statistics",
        isKernel &&
          this.button("All launches of this kernel", () => this.actions.onOpenKernel(label.name)),
      ],
    ]);
    return element("div", { class: "timeline-columns" }, origin.hasChildNodes() && origin, figures);
  }

  /** @param {TimelineSlice} command @param {TimelineSlice | undefined} call @returns {Child[]} */
  launchOf(command, call) {
    if (!call) return ["The trace does not hold its call."];
    const leadNs = command.begin - call.begin;
    return [
      this.state.layout.rowOf(call) ? this.link(call) : timelineName(call),
      ` on ${call.lane.group.title}. The call took ${time(call.end - call.begin)}`,
      leadNs >= 0 ? `, and began ${time(leadNs)} before the ${command.lane.style}.` : ".",
    ];
  }

  /** Stacks are usually taken for only some calls. @param {TimelineSlice} slice @returns {Child[]} */
  callSiteOf({ label, lane }) {
    if (label.callSite) {
      const frames = timelineChain(label.stack).map(({ name, location, isLibrary }) =>
        element("li", { class: isLibrary ? "faint" : "" }, `${name} ${location}`),
      );
      const summary = element(
        "summary",
        {},
        `Call stack (${counted(frames.length, "frame", "frames")})`,
      );
      return [
        element("code", {}, timelinePlace(label.callSite)),
        element("details", {}, summary, element("ol", {}, ...frames)),
      ];
    }
    if (["zone", "range", "mark", "sample"].includes(lane.style)) return [];
    const namesakes = this.state.model.labels.filter(
      (it) => it.name === label.name && it.call === label.call,
    );
    const places = [
      ...new Set(namesakes.flatMap((it) => (it.callSite ? timelinePlace(it.callSite) : []))),
    ];
    if (places.length === 0)
      return isTimelineCommand(lane) ? ["The trace holds no call stack for it."] : [];
    const mostPlaces = 3;
    return [
      "No stack was taken for this one. Others of its name came from ",
      element("code", {}, places.slice(0, mostPlaces).join(", ")),
      places.length > mostPlaces ? " and elsewhere." : ".",
    ];
  }

  /** @param {TimelineSlice} piece @returns {Child[]} */
  ofGap(piece) {
    const { state } = this;
    const { pieces, previous, next } = timelineGapAround(state.layout, piece);
    const mostPieces = 6;
    const parts = pieces.slice(0, mostPieces).flatMap((it, index) => {
      const text = `${time(it.end - it.begin)} ${timelineWords(state, it.lane).label}`;
      return [index > 0 && ", ", it === piece ? text : this.link(it, text)];
    });
    const wholeNs = pieces[pieces.length - 1].end - pieces[0].begin;
    const facts = timelineFacts([
      [
        "Whole gap",
        pieces.length > 1 && `${time(wholeNs)}: `,
        ...parts,
        pieces.length > mostPieces && " and more",
      ],
      ["After", previous ? this.link(previous) : null],
      ["Until", next ? this.link(next) : null],
      ...this.placeAndTime(piece),
    ]);
    const thread = (next ?? previous)?.call?.lane.group;
    return [
      element("p", {}, timelineWords(state, piece.lane).meaning),
      element(
        "div",
        { class: "timeline-columns" },
        describeTimelineHost(this, piece, thread, Boolean(next)),
        facts,
      ),
    ];
  }
}
