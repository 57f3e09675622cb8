// The boxes, groups and arrows of a drawing, as elements.
import { overlap } from "canvas.js";
import { report } from "data.js";
import { classes, make, makeSvg, nameLabel, place } from "dom.js";
import { formatType } from "format.js";
import { currentFunction, isFollowed, selectKernel, selectNode, state } from "state.js";

// As in page_data.cpp.
const TITLE_HEIGHT = 24, NAME_HEIGHT = 16;
const GROUP_BORDER = 7, FAR = 400;

/** @param {number[][]} rectangles */
function around(rectangles) {
  const [left, top] = [0, 1].map((k) => Math.min(...rectangles.map((at) => at[k])) - GROUP_BORDER);
  const [right, bottom] = [0, 1].map((k) => Math.max(...rectangles.map((at) => at[k] + at[k + 2])) + GROUP_BORDER);
  return [left, top, right - left, bottom - top];
}

/** @param {Box} box */
export const isChosen = (box) => box.nodes.includes(state.node) || (state.node < 0 && isFollowed(box.kernel));

/** @param {Box} box */
function kindOf(box) {
  return box.port !== undefined ? "port" : box.kernel < 0 ? "none" : currentFunction().kernels[box.kernel].kind;
}

/** @param {Box} box */
function drawNames(box) {
  const room = Math.round((box.at[3] - TITLE_HEIGHT) / NAME_HEIGHT);
  if (box.port !== undefined) return [make("div", "", nameLabel(box.port))];
  const shown = box.nodes.slice(0, box.nodes.length > room ? room - 1 : room);
  const lines = shown.map((node) => {
    const onclick = (/** @type {Event} */ event) => {
      event.stopPropagation();
      selectNode(node);
    };
    const className = classes("", { marked: node === state.node && box.nodes.length > 1 });
    return make("div", { className, onclick }, nameLabel(report.nodes[node].name));
  });
  const hidden = box.nodes.length - shown.length;
  return hidden > 0 ? [...lines, make("div", "quiet", `and ${hidden} more`)] : lines;
}

/** @param {Box} box */
function drawBox(box) {
  const onclick = () => {
    if (box.nodes.length === 1) selectNode(box.nodes[0]);
    if (box.kernel >= 0) selectKernel(box.kernel);
  };
  const className = classes(`box kind-${kindOf(box)}`, { chosen: isChosen(box) });
  const type = make("span", { title: box.type }, formatType(box.type));
  const title = make("header", "", make("b", "", box.title), type);
  return place(make("div", { className, onclick }, title, ...drawNames(box)), box.at, "px");
}

/**
 * One that Graphviz has not routed goes straight, or in a bow if it would hide behind the boxes between.
 * @param {Box[]} boxes
 * @param {number[]} arrow
 */
function routeOf(boxes, [from, to, ...points]) {
  const a = boxes[from].at, b = boxes[to].at;
  const [x0, y0, x1, y1] = [a[0] + a[2] / 2, a[1] + a[3], b[0] + b[2] / 2, b[1]];
  const isFar = points.length === 0 && Math.abs(y1 - y0) > FAR;
  const bow = isFar ? a[2] : 0, lead = Math.min(Math.abs(y1 - y0) / 2, FAR / 4);
  const curve = points.length > 0 ? points : [x0, y0, x0 + bow, y0 + lead, x1 + bow, y1 - lead, x1, y1];
  const corners = curve.flatMap((x, k) => (k % 2 === 0 ? [[x, curve[k + 1], 0, 0]] : []));
  const path = `M${curve.slice(0, 2)}C${curve.slice(2)}`;
  return { ends: [boxes[from], boxes[to]], isFar, at: around(corners), path };
}

/** @param {Box[]} boxes */
function groupsOf(boxes) {
  /** @type {Map<number, Box[]>} */
  const members = new Map();
  for (const box of boxes) {
    if (box.group >= 0) members.set(box.group, [...(members.get(box.group) || []), box]);
  }
  return [...members.values()].map((group) => ({ first: group[0], at: around(group.map((box) => box.at)) }));
}

/**
 * @param {Drawing} drawing
 * @param {boolean} groupsAreKernels Otherwise they are loops and branches.
 * @returns {(area: number[]) => Element[]}
 */
export function shapesOf({ boxes, arrows, width, height }, groupsAreKernels) {
  const routes = arrows.map((arrow) => routeOf(boxes, arrow));
  const groups = groupsOf(boxes);

  /** @param {{first: Box, at: number[]}} group */
  function drawGroup({ first, at }) {
    if (!groupsAreKernels) return place(make("div", { className: "region", title: "A loop or a branch" }), at, "px");
    const className = classes(`group kind-${kindOf(first)}`, { chosen: isFollowed(first.kernel) });
    const onclick = () => selectKernel(first.kernel);
    return place(make("div", { className, onclick, title: `Fused into kernel ${first.kernel}` }), at, "px");
  }

  return (area) => {
    const isNear = (/** @type {{at: number[]}} */ shape) => overlap(shape.at, area);
    const paths = routes.filter(isNear).flatMap(({ ends, isFar, path }) => {
      const chosen = ends.some(isChosen);
      if (isFar && !chosen && !ends.some(isNear)) return [];
      return [makeSvg("path", { class: classes("arrow", { far: isFar, chosen }), d: path })];
    });
    return [...groups.filter(isNear).map(drawGroup), makeSvg("svg", { width, height }, ...paths),
      ...boxes.filter(isNear).map(drawBox)];
  };
}
