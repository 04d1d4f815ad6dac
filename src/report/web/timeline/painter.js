// Draws the rows, the time axis and the selection onto the canvas.
/* global counted, time, timelineCoverage, timelineColourName, timelineName, timelineWords */
/* exported TimelinePainter, timelineAxisHeight */

const timelineAxisHeight = 24;

class TimelinePainter {
  /** @param {CanvasRenderingContext2D} context @param {TimelineState} state @param {number} height */
  constructor(context, state, height) {
    this.context = context;
    this.state = state;
    this.viewport = state.viewport;
    this.palette = state.palette;
    this.right = state.viewport.left + state.viewport.width;
    this.height = height;
    this.characterWidth = context.measureText("0").width;
  }

  draw() {
    const { context, state, viewport } = this;
    const ticks = viewport.ticks(this.characterWidth);
    const rows = state.layout.rows.filter(
      (row) => this.topOf(row) + row.height > timelineAxisHeight && this.topOf(row) < this.height,
    );
    for (const { x } of ticks) this.fill("line", Math.round(x), 0, 1, this.height);
    for (const row of rows) {
      if (row.group) this.drawEvents(row);
    }
    this.drawUnrecorded(rows);
    if (state.selected) this.drawSelection(state.selected);
    this.fill("paper", 0, 0, viewport.left, this.height);
    this.fill("line", viewport.left - 1, 0, 1, this.height);
    for (const row of rows) this.drawTitle(row);
    const heading = state.layout.headingAt(state.scrollTop);
    if (heading) this.drawTitle(heading, timelineAxisHeight);
    if (state.selected) this.drawLaunches(state.selected);
    this.drawAxis(ticks);
    if (state.marked) {
      context.globalAlpha = 0.2;
      const [from, to] = this.pixelsOf(state.marked);
      this.fill("accent", from, 0, to - from, this.height);
      context.globalAlpha = 1;
      const text = time(state.marked.end - state.marked.begin);
      this.fill("accent", from, 0, context.measureText(text).width + 8, timelineAxisHeight);
      this.write(
        text,
        this.palette.paint("accent", 1).ink,
        from,
        this.right,
        timelineAxisHeight / 2,
      );
    }
  }

  /** @param {TimelineRow} row */
  topOf(row) {
    return row.top - this.state.scrollTop + timelineAxisHeight;
  }

  /** The left and the right edge, which lie at most a little outside the view.
   * @param {TimelineStretch} stretch */
  pixelsOf({ begin, end }) {
    const { viewport } = this;
    return [begin, end].map((it) =>
      Math.min(Math.max(viewport.xOf(it), viewport.left - 3), this.right + 3),
    );
  }

  /** @param {string} colour @param {[number, number, number, number]} box */
  fill(colour, ...box) {
    this.context.fillStyle = this.palette.colour(colour);
    this.context.fillRect(...box);
  }

  /** Writes as much of a text as fits between two edges.
   * @param {string} text @param {string} ink @param {number} from @param {number} to @param {number} y */
  write(text, ink, from, to, y) {
    const { context } = this;
    const room = to - from - 7;
    if (room < 2.5 * this.characterWidth) return;
    let shown = text.slice(0, Math.ceil(room / 3));
    for (let width; (width = context.measureText(shown).width) > room;) {
      const kept = Math.min(Math.floor((shown.length * room) / width), shown.length - 1) - 1;
      shown = `${text.slice(0, Math.max(kept, 0))}…`;
    }
    context.fillStyle = ink;
    context.fillText(shown, from + 4, y + 0.5);
  }

