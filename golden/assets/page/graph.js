const BOX = { width: 150, height: 34, gapX: 46, gapY: 14 };

/** Gives each task a column and a row: as late as its readers allow, and beside its neighbours. */
function layOut({ tasks, channels }) {
  const nodes = tasks.map(() => ({ column: 0, row: 0, writers: [], readers: [] }));
  for (const { from, to } of channels.filter((channel) => channel.from !== channel.to)) {
    nodes[from].readers.push(nodes[to]);
    nodes[to].writers.push(nodes[from]);
  }
  const order = [];
  const visit = (node) => {
    if (node.isSeen) return;
    node.isSeen = true;
    node.writers.forEach(visit);
    node.column = Math.max(0, ...node.writers.map((writer) => writer.column + 1));
    order.push(node);
  };
  nodes.forEach(visit);
  for (const node of order.reverse())
    if (node.readers.length) node.column = Math.max(node.column, Math.min(...node.readers.map((reader) => reader.column)) - 1);
  const columns = [];
  for (const node of nodes) node.row = (columns[node.column] ??= []).push(node) - 1;
  const meanRow = (node, others) => (others.length ? others.reduce((sum, other) => sum + other.row, 0) / others.length : node.row);
  for (const side of ["readers", "writers", "readers"])
    for (const column of (side === "readers" ? columns.toReversed() : columns).filter(Boolean))
      column.map((node) => [meanRow(node, node[side]), node]).sort((a, b) => a[0] - b[0])
        .forEach(([, node], row) => (node.row = row));
  return nodes.map(({ column, row }) => ({ x: 10 + column * (BOX.width + BOX.gapX), y: 12 + row * (BOX.height + BOX.gapY) }));
}

const stalledOf = (task) => Math.max(0, task.last + 1 - task.first - task.busy);
const sizeOf = (channel) =>
  ({ stream: `FIFO, ${channel.depth} of ${channel.bits} bits`, buffer: `buffer of ${count(Math.ceil(channel.bits / 8))} bytes` })[channel.kind] ?? "memory port";

function drawEdge(channel, places, cycles) {
  const [from, to] = [places[channel.from], places[channel.to]];
  const [x1, y1, x2, y2] = [from.x + BOX.width, from.y + BOX.height / 2, to.x, to.y + BOX.height / 2];
  // One that passes other columns runs in the gap above their boxes.
  const lane = Math.max(from.y, to.y) - BOX.gapY / 2;
  const bend = (xa, ya, xb, yb) => `C${(xa + xb) / 2} ${ya} ${(xa + xb) / 2} ${yb} ${xb} ${yb}`;
  const d = x2 - x1 > BOX.gapX
    ? `M${x1} ${y1}${bend(x1, y1, x1 + BOX.gapX, lane)}H${x2 - BOX.gapX}${bend(x2 - BOX.gapX, lane, x2, y2)}`
    : `M${x1} ${y1}${bend(x1, y1, x2, y2)}`;
  const title = `${channel.name}: ${sizeOf(channel)}. Its writer waits ${count(channel.waits_to_write)} cycles, and its reader ${count(channel.waits_to_read)}.`;
  return svg("g", {}, svg("title", {}, title),
    svg("path", { d, class: `edge ${channel.kind} ${channel.waits_to_write > cycles / 10 ? "blocked" : ""}` }),
    channel.depth && svg("text", { x: x1 + BOX.gapX / 2, y: (y1 + (x2 - x1 > BOX.gapX ? lane : y2)) / 2 - 4, "text-anchor": "middle" }, channel.depth));
}

function describeTask(kernel, number) {
  const task = kernel.tasks[number];
  const own = kernel.channels.filter((channel) => [channel.from, channel.to].includes(number));
  return [
    html("p", {}, html("b", {}, task.name), ` runs from cycle ${count(task.first)} to ${count(task.last)}: ${count(task.busy)} busy, ${count(stalledOf(task))} stalled.`),
    table(["", "channel", "", "cycles waited"], own.map((channel) => channel.to === number
      ? ["reads", channel.name, sizeOf(channel), count(channel.waits_to_read)]
      : ["writes", channel.name, sizeOf(channel), count(channel.waits_to_write)])),
  ];
}

/** Gives the element, and `show`, which picks out the tasks that a test holds for. */
function drawGraph(kernel) {
  const places = layOut(kernel);
  const width = Math.max(0, ...places.map((place) => place.x)) + BOX.width + 10;
  const height = Math.max(0, ...places.map((place) => place.y)) + BOX.height + 12;
  const details = html("div");
  const boxes = kernel.tasks.map((task, number) =>
    svg("g", { class: "task", transform: `translate(${places[number].x} ${places[number].y})`, onclick: () => choose(number) },
      svg("title", {}, task.name),
      svg("rect", { class: "box", width: BOX.width, height: BOX.height, rx: 4 }),
      svg("text", { x: 6, y: 15 }, shorten(task.name, 21)),
      [["read", task.busy + stalledOf(task)], ["busy", task.busy]].map(([kind, cycles]) =>
        svg("rect", { class: kind, x: 6, y: 22, height: 6, width: ((BOX.width - 12) * cycles) / kernel.cycles }))));
  const picture = svg("svg", { viewBox: `0 0 ${width} ${height}` }, kernel.channels.map((channel) => drawEdge(channel, places, kernel.cycles)), boxes);
  const pane = html("div", { class: "pane" }, picture);
  let scale = 1;
  let chosen = 0;
  const centre = () => pane.scrollTo(places[chosen].x * scale - pane.clientWidth / 2, places[chosen].y * scale - pane.clientHeight / 2);
  const zoom = (next) => {
    scale = next;
    picture.setAttribute("width", width * scale);
    centre();
  };
  const choose = (number) => {
    chosen = number;
    boxes.forEach((box, each) => box.classList.toggle("chosen", each === number));
    details.replaceChildren(...describeTask(kernel, number));
  };
  const show = (matches) => {
    boxes.forEach((box, number) => box.classList.toggle("dim", !matches(kernel.tasks[number])));
    const found = kernel.tasks.filter(matches);
    if (found.length) choose(kernel.tasks.indexOf(found.reduce((a, b) => (b.busy > a.busy ? b : a))));
    requestAnimationFrame(() => zoom(scale));
  };
  const button = (label, next) => html("button", { onclick: () => zoom(next()) }, label);
  const element = html("figure", { class: "graph" },
    button("Zoom in", () => scale * 1.5), button("Zoom out", () => scale / 1.5), button("Fit", () => pane.clientWidth / width), pane,
    html("figcaption", {}, "Data flows to the right. A number is a FIFO's depth, a thick line a buffer and a dashed one a memory port. " +
      "Orange: its writer waits for over a tenth of the run. A task's bar is its busy, then its stalled cycles. Click a task for its waits."),
    details);
  return { element, show };
}

