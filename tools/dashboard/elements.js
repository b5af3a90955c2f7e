// Builds the page's elements. All that comes from the data becomes text nodes, and is never parsed as HTML.

const data = JSON.parse(document.getElementById("data").textContent);

/** A long name may go on to the next line after a separator, and not in the middle of a word. */
const breakable = (child) => (typeof child === "string" && child.length > 20
  ? child.split(/(?<=[/,<]|::|\w{24}_)(?=\S)/).flatMap((part, index) => (index ? [document.createElement("wbr"), part] : [part])) : [child]);

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value !== undefined) made.setAttribute(name, value);
  }
  for (const child of children.flat(3)) if (child || child === 0) made.append(...(["a", "h2", "td", "small"].includes(tag) ? breakable(child) : [child]));
  return made;
}

const digits = (value) => (value >= 99.95 ? Math.round(value).toLocaleString("en") : value.toPrecision(3));
const percent = (value) => (value == null ? "" : `${Math.round(value * 10) / 10}%`);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const change = (ratio) => `${ratio >= 1 ? "+" : "−"}${Math.abs(100 * ratio - 100).toFixed(1)}%`;

function time(ms) {
  if (ms == null) return "";
  const [scale, unit] = ms >= 999.5 ? [1e-3, "s"] : ms >= 0.9995 ? [1, "ms"] : ms >= 0.0009995 ? [1e3, "µs"] : [1e6, "ns"];
  return `${digits(ms * scale)} ${unit}`;
}

function rate(value, unit) {
  if (value == null) return "";
  const step = Math.max(0, Math.min(5, Math.floor(Math.log10(value * 1.0005) / 3)));
  return `${digits(value / 1000 ** step)} ${["", "k", "M", "G", "T", "P"][step]}${unit}`;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const byText = new Intl.Collator("en", { numeric: true }).compare;
const badge = (text, kind = "quiet") => element("span", { class: `badge ${kind}` }, text);
const note = (text) => element("p", { class: "quiet" }, text);
const small = (...children) => element("small", {}, children);
const card = (title, ...children) => element("section", { class: "card" }, title && element("h2", {}, title), children);
const tile = (value, label, kind = "") => element("div", { class: "card" }, element("b", { class: kind }, value), label);

/** Device and mode, and the source of any time that was not measured by a tuner. */
const modeOf = (item) => (item.flush ? `${item.cache}-${item.flush}` : item.cache);
const placeOf = (item) => [item.device, modeOf(item), item.source !== "measured" && item.source].filter(Boolean).join(", ");
const placeLabel = (item) => [[item.device, modeOf(item)].filter(Boolean).join(", "), " ", item.source !== "measured" && badge(item.source, "warn")];

function meter(value, kind = "") {
  if (value == null) return "";
  const bar = element("i", { style: `width:${Math.min(100, value)}%` });
  return element("div", { class: `meter ${kind}` }, element("span", {}, bar), percent(value));
}

/** Adds `items` to `parent` a page at a time, so that a huge report opens as fast as a small one. */
function paged(parent, items, pageSize, make) {
  const button = element("button", { type: "button", class: "more" });
  let shown = 0;
  const showMore = () => {
    parent.append(...items.slice(shown, shown + pageSize).map(make));
    shown += pageSize;
    button.hidden = shown >= items.length;
    button.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
  };
  button.addEventListener("click", () => {
    showMore();
    drawCharts();
  });
  showMore();
  return button;
}

/** Each column is [title, cell of an item, class]. One that no item fills is left out. */
function table(columns, items, { pageSize = 100, chosen } = {}) {
  const sample = items.slice(0, 500);
  const used = columns.filter(([, cell]) => items.length > sample.length || sample.some((item) => cell(item)));
  const body = element("tbody", {});
  const more = paged(body, items, pageSize, (item) =>
    element("tr", { class: item === chosen ? "chosen" : undefined }, used.map(([, cell, kind]) => element("td", { class: kind }, cell(item)))));
  const head = element("thead", {}, element("tr", {}, used.map(([title, , kind]) => element("th", { scope: "col", class: kind }, title))));
  return [element("div", { class: "scroll", tabindex: "0" }, element("table", {}, head, body)), more];
}

/** On a phone, each row's cells go under each other. */
const stackedTable = (columns, items) => element("div", { class: "stacked" }, table(columns, items));

function cards(items, pageSize, make, kind = "") {
  const grid = element("div", { class: `grid ${kind}` });
  return [grid, paged(grid, items, pageSize, make)];
}

// A member of a family has keys, as in attention<type=float, head=64>.
const keysOf = (item) => Object.entries(item.keys ?? {}).map(([name, value]) => `${name}=${value}`);
const memberName = (item) => (item.keys ? `${item.kernel}<${keysOf(item).join(", ")}>` : item.kernel);
