// Draws the timeline: a column for each lane and a row for each event. Only the rows in view exist,
// so the number of events does not matter. Text from the checked program must enter the page only
// as text nodes, never as markup. ../formats/html.cpp writes the data.
"use strict";

const ROW = 24;
const BOX = 18;
const NARROWEST_LANE = 150;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("timeline").textContent);
const view = byId("lanes");

const rows = data.events.map(([lane, label, site, nanoseconds, steps, after]) =>
  ({lane, label: data.labels[label], site, nanoseconds, steps, after, before: [], marks: []}));
rows.forEach((row, index) => row.after.forEach((source) => rows[source].before.push(index)));
// A mark shows one party to the finding. A party that still waits gets a row after the last event.
// Two marks share a row if, say, they are threads of one kernel launch.
for (const mark of data.marks) {
  mark.row = mark.isPending
    ? rows.push({lane: mark.lane, label: mark.what, site: mark.site, after: [], before: [],
                 marks: []}) - 1
    : mark.event;
  mark.style = mark.isCulprit ? "failing" : "party";
  rows[mark.row]?.marks.push(mark);
}
const markLinks = linkMarks();
const lanes = [...new Set(rows.map((row) => row.lane))].sort(
  (a, b) => data.lanes[a].isStream - data.lanes[b].isStream || a - b);
const columns = new Map(lanes.map((lane, column) => [lane, column]));
let laneWidth = NARROWEST_LANE;
let selected = -1;

