// The page of benchmark results. Its data is what --format json writes.
/* global time, rate, count, percent, element, section, table, chart, column */
/* exported benchView */

/** One line for each value of the other axes. @param {Data[]} results @param {string} axis */
function alongAxis(results, axis) {
  const values = [...new Set(results.map((it) => it.axes[axis]))];
  const others = (/** @type {Data} */ it) =>
    Object.entries(it.axes)
      .filter(([name]) => name !== axis)
      .map((pair) => pair.join(":"))
      .join(" ");
  const series = [...new Set(results.map(others))].slice(0, 12).map((label) => {
    const points = values.map((value) =>
      results.find((it) => others(it) === label && it.axes[axis] === value),
    );
    const figures = (/** @type {string} */ key) => points.map((it) => it?.[key] ?? null);
    return {
      label: label || "median",
      y: figures("real_time"),
      low: figures("low_ns"),
      high: figures("high_ns"),
    };
  });
  return (
    values.length > 1 &&
    chart({
      title: `Median time by ${axis}, with its 95% interval`,
      x: [...values.keys()],
      ticksAtPoints: true,
      showX: (index) => values[index] ?? "",
      showY: time,
      series,
    })
  );
}

/** @param {unknown} _ @param {Data} it */
function throughput(_, it) {
  if (it.flops_per_second) return rate(it.flops_per_second, "FLOP/s");
  return it.bytes_per_second ? rate(it.bytes_per_second, "B/s") : rate(it.items_per_second, "/s");
}

/** What the search of one problem has found. @param {Data} outcome */
function outcomeSection(outcome) {
  const lines = [
    outcome.winner ? `${outcome.winner}, ${time(outcome.median_ns)}` : "No variant was measured.",
    outcome.ties.length > 0 && `Tied: ${outcome.ties.join(", ")}`,
    outcome.winner && outcome.reference && `Checked against ${outcome.reference}`,
    outcome.options && `Defines: ${outcome.options}`,
  ];
  /** @type {string[]} */
  const notes = outcome.notes;
  return section(
    "Fastest",
    ...lines.filter(Boolean).map((text) => element("p", {}, text)),
    ...notes.map((text) => element("p", { class: "warning" }, text)),
  );
}

/** @param {Data} data @returns {Child[]} */
function benchView(data) {
  /** @type {Data[]} */
  const all = data.benchmarks;
  const devices = [...new Set(all.map((it) => it.device).filter(Boolean))].join(", ");
  const families = [...new Set(all.map((it) => it.family))].map((family) => {
    const results = all.filter((it) => it.family === family);
    const calls = results.filter((it) => it.kernel == null && it.real_time != null);
    const remarks = results.flatMap((it) =>
      [it.error_message, it.skip_message, ...(it.notes ?? [])]
        .filter(Boolean)
        .map((text) => `${it.name}: ${text}`),
    );
    return section(
      family,
      element(
        "div",
        { class: "grid" },
        ...Object.keys(calls[0]?.axes ?? {}).map((axis) => alongAxis(calls, axis)),
      ),
      table(
        [
          column("Benchmark", "name"),
          column("Median", "real_time", time),
          column("95% interval", "low_ns", (low, it) => `${time(low)} to ${time(it.high_ns)}`),
          column("Mean", "mean_ns", time),
          column("Min", "min_ns", time),
          column("Noise", "noise", percent),
          { title: "Samples", value: (it) => it.samples_ns?.length, show: count },
          column("Host", "host_ns", time),
          column("First call", "first_call_ns", time),
          {
            title: "Throughput",
            value: (it) => it.flops_per_second ?? it.bytes_per_second ?? it.items_per_second,
            show: throughput,
          },
          column("Ended by", "stopped_by", (it) => it ?? "–"),
        ],
        results,
      ),
      ...remarks.map((text) => element("p", { class: "warning" }, text)),
    );
  });
  return [
    element(
      "header",
      {},
      element("h1", {}, "kernlap benchmarks"),
      element(
        "p",
        { class: "faint" },
        `${devices} · ${data.context.host_name} · ${data.context.date}`,
      ),
    ),
    ...(data.tuning ?? []).map(outcomeSection),
    ...families,
  ];
}