  /** @param {TimelineRow} row */
  drawEvents(row) {
    const { state, viewport } = this;
    const top = this.topOf(row) + 1;
    const height = row.height - 2;
    // Samples of one function in a row read best as one bar, however short each is.
    const isSamples = row.lanes[0].style === "sample";
    const { shares, wide } = timelineCoverage(
      row,
      viewport,
      state.model.windows,
      isSamples ? 0 : 2,
    );
    this.drawCoverage(row, shares, top, height);
    for (let at = 0; at < wide.length; at++) {
      const slice = wide[at];
      const name =
        slice.lane.style === "gap" ? timelineWords(state, slice.lane).label : timelineName(slice);
      let { end } = slice;
      while (isSamples && wide[at + 1]?.begin <= end && timelineName(wide[at + 1]) === name) {
        end = wide[++at].end;
      }
      const [from, to] = this.pixelsOf({ begin: slice.begin, end });
      const paint = this.palette.paintOf(slice, name);
      this.context.fillStyle = paint.fill;
      this.context.fillRect(from, top, to - from - (to - from > 4 ? 0.75 : 0), height);
      this.write(name, paint.ink, Math.max(from, viewport.left), to, top + height / 2);
    }
    row.bundles.visit(viewport, (bundle) => this.nameBundle(row, bundle, top + height / 2));
  }

  /** A column is as high as its events fill it, with the lanes on top of each other.
   * @param {TimelineRow} row @param {Float32Array[]} shares @param {number} top @param {number} height */
  drawCoverage(row, shares, top, height) {
    const { context, viewport } = this;
    const totals = new Float32Array(shares[0].length);
    for (const columns of shares) columns.forEach((share, column) => (totals[column] += share));
    const filled = new Float32Array(totals.length);
    // Nearly every command has a tiny gap before it, and those must not look like more.
    const leastShare = row.lanes[0].style === "gap" ? 0.05 : 0.2;
    for (const [index, columns] of shares.entries()) {
      context.fillStyle = this.palette.fillOfLane(row.lanes[index]);
      columns.forEach((share, column) => {
        if (share === 0) return;
        const total = totals[column];
        const pixels = (share / total) * Math.min(Math.max(total, leastShare), 1) * height;
        filled[column] += pixels;
        context.fillRect(viewport.left + column, top + height - filled[column], 1, pixels);
      });
    }
  }

  /** Says how many events a wide bundle stands for.
   * @param {TimelineRow} row @param {TimelineSlice} bundle @param {number} y */
  nameBundle(row, bundle, y) {
    const { viewport } = this;
    const leastPixels = 120;
    if (viewport.xOf(bundle.end) - viewport.xOf(bundle.begin) < leastPixels) return;
    const middle = (bundle.begin + bundle.end) / 2;
    const together = row.bundles.touching({ begin: middle, end: middle });
    const isCut = this.state.model.windows.some(
      (it) => it.begin < bundle.end && it.end > bundle.begin,
    );
    const [from, to] = this.pixelsOf(bundle);
    if (together[0] !== bundle || isCut || to - from < leastPixels) return;
    const events = together.reduce((sum, it) => sum + (it.bundled?.count ?? 0), 0);
    const text = `${counted(events, "event", "events")}, merged`;
    const left = Math.max(from, this.viewport.left) + 2;
    this.fill(
      "paper",
      left,
      y - 7,
      Math.min(this.context.measureText(text).width + 8, to - left),
      14,
    );
    this.write(text, this.palette.colour("ink"), left, to, y);
  }

  /** @param {TimelineRow[]} rows */
  drawUnrecorded(rows) {
    for (const lane of this.state.model.lanes.filter((it) => it.style === "unrecorded")) {
      const own = rows.filter((row) => row.section.run === lane.group.run);
      if (own.length === 0) continue;
      const last = own[own.length - 1];
      const [top, bottom] = [this.topOf(own[0]), this.topOf(last) + last.height];
      for (const stretch of lane.slices) {
        const [from, to] = this.pixelsOf(stretch);
        this.fill("line", from, top, to - from, bottom - top);
        const y = this.topOf(last) + last.height / 2;
        this.write(
          "not recorded",
          this.palette.colour("ink"),
          Math.max(from, this.viewport.left),
          to,
          y,
        );
      }
    }
  }

