"use strict";
// The shmoo viewer and the yield calculator. Users' text only ever goes in as text nodes.

const byId = (id) => document.getElementById(id);
const readData = (name) => JSON.parse(byId(`${name}-data`)?.textContent ?? "null");
const LOOKS = new Map(readData("looks").map(([state, look]) => [String(state), look]));
const WIDTH = 520;
const HEIGHT = 330;
const AREA = { left: 54, right: WIDTH - 14, top: 28, bottom: HEIGHT - 44 };
const MOST_LISTED = 12;
const MOST_TILES = 5000;
const BACKGROUNDS = { PASS: "INFERRED_PASS", FAIL: "INFERRED_FAIL" };
let shown = null; // the cell whose tooltip is up, or on its way

function add(parent, tag, attributes = {}, text = "") {
  const namespace = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = document.createElementNS(namespace, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

const tidy = (value, digits = 7) => String(Number(value.toPrecision(digits)));

function prefixFor(value) {
  const power = Math.min(Math.max(Math.floor(Math.log10(Math.abs(value) || 1) / 3), -3), 3);
  return [1000 ** power, ["n", "µ", "m", "", "k", "M", "G"][power + 3]];
}

function quantity(value, unit, digits) {
  const [scale, prefix] = prefixFor(value);
  return `${tidy(value / scale, digits)} ${prefix}${unit}`;
}

function ticks(low, high, logarithmic) {
  const found = [];
  if (logarithmic) {
    for (let tick = 10 ** Math.ceil(Math.log10(low)); tick <= high; tick *= 10) found.push(tick);
    return found;
  }
  const decade = 10 ** Math.floor(Math.log10((high - low) / 9));
  const step = decade * [1, 2, 5, 10].find((factor) => (high - low) / (decade * factor) <= 9);
  for (let index = Math.ceil(low / step); index * step <= high; index++) found.push(index * step);
  return found;
}

function scaleOf(borders, from, to, logarithmic) {
  const bend = logarithmic ? Math.log : (value) => value;
  const [low, high] = [bend(borders[0]), bend(borders.at(-1))];
  return (value) => from + ((bend(value) - low) / (high - low)) * (to - from);
}

// The cell of rising `borders` that holds a value, or -1.
function cellOf(borders, value) {
  return Math.max(borders.findIndex((border) => border > value) - 1, -1);
}

function drawAxes(svg, die, x, y) {
  const { left, right, top, bottom } = AREA;
  const [scale, prefix] = prefixFor(die.freq.at(-1) / 3);
  let lines = `M${left} ${top}H${right}V${bottom}H${left}Z`;
  for (const tick of ticks(die.freqBorders[0], die.freqBorders.at(-1), die.logarithmic)) {
    lines += `M${x(tick)} ${bottom}v4`;
    add(svg, "text", { x: x(tick), y: bottom + 18, "text-anchor": "middle" }, tidy(tick / scale));
  }
  const voltages = die.vdd.length <= 6 ? die.vdd : ticks(die.vddBorders[0], die.vddBorders.at(-1));
  const decimals = Math.max(...voltages.map((tick) => tidy(tick).split(".")[1]?.length ?? 0));
  for (const tick of voltages) {
    lines += `M${left} ${y(tick)}h-4`;
    add(svg, "text", { x: left - 7, y: y(tick) + 4, "text-anchor": "end" }, tick.toFixed(decimals));
  }
  add(svg, "path", { d: lines, class: "line" });
  const centred = { "text-anchor": "middle" };
  add(svg, "text", { x: (left + right) / 2, y: HEIGHT - 8, ...centred }, `${die.freqName} (${prefix}Hz)`);
  add(svg, "text", { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)`, ...centred }, "Core supply (V)");
}

function markPath(mark, x, y, size) {
  if (mark === "x") return `M${x - size} ${y - size}l${2 * size} ${2 * size}m0 ${-2 * size}l${-2 * size} ${2 * size}`;
  return mark ? `M${x} ${y - 0.5}h0.5v1h-1v-1z` : "";
}

function drawCells(svg, panel, xs, ys) {
  const columns = xs.length - 1;
  const gap = panel.states.length <= MOST_TILES ? 0.3 : 0;
  const shapes = new Map(["INFERRED_PASS", "INFERRED_FAIL"].map((name) => [name, ""]));
  const extend = (name, shape) => shapes.set(name, (shapes.get(name) ?? "") + shape);
  let marks = "";
  [...panel.states].forEach((state, index) => {
    const { name: own, mark } = LOOKS.get(state);
    // Each operation was searched at its own edge, so a combined plot that told inferred from measured would be striped.
    const name = panel.ops.length > 1 ? own.replace("INFERRED_", "") : own;
    const [row, column] = [Math.floor(index / columns), index % columns];
    const [left, right, top, bottom] = [xs[column], xs[column + 1], ys[row + 1], ys[row]];
    const box = (inset) => `M${left + inset} ${top + inset}H${right - inset}V${bottom - inset}H${left + inset}Z`;
    if (name in BACKGROUNDS) extend(BACKGROUNDS[name], box(0));
    extend(name, box(name.startsWith("INFERRED") ? 0 : gap));
    marks += markPath(mark, (left + right) / 2, (top + bottom) / 2, Math.min((right - left) / 2.6, 4));
  });
  const colours = new Map([...LOOKS.values()].map((look) => [look.name, look.colour]));
  for (const [name, d] of shapes) add(svg, "path", { d, fill: colours.get(name), "data-state": name });
  add(svg, "path", { d: marks, class: "line" });
}

// Attempts by cell. One off the grid, from a refinement or a Vmin search, goes to the cell around it.
async function unpackAttempts(die) {
  const bytes = Uint8Array.from(atob(die.attempts), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const { columns, data } = await new Response(stream).json();
  const cells = new Map();
  for (const values of data) {
    const attempt = Object.fromEntries(columns.map((name, index) => [name, values[index]]));
    const key = `${cellOf(die.vddBorders, attempt.vdd_v)},${cellOf(die.freqBorders, attempt.freq_hz)}`;
    if (!cells.has(key)) cells.set(key, []);
    cells.get(key).push(attempt);
  }
  return cells;
}

function describe(attempt, die, panel, offGrid) {
  const known = (value, spell) => (value === null ? "" : spell(value));
  const parts = [
    offGrid ? `nearby, at ${tidy(attempt.vdd_v)} V and ${quantity(attempt.freq_hz, "Hz")}` : "",
    panel.ops.length > 1 ? die.panels.find((other) => other.ops.length === 1 && other.ops[0] === attempt.op)?.title ?? attempt.op : "",
    attempt.outcome.replace("_", " "),
    attempt.wrong_bits ? `${attempt.wrong_bits} wrong ${attempt.wrong_bits === 1 ? "bit" : "bits"}` : "",
    known(attempt.first_wrong_address, (address) => `from word ${address}`),
    known(attempt.vector, (vector) => `vector ${vector}`),
    known(attempt.duration_s, (seconds) => `ran ${quantity(seconds, "s", 4)}`),
    known(attempt.time_s, (seconds) => `at ${seconds.toFixed(1)} s`),
    attempt.detail,
  ];
  return parts.filter(Boolean).join(" · ");
}

function fillTooltip(die, panel, row, column, cells) {
  const tooltip = byId("tooltip");
  const [vdd, freq] = [die.vdd[row], die.freq[column]];
  const stateIn = ({ states }) => LOOKS.get(states[row * die.freq.length + column]).label.toLowerCase();
  const state = stateIn(panel);
  const offGrid = (attempt) => Math.abs(attempt.freq_hz - freq) > 0.01 || Math.abs(attempt.vdd_v - vdd) > 1e-8;
  const attempts = (cells.get(`${row},${column}`) ?? [])
    .filter((attempt) => panel.ops.includes(attempt.op))
    .sort((one, other) => offGrid(one) - offGrid(other));
  tooltip.replaceChildren();
  add(tooltip, "strong", {}, `${tidy(vdd)} V, ${quantity(freq, "Hz")}: ${state}${die.mark ? ` (${die.mark})` : ""}`);
  if (panel.ops.length > 1) {
    const singles = die.panels.filter((other) => other.ops.length === 1 && panel.ops.includes(other.ops[0]));
    add(tooltip, "div", {}, singles.map((other) => `${other.title}: ${stateIn(other)}`).join(" · "));
  }
  if (attempts.every(offGrid)) add(tooltip, "div", {}, "No attempt was made here.");
  for (const attempt of attempts.slice(0, MOST_LISTED)) add(tooltip, "div", {}, describe(attempt, die, panel, offGrid(attempt)));
  if (attempts.length > MOST_LISTED) add(tooltip, "div", {}, `and ${attempts.length - MOST_LISTED} more in shmoo.csv`);
  return tooltip;
}

function placeBeside(tooltip, box) {
  tooltip.hidden = false;
  tooltip.style.left = "0";
  const below = box.bottom + 10 + tooltip.offsetHeight < innerHeight;
  tooltip.style.left = `${Math.max(4, Math.min(box.right + 10, innerWidth - tooltip.offsetWidth - 20))}px`;
  tooltip.style.top = `${Math.max(4, below ? box.bottom + 10 : box.top - 10 - tooltip.offsetHeight)}px`;
}

// The tooltip is fixed to the window, so whatever moves the page from under it must call this.
function hideTooltip() {
  shown = null;
  byId("tooltip").hidden = true;
  for (const cursor of document.querySelectorAll(".cursor")) cursor.setAttribute("d", "");
}

// The last cell of a row that passes before the first that fails, or -1.
function edgeOf(die, panel, row) {
  const names = [...panel.states.slice(row * die.freq.length, (row + 1) * die.freq.length)].map((state) => LOOKS.get(state).name);
  const failure = names.findIndex((name) => /FAIL|INTERMITTENT/.test(name));
  return names.findLastIndex((name, column) => name.endsWith("PASS") && (failure < 0 || column < failure));
}

function followPointer(svg, die, panel, xs, ys, attempts) {
  const cursor = add(svg, "path", { class: "cursor", d: "" });
  const edges = die.vdd.map((_, row) => edgeOf(die, panel, row));
  // The keyboard starts at the highest voltage whose edge is inside the plot.
  const inside = edges.findLastIndex((edge) => edge >= 0 && edge < die.freq.length - 1);
  const firstRow = inside < 0 ? die.vdd.length - 1 : inside;
  let place = [firstRow, Math.max(edges[firstRow], 0)];
  async function moveTo(next) {
    hideTooltip();
    if (next.includes(-1)) return;
    shown = place = next;
    const cells = await attempts;
    if (shown !== next) return;
    const [row, column] = place;
    cursor.setAttribute("d", `M${xs[column]} ${ys[row]}H${xs[column + 1]}V${ys[row + 1]}H${xs[column]}Z`);
    placeBeside(fillTooltip(die, panel, row, column, cells), cursor.getBoundingClientRect());
  }
  function point(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    moveTo([cellOf(ys.map((border) => -border), -y), cellOf(xs, x)]);
  }
  svg.addEventListener("pointermove", (event) => event.pointerType !== "touch" && point(event));
  svg.addEventListener("click", point);
  for (const leaving of ["mouseleave", "blur"]) svg.addEventListener(leaving, hideTooltip);
  // Tab comes up after the browser has scrolled the plot into view, and that scroll hides the tooltip.
  svg.addEventListener("keyup", (event) => {
    if (event.key === "Tab") requestAnimationFrame(() => document.activeElement === svg && moveTo(place));
  });
  svg.addEventListener("keydown", (event) => {
    const toEdge = [0, Math.max(edges[place[0]], 0) - place[1]];
    const step = { ArrowUp: [1, 0], ArrowDown: [-1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], Home: toEdge }[event.key];
    if (!step) return;
    event.preventDefault();
    const sizes = [die.vdd.length, die.freq.length];
    moveTo(place.map((index, axis) => Math.min(Math.max(index + step[axis], 0), sizes[axis] - 1)));
  });
}

function showKey(die) {
  byId("key").replaceChildren();
  for (const [state, look] of LOOKS) {
    if (!die.panels.some((panel) => panel.states.includes(state))) continue;
    const item = add(byId("key"), "li");
    const swatch = add(item, "svg", { viewBox: "0 0 10 10" });
    add(swatch, "rect", { width: 10, height: 10, fill: look.colour });
    add(swatch, "path", { d: markPath(look.mark, 5, 5, 2.5), class: "line" });
    item.append(look.label);
  }
}

function showDie(die) {
  const attempts = unpackAttempts(die);
  const x = scaleOf(die.freqBorders, AREA.left, AREA.right, die.logarithmic);
  const y = scaleOf(die.vddBorders, AREA.bottom, AREA.top);
  const [xs, ys] = [die.freqBorders.map(x), die.vddBorders.map(y)];
  hideTooltip();
  byId("panels").replaceChildren();
  for (const panel of die.panels) {
    const title = `${die.name}: ${panel.title}`;
    const svg = add(byId("panels"), "svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, tabindex: 0, role: "img", "aria-label": `Shmoo of ${title}` });
    add(svg, "text", { x: AREA.left, y: 19, class: "title" }, title.length > 46 ? `…${title.slice(-45)}` : title);
    if (die.mark) add(svg, "text", { x: AREA.right, y: 19, class: "stamp", "text-anchor": "end" }, die.mark.toUpperCase());
    drawCells(svg, panel, xs, ys);
    drawAxes(svg, die, x, y);
    followPointer(svg, die, panel, xs, ys, attempts);
  }
  showKey(die);
}

// Back and Forward may put an earlier choice into a control, and send no event for it.
function follow(control, show) {
  control.addEventListener("input", show);
  for (const returning of ["pageshow", "popstate"]) addEventListener(returning, () => setTimeout(show));
  show();
}

// Phones hide their scroll bars, so a table that is cut off says so.
function markOverflow(frame) {
  new ResizeObserver(() => {
    frame.parentElement.querySelector(".sideways").hidden = frame.scrollWidth <= frame.clientWidth + 1;
  }).observe(frame);
}

function startViewer(dies) {
  const choice = byId("die");
  dies.forEach((die, index) => choice.add(new Option(die.name, index)));
  choice.parentElement.hidden = dies.length === 1;
  let drawn = null;
  follow(choice, () => drawn === choice.value || showDie(dies[(drawn = choice.value)]));
  byId("viewer").hidden = false;
  byId("shmoo-files").open = false;
}

// The rule of `yield_at`. An edge of zero means that there is none.
function showYield(groups) {
  const [vdd, freq] = [Number(byId("yield-vdd").value), Number(`${byId("yield-freq").value}e6`)];
  byId("yield-result").replaceChildren();
  for (const group of freq > 0 ? groups : []) {
    const here = group.edges.filter(([volts]) => volts === vdd);
    const passed = here.filter(([, fmax]) => fmax >= freq).length;
    const judged = passed + here.filter(([, , firstFail]) => firstFail && firstFail <= freq).length;
    const item = add(byId("yield-result"), "li");
    add(item, "strong", {}, judged ? `${tidy((100 * passed) / judged, 3)} %` : "Unknown");
    item.append(` ${passed} of ${judged} pass ${group.name}`);
    item.append(judged < group.dies ? `; no verdict for ${group.dies - judged} ` : " ");
    if (group.mark) add(item, "span", { class: "tag" }, group.mark);
  }
}

function startCalculator({ voltages, vdd, freq, groups }) {
  for (const volts of voltages) byId("yield-vdd").add(new Option(`${volts} V`, volts, false, volts === vdd));
  byId("yield-freq").value = tidy(freq / 1e6);
  follow(byId("calculator"), () => showYield(groups));
  byId("calculator").hidden = false;
}

if (byId("viewer")) startViewer(readData("shmoo"));
if (byId("calculator")) startCalculator(readData("yield"));
document.querySelectorAll(".scroll").forEach(markOverflow);
for (const moving of ["scroll", "resize", "beforeprint", "pagehide", "pointercancel"]) addEventListener(moving, hideTooltip);
addEventListener("keydown", (event) => ["Escape", "PageUp", "PageDown"].includes(event.key) && hideTooltip());
