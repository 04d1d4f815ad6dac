// The colours of the timeline and the flame graph, from those of the page.
/* exported TimelinePalette, timelineColourName */

/** The host's own work is pale, so that the device's work and its gaps stand out. */
const timelinePaleStyles = ["zone", "range", "sample", "call"];

/** A number that is the same for equal names. @param {string} name */
function timelineHash(name) {
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = (Math.imul(hash, 31) + name.charCodeAt(at)) | 0;
  return (Math.imul(hash, 0x9e3779b1) >>> 16) & 0xffff;
}

/** The variable in colours.css for the events of a lane. @param {TimelineLane} lane */
function timelineColourName({ style, title }) {
  /** @type {Record<string, string>} */
  const names = {
    kernel: "kernels",
    transfer: "transfers",
    build: "builds",
    wait: "caution",
    gap: `idle-${title}`,
    zone: "series-5",
    range: "series-5",
    sample: "series-3",
  };
  return names[style] ?? "faint";
}

/** @typedef {{fill: string, ink: string}} TimelinePaint */

/** It holds the colours of the light or the dark scheme, whichever is in force when it is made. */
class TimelinePalette {
  constructor() {
    this.style = getComputedStyle(document.body);
    /** @type {Map<string, TimelinePaint>} */
    this.paints = new Map();
  }

  /** @param {string} name */
  colour(name) {
    return this.paint(name, 1).fill;
  }

  /**
   * A colour that is thinned with that of the paper, and the ink that is legible on it.
   * @param {string} name @param {number} strength
   * @returns {TimelinePaint}
   */
  paint(name, strength) {
    const key = `${name} ${strength}`;
    let paint = this.paints.get(key);
    if (!paint) {
      const paper = this.channelsOf("paper");
      const [red, green, blue] = this.channelsOf(name).map((channel, index) =>
        Math.round(strength * channel + (1 - strength) * paper[index]),
      );
      const isLight = 0.299 * red + 0.587 * green + 0.114 * blue > 125;
      paint = { fill: `rgb(${red},${green},${blue})`, ink: isLight ? "#0b0d10" : "#ffffff" };
      this.paints.set(key, paint);
    }
    return paint;
  }

  /** @param {string} name */
  channelsOf(name) {
    const digits = this.style.getPropertyValue(`--${name}`).trim();
    return [1, 3, 5].map((at) => parseInt(digits.slice(at, at + 2), 16));
  }

  /**
   * Colour tells the sort of an event. Its strength only tells neighbours of different names apart.
   * @param {TimelineSlice} slice @param {string} name
   */
  paintOf({ lane, label }, name) {
    const colour = timelineColourName(lane);
    if (label.traits.includes("hidden")) return this.paint("idle", 1);
    if (label.traits.includes("blocked")) return this.paint("faint", 0.3);
    if (lane.style === "kernel" && label.traits.includes("collective")) {
      return this.paint("series-2", 0.8);
    }
    const shade = timelineHash(name) % 4;
    if (lane.style === "kernel") return this.paint(colour, 1 - 0.13 * shade);
    return this.paint(colour, timelinePaleStyles.includes(lane.style) ? 0.25 + 0.1 * shade : 1);
  }

  /** For events that are too small to tell apart. @param {TimelineLane} lane */
  fillOfLane(lane) {
    const strength = timelinePaleStyles.includes(lane.style) ? 0.6 : 1;
    return this.paint(timelineColourName(lane), strength).fill;
  }
}
