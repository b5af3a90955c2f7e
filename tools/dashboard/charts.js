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
