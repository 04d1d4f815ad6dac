// The strip above the timeline. It shows how busy the devices are over the whole run, which part is
// in view, and which stretches of a long run have their full detail.
/* global element, fitTimelineCanvas, isTimelineCommand, timelineCoverage, TimelineViewport */
/* exported TimelineOverview */

class TimelineOverview {
  /** @param {TimelineState} state @param {() => void} onMove */
  constructor(state, onMove) {
    this.state = state;
    this.whole = new TimelineViewport(state.model.extent);
    /** @type {number[]} for each column of pixels, the share in which a device works */
    this.busyShares = [];
    this.canvas = element("canvas", { class: "timeline-overview", "aria-hidden": "true" });
    const move = (/** @type {PointerEvent} */ event) => {
      if (!this.canvas.hasPointerCapture(event.pointerId)) return;
      if (state.viewport.isWhole) state.viewport.zoom(8);
      state.viewport.centreOn(this.whole.timeAt(event.offsetX));
      onMove();
    };
    this.canvas.addEventListener("pointerdown", (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      move(event);
    });
    this.canvas.addEventListener("pointermove", move);
  }

  /** The mean over the devices. Queues that work at the same time can fill a device only once. */
  measure() {
    const { layout, model } = this.state;
    const columns = Math.ceil(this.whole.width);
    const devices = model.groups.filter((group) => group.lanes.some(isTimelineCommand));
    this.busyShares = new Array(columns).fill(0);
    for (const device of devices) {
      const sums = new Float32Array(columns);
      const rows = layout.allRows.filter((row) => row.group === device);
      for (const row of rows.filter((it) => isTimelineCommand(it.lanes[0]))) {
        for (const shares of timelineCoverage(row, this.whole, model.windows, Infinity).shares) {
          sums.forEach((sum, column) => (sums[column] = sum + shares[column]));
        }
      }
      sums.forEach((sum, column) => (this.busyShares[column] += Math.min(sum, 1) / devices.length));
    }
  }

  draw() {
    const { whole } = this;
    const { viewport, palette, model } = this.state;
    const height = 34;
    const chartHeight = 26;
    if (whole.width !== viewport.width) {
      whole.left = viewport.left;
      whole.width = viewport.width;
      this.measure();
    }
    const context = fitTimelineCanvas(this.canvas, this.canvas.clientWidth, height);
    context.fillStyle = palette.colour("faint");
    context.fillText("whole run", 7, height / 2, whole.left - 10);
    context.fillStyle = palette.colour("card");
    context.fillRect(whole.left, 0, whole.width, height);
    context.fillStyle = palette.paint("kernels", 0.6).fill;
    for (const [column, share] of this.busyShares.entries()) {
      const pixels = share > 0 ? Math.max(share * chartHeight, 1) : 0;
      context.fillRect(whole.left + column, 2 + chartHeight - pixels, 1, pixels);
    }
    /** @param {TimelineStretch} stretch */
    const place = ({ begin, end }) => {
      const from = Math.max(whole.xOf(begin), whole.left);
      const to = Math.min(whole.xOf(end), whole.left + whole.width);
      const width = Math.max(to - from, 4);
      return [Math.min(from, whole.left + whole.width - width), width];
    };
    context.fillStyle = palette.colour("good");
    for (const [from, width] of model.windows.map(place)) {
      context.fillRect(from, height - 5, width, 5);
    }
    const [from, width] = place(viewport);
    context.strokeStyle = palette.colour("ink");
    context.lineWidth = 1.5;
    context.strokeRect(from + 0.75, 0.75, width - 1.5, height - 1.5);
  }
}