  /** @param {TimelineRow} row */
  drawTitle(row, top = this.topOf(row)) {
    const { context, palette } = this;
    const middle = top + row.height / 2;
    const isCurrent = row === this.state.row;
    if (row.group) {
      this.write(
        row.title,
        palette.colour(isCurrent ? "ink" : "faint"),
        3,
        this.viewport.left + 2,
        middle,
      );
    } else {
      this.fill("card", 0, top, this.right, row.height);
      this.fill("line", 0, top, this.right, 1);
      context.font = "600 12px system-ui, sans-serif";
      this.write(
        `${row.section.isOpen ? "▾" : "▸"} ${row.title}`,
        palette.colour("ink"),
        3,
        this.right,
        middle,
      );
      context.font = "12px system-ui, sans-serif";
    }
    if (isCurrent) this.fill("accent", 0, top, 3, row.height);
  }

  /** @param {{x: number, text: string}[]} ticks */
  drawAxis(ticks) {
    this.fill("paper", 0, 0, this.right, timelineAxisHeight);
    this.fill("line", 0, timelineAxisHeight - 1, this.right, 1);
    for (const { x, text } of ticks) {
      this.fill("faint", Math.round(x), 5, 1, timelineAxisHeight - 5);
      if (x + this.context.measureText(text).width + 7 <= this.right) {
        this.write(text, this.palette.colour("faint"), x, this.right, timelineAxisHeight / 2);
      }
    }
  }

  /** Where a slice is drawn, unless it is folded away. @param {TimelineSlice} slice */
  boxOf(slice) {
    const row = this.state.layout.rowOf(slice);
    if (!row?.section.isOpen) return null;
    const [from, to] = this.pixelsOf(slice);
    return { from, to, top: this.topOf(row), height: row.height };
  }

  /** Outlines the slice and its partners. A gap is also marked across all rows.
   * @param {TimelineSlice} selected */
  drawSelection(selected) {
    const { context } = this;
    if (selected.lane.style === "gap") {
      const [from, to] = this.pixelsOf(selected);
      context.globalAlpha = 0.1;
      this.fill(timelineColourName(selected.lane), from, 0, to - from, this.height);
      context.globalAlpha = 1;
      for (const x of [from, to])
        this.fill(timelineColourName(selected.lane), x - 0.5, 0, 1, this.height);
    }
    context.strokeStyle = this.palette.colour("ink");
    for (const slice of new Set([selected, ...this.launchesOf(selected).flat()])) {
      const box = this.boxOf(slice);
      context.lineWidth = slice === selected ? 2 : 1;
      if (box)
        context.strokeRect(box.from, box.top + 1, Math.max(box.to - box.from, 1), box.height - 2);
    }
  }

  /** Pairs of a call and a command. @param {TimelineSlice} selected */
  launchesOf(selected) {
    const mostLines = 12;
    if (selected.call) return [[selected.call, selected]];
    const { commands = [] } = selected;
    const stride = Math.ceil(commands.length / mostLines);
    return commands.filter((_, at) => at % stride === 0).map((command) => [selected, command]);
  }

  /** Draws a line from a call to each of its commands. @param {TimelineSlice} selected */
  drawLaunches(selected) {
    const { context, viewport } = this;
    context.save();
    context.beginPath();
    context.rect(viewport.left, 0, viewport.width, this.height);
    context.clip();
    context.strokeStyle = this.palette.colour("ink");
    context.lineWidth = 1.25;
    context.beginPath();
    for (const [call, command] of this.launchesOf(selected)) {
      const [start, goal] = [this.boxOf(call), this.boxOf(command)];
      if (!start || !goal) continue;
      const [startY, goalY] = [start.top + start.height - 1, goal.top + 1];
      const bendY = (startY + goalY) / 2;
      context.moveTo(start.from, startY);
      context.bezierCurveTo(start.from, bendY, goal.from, bendY, goal.from, goalY);
    }
    context.stroke();
    context.restore();
  }
}
