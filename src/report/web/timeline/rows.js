// Arranges the lanes in rows, and the rows in sections that fold: host threads above devices.
/* global compareNaturally, counted, isTimelineCommand, timelineKeyOf */
/* exported TimelineLayout, TimelineList */

/** Slices in the order of time, in which those of a stretch are found quickly. */
class TimelineList {
  /** @param {TimelineSlice[]} slices */
  constructor(slices) {
    this.slices = slices.sort((one, other) => one.begin - other.begin || other.end - one.end);
    /** The latest end among the slices up to each one. */
    this.reaches = new Float64Array(slices.length);
    let reach = -Infinity;
    for (const [index, slice] of slices.entries()) {
      reach = Math.max(reach, slice.end);
      this.reaches[index] = reach;
    }
  }

  /** The index of the first slice that ends at this time or later. @param {number} time */
  firstReaching(time) {
    let low = 0;
    for (let high = this.slices.length; low < high;) {
      const middle = (low + high) >> 1;
      if (this.reaches[middle] < time) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** @param {TimelineStretch} stretch @param {(slice: TimelineSlice) => void} visit */
  visit({ begin, end }, visit) {
    const { slices } = this;
    for (let at = this.firstReaching(begin); at < slices.length && slices[at].begin <= end; at++) {
      if (slices[at].end >= begin) visit(slices[at]);
    }
  }

  /** The slices that touch a stretch. @param {TimelineStretch} stretch */
  touching(stretch) {
    /** @type {TimelineSlice[]} */
    const found = [];
    this.visit(stretch, (slice) => found.push(slice));
    return found;
  }

  /** @param {TimelineSlice} slice */
  indexOf(slice) {
    return this.slices.indexOf(slice, this.firstReaching(slice.begin));
  }
}

/**
 * @typedef {object} TimelineRow
 * @property {TimelineSection} section
 * @property {TimelineGroup | null} group none for the heading of a section
 * @property {string} title
 * @property {TimelineLane[]} lanes
 * @property {TimelineList} slices
 * @property {TimelineList} bundles
 * @property {number} top in pixels, while it is shown
 * @property {number} height
 */

/**
 * @typedef {object} TimelineSection
 * @property {number} run
 * @property {string} title
 * @property {boolean} isOpen
 * @property {TimelineRow[]} rows the first is its heading
 */

/**
 * Spreads slices that overlap over a few rows. Beyond those, they share the last.
 * @param {TimelineSlice[]} slices @param {number} mostRows
 */
function packTimelineSlices(slices, mostRows) {
  /** @type {TimelineSlice[][]} */
  const rows = [[]];
  for (const slice of new TimelineList(slices).slices) {
    const fits = (/** @type {TimelineSlice[]} */ row) => {
      const last = row.at(-1);
      // Stamps that are rounded make neighbours overlap by a little.
      const slackNs = last ? Math.min(last.end - last.begin, slice.end - slice.begin) / 4 : 0;
      return !last || last.end - slackNs <= slice.begin;
    };
    const row = rows.find(fits);
    if (row) row.push(slice);
    else if (rows.length < mostRows) rows.push([slice]);
    else rows[mostRows - 1].push(slice);
  }
  return rows;
}

/** Lanes in the order of their levels, a list for each. @param {TimelineLane[]} lanes */
function timelineLevels(lanes) {
  const levels = [...new Set(lanes.map((lane) => lane.level))].sort((one, other) => one - other);
  return levels.map((level) => lanes.filter((lane) => lane.level === level));
}

/** The tracks of a group: a title, the lanes, and the most rows. @param {TimelineGroup} group */
function timelineTracksOf(group) {
  const lanes = group.lanes.filter((lane) => lane.slices.length + lane.bundles.length > 0);
  const styled = (/** @type {string[]} */ ...styles) =>
    lanes.filter((lane) => styles.includes(lane.style));
  /** @type {[string, TimelineLane[], number][]} */
  const tracks = [];
  for (const level of timelineLevels(styled("zone"))) {
    tracks.push([tracks.length === 0 ? "zones" : "", level, 1]);
  }
  tracks.push(
    ["ranges", styled("range"), 6],
    ["marks", styled("mark"), 1],
    ["calls", styled("call", "wait", "build"), 3],
    ["samples", styled("sample"), 1],
    ["why idle", styled("gap"), 1],
  );
  const queues = timelineLevels(lanes.filter(isTimelineCommand));
  for (const queue of queues.sort((one, other) => compareNaturally(one[0].title, other[0].title))) {
    tracks.push([queue[0].title, queue, 4]);
  }
  return tracks.filter(([, itsLanes]) => itsLanes.length > 0);
}

/** Whether only samples tell of a thread. @param {TimelineGroup} group */
function isTimelineBystander(group) {
  return group.lanes.every((lane) => lane.style === "sample");
}

class TimelineLayout {
  /** @param {TimelineModel} model @param {number} rowHeight */
  constructor(model, rowHeight) {
    this.model = model;
    this.rowHeight = rowHeight;
    /** @type {TimelineSection[]} */
    this.sections = [];
    for (const run of model.runs.keys()) this.addRun(run);
    this.allRows = this.sections.flatMap((section) => section.rows);
    /** @type {TimelineRow[]} those that are not folded away */
    this.rows = [];
    this.height = 0;
    this.place();
  }

  /** Threads that never use a device or a zone, such as a driver's own, start folded. So do all
   * threads of several runs, so that their devices can be seen together.
   * @param {number} run */
  addRun(run) {
    const groups = this.model.groups.filter((group) => group.run === run);
    const threads = groups.filter((group) => group.sort === "thread");
    for (const process of new Set(threads.map((thread) => thread.process))) {
      const own = threads.filter((thread) => thread.process === process);
      const inProcess = process && `${process} · `;
      for (const thread of own.filter((it) => !isTimelineBystander(it))) {
        this.addSection(run, inProcess + thread.title, [thread], this.model.runs.length === 1);
      }
      const others = own.filter(isTimelineBystander);
      const title = counted(others.length, "thread", "threads");
      this.addSection(run, `${inProcess}${title} with only samples`, others, false);
    }
    const devices = groups.filter((group) => group.sort === "device");
    devices.sort((one, other) => compareNaturally(one.title, other.title));
    for (const device of devices) this.addSection(run, device.title, [device], true);
  }

  /** @param {number} run @param {string} title @param {TimelineGroup[]} groups @param {boolean} isOpen */
  addSection(run, title, groups, isOpen) {
    const { runs } = this.model;
    /** @type {TimelineSection} */
    const section = {
      run,
      title: runs.length > 1 ? `${runs[run]} · ${title}` : title,
      isOpen,
      rows: [],
    };
    const none = new TimelineList([]);
    const blank = { section, lanes: [], slices: none, bundles: none, top: 0 };
    section.rows.push({ ...blank, group: null, title: section.title, height: this.rowHeight + 6 });
    for (const group of groups) {
      for (const [trackTitle, lanes, mostRows] of timelineTracksOf(group)) {
        const slices = lanes.flatMap((lane) => lane.slices);
        const packed = mostRows > 1 ? packTimelineSlices(slices, mostRows) : [slices];
        for (const [index, rowSlices] of packed.entries()) {
          section.rows.push({
            ...blank,
            group,
            title: index > 0 ? "" : isTimelineBystander(group) ? group.title : trackTitle,
            lanes,
            slices: new TimelineList(rowSlices),
            bundles: index > 0 ? none : new TimelineList(lanes.flatMap((lane) => lane.bundles)),
            height: this.rowHeight + (group.sort === "device" && index === 0 ? 6 : 0),
          });
        }
      }
    }
    if (section.rows.length > 1) this.sections.push(section);
  }

  /** Call it after a section has been folded or unfolded. */
  place() {
    this.rows = this.sections.flatMap(({ isOpen, rows }) => (isOpen ? rows : [rows[0]]));
    this.height = 0;
    for (const row of this.rows) {
      row.top = this.height;
      this.height += row.height;
    }
  }

  /** @param {number} y */
  rowAt(y) {
    return this.rows.find((row) => y >= row.top && y < row.top + row.height);
  }

  /** The heading that stays in sight while the rows are scrolled to `y`. @param {number} y */
  headingAt(y) {
    return y > 0 ? this.rowAt(y + this.rowHeight)?.section.rows[0] : undefined;
  }

  /** @param {TimelineLane} lane */
  rowsOf(lane) {
    return this.allRows.filter((row) => row.lanes.includes(lane));
  }

  /** @param {TimelineSlice} slice */
  rowOf(slice) {
    return this.rowsOf(slice.lane).find(
      (row) => (slice.bundled ? row.bundles : row.slices).indexOf(slice) >= 0,
    );
  }

  /** The slices of a group that touch a stretch, without bundles.
   * @param {TimelineGroup} group @param {TimelineStretch} stretch */
  slicesOf(group, stretch) {
    const rows = this.allRows.filter((row) => row.group === group);
    return rows.flatMap((row) => row.slices.touching(stretch));
  }

  /** The slice that a key from the address stands for, if any. @param {string} key */
  find(key) {
    const [laneIndex, begin] = key.split("_").map(Number);
    const moment = { begin, end: begin };
    return this.rowsOf(this.model.lanes[laneIndex])
      .flatMap((row) => [...row.slices.touching(moment), ...row.bundles.touching(moment)])
      .find((slice) => timelineKeyOf(slice) === key);
  }
}
