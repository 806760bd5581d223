const STATES = { busy: "busy", read: "waits to read", write: "waits to write" };

function drawTimeline(kernel, matches) {
  const [left, width, rowHeight] = [250, 1130, 15];
  const xOf = (cycle) => left + ((width - left - 30) * cycle) / kernel.cycles;
  const tasks = kernel.tasks.filter(matches);
  const rows = tasks.map((task, row) => {
    const y = row * rowHeight + 2;
    // One path for each state keeps a long run light.
    const bars = Object.entries(STATES).map(([state, words]) => svg("path", {
      class: state,
      d: task.slices.filter((slice) => slice[2].startsWith(words))
        .map(([first, end]) => `M${xOf(first).toFixed(1)} ${y}H${xOf(end).toFixed(1)}v${rowHeight - 3}H${xOf(first).toFixed(1)}z`).join(""),
    }));
    const title = svg("title", {}, task.name);
    const onmousemove = (event) => {
      const cycle = Math.floor(((event.offsetX - left) / (xOf(kernel.cycles) - left)) * kernel.cycles);
      const slice = task.slices.find(([first, end]) => first <= cycle && cycle < end);
      title.textContent = slice ? `${task.name}, cycles ${count(slice[0])} to ${count(slice[1])}: ${slice[2]}` : task.name;
    };
    return svg("g", { class: "row", onmousemove }, title, svg("text", { x: left - 8, y: y + 10, "text-anchor": "end" }, shorten(task.name, 40)), bars);
  });
  const axis = svg("svg", { width, height: 18 }, ticks(kernel.cycles).map((cycle) => svg("text", { x: xOf(cycle), y: 13, "text-anchor": "middle" }, count(cycle))));
  axis.style = "position: sticky; top: 0; background: var(--panel)";
  return html("figure", { class: "timeline" },
    html("div", { class: "pane" }, axis, svg("svg", { width, height: tasks.length * rowHeight + 4 }, rows)),
    html("figcaption", {}, "Cycles from the kernel's start.", Object.entries(STATES).map(([state, words]) => [html("span", { class: `key ${state}` }), words])));
}

