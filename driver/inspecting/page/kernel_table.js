// The kernels, with their work and what was measured.
import { formatCost, namesIn, report, totalCost } from "data.js";
import { classes, make, nameLabel } from "dom.js";
import { formatBytes, formatCount, formatType } from "format.js";
import { makeRows } from "rows.js";
import { currentFunction, isFollowed, onNewChoice, selectKernel, state } from "state.js";

const ROW_HEIGHT = 26;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} width
 * @property {(kernel: Kernel, k: number) => string | number} value What it is sorted by.
 * @property {(value: any, kernel: Kernel) => string | Node} [draw]
 */

/**
 * @param {number} share
 * @param {number} largest
 */
function drawShare(share, largest) {
  const bar = make("span", "share", `${(100 * share).toFixed(1)}%`);
  bar.style.setProperty("--share", `${(100 * share) / largest}%`);
  return bar;
}

/**
 * @param {Kernel[]} kernels
 * @returns {Column[]}
 */
function measuredColumns(kernels) {
  const total = totalCost(kernels) || 1, counted = report.unit === "instructions";
  const shareOf = (/** @type {Kernel} */ { cost = 0 }) => cost / total;
  const largest = kernels.reduce((most, kernel) => Math.max(most, shareOf(kernel)), Number.MIN_VALUE);
  return [
    { title: counted ? "Instructions" : "Time", width: counted ? "104px" : "76px",
      value: ({ cost = 0 }) => cost, draw: formatCost },
    { title: "Share", width: "84px", value: shareOf, draw: (share) => drawShare(share, largest) },
    { title: counted ? "Op/instr." : "Op/s", width: counted ? "84px" : "64px", draw: formatCount,
      value: ({ operations, cost }) => (cost ? operations / cost : 0) },
  ];
}

/**
 * @param {Kernel[]} kernels
 * @returns {Column[]}
 */
function columnsOf(kernels) {
  return [
    { title: "#", width: "44px", value: (_, k) => k },
    { title: "Kind", width: "minmax(90px, 1.2fr)", value: ({ kind }) => kind,
      draw: (kind, { manner }) =>
        make("span", { title: manner }, make("b", "", kind), make("i", "quiet", ` ${manner}`)) },
    { title: "Nodes", width: "minmax(90px, 2fr)", value: namesIn, draw: nameLabel },
    { title: "Result", width: "minmax(70px, 1.2fr)", value: ({ type }) => type, draw: formatType },
    { title: "Operations", width: "98px", value: ({ operations }) => operations, draw: formatCount },
    { title: "Bytes", width: "76px", value: ({ bytes }) => bytes, draw: formatBytes },
    ...(report.unit ? measuredColumns(kernels) : []),
  ];
}

/** @returns {View} */
export function makeKernelTable() {
  const { kernels } = currentFunction();
  const columns = columnsOf(kernels);
  const isNumeric = columns.map(({ value }) => kernels.length > 0 && typeof value(kernels[0], 0) === "number");
  let sortedBy = 0, falls = false;

  const rows = makeRows("table", ROW_HEIGHT, (/** @type {number} */ k) => {
    const cells = columns.map(({ value, draw = String }, c) =>
      make("div", classes("", { numeric: isNumeric[c] }), draw(value(kernels[k], k), kernels[k])));
    const className = classes(`row kind-${kernels[k].kind}`, { chosen: k === state.kernel, followed: isFollowed(k) });
    return make("div", { className, onclick: () => selectKernel(k) }, ...cells);
  });

  /** @param {number} column */
  function sort(column) {
    falls = column === sortedBy ? !falls : column > 0 && isNumeric[column];
    sortedBy = column;
    const values = kernels.map(columns[column].value);
    const order = (/** @type {number} */ a, /** @type {number} */ b) =>
      Number(values[a] > values[b]) - Number(values[a] < values[b]);
    rows.setItems([...kernels.keys()].sort((a, b) => (falls ? order(b, a) : order(a, b))));
    titles.forEach((title, c) => (title.dataset.order = c !== column ? "" : falls ? "↓" : "↑"));
  }

  const titles = columns.map(({ title }, c) =>
    make("button", { className: classes("", { numeric: isNumeric[c] }), onclick: () => sort(c) }, title));
  const element = make("section", "pane kernel-table", make("div", "titles", ...titles), rows.element);
  element.style.setProperty("--columns", columns.map(({ width }) => width).join(" "));
  element.style.setProperty("--height", `${(kernels.length + 2) * ROW_HEIGHT}px`);
  rows.setItems([...kernels.keys()]);
  const reveal = onNewChoice(() => rows.reveal((k) => k === state.kernel));
  return {
    element,
    show() {
      reveal();
      rows.draw();
    },
  };
}
