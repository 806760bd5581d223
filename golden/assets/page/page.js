const reports = JSON.parse(document.getElementById("data").textContent);
document.title = `Lockstep: ${reports.map((report) => report.drawings.program).join(", ")}`;
fill(document.getElementById("page"), {}, reports.map((report) =>
  html("article", {},
    html("h1", {}, report.drawings.program, report.verdict && [": ", badge({ status: report.verdict, exact: report.exact })]),
    [drawRemarks, drawVerdicts, drawBlame, drawHardware, drawSweep].map((draw) => draw(report)))));
