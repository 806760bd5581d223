function toneOf(status) {
  if (status === "agree") return "good";
  if (["unchanged", "skipped", "unavailable", undefined].includes(status)) return "faint";
  return status === "inconclusive" ? "doubt" : "bad";
}
const verdictText = ({ status, exact }) =>
  status === "agree" ? (exact ? "agree, exactly" : "agree, within rounding") : status;
const badge = (outcome) => html("b", { class: toneOf(outcome.status) }, verdictText(outcome));

function passesOf(steps) {
  if (!steps.length) return "";
  const marks = steps.map((step) => html("i", { class: toneOf(step.status), title: `${step.pass}: ${verdictText(step)}` }));
  return html("details", { class: "steps" }, html("summary", {}, marks),
    table(["step", "pass", "verdict", ""], steps.map((step, number) => [number, step.pass, badge(step), step.reason])));
}

function drawVerdicts(report) {
  if (!report.verdict || !report.drawings.paths.length) return null;
  const rows = report.drawings.paths.map((name) => {
    const steps = (report.steps ?? []).filter((step) => (step.path ?? "pipeline") === name);
    const path = report.paths?.[name] ?? steps.find((step) => toneOf(step.status) === "bad") ??
      { status: report.verdict, exact: report.exact };
    const verdict = [badge(path), name !== (report.blame?.path ?? "pipeline") && html("p", { class: "faint" }, path.reason)];
    return [name, path.ran, path.cycles && count(path.cycles), passesOf(steps), verdict];
  });
  return section("verdicts", "Paths and passes", table(["path", "ran", "cycles", "passes", "verdict"], rows),
    report.inputs && html("p", { class: "faint" }, `Inputs: ${report.inputs.join(", ")}`));
}

function drawRemarks(report) {
  const line = (tone) => (text) => html("p", { class: tone }, text);
  return [
    (report.errors ?? []).map((error) => [error.location, error.message].filter(Boolean).join(": ")).map(line("bad")),
    (report.warnings ?? []).map(line("doubt")),
    (report.notes ?? []).map(line("faint")),
  ];
}

