// Charts in the page's theme. A chart is drawn once its canvas is in the page.

let waitingCharts = [];
let liveCharts = [];

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const seriesColour = (index) => colour("series").split(", ")[index % 8];

function chart(description, type, content, scales, { tooltip, legend = true, kind = "", paint } = {}) {
  if (!window.Chart) return note("This warptune was built without Chart.js, so it draws no charts.");
  const canvas = element("canvas", { role: "img", "aria-label": description });
  const generateLabels = (made) => Chart.defaults.plugins.legend.labels.generateLabels(made).map((item) => ({ ...item, lineWidth: 0 }));
  const labels = { boxWidth: 12, boxHeight: 8, filter: (item) => item.text, generateLabels };
  const plugins = { legend: { display: legend, position: "bottom", labels }, tooltip: { callbacks: tooltip } };
  const interaction = { mode: "nearest", intersect: false };
  waitingCharts.push([canvas, { type, data: content, options: { animation: false, maintainAspectRatio: false, interaction, scales, plugins }, plugins: paint ? [{ id: "paint", beforeDatasetsDraw: paint }] : [] }]);
  return element("div", { class: `chart ${kind}` }, canvas);
}

function axis(title, format, more = {}) {
  const ticks = { maxTicksLimit: 6, maxRotation: 0, autoSkipPadding: 14, ...(format && { callback: format }), ...more.ticks };
  return { title: { display: Boolean(title), text: title }, ...more, ticks };
}

/** It spans at least a tenth of the times, so that one point has an axis and noise does not look like change. */
function timeAxis(times) {
  const known = times.filter(Boolean);
  const [low, high] = [known.reduce((a, b) => Math.min(a, b)), known.reduce((a, b) => Math.max(a, b))];
  const margin = Math.max(0.1 * (high - low), 0.05 * low - (high - low) / 2);
  return axis("", (value) => (value ? time(value) : "0"), { suggestedMin: Math.max(0, low - margin), suggestedMax: high + margin });
}

/** Labels every so many categories, counting back from the last, so that each has room. */
function categoryAxis(labels) {
  const afterBuildTicks = (scale) => {
    const widest = labels.reduce((most, label) => Math.max(most, label.length), 1);
    const step = Math.ceil(labels.length / Math.max(1, Math.floor((scale.chart.width - 90) / (7.5 * widest + 18))));
    scale.ticks = scale.ticks.filter((tick) => (labels.length - 1 - tick.value) % step === 0);
  };
  return axis("", null, { offset: true, grid: { display: false }, afterBuildTicks, ticks: { autoSkip: false } });
}

/** Writes each point's `label` at the first free place around it. A point without room keeps only its tooltip. */
function paintLabels(made) {
  const { ctx, chartArea: area } = made;
  const points = made.data.datasets.flatMap((set, index) => (made.isDatasetVisible(index) && set.type !== "line"
    ? made.getDatasetMeta(index).data.map(({ x, y }, at) => ({ x, y, label: set.data[at].label, shade: set.borderColor })) : []));
  const taken = points.map(({ x, y }) => ({ left: x - 5, right: x + 5, top: y - 5, bottom: y + 5 }));
  const free = (box) => box.left >= area.left && box.right <= area.right && box.top >= area.top && box.bottom <= area.bottom &&
    taken.every((other) => box.right < other.left || box.left > other.right || box.bottom < other.top || box.top > other.bottom);
  made.labels = [];
  ctx.save();
  Object.assign(ctx, { font: "11px system-ui, sans-serif", textBaseline: "top", textAlign: "left" });
  for (const { x, y, label, shade } of points.filter((point) => point.label).slice(0, 100)) {
    const width = ctx.measureText(label).width;
    const box = [0, 11, -11].flatMap((down) => [x + 9, x - 9 - width].map((left) => ({ left, right: left + width, top: y - 6 + down, bottom: y + 6 + down }))).find(free);
    if (!box) continue;
    taken.push(box);
    made.labels.push(label);
    ctx.fillStyle = shade;
    ctx.fillText(label, box.left, box.top + 1);
  }
  ctx.restore();
}

/** Labels only round values, and more of them the shorter the axis is. */
function logAxis(title, format, more = {}) {
  const afterBuildTicks = (scale) => {
    const decades = Math.log10(scale.max / scale.min);
    const steps = decades > 3 ? [1] : decades > 1.2 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 7];
    const values = [];
    for (let power = Math.floor(Math.log10(scale.min)); power <= Math.log10(scale.max); ++power) {
      values.push(...steps.map((step) => Number(`${step}e${power}`)).filter((value) => value >= scale.min && value <= scale.max));
    }
    scale.ticks = (values.length > 1 ? values : [scale.min, scale.max]).map((value) => ({ value }));
  };
  return axis(title, format, { type: "logarithmic", afterBuildTicks, ticks: { maxTicksLimit: 12 }, ...more });
}

const line = (label, points, shade, more = {}) =>
  ({ type: "line", label, data: points, borderColor: shade, backgroundColor: shade, borderWidth: 2, pointRadius: 0, ...more });

function drawCharts() {
  if (!window.Chart) return;
  Object.assign(Chart.defaults, { color: colour("quiet"), borderColor: colour("line") });
  Chart.defaults.font.family = "system-ui, sans-serif";
  for (const [canvas, settings] of waitingCharts) liveCharts.push(new Chart(canvas, settings));
  waitingCharts = [];
}

function dropCharts() {
  for (const each of liveCharts) each.destroy();
  liveCharts = [];
  waitingCharts = [];
}
