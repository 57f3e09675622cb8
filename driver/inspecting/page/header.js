// The model's name and its totals.
import { formatCost, report, totalCost } from "data.js";
import { make } from "dom.js";
import { formatBytes, formatCount, formatExactly } from "format.js";
import { currentFunction, selectNode, state, subscribe } from "state.js";

function drawTotals() {
  const { kernels, operations, arena, weightBytes, stateBytes } = currentFunction();
  const totals = [
    ["nodes", formatExactly(report.nodes.length)],
    ["kernels", formatExactly(kernels.length)],
    ["operations", formatCount(operations)],
    ["arena", formatBytes(arena.bytes)],
    ["weights", formatBytes(weightBytes)],
  ];
  if (stateBytes > 0) totals.push(["state", formatBytes(stateBytes)]);
  const measure = report.unit === "seconds" ? "in kernels" : report.unit;
  if (measure) totals.push([measure, formatCost(totalCost(kernels))]);
  return totals.map(([label, figure]) => make("div", "", make("b", "", figure), make("span", "quiet", label)));
}

export function makeHeader() {
  const totals = make("div", "totals");
  /** @type {HTMLSelectElement} */
  const functions = make("select", {
    hidden: report.functions.length === 1,
    ariaLabel: "Function",
    onchange: () => selectNode(state.node, functions.selectedIndex),
  }, ...report.functions.map(({ name }) => make("option", "", name)));
  subscribe(() => {
    totals.replaceChildren(...drawTotals());
    functions.selectedIndex = state.function;
  });
  const made = `Ingot ${report.version} ${report.options}`;
  const title = make("div", "title", make("h1", "", report.model),
    make("span", { className: "quiet", title: made }, made));
  return make("header", "top", title, functions, totals);
}
