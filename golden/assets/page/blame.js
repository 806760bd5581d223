function drawHeat(title, heat) {
  if (!heat?.errors.length) return null;
  const rows = heat.errors.length / heat.columns;
  const worst = Math.max(...heat.errors);
  const cell = Math.max(3, Math.min(24, Math.floor(560 / heat.columns), Math.floor(260 / rows)));
  const canvas = html("canvas", { width: heat.columns, height: rows, style: `width: ${cell * heat.columns}px; height: ${cell * rows}px` });
  const pen = canvas.getContext("2d");
  heat.errors.forEach((error, at) => {
    pen.fillStyle = error < 0 ? "#7b2fd0" : `hsl(${50 - (50 * error) / worst} 95% ${70 - (30 * error) / worst}%)`;
    if (error !== 0) pen.fillRect(at % heat.columns, Math.floor(at / heat.columns), 1, 1);
  });
  canvas.onmousemove = (event) => {
    const [row, column] = [event.offsetY, event.offsetX].map((offset) => Math.floor(offset / cell));
    const error = heat.errors[row * heat.columns + column];
    canvas.title = `row ${row * heat.down}, column ${column * heat.across}: ${error < 0 ? "not finite" : error}`;
  };
  return html("figure", { class: "heat" }, canvas, html("figcaption", {},
    `${title}, ${heat.shape.join("x") || "a scalar"}, with the last axis across. `,
    heat.across * heat.down > 1 && `A cell is the worst of ${heat.down}x${heat.across} elements. `,
    worst > 0 && `Yellow to red is an error of up to ${Number(worst.toPrecision(3))}. `,
    heat.errors.includes(-1) && "Violet is a NaN, an infinity, or a difference in bits alone."));
}

/** Marks the lines that `other` lacks. Values' names are left out, since passes renumber them. */
function drawForm(title, text, other, mark) {
  const plain = (line) => line.trim().replace(/[%#^][\w.$-]+/g, "%");
  const spare = new Map();
  for (const line of other.split("\n").map(plain)) spare.set(line, (spare.get(line) ?? 0) + 1);
  const runs = [];
  for (const line of text.split("\n")) {
    const isKept = spare.get(plain(line)) > 0;
    if (isKept) spare.set(plain(line), spare.get(plain(line)) - 1);
    if (runs.at(-1)?.isKept !== isKept) runs.push({ isKept, lines: [] });
    runs.at(-1).lines.push(line);
  }
  const pane = html("div", { class: "pane" },
    html("pre", {}, runs.map((run) => html("span", run.isKept ? {} : { class: mark }, run.lines.join("\n")))));
  requestAnimationFrame(() => (pane.scrollTop = (pane.querySelector(`.${mark}`)?.offsetTop ?? 0) - 80));
  return html("figure", {}, html("figcaption", {}, title), pane);
}

function culpritOf(blame) {
  if (blame.pass) return `the pass ${blame.pass}`;
  if (blame.candidates) return `one of ${blame.candidates.map((each) => each.pass).join(", ")}`;
  if (blame.intrinsic) return `the implementation of ${blame.intrinsic}`;
  return { backend: `the ${blame.path} back end`, "expected-output": "the expected output", crash: "Lockstep" }[blame.kind] ?? "the program itself";
}

function drawBlame({ blame, drawings }) {
  if (!blame) return null;
  const { before = "", after = "" } = drawings;
  return section("blame", `At fault: ${culpritOf(blame)} (${blame.kind})`,
    html("p", {}, blame.reason, blame.inputs && `, on the ${blame.inputs} inputs`),
    blame.op && html("p", {}, "First differing op: ", html("code", {}, blame.op),
      blame.layer && ` in layer ${blame.layer}`, blame.location && ` at ${blame.location}`),
    blame.reproducer && html("p", { class: "faint" }, `Reproducer: ${blame.reproducer} ${blame.reproducer_flags ?? ""}`),
    html("div", { class: "sides" }, drawHeat(`Output ${blame.output}`, drawings.output_heat), drawHeat("That op's value", drawings.op_heat)),
    (before || after) && html("div", { class: "sides" }, drawForm("Before", before, after, "gone"), drawForm("After", after, before, "new")));
}

