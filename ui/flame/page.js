// Draws only the frames that are in sight and wide enough to see, and works out a frame's children when it first is.

/**
 * @typedef {object} Data
 * @property {string} title
 * @property {string} event
 * @property {boolean} isTime Periods are nanoseconds.
 * @property {boolean} hasBaseline
 * @property {string[]} names In order.
 * @property {number[]} nodes Depth, name and kind of each, in preorder.
 * @property {number[]} ends Where stacks end: nodes since the last, side, tid, command, samples and period of each.
 */
/**
 * @typedef {object} Frame
 * @property {number} name
 * @property {number} kind
 * @property {number} depth
 * @property {Frame | null} parent
 * @property {number[]} sums As in `sums`.
 * @property {number[]} sources Its node; when inverted, pairs of the next caller's node and the node where the stack ends.
 * @property {Frame[] | null} children
 */
/** @typedef {{frame: Frame, x: number, y: number, width: number}} Box */

const ROW = 18;
const LEAST_WIDTH = 0.5;
const KINDS = ["user", "kernel", "inlined", "JIT", "command"];
const HUES = [22, 210, 58, 135, 0];
const [INLINED, COMMAND] = [2, 4];
const [PERIOD, BASE_PERIOD, SAMPLES, BASE_SAMPLES, NR_SUMS] = [0, 1, 2, 3, 4];

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
/** @type {Data} */
const data = JSON.parse(element("data").textContent ?? "");
const canvas = /** @type {HTMLCanvasElement} */ (document.getElementById("graph"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
const scroller = element("scroller");
const nrNodes = data.nodes.length / 3;
const parents = new Int32Array(nrNodes);
/** The node after each one's last descendant. */
const afters = new Int32Array(nrNodes);
/** For each node, NR_SUMS numbers of the stacks that end at it, and of all that pass through it. */
const own = new Float64Array(nrNodes * NR_SUMS);
const sums = new Float64Array(nrNodes * NR_SUMS);
let matches = new Uint8Array(data.names.length);
/** @type {Frame} */
let root;
/** @type {Frame} */
let focus_;
/** @type {Box[]} */
let boxes = [];

function linkNodes() {
  const path = [0];
  for (let node = 1; node < nrNodes; node++) {
    const depth = data.nodes[node * 3];
    parents[node] = path[depth - 1];
    path[depth] = node;
  }
  for (let node = nrNodes - 1; node >= 0; node--) {
    afters[node] ||= node + 1;
    afters[parents[node]] ||= afters[node];
  }
}

function listThreads() {
  /** @type {Map<string, number>} */
  const periods = new Map();
  for (let at = 0; at < data.ends.length; at += 6) {
    const key = `${data.ends[at + 3]} ${data.ends[at + 2]}`;
    periods.set(key, (periods.get(key) ?? 0) + data.ends[at + 5]);
  }
  element("thread").append(new Option("All threads", ""));
  for (const [key] of [...periods].sort((a, b) => b[1] - a[1])) {
    const [name, tid] = key.split(" ").map(Number);
    element("thread").append(new Option(`${data.names[name]} (${tid | 0})`, key));
  }
}

function addUp() {
  const [name, tid] = element("thread").value.split(" ").map(Number);
  own.fill(0);
  for (let at = 0, node = 0; at < data.ends.length; at += 6) {
    node += data.ends[at];
    if (tid !== undefined && (data.ends[at + 2] !== tid || data.ends[at + 3] !== name)) continue;
    own[node * NR_SUMS + PERIOD + data.ends[at + 1]] += data.ends[at + 5];
    own[node * NR_SUMS + SAMPLES + data.ends[at + 1]] += data.ends[at + 4];
  }
  sums.set(own);
  for (let node = nrNodes - 1; node > 0; node--) {
    for (let i = 0; i < NR_SUMS; i++) sums[parents[node] * NR_SUMS + i] += sums[node * NR_SUMS + i];
  }
}

/** @param {number} node @param {Frame | null} parent @returns {Frame} */
function newFrame(node, parent) {
  const [name, kind] = [data.nodes[node * 3 + 1], data.nodes[node * 3 + 2]];
  return { name, kind, depth: parent ? parent.depth + 1 : 0, parent, sums: [0, 0, 0, 0], sources: [], children: null };
}

/** @param {number} node @param {Frame | null} parent */
function frameOfNode(node, parent) {
  return { ...newFrame(node, parent), sums: [...sums.subarray(node * NR_SUMS, (node + 1) * NR_SUMS)], sources: [node] };
}

/** @param {Frame} frame */
function findCallees(frame) {
  const callees = [];
  const [node] = frame.sources;
  for (let child = node + 1; child < afters[node]; child = afters[child]) callees.push(frameOfNode(child, frame));
  return callees;
}

/** @param {Frame} frame */
function findCallers(frame) {
  /** @type {Map<number, Frame>} */
  const callers = new Map();
  for (let at = 0; at < frame.sources.length; at += 2) {
    const [node, end] = [frame.sources[at], frame.sources[at + 1]];
    if (!node) continue;
    const key = data.nodes[node * 3 + 1] * KINDS.length + data.nodes[node * 3 + 2];
    const caller = callers.get(key) ?? newFrame(node, frame);
    callers.set(key, caller);
    caller.sources.push(parents[node], end);
    for (let i = 0; i < NR_SUMS; i++) caller.sums[i] += own[end * NR_SUMS + i];
  }
  return [...callers.values()].sort((a, b) => b.sums[PERIOD] - a.sums[PERIOD] || a.name - b.name);
}

/** @param {Frame} frame */
function childrenOf(frame) {
  frame.children ??= element("inverted").checked ? findCallers(frame) : findCallees(frame);
  return frame.children;
}

const side = () => (element("baseline").checked ? BASE_PERIOD : PERIOD);
/** @param {Frame} frame @param {number} which */
const shareOf = (frame, which) => frame.sums[which] / (root.sums[which] || 1);
/** @param {number} share */
const percent = (share) => `${(share * 100).toFixed(2)}%`;

function layOut() {
  const width = element("extent").clientWidth;
  const scale = width / (focus_.sums[side()] || 1);
  /** @type {Box[]} */
  const pending = [{ frame: focus_, x: 0, y: 0, width }];
  let depth = 0;
  boxes = [];
  for (let frame = focus_.parent; frame; frame = frame.parent) boxes.push({ frame, x: 0, y: 0, width });
  for (let box = pending.pop(); box; box = pending.pop()) {
    let { x } = box;
    boxes.push(box);
    depth = Math.max(depth, box.frame.depth);
    for (const frame of childrenOf(box.frame)) {
      const width = frame.sums[side()] * scale;
      if (width >= LEAST_WIDTH) pending.push({ frame, x, y: 0, width });
      x += width;
    }
  }
  const height = Math.max((depth + 1) * ROW, scroller.clientHeight);
  for (const box of boxes)
    box.y = element("inverted").checked ? box.frame.depth * ROW : height - (box.frame.depth + 1) * ROW;
  element("extent").style.height = `${height}px`;
}

/** @param {number} kind @param {number} shade */
const colorOfKind = (kind, shade) => `hsl(${HUES[kind] + shade - 4} ${kind === COMMAND ? 0 : 78}% ${64 + shade}%)`;

/** @param {Frame} frame */
function colorOf(frame) {
  if (matches[frame.name]) return "hsl(300 90% 70%)";
  if (!data.hasBaseline) return colorOfKind(frame.kind, (frame.name * 7) % 10);
  const [now, before] = [shareOf(frame, PERIOD), shareOf(frame, BASE_PERIOD)];
  const change = Math.abs(now - before) / (Math.max(now, before) || 1);
  return `hsl(${now > before ? 0 : 217} ${Math.sqrt(change) * 95}% ${82 - change * 14}%)`;
}

function draw() {
  const [width, height, top] = [element("extent").clientWidth, scroller.clientHeight, scroller.scrollTop];
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px ui-monospace, monospace";
  const letterWidth = pen.measureText("m").width;
  for (const { frame, x, y, width } of boxes) {
    if (y + ROW < top || y > top + height) continue;
    pen.globalAlpha = frame.depth < focus_.depth ? 0.55 : 1;
    pen.fillStyle = colorOf(frame);
    pen.fillRect(x, y - top, width > 3 ? width - 1 : width, ROW - 1);
    const [name, room] = [data.names[frame.name], Math.floor((width - 6) / letterWidth)];
    if (room < 3) continue;
    pen.fillStyle = "#111";
    pen.fillText(name.length > room ? `${name.slice(0, room - 1)}…` : name, x + 3, y - top + 13, width - 6);
  }
}

/** @param {Frame} frame */
function describe(frame) {
  const facts = [percent(shareOf(frame, PERIOD)), `${frame.sums[SAMPLES].toLocaleString("en")} samples`];
  if (data.isTime) facts.push(`${(frame.sums[PERIOD] / 1e6).toFixed(3)} ms`);
  if (data.hasBaseline)
    facts.push(`was ${percent(shareOf(frame, BASE_PERIOD))} in ${frame.sums[BASE_SAMPLES].toLocaleString("en")}`);
  const kind =
    frame.kind && frame.kind !== COMMAND ? ` (${frame.kind === INLINED ? "inlined" : KINDS[frame.kind]})` : "";
  element("details").textContent = `${facts.join(", ")}: ${data.names[frame.name]}${kind}`;
}

/** @param {Frame} frame */
function zoom(frame) {
  focus_ = frame;
  layOut();
  const y = boxes.find((box) => box.frame === frame)?.y ?? 0;
  scroller.scrollTop = element("inverted").checked ? y - 2 * ROW : y + 3 * ROW - scroller.clientHeight;
  describe(frame);
  draw();
}

/** A pattern may be a name as it is, such as "operator[]", so it matches both ways. */
function search() {
  const text = element("search").value;
  let pattern = null;
  try {
    pattern = new RegExp(text);
  } catch {
    // It is only text.
  }
  matches = new Uint8Array(data.names.length);
  for (const [id, name] of data.names.entries())
    matches[id] = Number(text !== "" && (name.includes(text) || !!pattern?.test(name)));
  let matched = 0;
  for (let node = 1; node < nrNodes; node = matches[data.nodes[node * 3 + 1]] ? afters[node] : node + 1) {
    if (matches[data.nodes[node * 3 + 1]]) matched += sums[node * NR_SUMS + side()];
  }
  element("matched").textContent = text ? `Matched ${percent(matched / (sums[side()] || 1))}` : "";
  draw();
}

function rebuild() {
  addUp();
  root = frameOfNode(0, null);
  if (element("inverted").checked) {
    root.sources = [];
    for (let node = 1; node < nrNodes; node++) {
      if (own[node * NR_SUMS + SAMPLES] || own[node * NR_SUMS + BASE_SAMPLES]) root.sources.push(node, node);
    }
  }
  zoom(root);
  search();
}

/** @param {MouseEvent} event */
function frameAt(event) {
  const y = event.offsetY + scroller.scrollTop;
  return boxes.find(
    (box) => y >= box.y && y < box.y + ROW && event.offsetX >= box.x && event.offsetX < box.x + box.width,
  )?.frame;
}

function addLegend() {
  const entries = data.hasBaseline
    ? [
        ["grew", "hsl(0 95% 70%)"],
        ["shrank", "hsl(217 95% 70%)"],
      ]
    : KINDS.slice(0, COMMAND).map((name, kind) => [name, colorOfKind(kind, 4)]);
  for (const [name, color] of entries) {
    const swatch = element("legend").appendChild(document.createElement("span"));
    swatch.textContent = name;
    swatch.style.background = color;
  }
}

document.title = `${data.title}: ${data.event}`;
element("title").textContent = document.title;
element("baseline-label").hidden = !data.hasBaseline;
document.documentElement.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
element("theme").onclick = () => document.documentElement.classList.toggle("dark");
element("reset").onclick = () => zoom(root);
element("search").oninput = search;
for (const id of ["thread", "inverted", "baseline"]) element(id).onchange = rebuild;
canvas.addEventListener("mousemove", (event) => describe(frameAt(event) ?? focus_));
canvas.addEventListener("click", (event) => zoom(frameAt(event) ?? focus_));
scroller.onscroll = draw;
window.onresize = () => zoom(focus_);
document.onkeydown = (event) => {
  if (event.key === "Escape") zoom(root);
  if (event.key !== "/" || event.target === element("search")) return;
  event.preventDefault();
  element("search").focus();
};
linkNodes();
listThreads();
addLegend();
rebuild();
