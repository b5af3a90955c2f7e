// The views of results: what needs attention, kernels by devices, history and hotspots.

const historyLink = (result) => link({ view: "history", kernel: result.kernel, device: result.device, item: result.name }, result.name);
const nameColumn = ["Result", (result) => [historyLink(result), small(placeLabel(result))], "text"];

/** [rank, label, class, sentence] for each thing about a result that someone should look at. */
function concernsOf(result) {
  const all = [];
  const moved = result.ratio ? ` (${change(result.ratio)} since the last version)` : "";
  if (result.verdict === "fail" || result.verdict === "missing") all.push([0, result.verdict, "bad", result.why + moved]);
  if (result.verdict === "inconclusive") all.push([1, "inconclusive", "warn", result.why + moved]);
  if (result.throttled) all.push([2, "throttled", "warn", `the clocks were held back: ${result.throttled}`]);
  if (result.is_baseline) return all;
  if (result.speedup < 0.95) all.push([3, "behind", "warn", `${result.speedup.toFixed(2)}× the speed of ${result.baseline}`]);
  if (result.noise_percent > 10) all.push([4, "noisy", "warn", `its samples vary by ${percent(result.noise_percent)}`]);
  return all;
}

function speedupTile(results) {
  const mean = Math.exp(results.reduce((sum, result) => sum + Math.log(result.speedup), 0) / results.length);
  const sources = [...new Set(results.map((result) => result.source))].filter((source) => source !== "measured");
  return tile(`${mean.toFixed(2)}×`, [`over ${results[0].baseline} `, small(results.length > 1 ? `mean of ${results.length} ` : ""), sources.map((source) => badge(source, "warn"))]);
}

function attentionView({ results, tunings }) {
  const rows = results.flatMap((result) => concernsOf(result).map((concern) => ({ result, concern })));
  rows.sort((a, b) => a.concern[0] - b.concern[0] || (b.result.ratio ?? 0) - (a.result.ratio ?? 0));
  const failing = rows.filter((row) => row.concern[0] === 0).length;
  // A speed-up over a library and one over the default config are different things, and have no common mean.
  const speedups = groupBy(results.filter((result) => result.speedup && !result.is_baseline), (result) => result.baseline);
  const faults = tunings.flatMap((run) => run.statuses.filter((each) => ["wrong_result", "crash"].includes(each.status)).map((each) => ({ run, ...each })));
  const gains = results.filter((result) => result.hotspot?.[1] >= 1).sort((a, b) => b.hotspot[1] - a.hotspot[1]).slice(0, 5);
  return [
    element("div", { class: "tiles" },
      tile(failing, "failing", failing ? "bad" : "good"),
      tile(rows.length - failing, "to look at", rows.length > failing ? "warn" : "good"),
      tile(results.length.toLocaleString("en"), "results"),
      [...speedups.values()].sort((a, b) => b.length - a.length).slice(0, 4).map(speedupTile)),
    card("Needs attention", rows.length === 0 ? note("Nothing. No result is slower than before, over a budget or noisy.") : stackedTable([
      ["State", ({ concern }) => badge(concern[1], concern[2])],
      ["Result", ({ result }) => nameColumn[1](result), "text"],
      ["Why", ({ concern }) => concern[3], "text"],
      ["Median", ({ result }) => time(result.median_ms), "number"],
    ], rows)),
    faults.length > 0 && card("Configs that are wrong or crash", stackedTable([
      ["Tuning run", ({ run }) => [runLink(run), small(placeLabel(run))], "text"],
      ["Fault", (fault) => `${fault.count} ${fault.status.replace("_", " ")}`],
      ["For example", (fault) => fault.examples[0].filter(Boolean).join(": "), "text"],
    ], faults)),
    gains.length > 0 && card("Most to gain", table(hotspotColumns(nameColumn), gains)),
    rows.length + faults.length + gains.length === 0 && kernelsView({ results }),
  ];
}

function speedupCell(result) {
  if (!result) return "";
  if (!result.median_ms) return badge(result.status.replace("_", " "), result.status === "pruned" ? "quiet" : "bad");
  const kind = result.speedup > 1.02 ? "good" : result.speedup < 0.98 ? "bad" : "";
  const title = [result.config, result.baseline && `over ${result.baseline}`].filter(Boolean).join(", ");
  if (!result.speedup) return element("span", { title }, time(result.median_ms));
  return element("span", { title }, element("b", { class: kind }, `${result.speedup.toFixed(2)}×`), small(time(result.median_ms)));
}

function kernelsView({ results }) {
  const families = [...groupBy(results, memberName)].sort((a, b) => byText(a[0], b[0]));
  const list = element("div", {});
  return [list, paged(list, families, 12, ([kernel, own]) => {
    const shipped = own.some((result) => !result.is_baseline) ? own.filter((result) => !result.is_baseline) : own;
    const places = [...groupBy(shipped, placeOf)];
    const baselines = [...new Set(shipped.map((result) => result.baseline).filter(Boolean))];
    const caseOf = (result) => [result.problem, !["tuned", "best"].includes(result.subject) && result.subject].filter(Boolean).join(" ");
    const rows = [...groupBy(shipped, caseOf)].sort((a, b) => byText(a[0], b[0]));
    const details = element("details", { ontoggle: () => details.children.length === 1 && details.append(...figuresTable(own)) },
      element("summary", {}, "All figures"));
    return card(kernel, baselines.length > 0 && note(`Speed-up over ${baselines.join(" or ")}, and the time of one call.`), table([
      ["Problem", ([name]) => name, "text"],
      ...places.map(([place, [first]]) => [placeLabel(first), ([, row]) => speedupCell(row.find((result) => placeOf(result) === place)), "number"]),
    ], rows, { pageSize: 40 }), details);
  })];
}

