function drawResources(estimate, board) {
  const rows = Object.entries(RESOURCES).map(([key, name]) => {
    const [used, there] = [estimate.resources[key], board.resources[key]];
    const share = there ? used / there : 0;
    return [name, count(used), count(there), percent(share), html("div", { class: "meter" }, html("div", { style: `width: ${100 * share}%` }))];
  });
  return table(["", "estimated", `on ${board.name}`, "", ""], rows);
}

function drawKernels(kernels) {
  const view = html("div");
  const search = html("input", { type: "search", placeholder: "Find tasks by name", "aria-label": "Find tasks by name" });
  const open = (kernel) => {
    const graph = drawGraph(kernel);
    const timeline = html("div");
    search.oninput = () => {
      const matches = (task) => task.name.toLowerCase().includes(search.value.toLowerCase());
      graph.show(matches);
      timeline.replaceChildren(drawTimeline(kernel, matches));
    };
    view.replaceChildren(graph.element, html("h2", {}, "Timeline"), timeline);
    search.oninput();
  };
  const names = kernels.map((each) =>
    `kernel ${each.number}: ${count(each.cycles)} cycles, ${each.tasks.length} tasks${each.runs > 1 ? `, run ${each.runs} times` : ""}`);
  const choice = menu("Kernel", names, (number) => open(kernels[number]));
  const longest = kernels.reduce((a, b) => (b.cycles * b.runs > a.cycles * a.runs ? b : a));
  choice.selectedIndex = kernels.indexOf(longest);
  open(longest);
  return section("dataflow", "Dataflow", choice, search, view);
}

function drawHardware({ estimate, drawings }) {
  if (!estimate || !drawings.kernels) return null;
  const bound = (name, found) => found && ` The ${name} bound is ${count(found.cycles)}.`;
  return [
    section("resources", "Hardware, estimated",
      html("p", {}, html("b", {}, `${count(estimate.cycles)} cycles`), `, or ${count(Number((1e6 * estimate.latency_seconds).toPrecision(4)))} µs at ${estimate.clock_mhz} MHz.`,
        bound("compute", estimate.compute_bound), bound("bandwidth", estimate.bandwidth_bound), ` The bottleneck is ${estimate.bottleneck}.`),
      (estimate.host ?? []).map((work) => html("p", { class: "doubt" }, `On the host, and in no count of cycles: ${work.op} ${work.location ?? ""}`)),
      drawResources(estimate, drawings.board)),
    drawKernels(drawings.kernels),
  ];
}