// An arrow from each waiting party to those that it waits for, or a line between a racing pair.
function linkMarks() {
  const pending = new Map(
    data.marks.filter((mark) => mark.isPending).map((mark) => [mark.lane, mark]));
  const links = [];
  for (const mark of pending.values()) {
    for (const awaited of mark.awaited.map((lane) => pending.get(lane)).filter(Boolean)) {
      const style = mark.isCulprit && awaited.isCulprit ? "failing" : "party";
      links.push({from: mark.row, to: awaited.row, style, head: true});
    }
  }
  const culprits = data.marks.filter((mark) => mark.isCulprit);
  if (!pending.size && culprits.length === 2 && culprits.every((mark) => mark.row >= 0)) {
    links.push({from: culprits[1].row, to: culprits[0].row, style: "failing", head: false});
  }
  return links;
}

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function formatSize(bytes) {
  const units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

const count = (number) => number.toLocaleString("en");
const nameOf = (row) => data.lanes[row.lane].name;
const mainMarkOf = (row) => row.marks.find((mark) => mark.isCulprit) ?? row.marks[0];
const centreOf = (row) => (columns.get(row.lane) + 0.5) * laneWidth;
const rowsInView = () => Math.ceil(view.clientHeight / ROW);

// The lanes

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "12px system-ui, sans-serif";

function boxOf(row) {
  let label = row.steps > 1 ? `${row.label} ×${count(row.steps)}` : row.label;
  // A thread's event is named for its first step, and its plain accesses come after that.
  const mark = mainMarkOf(row);
  if (mark && mark.site !== row.site && !data.lanes[row.lane].isStream) {
    label += `, then ${mark.what}`;
  }
  const share = (laneWidth - 32) / ruler.measureText(label).width;
  const text = share < 1 ? `${label.slice(0, Math.floor(share * label.length) - 1)}…` : label;
  return {text, width: ruler.measureText(text).width + 16};
}

function drawLink(drawing, first, {from, to, style, head}) {
  if (from === to) return;
  const side = Math.sign(centreOf(rows[to]) - centreOf(rows[from]));
  const edge = (row, sign) => centreOf(row) + sign * boxOf(row).width / 2;
  // Coordinates far out of view lose precision, and make dashes slow.
  const y = (index) => (Math.max(-200, Math.min(index - first, rowsInView() + 200)) + 0.5) * ROW;
  const [start, end] = [edge(rows[from], side || 1), edge(rows[to], -side || 1)];
  const bend = side ? (start + end) / 2 : Math.max(start, end) + 24;
  // Waits lie in adjacent rows and fill their lanes, so their arrows leave by the top or bottom.
  const centre = centreOf(rows[from]);
  const d = mainMarkOf(rows[from])?.isPending
    ? `M${centre} ${y(from) + Math.sign(to - from) * BOX / 2}Q${centre} ${y(to)} ${end} ${y(to)}`
    : `M${start} ${y(from)}C${bend} ${y(from)} ${bend} ${y(to)} ${end} ${y(to)}`;
  add(drawing, "path", {d, class: `link ${style}`, "marker-end": head ? "url(#head)" : "none"});
}

function drawRow(drawing, first, index) {
  const row = rows[index];
  const mark = mainMarkOf(row);
  const classes = ["event", data.lanes[row.lane].isStream && "stream", mark?.style,
                   mark?.isPending && "waits", index === selected && "selected"];
  const group = add(drawing, "g", {class: classes.filter(Boolean).join(" ")});
  const {text, width} = boxOf(row);
  const y = (index - first) * ROW + (ROW - BOX) / 2;
  add(group, "rect", {x: centreOf(row) - width / 2, y, width, height: BOX, rx: 3});
  add(group, "text", {x: centreOf(row), y: y + 13}, text);
  add(group, "title", {}, row.label);
  group.addEventListener("click", () => select(index));
}

function drawLanes() {
  const first = Math.max(0, Math.floor(view.scrollTop / ROW) - 2);
  const end = Math.min(rows.length, first + rowsInView() + 4);
  const [width, height] = [lanes.length * laneWidth, (end - first) * ROW];
  const drawing = byId("drawing");
  drawing.replaceChildren();
  drawing.style.cssText = `top: ${first * ROW}px; width: ${width}px; height: ${height}px`;
  const head = add(drawing, "marker", {id: "head", markerUnits: "userSpaceOnUse", markerWidth: 8,
                                       markerHeight: 8, refX: 8, refY: 4, orient: "auto"});
  add(head, "path", {d: "M0 0L8 4L0 8z"});
  add(drawing, "rect", {class: "band", y: (selected - first) * ROW, width, height: ROW});
  add(drawing, "path", {class: "lane", d: lanes.map(
    (lane) => `M${centreOf({lane})} 0v${height}`).join("")});
  for (let index = first; index < end; ++index) {
    const links = [...rows[index].after.map((source) => [source, index]),
                   ...rows[index].before.filter((to) => to >= end).map((to) => [index, to])];
    for (const [from, to] of links) {
      const style = from === selected || to === selected ? "selected" : "";
      drawLink(drawing, first, {from, to, style, head: true});
    }
  }
  for (const link of markLinks) {
    const isInView = Math.min(link.from, link.to) < end && Math.max(link.from, link.to) >= first;
    if (isInView) drawLink(drawing, first, link);
  }
  for (let index = first; index < end; ++index) drawRow(drawing, first, index);
  drawMemory();
}

function layOut() {
  laneWidth = Math.max(NARROWEST_LANE, Math.floor(view.clientWidth / lanes.length));
  const names = byId("names");
  names.replaceChildren();
  for (const lane of lanes) {
    const name = data.lanes[lane].name;
    add(names, "div", {title: name, style: `width: ${laneWidth}px`}, name);
  }
  names.style.width = byId("rows").style.width = `${lanes.length * laneWidth}px`;
  byId("rows").style.height = `${rows.length * ROW}px`;
  drawLanes();
}

// The chart of device memory. It spans the whole execution, so it also serves as a map.

const peak = data.memory.reduce((most, [, live, cached]) => Math.max(most, live + cached), 0);

function drawMemory() {
  const canvas = byId("memory");
  const width = canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const pen = canvas.getContext("2d");
  const colours = getComputedStyle(canvas);
  const x = (index) => Math.floor(index / rows.length * width);
  // A pixel shows the most of all the events that it stands for.
  const [lives, totals] = [new Float64Array(width + 1), new Float64Array(width + 1)];
  data.memory.forEach(([event, live, cached], index) => {
    const end = Math.max(x(event) + 1, x(data.memory[index + 1]?.[0] ?? rows.length));
    for (let pixel = x(event); pixel < end; ++pixel) {
      lives[pixel] = Math.max(lives[pixel], live);
      totals[pixel] = Math.max(totals[pixel], live + cached);
    }
  });
  for (const [sizes, colour] of [[totals, "--cached"], [lives, "--accent"]]) {
    pen.fillStyle = colours.getPropertyValue(colour);
    sizes.forEach((size, pixel) => pen.fillRect(pixel, height, 1, -0.85 * height * size / peak));
  }
  for (const mark of data.marks.filter((mark) => mark.row >= 0).reverse()) {
    pen.fillStyle = colours.getPropertyValue(mark.isCulprit ? "--bad" : "--warn");
    pen.fillRect(Math.min(x(mark.row + 0.5), width - 3), 0, 3, height);
  }
  pen.strokeStyle = colours.getPropertyValue("--ink");
  const left = Math.min(x(view.scrollTop / ROW), width - 3);
  const shown = Math.min(Math.max(x(rowsInView()), 2), width - left - 1);
  pen.strokeRect(left + 0.5, 0.5, shown, height - 1);
}

// The side panel

function showStack(panel, site) {
  const stack = data.sites[site];
  if (!stack.length) add(panel, "p", {}, "No place in the program's source is known.");
  stack.forEach((frame, depth) => {
    const fold = add(panel, "details", depth === 0 ? {open: ""} : {});
    add(fold, "summary", {class: "place"}, frame.place);
    const lines = Object.entries(data.sources[frame.file]).filter(
      ([number]) => Math.abs(number - frame.line) <= 4);
    if (!lines.length) return add(fold, "p", {}, "The source could not be read.");
    const source = add(fold, "pre");
    for (const [number, text] of lines) {
      add(source, "div", {class: Number(number) === frame.line ? "here" : ""},
          `${number.padStart(4)}  ${text}`);
    }
  });
}

function addButton(panel, text, style, action) {
  add(panel, "button", {class: style}, text).addEventListener("click", action);
}

// Shows every party that acted in the row, beginning with `chosen` if that is given. There is no
// row if `chosen` acted before the first event that was kept.
function showDetails(row, chosen) {
  const panel = byId("details");
  panel.replaceChildren();
  const marks = [...new Set([chosen, ...row?.marks ?? []])].filter(Boolean);
  const [first, ...rest] = marks.length ? marks : [{who: nameOf(row), what: row.label, ...row}];
  add(panel, "h2", {}, `${first.who}: ${first.what}`);
  if (!row) add(panel, "p", {}, "This was before the first event that is kept.");
  if (row?.steps) {
    const [, live, cached] = data.memory.findLast(([event]) => event <= selected) ?? [0, 0, 0];
    add(panel, "p", {}, `Event ${count(data.dropped + selected + 1)}, at ` +
        `${count(row.nanoseconds / 1000)} µs of virtual time. ` +
        (peak ? `${formatSize(live)} live, ${formatSize(cached)} cached.` : ""));
  }
  showStack(panel, first.site);
  for (const mark of rest) {
    add(panel, "h2", {}, `${mark.who}: ${mark.what}`);
    showStack(panel, mark.site);
  }
  for (const [title, others] of [["Ordered after", row?.after], ["Ordered before", row?.before]]) {
    if (others?.length) add(panel, "h2", {}, title);
    for (const other of others?.slice(0, 20) ?? []) {
      addButton(panel, `${nameOf(rows[other])}: ${rows[other].label}`, "", () => select(other));
    }
  }
}

function select(index, mark) {
  selected = index;
  if (index >= 0) {
    const [top, left] = [index * ROW - view.scrollTop, centreOf(rows[index]) - view.scrollLeft];
    if (top < 0 || top > view.clientHeight - 3 * ROW) view.scrollTop += top - view.clientHeight / 2;
    if (left < 0 || left > view.clientWidth) view.scrollLeft += left - view.clientWidth / 2;
  }
  showDetails(rows[index], mark);
  drawLanes();
}

function findNext(words) {
  const has = (text) => text.toLowerCase().includes(words.toLowerCase());
  const inSite = data.sites.map((stack) => stack.some((frame) => has(frame.place)));
  for (let step = 1; step <= rows.length; ++step) {
    const index = (selected + step) % rows.length;
    if (inSite[rows[index].site] || has(rows[index].label)) return index;
  }
  return -1;
}

function listen() {
  view.addEventListener("scroll", drawLanes);
  addEventListener("resize", layOut);
  view.addEventListener("keydown", (event) => {
    const index = selected + {ArrowDown: 1, ArrowUp: -1}[event.key];
    if (!rows[index]) return;
    event.preventDefault();
    select(index);
  });
  byId("memory").addEventListener("click", (event) => {
    const share = event.offsetX / event.target.clientWidth;
    select(Math.min(rows.length - 1, Math.floor(share * rows.length)));
  });
  byId("search").addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    const index = findNext(event.target.value);
    event.target.classList.toggle("missing", index < 0);
    if (index >= 0) select(index);
  });
}

if (rows.length) {
  byId("execution").hidden = false;
  byId("extent").textContent = data.dropped
    ? `The last ${count(data.events.length)} of ${count(data.dropped + data.events.length)} events.`
    : `${count(data.events.length)} events.`;
  byId("peak").textContent = peak ? `device memory, up to ${formatSize(peak)}` : "no device memory";
  if (data.marks.length) add(byId("marks"), "h2", {}, "The finding");
  for (const mark of data.marks) {
    addButton(byId("marks"), `${mark.who} ${mark.what}`, mark.style,
              () => select(mark.row, mark));
  }
  layOut();
  listen();
  const first = data.marks.find((mark) => mark.isCulprit);
  select(first?.row ?? (data.hasFinding ? rows.length - 1 : 0), first);
}