const figuresTable = (results) => table([
  nameColumn,
  ["Config", (result) => result.config, "text"],
  ["Median", (result) => [time(result.median_ms), result.statistic === "mean" && small("a mean")], "number"],
  ["p95", (result) => time(result.p95_ms), "number"],
  ["p99", (result) => time(result.p99_ms), "number"],
  ["Noise", (result) => percent(result.noise_percent), "number"],
  ["Items", (result) => rate(result.items_per_second, "/s"), "number"],
  ["Compute", (result) => rate(result.flops_per_second, "FLOP/s"), "number"],
  ["Bandwidth", (result) => rate(result.bytes_per_second, "B/s"), "number"],
], results);

function versionOf([run]) {
  const [commit, at, name] = data.runs[run];
  return commit ? commit.replace(/^([0-9a-f]{7})[0-9a-f]+/, "$1") : at ? at.slice(5, 16).replace("T", " ") : name || "imported";
}

function historyCard(result) {
  const points = result.history;
  const shade = (point) => colour(point[4] > 0 ? "bad" : point[4] < 0 ? "good" : "accent");
  const band = `${colour("accent")}28`;
  const steps = points.filter((point) => point[4] !== 0);
  const labels = points.map(versionOf);
  const datasets = [
    line("median", points.map((point) => point[1]), colour("accent"), {
      pointRadius: points.map((point) => (point[4] ? 7 : points.length > 60 ? 0 : 3)),
      pointStyle: points.map((point) => (point[4] ? "triangle" : "circle")),
      rotation: points.map((point) => (point[4] < 0 ? 180 : 0)),
      pointBackgroundColor: [colour("accent"), ...points.slice(1).map(shade)],
      pointBorderWidth: 0,
    }),
    line("", points.map((point) => point[2]), band, { borderWidth: 0, pointHoverRadius: 0 }),
    line(points.some((point) => point[3]) ? "95% interval" : "", points.map((point) => point[3]), band, { borderWidth: 0, pointHoverRadius: 0, fill: "-1" }),
  ];
  if (result.budget_ms) {
    datasets.push(line("budget", points.map(() => result.budget_ms), colour("bad"), { borderDash: [6, 4], pointStyle: "line", pointRadius: points.length > 1 ? 0 : 60 }));
  }
  const tooltip = { label: (item) => `${item.dataset.label || "95% interval"}: ${time(item.parsed.y)}`, footer: ([item]) => data.runs[points[item.dataIndex][0]][1] };
  return card(result.name,
    element("p", { class: "quiet" }, result.verdict !== "pass" && badge(result.verdict, result.verdict), placeLabel(result)),
    chart(`The time of ${result.name} by version`, "line", { labels, datasets },
      { x: categoryAxis(labels), y: timeAxis(datasets.flatMap((each) => each.data)) }, { tooltip }),
    steps.slice(-3).map((point) => badge(`${change(1 + point[4])} at ${versionOf(point)}`, point[4] > 0 ? "bad" : "good")).flatMap((each) => [each, " "]));
}

function historyView({ results }, state) {
  const rank = (result) => 8 * (result.name === state.item) + 4 * (result.verdict === "fail") + 2 * !result.is_baseline + result.history.some((point) => point[4]);
  const ranked = results.filter((result) => result.history.some((point) => point[1])).map((result) => [rank(result), result]).sort((a, b) => b[0] - a[0]);
  const shown = ranked.map(([, result]) => result);
  if (shown.every((result) => result.history.length === 1 && !result.budget_ms)) {
    return card("History", note("Each result has one point so far. Add the runs of later commits to the same records to see a history."), figuresTable(shown));
  }
  return [note("A triangle marks a step that the test of compare confirms: red is slower, and green faster."), cards(shown, 12, historyCard)];
}

const hotspotColumns = (first) => [
  first,
  ["Share of the time", (result) => meter(result.hotspot[0])],
  ["Could be saved", (result) => result.hotspot[1] > 0 && meter(result.hotspot[1], "warn")],
  ["Bound by", (result) => result.bound && badge(result.bound)],
  ["Calls", (result) => result.hotspot[2].toLocaleString("en"), "number"],
  ["Each", (result) => time(result.median_ms), "number"],
];

function hotspotsView({ results }, state) {
  const order = state.item === "gain" ? 1 : 0;
  const places = [...groupBy(results.filter((result) => result.hotspot), placeOf).values()];
  const list = element("div", {});
  return [
    element("p", { class: "quiet" }, "Shares are of all the time on one device, weighted by calls. What could be saved is the gap to the device's peaks. ",
      link({ ...state, item: order ? "" : "gain" }, order ? "Order by time" : "Order by what could be saved")),
    list,
    paged(list, places, 8, (own) => {
      const kernels = [...groupBy(own, (result) => result.kernel)].map(([kernel, all]) => [kernel, all.reduce((sum, result) => sum + result.hotspot[0], 0)]);
      return card(placeLabel(own[0]),
        kernels.length > 1 && kernels.length < own.length && note(kernels.sort((a, b) => b[1] - a[1]).slice(0, 8).map(([kernel, share]) => `${kernel} ${percent(share)}`).join(" · ")),
        table(hotspotColumns(["Result", historyLink, "text"]), own.sort((a, b) => b.hotspot[order] - a.hotspot[order]), { pageSize: 15 }));
    }),
  ];
}
