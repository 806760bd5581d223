// Text goes in only as text nodes, so a name from a model is never read as markup.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity))
    if (child || child === 0) element.append(child);
  return element;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const count = (number) => number.toLocaleString("en-US");
const percent = (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;
const shorten = (text, most) => (text.length > most ? `…${text.slice(1 - most)}` : text);
const section = (id, title, ...children) => html("section", { class: id }, html("h2", {}, title), children);
const table = (headings, rows) =>
  html("table", {},
    html("tr", {}, headings.map((heading) => html("th", {}, heading))),
    rows.map((row) => html("tr", {}, row.map((cell) => html("td", {}, cell)))));
const menu = (label, choices, choose) =>
  html("select", { "aria-label": label, onchange: (event) => choose(event.target.selectedIndex) },
    choices.map((choice) => html("option", {}, choice)));

const RESOURCES = { dsp: "DSPs", lut: "LUTs", ff: "flip-flops", bram: "BRAMs", uram: "URAMs" };

/** Round numbers from 0 up to `most`. */
function ticks(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 5) / 5));
  const step = power * [1, 2, 5, 10].find((factor) => most / (power * factor) <= 7);
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, number) => number * step);
}

