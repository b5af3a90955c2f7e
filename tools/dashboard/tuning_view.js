// The view of one tuning run: its spread of times, each parameter's effect, its progress, and why candidates fell.

const runName = (run) => `${memberName(run)} ${run.problem ?? ""}`.trim();
const runKey = (run) => `${runName(run)} on ${placeOf(run)}${run.code ? `, code ${run.code.slice(0, 6)}` : ""}`;
const runLink = (run) => link({ view: "tuning", kernel: run.kernel, item: runKey(run) }, runName(run));

function spreadCard(run) {
  const datasets = [{ data: run.histogram.map(([, count]) => count), backgroundColor: colour("accent"), barPercentage: 1, categoryPercentage: 0.9 }];
  return card("Spread of times", chart("How many configs took each time", "bar", { labels: run.histogram.map(([from]) => time(from)), datasets },
    { x: axis("time, on a log scale", null, { grid: { display: false } }), y: axis("configs", null, { ticks: { precision: 0 } }) }, { legend: false }));
}

function progressCard(run) {
  const points = (steps) => steps.map(([x, y]) => ({ x, y }));
  const datasets = [line("this search", points([...run.progress, [run.tried, run.progress.at(-1)[1]]]), colour("accent"), { stepped: "before" })];
  if (run.default_ms) {
    datasets.push(line("the default config", points([[1, run.default_ms], [Math.max(2, run.tried), run.default_ms]]), colour("quiet"), { borderDash: [6, 4] }));
  }
  return card("Best time so far", chart("The best time by the number of configs tried", "scatter", { datasets },
    { x: logAxis("configs tried", (value) => (Number.isInteger(value) ? value.toLocaleString("en") : ""), { min: 1, max: Math.max(2, run.tried) }), y: timeAxis(datasets.flatMap((each) => each.data.map((point) => point.y))) },
    { tooltip: { label: ({ raw }) => `${time(raw.y)} after ${raw.x}` } }));
}

function effectCard({ name, values }) {
  const series = (label, column, shade) => line(label, values.map((value) => value[column]), shade, { pointRadius: 3, spanGaps: true });
  const tooltip = { label: (item) => `${item.dataset.label} of ${counted(values[item.dataIndex][3], "config")}: ${time(item.parsed.y)}` };
  return card(name, chart(`The time at each value of ${name}`, "line",
    { labels: values.map(([value]) => value), datasets: [series("best", 1, colour("accent")), series("median", 2, seriesColour(1))] },
    { x: axis("", null, { offset: true, grid: { display: false }, ticks: { maxTicksLimit: 12 } }), y: axis("", (value) => (value ? time(value) : "0"), { beginAtZero: true }) }, { tooltip }));
}

/** How much the best time differs between a parameter's values. */
function strength({ values }) {
  const best = values.map((value) => value[1]).filter(Boolean);
  return best.reduce((a, b) => Math.max(a, b), 0) / best.reduce((a, b) => Math.min(a, b), Infinity);
}

function tuningView({ tunings }, state) {
  if (tunings.length === 0) return card("Tuning runs", note("These records hold no tuning run."));
  const run = tunings.find((each) => runKey(each) === state.item) ?? tunings.at(-1);
  const keys = [...new Set([runKey(run), ...tunings.slice(-2000).map(runKey)])].sort(byText);
  const chooser = element("select", { id: "run", onchange: () => go({ ...state, item: chooser.value }) }, keys.map((key) => element("option", { value: key }, key)));
  chooser.value = runKey(run);
  const best = run.leaders[0]?.[1];
  return [
    element("form", {}, element("label", {}, "Tuning run", chooser)),
    element("div", { class: "tiles" }, tile(run.tried.toLocaleString("en"), "configs tried"),
      best && [tile(time(best), ["the fastest ", run.source !== "measured" && badge(run.source, "warn")]), tile(`${(run.median / best).toFixed(2)}×`, "over the median config")]),
    run.histogram.length > 0 && element("div", { class: "grid halves" }, spreadCard(run), run.progress.length > 0 && progressCard(run)),
    element("div", { class: "grid halves" },
      best && card("The fastest, before confirming", table([["Config", ([config]) => config, "text"], ["Time", ([, ms]) => time(ms), "number"]], run.leaders)),
      card("How candidates ended", table([
        ["Status", ({ status }) => badge(status.replace("_", " "), status === "ok" ? "good" : ["wrong_result", "crash"].includes(status) ? "bad" : "quiet")],
        ["Configs", ({ count }) => count.toLocaleString("en"), "number"],
        ["For example", ({ examples }) => examples.length > 0 && examples.slice(0, 2).map(([config, reason]) => [reason, small(config)]), "text"],
      ], run.statuses))),
    best && run.effects.length > 0 && [element("h2", {}, "Each parameter's effect, the strongest first"), cards([...run.effects].sort((a, b) => strength(b) - strength(a)), 12, effectCard)],
  ];
}
