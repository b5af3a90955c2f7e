// The view of one learned table: its quality, a map of which config serves which sizes, and where it loses.

const tableKey = (each) => `${memberName(each)} on ${placeOf(each)}`;
/** The user's heuristic, where a config's place is expected. */
const heuristic = -1;
const memberColour = (index, alpha = 1) => `hsla(${(215 + 137.5 * index) % 360}, ${index === heuristic ? 0 : 68}%, ${index % 2 ? 42 : 58}%, ${alpha})`;
const configText = (learned, index) => (index === heuristic ? "the heuristic" : learned.members[index].config);
const swatch = (index) => element("span", { class: "swatch", style: `background:${memberColour(index)}` });
const share = (value) => (value ? value.toFixed(3) : "");
const sizesText = (learned, sizes) => learned.sizes.map((name, i) => `${name}=${sizes[i]}`).join(" ");

/** The rule lists its nodes in the order in which a header spells them. Gives a function from sizes to a config. */
function ruleOf(nodes) {
  let next = 0;
  const branch = () => {
    const node = nodes[next++];
    if (typeof node === "number") return () => node;
    const [yes, no] = [branch(), branch()];
    const product = (terms, sizes) => (terms ?? []).reduce((all, [size, tile]) => all * Math.ceil(sizes[size] / tile), 1);
    const holds = (sizes) => (node.divisor ? sizes[node.left[0][0]] % node.divisor === 0 : product(node.left, sizes) <= node.limit * product(node.right, sizes));
    return (sizes) => (holds(sizes) ? yes : no)(sizes);
  };
  return branch();
}

/** Gives a function from sizes to whether the table serves there, by its second rule alone. */
function departureOf({ departure }) {
  if (!departure) return () => true;
  const ruled = ruleOf(departure.rule);
  return (sizes) => sizes.every((size, i) => departure.least[i] <= size && size <= departure.most[i]) && ruled(sizes) === 1;
}

/** The table, with the heuristic as the config of each tuned size that keeps it. */
function besideHeuristic(learned) {
  const departs = departureOf(learned);
  const exceptions = new Set(learned.departure?.exceptions?.map(String));
  const served = ([sizes, member, ...rest]) => [sizes, departs(sizes) !== exceptions.has(String(sizes)) ? member : heuristic, ...rest];
  return { ...learned, tuned: learned.tuned.map(served) };
}

/** Each size's tuned values in order, and the largest power of two that divides most of them. */
function axesOf(learned) {
  return learned.sizes.map((name, index) => {
    const values = learned.tuned.map(([sizes]) => Math.max(1, sizes[index])).sort((a, b) => a - b);
    let step = 1;
    while (values.filter((value) => value % (2 * step) === 0).length > values.length / 2) step *= 2;
    return { name, index, values, step, distinct: [...new Set(values)] };
  });
}

const sizeAxis = (each) => logAxis(each.name, (value) => value.toLocaleString("en"), { min: each.values[0] / 1.25, max: each.values.at(-1) * 1.25 });

function sizeChart(description, [x, y], rows, style, label, paint) {
  const points = rows.map((row) => ({ x: row[0][x.index], y: y ? row[0][y.index] : 0, row }));
  const datasets = [{ data: points, pointHoverRadius: 8, borderWidth: 1, ...style }];
  return chart(description, "scatter", { datasets }, { x: sizeAxis(x), y: y ? sizeAxis(y) : { display: false, min: -1, max: 1 } },
    { legend: false, kind: "tall", tooltip: { label: ({ raw }) => label(raw.row) }, paint });
}

/** `fixed` holds a value for each size that is on no axis. */
function mapCard(learned, [x, y], fixed) {
  const ruled = ruleOf(learned.rule);
  const departs = departureOf(learned);
  const paint = ({ ctx, chartArea: { left, right, top, bottom }, scales }) => {
    const sizes = [...fixed];
    const set = (each, value) => (sizes[each.index] = value < each.step ? Math.max(1, Math.round(value)) : each.step * Math.round(value / each.step));
    for (let across = Math.ceil(left); across + 3 <= right; across += 3) {
      for (let down = Math.ceil(top); down + 3 <= bottom; down += 3) {
        set(x, scales.x.getValueForPixel(across));
        if (y) set(y, scales.y.getValueForPixel(down));
        ctx.fillStyle = memberColour(departs(sizes) ? ruled(sizes) : heuristic, 0.4);
        ctx.fillRect(across, down, 3, 3);
      }
    }
  };
  const near = learned.tuned.filter(([sizes]) => sizes.every((size, i) => i === x.index || i === y?.index || Math.abs(Math.log2(Math.max(1, size) / fixed[i])) <= 0.5));
  const style = { pointRadius: 5, borderColor: colour("text"), backgroundColor: near.map(([, member]) => memberColour(member)) };
  return card("Which config serves which sizes",
    sizeChart("The config at each size", [x, y], near, style, ([sizes, member]) => `${sizesText(learned, sizes)}: ${configText(learned, member)}`, paint),
    small("Areas are the rule's choice. Dots are the tuned sizes in or near this plane.", learned.departure && " Grey is where the heuristic stays."));
}

