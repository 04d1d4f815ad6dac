// Charts, drawn with uPlot when they first get a width, and again when that or the theme changes.
/* global uPlot, element */
/* exported chart, mostSeries */

/**
 * @typedef {object} Series
 * @property {string} label
 * @property {(number | null)[]} y
 * @property {string} [colour] a name from colours.css
 * @property {(number | null)[]} [low] with `high`, a band around the line
 * @property {(number | null)[]} [high]
 *
 * @typedef {object} Chart
 * @property {string} title
 * @property {number[]} x
 * @property {string} labelX
 * @property {(value: number) => string} showX
 * @property {(value: number) => string} showY
 * @property {Series[]} series
 * @property {boolean} [bars]
 * @property {boolean} [ticksAtPoints]
 * @property {string} [logLabelY] makes that axis logarithmic
 * @property {number} [most]
 */

/** So many lines can have colours of their own. */
const mostSeries = 6;

/** @param {string} name */
function chartColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {Chart} spec */
function chartSeries(spec) {
  /** @param {Chart["showX"]} show @returns {uPlot.Series["value"]} */
  const shown = (show) => (_, value) => (value == null ? "-" : show(value));
  const strokes = spec.series.map((it, index) => chartColour(it.colour ?? `series-${index}`));
  /** @type {uPlot.Series[]} */
  const series = [{ label: "at", value: shown(spec.showX) }];
  /** @type {(number | null)[][]} */
  const lines = [];
  for (const [index, { label, y }] of spec.series.entries()) {
    const stroke = strokes[index];
    const bars = spec.bars && {
      fill: stroke,
      width: 0,
      points: { show: false },
      paths: uPlot.paths.bars?.({ size: spec.x.length > 60 ? [1] : [0.9, 80] }),
    };
    series.push({ label, stroke, width: 2, value: shown(spec.showY), ...bars });
    lines.push(y);
  }
  /** @type {uPlot.Band[]} */
  const bands = [];
  for (const [index, { low, high }] of spec.series.entries()) {
    if (!low || !high) continue;
    bands.push({ series: [series.length, series.length + 1], fill: `${strokes[index]}44` });
    for (const edge of [high, low]) {
      series.push({ class: "band", stroke: "transparent", points: { show: false } });
      lines.push(edge);
    }
  }
  return { series, bands, data: /** @type {uPlot.AlignedData} */ ([spec.x, ...lines]) };
}

/** @param {Chart} spec @param {number} width @returns {uPlot.Axis[]} */
function chartAxes(spec, width) {
  const font = "12px system-ui, sans-serif";
  const axis = {
    stroke: chartColour("faint"),
    grid: { stroke: chartColour("line"), width: 1 },
    ticks: { show: false },
    font,
    labelFont: font,
    labelSize: 18,
  };
  /** @param {Chart["showX"]} show @returns {uPlot.Axis["values"]} */
  const values = (show) => (_, ticks) => ticks.map((it) => (it == null ? "" : show(it)));
  const stride = Math.ceil((spec.x.length * 64) / Math.max(64, width - 64));
  const splits = spec.ticksAtPoints && { splits: spec.x.filter((_, at) => at % stride === 0) };
  return [
    { ...axis, ...splits, label: spec.labelX, size: 24, space: 80, values: values(spec.showX) },
    { ...axis, label: spec.logLabelY, size: 62, values: values(spec.showY) },
  ];
}

/** @param {Chart} spec @param {HTMLElement} holder */
function drawChart(spec, holder) {
  const width = holder.clientWidth;
  const { series, bands, data } = chartSeries(spec);
  const margin = (spec.x.length > 1 ? spec.x[1] - spec.x[0] : 1) / 2;
  /** @type {uPlot.Scale} */
  const y = spec.logLabelY
    ? { distr: 3 }
    : { range: (_plot, _least, most) => [0, spec.most ?? (most * 1.08 || 1)] };
  return new uPlot(
    {
      width,
      height: 200,
      series,
      bands,
      cursor: { drag: { x: false, y: false } },
      scales: {
        x: { time: false, range: [spec.x[0] - margin, spec.x[spec.x.length - 1] + margin] },
        y,
      },
      axes: chartAxes(spec, width),
    },
    data,
    holder,
  );
}

/** @param {Chart} spec */
function chart(spec) {
  const holder = element("div", { role: "img", "aria-label": `${spec.title}, by ${spec.labelX}` });
  /** @type {uPlot | undefined} */
  let plot;
  const draw = () => {
    plot?.destroy();
    plot = holder.clientWidth ? drawChart(spec, holder) : undefined;
  };
  new ResizeObserver(() => {
    if ((plot?.width ?? 0) !== holder.clientWidth) requestAnimationFrame(draw);
  }).observe(holder);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  return element("figure", {}, element("figcaption", {}, spec.title), holder);
}
