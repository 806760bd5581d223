const settingsOf = (point) => Object.entries(point.settings).map((pair) => pair.join("=")).join(" ");

/** Cycles fall by large factors, so their axis is logarithmic. */
function plotSweep(points, key) {
  const [width, height, left, bottom] = [900, 400, 90, 44];
  const most = Math.max(1, ...points.map((point) => point.resources[key]));
  const logs = points.map((point) => Math.log10(point.cycles));
  const [low, high] = [Math.min(...logs) - 0.15, Math.max(...logs) + 0.15];
  const xOf = (amount) => left + ((width - left - 170) * amount) / most;
  const yOf = (cycles) => 10 + ((height - bottom - 10) * (high - Math.log10(cycles))) / (high - low);
  const levels = [];
  for (let power = Math.floor(low); power <= high; ++power) levels.push(...[1, 2, 5].map((digit) => digit * 10 ** power));
  const isOnFront = (point) => point.fronts.includes(key);
  const front = points.filter(isOnFront).sort((a, b) => a.resources[key] - b.resources[key]);
  return svg("svg", { width, height },
    levels.filter((level) => Math.log10(level) > low && Math.log10(level) < high).map((level) => [
      svg("path", { class: "rule", d: `M${left} ${yOf(level)}H${width}` }),
      svg("text", { x: left - 8, y: yOf(level) + 4, "text-anchor": "end" }, count(level))]),
    ticks(most).map((amount) => [
      svg("path", { class: "rule", d: `M${xOf(amount)} 10V${height - bottom}` }),
      svg("text", { x: xOf(amount), y: height - bottom + 16, "text-anchor": "middle" }, count(amount))]),
    svg("text", { x: xOf(most / 2), y: height - 8, "text-anchor": "middle" }, RESOURCES[key]),
    svg("text", { transform: `translate(12 ${height / 2}) rotate(-90)`, "text-anchor": "middle" }, "estimated cycles"),
    svg("path", { class: "front", d: front.map((point, at) => (at ? `H${xOf(point.resources[key])}V` : `M${xOf(point.resources[key])} `) + yOf(point.cycles)).join("") }),
    [...points.filter((point) => !isOnFront(point)), ...front].map((point) =>
      svg("circle", { class: isOnFront(point) ? "busy" : "hollow", cx: xOf(point.resources[key]), cy: yOf(point.cycles), r: 4.5 },
        svg("title", {}, `${settingsOf(point)}: ${count(point.cycles)} cycles, ${count(point.resources[key])} ${RESOURCES[key]}`))));
}

function drawSweep({ points }) {
  if (!points) return null;
  const designs = points.filter((point) => point.cycles);
  const keys = Object.keys(RESOURCES);
  const plot = html("figure");
  const show = (number) => plot.replaceChildren(plotSweep(designs, keys[number]),
    html("figcaption", {}, "The line is the Pareto front: no design is both quicker and smaller than one on it. Point at a design for its settings."));
  if (designs.length) show(0);
  const rows = points.map((point) => [settingsOf(point), point.cycles && count(point.cycles),
    ...keys.map((key) => point.resources && count(point.resources[key])),
    point.error ?? point.fronts.map((key) => RESOURCES[key]).join(", ")]);
  return section("sweep", "Cycles against resources", designs.length > 0 && menu("Resource", Object.values(RESOURCES), show), plot,
    table(["settings", "cycles", ...Object.values(RESOURCES), "on the front of"], rows));
}

