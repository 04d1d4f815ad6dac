// What the timeline and its overview both need to draw events that are smaller than a pixel.
/* exported fitTimelineCanvas, timelineCoverage */

/**
 * Gives a canvas a pixel for each of the screen's, and clears it.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 */
function fitTimelineCanvas(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.height = `${height}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

/**
 * For each lane of a row, the share of each column of pixels that is filled by its bundles, and by
 * the slices that are narrower than `widePixels`. The others are returned.
 * @param {TimelineRow} row @param {TimelineViewport} viewport
 * @param {TimelineStretch[]} windows @param {number} widePixels
 */
function timelineCoverage(row, viewport, windows, widePixels) {
  const { begin, width } = viewport;
  const scale = width / viewport.lengthNs;
  const shares = row.lanes.map(() => new Float32Array(Math.ceil(width) + 1));
  /** @param {TimelineSlice} slice @param {number} density */
  const cover = (slice, density) => {
    const columns = shares[row.lanes.indexOf(slice.lane)];
    const from = Math.max((slice.begin - begin) * scale, 0);
    // Even an event of no length leaves a trace.
    const to = Math.max(Math.min((slice.end - begin) * scale, width), from + 1e-6);
    for (let column = Math.floor(from); column < to; column++) {
      columns[column] += density * (Math.min(to, column + 1) - Math.max(from, column));
    }
  };
  row.bundles.visit(viewport, (bundle) => {
    cover(bundle, (bundle.bundled?.totalNs || 1) / Math.max(bundle.end - bundle.begin, 1));
  });
  // A bundle may reach into a window, but its events all lie outside.
  for (const window of windows) {
    const [from, to] = [window.begin, window.end].map((it) => Math.max((it - begin) * scale, 0));
    for (const columns of shares) columns.fill(0, Math.round(from), Math.round(to));
  }
  /** @type {TimelineSlice[]} */
  const wide = [];
  row.slices.visit(viewport, (slice) => {
    if ((slice.end - slice.begin) * scale >= widePixels) wide.push(slice);
    else cover(slice, 1);
  });
  return { shares, wide };
}
