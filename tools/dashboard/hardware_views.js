// The views of how well the hardware is used: the roofline and occupancy.

function rooflineChart(results) {
  const placed = results.filter((result) => result.flops_per_byte && result.flops_per_second).slice(0, 2000);
  if (placed.length === 0) return note("A point on the roofline needs both moves_bytes() and computes_flops().");
  const { peak_bytes: bandwidth, peak_flops: compute } = placed.findLast((result) => result.peak_bytes && result.peak_flops) ?? {};
  const across = placed.map((result) => result.flops_per_byte).concat(bandwidth ? [compute / bandwidth] : []);
  const [min, max] = [Math.min(...across) / 4, Math.max(...across) * 4];
  const families = [...groupBy(placed, (result) => result.kernel)];
  const sizesOf = ({ problem }) => (problem.includes(" ") ? problem.split(" ").map((size) => size.split("=").at(-1)).join("×") : problem);
  // The colours tell up to eight kernels apart.
  const labelOf = (result) => !result.is_baseline && (families.length <= 8 && result.problem ? sizesOf(result) : result.name);
  const datasets = families.map(([kernel, own], index) => ({
    label: families.length <= 12 ? kernel : "",
    data: own.map((result) => ({ x: result.flops_per_byte, y: result.flops_per_second, name: result.name, label: labelOf(result) })),
    borderColor: seriesColour(index), backgroundColor: seriesColour(index), pointRadius: 5,
    pointStyle: own.map((result) => (result.is_baseline ? "crossRot" : "circle")), pointBorderWidth: 2,
  }));
  if (bandwidth) {
    const roof = [min, compute / bandwidth, max].map((x) => ({ x, y: Math.min(compute, x * bandwidth), name: "the roof" }));
    datasets.push(line(`roof: ${rate(bandwidth, "B/s")}, ${rate(compute, "FLOP/s")}`, roof, colour("quiet")));
  }
  const heights = datasets.flatMap((each) => each.data.map((point) => point.y));
  return [chart("The roofline", "scatter", { datasets }, {
    x: logAxis("operations for each byte", (value) => String(Number(value.toPrecision(2))), { min, max }),
    y: logAxis("", (value) => rate(value, "FLOP/s"), { min: Math.min(...heights) / 2, max: Math.max(...heights) * 2 }),
  }, { kind: "tall", paint: paintLabels, tooltip: { label: ({ raw }) => `${raw.name}: ${rate(raw.y, "FLOP/s")}` } }), note("Crosses do not ship: baselines, the default config and named configs. A point can pass the roof if its data stays in a cache, or if it uses tensor cores.")];
}

function rooflineView({ results }) {
  const places = [...groupBy(results.filter((result) => result.bytes_per_second || result.flops_per_second), placeOf).values()];
  if (places.length === 0) return card("Roofline", note("No result says how many bytes it moves or operations it computes."));
  places.sort((a, b) => b.some((result) => result.flops_per_byte) - a.some((result) => result.flops_per_byte));
  const list = element("div", {});
  return [list, paged(list, places, 4, (own) => card(placeLabel(own[0]), rooflineChart(own), table([
    ["Result", historyLink, "text"],
    ["Share of the roof", (result) => meter(result.roofline_percent)],
    ["Bandwidth", (result) => rate(result.bytes_per_second, "B/s"), "number"],
    ["Compute", (result) => rate(result.flops_per_second, "FLOP/s"), "number"],
    ["Bound by", (result) => result.bound && badge(result.bound)],
  ], own.filter((result) => !result.is_baseline), { pageSize: 15 })))];
}

function curveCard(curve, achieved) {
  const points = [[0, curve.steps[0][1]], ...curve.steps].map(([x, y]) => ({ x: x / curve.unit, y }));
  const x = curve.own[0] / curve.unit;
  const mark = (label, y, shade) => ({ label, data: [{ x, y }], backgroundColor: shade, pointRadius: 6, clip: false });
  const datasets = [mark("this kernel", curve.own[1], seriesColour(1)), line("theoretical", points, colour("accent"), { stepped: "after", clip: 2 })];
  if (achieved) datasets.unshift(mark("achieved", achieved, seriesColour(2)));
  return card("", chart(`Occupancy by ${curve.title}`, "scatter", { datasets },
    { x: axis(curve.title, (value) => Math.round(value), { min: 0, max: points.at(-1).x, ticks: { stepSize: 2 ** Math.ceil(Math.log2(points.at(-1).x / 5)) } }),
      y: axis("", percent, { min: 0, max: 100, ticks: { stepSize: 25 } }) },
    { tooltip: { label: ({ raw }) => `${Number(raw.x.toPrecision(4))}: ${percent(raw.y)}` } }));
}

function occupancyView({ results }, state) {
  const known = results.filter((result) => result.occupancy_percent || result.achieved_occupancy_percent);
  if (known.length === 0) return card("Occupancy", note("No result is of a CUDA kernel whose resources are known."));
  known.sort((a, b) => Boolean(a.is_baseline) - Boolean(b.is_baseline) || a.occupancy_percent - b.occupancy_percent);
  const keyOf = (result) => `${result.name} on ${placeOf(result)}`;
  const chosen = known.find((result) => keyOf(result) === state.item) ?? known[0];
  return [
    element("h2", {}, chosen.name, " on ", placeLabel(chosen)),
    note("Each curve varies one resource, and keeps the others. More occupancy is not always faster."),
    element("div", { class: "grid" }, (data.curves[chosen.curves] ?? []).map((curve) => curveCard(curve, chosen.achieved_occupancy_percent))),
    card("", table([
      ["Result", (result) => [link({ ...state, item: keyOf(result) }, result.name), small(placeLabel(result))], "text"],
      ["Theoretical", (result) => meter(result.occupancy_percent)],
      ["Achieved", (result) => meter(result.achieved_occupancy_percent, "warn")],
      ["Limited by", (result) => result.occupancy_percent < 100 && result.limited_by?.replace("_", " ")],
      ...["Block", "Registers", "Shared bytes"].map((title, index) => [title, (result) => result.uses?.[index].toLocaleString("en"), "number"]),
    ], known, { chosen })),
  ];
}