/** The recorded share is that of the table's own config, so it is not known where the heuristic stays. */
const asTuned = ([, member, , tuned]) => (member === heuristic ? 0 : tuned);
const shareOf = (row) => row[4] || asTuned(row);

/** A size has no share if the table's config was never timed there. */
const scored = (learned) => learned.tuned.filter(shareOf);

function lossCard(learned, axes) {
  const rows = scored(learned);
  const loss = (row) => 1 - shareOf(row);
  const style = { pointRadius: rows.map((row) => 2 + 22 * Math.sqrt(Math.min(0.4, Math.max(0, loss(row))))), borderWidth: 0,
    backgroundColor: rows.map((row) => `${colour(loss(row) > 0.1 ? "bad" : loss(row) > 0.03 ? "warn" : "good")}99`) };
  return card("Where it loses", sizeChart("The speed lost at each size", axes, rows, style, (row) => `${sizesText(learned, row[0])}: ${percent(100 * loss(row))} lost`),
    small("Each size as a table that was made without it would serve it. Red is over 10% slower than the best, and green within 3%."));
}

function tablesView({ tables }, state) {
  if (tables.length === 0) return card("Tables", note("These records hold no kernel that was tuned at over 12 sizes."));
  const learned = besideHeuristic(tables.find((each) => tableKey(each) === state.item) ?? tables[0]);
  const chooser = (id, title, values, chosen) => {
    const select = element("select", { id, onchange: () => go({ ...state, [id]: select.value }) }, values.map((value) => element("option", { value }, String(value))));
    select.value = chosen;
    return element("label", {}, title, select);
  };
  const axes = axesOf(learned);
  const byVariety = [...axes].sort((a, b) => b.distinct.length - a.distinct.length);
  const x = axes.find((each) => each.name === state.across) ?? byVariety[0];
  const others = byVariety.filter((each) => each !== x && each.distinct.length > 1);
  const y = others.find((each) => each.name === state.up) ?? others[0];
  const fixed = axes.map((each) => each.distinct.find((value) => String(value) === state[`at-${each.index}`]) ?? each.values[each.values.length >> 1]);
  const weight = learned.tuned.reduce((all, row) => all + row[2], 0);
  const useOf = (index) => (100 * learned.tuned.reduce((all, row) => all + (row[1] === index ? row[2] : 0), 0)) / weight;
  const worst = scored(learned).sort((a, b) => shareOf(a) - shareOf(b));
  return [
    element("form", {}, chooser("item", "Table", tables.map(tableKey), tableKey(learned)),
      others.length > 1 && [chooser("across", "Across", [x, ...others].map((each) => each.name), x.name), chooser("up", "Up", others.map((each) => each.name), y.name),
        others.filter((each) => each !== y).map((each) => chooser(`at-${each.index}`, `With ${each.name} at`, each.distinct, fixed[each.index]))]),
    element("div", { class: "tiles" },
      tile(share(learned.untuned_fraction) || "unknown", ["of the best speed at untuned sizes ", learned.source !== "measured" && badge(learned.source, "warn")]),
      tile(share(learned.untuned_p5) || "unknown", "or less at one size in 20"), tile(String(learned.configs), `configs, from ${counted(learned.tuned_sizes, "tuned size")}`),
      tile(percent(100 * learned.gain_of_more_configs), "to gain from twice as many")),
    learned.departure && card("Beside the heuristic", element("p", {}, learned.departure.text),
      weight > 0 && small(`The heuristic stays for ${percent(useOf(heuristic))} of the use at tuned sizes.`)),
    learned.tuned.length > 0 && element("div", { class: "grid halves" }, mapCard(learned, [x, y], fixed), lossCard(learned, [x, y])),
    card("Its configs", table([
      ["Config", (each) => [swatch(learned.members.indexOf(each)), each.config], "text"], ["Use", (each) => weight > 0 && meter(useOf(learned.members.indexOf(each)))],
      ["Typical sizes", (each) => each.typical, "text"], ["Time there", (each) => time(each.time_ms), "number"],
      ["Speed-up", (each) => each.speedup && `${each.speedup.toFixed(2)}×`, "number"],
    ], learned.members)),
    card("Shares of the best speed, the worst first", table([
      ["Sizes", ([sizes]) => sizesText(learned, sizes), "text"], ["Config", ([, member]) => [swatch(member), configText(learned, member)], "text"],
      ["As tuned", (row) => share(asTuned(row)), "number"], ["When held out", (row) => share(row[4]), "number"],
    ], worst, { pageSize: 10 })),
  ];
}
