// The timeline: host threads above device queues, on one time axis. This file holds its state, and
// joins the parts that draw it and listen to the user.
/* global element, describeTimelineView, fitTimelineCanvas, listenToTimelineKeys, listenToTimelinePointer, nearestTimelineSlice */
/* global timelineAxisHeight, timelineGapAround, timelineHelp, timelineKeyOf, timelineLegend, timelineTitle, timelineToolbar, unpackTimeline */
/* global TimelineDetails, TimelineLayout, TimelineOverview, TimelinePainter, TimelinePalette, TimelineViewport */
/* exported createTimeline */

/** @typedef {{fromNs: number, toNs: number, selected?: string}} TimelineView */

/**
 * @typedef {object} TimelineOptions
 * @property {TimelineView | null} view none for the whole run
 * @property {(view: TimelineView) => void} onViewChange is told of the user's changes only
 * @property {(name: string) => void} onOpenKernel
 * @property {Record<string, {label: string, meaning: string}>} [idleCauses]
 */

/**
 * @typedef {object} TimelineState
 * @property {TimelineModel} model
 * @property {TimelineLayout} layout
 * @property {TimelineViewport} viewport
 * @property {TimelinePalette} palette
 * @property {Record<string, {label: string, meaning: string}>} idleCauses
 * @property {TimelineSlice | null} selected
 * @property {TimelineRow | null} row that of the selection, or where the arrow keys have come to
 * @property {TimelineStretch | null} marked while the user drags out a stretch
 * @property {number} scrollTop
 */

class Timeline {
  /** @param {HTMLElement} container @param {Data} data @param {TimelineOptions} options */
  constructor(container, data, options) {
    const model = unpackTimeline(data);
    this.options = options;
    /** @type {TimelineState} */
    this.state = {
      model,
      layout: new TimelineLayout(model, matchMedia("(pointer: coarse)").matches ? 24 : 18),
      viewport: new TimelineViewport(model.extent),
      palette: new TimelinePalette(),
      idleCauses: options.idleCauses ?? {},
      selected: null,
      row: null,
      marked: null,
      scrollTop: 0,
    };
    this.frame = 0;
    this.toldView = "";
    this.overview = new TimelineOverview(this.state, () => this.changed());
    this.details = new TimelineDetails(this.state, {
      goTo: (slice) => {
        // The button that was pressed is about to be replaced.
        this.scroller.focus({ preventScroll: true });
        this.goTo(slice);
      },
      onOpenKernel: options.onOpenKernel,
    });

    this.canvas = element("canvas", { class: "timeline-canvas" });
    this.spacer = element("div", {}, this.canvas);
    const label = "Timeline. The arrow keys select events, W and S zoom, and A and D pan.";
    const attributes = {
      class: "timeline-rows",
      tabindex: "0",
      role: "application",
      "aria-label": label,
    };
    this.scroller = element("div", attributes, this.spacer);
    this.tip = element("div", { class: "timeline-tip", hidden: "" });
    this.status = element("p", { class: "timeline-status faint" });
    this.panel = element("div", { class: "timeline-details", "aria-live": "polite" });
    const chart = element(
      "div",
      { class: "timeline-chart" },
      this.overview.canvas,
      this.scroller,
      this.tip,
    );
    container.append(
      element(
        "div",
        { class: "timeline" },
        timelineToolbar(this),
        chart,
        this.status,
        this.panel,
        timelineLegend(this.state),
        timelineHelp(),
      ),
    );
    this.listen();
  }

