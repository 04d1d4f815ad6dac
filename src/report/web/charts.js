// Charts, drawn with uPlot when they first get a width, and again when that or the theme changes.
/* global uPlot, element */
/* exported chart */

/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {number[]} x
 * @property {(value: number) => string} showX
 * @property {(value: number) => string} showY
 * @property {{label: string, y: (number | null)[], low?: (number | null)[], high?: (number | null)[]}[]} series
 * @property {boolean} [bars]
 * @property {boolean} [ticksAtPoints]
 * @property {number} [most]
 */

/** @param {Chart} spec @param {number} width @returns {[uPlot.Options, uPlot.AlignedData]} */
function plotOf(spec, width) {
  const style = getComputedStyle(document.documentElement);
  const colour = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`).trim();
  const axis = {
    stroke: colour("faint"),
    grid: { stroke: colour("line"), width: 1 },
    ticks: { show: false },
  };
  const shown =
    (/** @type {Chart["showX"]} */ show) =>
    (/** @type {unknown} */ _, /** @type {number | null} */ value) =>
      value == null ? "–" : show(value);
  /** @type {uPlot.Series[]} */
  const series = [{ label: "at", value: shown(spec.showX) }];
  /** @type {uPlot.Band[]} */
  const bands = [];
  const data = [spec.x, ...spec.series.map((it) => it.y)];
  for (const [index, it] of spec.series.entries()) {
    const stroke = colour(`series-${index % 6}`);
    const bars = {
      fill: stroke,
      width: 0,
      points: { show: false },
      paths: uPlot.paths.bars?.({ size: [0.92, 80] }),
    };
    series.push({
      label: it.label,
      stroke,
      width: 2,
      value: shown(spec.showY),
      ...(spec.bars ? bars : {}),
    });
  }
  for (const [index, it] of spec.series.entries()) {
    if (!it.low || !it.high) continue;
    bands.push({
      series: [series.length, series.length + 1],
      fill: `${colour(`series-${index % 6}`)}44`,
    });
    series.push(
      ...[0, 1].map(() => ({ class: "band", stroke: "transparent", points: { show: false } })),
    );
    data.push(it.high, it.low);
  }
  const pad = (spec.x.length > 1 ? spec.x[1] - spec.x[0] : 1) / 2;
  const stride = Math.ceil((spec.x.length * 70) / width);
  const splits = spec.ticksAtPoints
    ? { splits: spec.x.filter((_, index) => index % stride === 0) }
    : {};
  return [
    {
      width,
      height: 190,
      series,
      bands,
      cursor: { drag: { x: false, y: false } },
      scales: {
        x: { time: false, range: [spec.x[0] - pad, spec.x[spec.x.length - 1] + pad] },
        y: { range: (_plot, _least, most) => [0, spec.most ?? (most * 1.08 || 1)] },
      },
      axes: [
        { ...axis, ...splits, size: 28, space: 80, values: (_, ticks) => ticks.map(spec.showX) },
        { ...axis, size: 66, values: (_, ticks) => ticks.map(spec.showY) },
      ],
    },
    /** @type {uPlot.AlignedData} */ (data),
  ];
}

/** @param {Chart} spec */
function chart(spec) {
  const holder = element("div", { role: "img", "aria-label": spec.title });
  /** @type {uPlot | undefined} */
  let plot;
  const draw = () => {
    plot?.destroy();
    plot = holder.clientWidth ? new uPlot(...plotOf(spec, holder.clientWidth), holder) : undefined;
  };
  new ResizeObserver(
    () => plot?.width !== holder.clientWidth && requestAnimationFrame(draw),
  ).observe(holder);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  return element("figure", {}, element("figcaption", {}, spec.title), holder);
}
