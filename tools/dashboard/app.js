// Keeps the page in step with its address, which holds the view and the filters.

const views = {
  attention: ["Attention", attentionView], kernels: ["Kernels", kernelsView], history: ["History", historyView],
  hotspots: ["Hotspots", hotspotsView], roofline: ["Roofline", rooflineView], occupancy: ["Occupancy", occupancyView],
  tuning: ["Tuning", tuningView], tables: ["Tables", tablesView],
};
const filters = ["kernel", "key", "device", "source"];
const byId = (id) => document.getElementById(id);
const everything = data.results.concat(data.tunings, data.tables);
const valuesOf = (item, filter) => (filter === "key" ? keysOf(item) : [item[filter]]);
const choices = Object.fromEntries(filters.map((name) => [name, [...new Set(everything.flatMap((item) => valuesOf(item, name)))]]));

const readState = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const addressOf = (state) => `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
const link = (state, text, more = {}) => element("a", { href: addressOf(state), ...more }, text);

function go(state) {
  location.hash = addressOf(state);
}

function render() {
  const state = readState();
  state.view = Object.hasOwn(views, state.view ?? "") ? state.view : "attention";
  const focused = document.activeElement.id;
  const words = (state.search ?? "").toLowerCase().split(" ").filter(Boolean);
  const passes = (item) => filters.every((name) => !state[name] || valuesOf(item, name).includes(state[name])) &&
    words.every((word) => `${item.name ?? runName(item)} ${item.config ?? ""} ${item.device}`.toLowerCase().includes(word));
  const shown = { results: data.results.filter(passes), tunings: data.tunings.filter(passes), tables: data.tables.filter(passes) };
  for (const name of filters) {
    // Past this many, a list is no way to choose; the search still finds the rest.
    const listed = [...new Set([...choices[name].slice(0, 1000), state[name]].filter(Boolean))].sort(byText);
    byId(name).replaceChildren(element("option", { value: "" }, "all"), ...listed.map((value) => element("option", { value }, value)));
    byId(name).value = state[name] ?? "";
  }
  if (focused !== "search") byId("search").value = state.search ?? "";
  byId("views").replaceChildren(...Object.entries(views).map(([view, [title]]) =>
    link({ ...state, view, item: "" }, title, { id: `to-${view}`, "aria-current": view === state.view ? "page" : undefined })));
  dropCharts();
  const empty = shown.results.length + shown.tunings.length + shown.tables.length === 0;
  byId("view").replaceChildren(element("div", {}, empty ? card("", note("Nothing matches these filters.")) : views[state.view][1](shown, state)));
  drawCharts();
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").textContent = dark ? "Light theme" : "Dark theme";
}

function toggleTheme() {
  setTheme(document.documentElement.dataset.theme !== "dark");
  render();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, select")) {
    if (event.key === "Escape") byId("view").focus();
    return;
  }
  const view = Object.keys(views)[Number(event.key) - 1];
  if (view) go({ ...readState(), view, item: "" });
  if (event.key === "t") toggleTheme();
  if (event.key === "/") {
    event.preventDefault();
    byId("search").focus();
  }
}

const newest = data.runs.reduce((a, b) => (b[1] >= a[1] ? b : a), ["", ""]);
document.title = byId("title").textContent = data.title;
byId("summary").textContent = [`${counted(choices.kernel.length, "kernel")} on ${counted(choices.device.length, "device")}`,
  newest[0] && `commit ${newest[0]}`, newest[1] && `${newest[1].slice(0, 16).replace("T", " ")} UTC`].filter(Boolean).join(" · ");
byId("key").parentElement.hidden = choices.key.length === 0;
for (const name of filters) byId(name).addEventListener("change", () => go({ ...readState(), [name]: byId(name).value }));
byId("search").addEventListener("input", () => location.replace(addressOf({ ...readState(), search: byId("search").value })));
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => go({ view: readState().view }));
byId("theme").addEventListener("click", toggleTheme);
document.addEventListener("keydown", onKey);
window.addEventListener("hashchange", (event) => {
  render();
  if (!event.oldURL.includes(`view=${readState().view}`) || readState().view === "occupancy") window.scrollTo(0, 0);
});
setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
render();