  listen() {
    listenToTimelinePointer(this);
    listenToTimelineKeys(this);
    this.scroller.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.drawSoon()).observe(this.scroller);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
      this.state.palette = new TimelinePalette();
      this.drawSoon();
    });
  }

  draw() {
    const { state, scroller } = this;
    this.spacer.style.height = `${state.layout.height + timelineAxisHeight}px`;
    const { clientWidth: width, clientHeight: height } = scroller;
    if (width === 0) return;
    state.viewport.left = width < 600 ? 66 : 112;
    state.viewport.width = Math.max(width - state.viewport.left, 1);
    state.scrollTop = scroller.scrollTop;
    new TimelinePainter(fitTimelineCanvas(this.canvas, width, height), state, height).draw();
    this.overview.draw();
    const status = element("p", {}, ...describeTimelineView(state));
    // Replacing an equal text would clear what the user has marked in it.
    if (status.textContent !== this.status.textContent)
      this.status.replaceChildren(...status.childNodes);
  }

  drawSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  /** @returns {TimelineView} */
  view() {
    const { viewport, selected } = this.state;
    const view = { fromNs: Math.round(viewport.begin), toNs: Math.round(viewport.end) };
    return selected ? { ...view, selected: timelineKeyOf(selected) } : view;
  }

  /** Call it after anything that the user has done. */
  changed() {
    this.drawSoon();
    const view = this.view();
    if (JSON.stringify(view) !== this.toldView) {
      this.toldView = JSON.stringify(view);
      this.hover(null);
      this.options.onViewChange(view);
    }
  }

  /** @param {TimelineView | null} view */
  show(view) {
    const { state } = this;
    state.viewport.set(view?.fromNs ?? NaN, view?.toNs ?? NaN);
    this.draw();
    this.select(state.layout.find(view?.selected ?? "") ?? null);
    const firstDevice = state.layout.rows.find((row) => row.group?.sort === "device");
    if (!state.selected && firstDevice) this.scrollTo(firstDevice);
    this.toldView = JSON.stringify(this.view());
    this.hover(null);
    this.draw();
  }

  /** @param {TimelineSlice | null} slice @param {TimelineRow | null} row */
  select(slice, row = (slice && this.state.layout.rowOf(slice)) ?? null) {
    const { state } = this;
    state.selected = slice;
    state.row = row;
    const hint =
      "Select a gap to see its cause and what the host did, or a kernel to see the call that launched it.";
    const idle = element(
      "p",
      { class: "faint" },
      row && !row.group ? `${row.title}. Enter folds and unfolds it.` : hint,
    );
    this.panel.replaceChildren(element("div", {}, ...(slice ? this.details.of(slice) : [idle])));
    const call = row?.group && slice && this.callBehind(slice);
    const topBefore = row?.section.isOpen ? row.top : null;
    for (const shown of [call && state.layout.rowOf(call), row]) {
      if (shown?.group && !shown.section.isOpen) this.fold(shown.section);
    }
    // A row that is under the pointer stays there when a thread above it unfolds.
    if (row && topBefore !== null) this.scroller.scrollTop += row.top - topBefore;
    if (row) this.scrollTo(row);
  }

  /** The call for a command, or for the one that ends a gap. @param {TimelineSlice} slice */
  callBehind(slice) {
    const isGap = slice.lane.style === "gap" && !slice.bundled;
    return (isGap ? timelineGapAround(this.state.layout, slice).next : slice)?.call;
  }

  /** Brings a row into sight, with the row below it if there is room. @param {TimelineRow} row */
  scrollTo(row) {
    const { scroller } = this;
    const room = scroller.clientHeight - timelineAxisHeight;
    if (row.top - row.height < scroller.scrollTop) {
      scroller.scrollTop = row.top - 2 * row.height;
    } else if (row.top + 2 * row.height > scroller.scrollTop + room) {
      scroller.scrollTop = row.top + 3 * row.height - room;
    }
  }

  /** @param {TimelineSection} section */
  fold(section) {
    section.isOpen = !section.isOpen;
    if (!section.isOpen && this.state.row?.section === section) this.select(null, section.rows[0]);
    this.state.layout.place();
    this.draw();
  }

  /** Selects a slice, and moves the view only as far as it takes to see it. @param {TimelineSlice} slice */
  goTo(slice) {
    const { viewport } = this.state;
    this.select(slice);
    const pixels = viewport.xOf(slice.end) - viewport.xOf(slice.begin);
    if (pixels < 3 && slice.end > slice.begin) this.zoomToSelection(10);
    else if (slice.end < viewport.begin || slice.begin > viewport.end)
      viewport.centreOn(slice.begin);
    this.changed();
  }

  /** @param {number} margin on each side, as a multiple of the selection's length */
  zoomToSelection(margin = 0.5) {
    const { selected, viewport } = this.state;
    if (!selected) return;
    const end = Math.min(selected.end, viewport.extent.end);
    const marginNs = Math.max(margin * (end - selected.begin), 50);
    viewport.set(selected.begin - marginNs, end + marginNs);
    this.changed();
  }

  /** With a gap selected, it goes on to the next shorter one. */
  selectLongestGap() {
    const { layout, viewport, selected } = this.state;
    const shownNs = (/** @type {TimelineSlice} */ gap) =>
      Math.min(gap.end, viewport.end) - Math.max(gap.begin, viewport.begin);
    const gaps = layout.allRows
      .filter((row) => row.lanes[0]?.style === "gap")
      .flatMap((row) => row.slices.touching(viewport))
      .sort((one, other) => shownNs(other) - shownNs(one));
    const gap = gaps[selected ? gaps.indexOf(selected) + 1 : 0] ?? gaps[0];
    if (gap) this.goTo(gap);
  }

  /** What lies at a point of the canvas. @param {{x: number, y: number}} point @param {number} reachPixels */
  hit({ x, y }, reachPixels) {
    const { layout, viewport, model } = this.state;
    const { scrollTop } = this.scroller;
    const below = y - timelineAxisHeight;
    const heading = layout.headingAt(scrollTop);
    if (below < 0) return {};
    const row = heading && below < heading.height ? heading : layout.rowAt(below + scrollTop);
    if (!row?.group || x < viewport.left) return { row };
    const reachNs = (reachPixels / viewport.width) * viewport.lengthNs;
    return { row, slice: nearestTimelineSlice(row, viewport.timeAt(x), reachNs, model.windows) };
  }

  /** @param {{x: number, y: number}} point @param {number} reachPixels */
  tap(point, reachPixels) {
    const { row, slice } = this.hit(point, reachPixels);
    if (row && !row.group) this.fold(row.section);
    else if (row) this.select(slice ?? null, row);
  }

  /** @param {{x: number, y: number} | null} point */
  hover(point) {
    const { tip, canvas } = this;
    const { row, slice } = point ? this.hit(point, 4) : {};
    canvas.style.cursor = slice || (row && !row.group) ? "pointer" : "";
    tip.hidden = !slice;
    if (!slice || !point) return;
    tip.textContent = timelineTitle(this.state, slice);
    const left = Math.min(point.x + 12, canvas.clientWidth - tip.offsetWidth);
    tip.style.translate = `${Math.max(left, 0)}px ${point.y + this.scroller.offsetTop + 16}px`;
  }
}

/** @param {HTMLElement} container @param {Data} data @param {TimelineOptions} options */
function createTimeline(container, data, options) {
  const timeline = new Timeline(container, data, options);
  timeline.show(options.view);
  return { show: (/** @type {TimelineView | null} */ view) => timeline.show(view) };
}
