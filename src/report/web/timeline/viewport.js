// Maps times to pixels, and tells how the time axis is labelled.
/* exported TimelineViewport, timelineMoment */

/**
 * A moment on the axis, with as many digits as tell it from one that is `stepNs` later.
 * @param {number} ns @param {number} stepNs @param {number} largestNs decides the unit
 */
function timelineMoment(ns, stepNs, largestNs = Math.abs(ns)) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(largestNs, 1)) / 3));
  const digits = Math.max(0, 3 * power - Math.floor(Math.log10(Math.max(stepNs, 1))));
  return (ns / 1000 ** power).toFixed(digits) + ["ns", "µs", "ms", "s"][power];
}

class TimelineViewport {
  /** @param {TimelineStretch} extent the whole run */
  constructor(extent) {
    this.extent = extent;
    this.begin = extent.begin;
    this.end = extent.end;
    /** The pixels that the titles of the rows take, and those that are left for the events. */
    this.left = 0;
    this.width = 1;
  }

  get lengthNs() {
    return this.end - this.begin;
  }

  get isWhole() {
    return this.begin <= this.extent.begin && this.end >= this.extent.end;
  }

  /** @param {number} time */
  xOf(time) {
    return this.left + ((time - this.begin) / this.lengthNs) * this.width;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.begin + ((x - this.left) / this.width) * this.lengthNs;
  }

  /** Shows a stretch, or the nearest that lies within the run.
   * @param {number} begin @param {number} end */
  set(begin, end) {
    const { extent } = this;
    const isSound = Number.isFinite(begin) && Number.isFinite(end) && end > begin;
    const lengthNs = this.possibleLength(isSound ? end - begin : Infinity);
    this.begin = Math.max(extent.begin, Math.min(isSound ? begin : 0, extent.end - lengthNs));
    this.end = this.begin + lengthNs;
  }

  /** @param {number} lengthNs */
  possibleLength(lengthNs) {
    const shortestNs = 20;
    return Math.min(Math.max(lengthNs, shortestNs), this.extent.end - this.extent.begin);
  }

  /** A factor above 1 zooms in. @param {number} factor @param {number} anchor stays in place */
  zoom(factor, anchor = (this.begin + this.end) / 2) {
    const lengthNs = this.possibleLength(this.lengthNs / factor);
    const begin = anchor - ((anchor - this.begin) / this.lengthNs) * lengthNs;
    this.set(begin, begin + lengthNs);
  }

  /** @param {number} pixels */
  pan(pixels) {
    const shiftNs = (pixels / this.width) * this.lengthNs;
    this.set(this.begin + shiftNs, this.end + shiftNs);
  }

  /** @param {number} time */
  centreOn(time) {
    this.set(time - this.lengthNs / 2, time + this.lengthNs / 2);
  }

  /** Round moments, far enough apart for their texts. @param {number} characterWidth */
  ticks(characterWidth) {
    let stepNs = 1;
    const textOf = (/** @type {number} */ time) => timelineMoment(time, stepNs, this.end);
    const neededPixels = () => Math.max(64, (textOf(this.end).length + 3) * characterWidth);
    for (let round = 0; (stepNs / this.lengthNs) * this.width < neededPixels(); round++) {
      stepNs *= [2, 2.5, 2][round % 3];
    }
    const ticks = [];
    for (let time = Math.ceil(this.begin / stepNs) * stepNs; time <= this.end; time += stepNs) {
      ticks.push({ x: this.xOf(time), text: textOf(time) });
    }
    return ticks;
  }
}
