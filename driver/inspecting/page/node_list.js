// The model's nodes, and the search among them.
import { report } from "data.js";
import { classes, make, nameLabel } from "dom.js";
import { formatExactly } from "format.js";
import { makeRows } from "rows.js";
import { currentFunction, kernelsOf, onNewChoice, selectNode, state, subscribe } from "state.js";

/** @param {number} node */
function kindOf(node) {
  const [kernel] = kernelsOf(node);
  return kernel === undefined ? "none" : currentFunction().kernels[kernel].kind;
}

/** @param {number} node */
function drawRow(node) {
  const { name, operator } = report.nodes[node];
  const className = classes(`row kind-${kindOf(node)}`, { chosen: node === state.node });
  return make("div", { className, onclick: () => selectNode(node) },
    make("span", "dot"), make("span", "operator", operator), nameLabel(name));
}

export function makeNodeList() {
  const texts = report.nodes.map(({ name, operator }) => `${operator} ${name}`.toLowerCase());
  const rows = makeRows("nodes", 26, drawRow);
  const count = make("div", "count");
  const search = make("input", { type: "search", placeholder: "Search nodes  ( / )", ariaLabel: "Search nodes" });
  /** @type {number[]} */
  let found = [];

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    found = [...texts.keys()].filter((node) => words.every((word) => texts[node].includes(word)));
    count.textContent = `${formatExactly(found.length)} of ${formatExactly(texts.length)} nodes`;
    rows.setItems(found);
  }

  /** @param {number} by */
  function move(by) {
    const now = found.includes(state.node) ? found.indexOf(state.node) : Math.min(-by, 0);
    if (found.length > 0) selectNode(found[(now + by + found.length) % found.length]);
  }

  search.addEventListener("input", filter);
  addEventListener("keydown", (event) => {
    const searching = event.target === search;
    if (event.key === "/" && !searching) search.select();
    else if (searching && (event.key === "Enter" || event.key === "ArrowDown")) move(1);
    else if (searching && event.key === "ArrowUp") move(-1);
    else if (event.key === "Escape" && !searching) selectNode(-1);
    else return;
    event.preventDefault();
  });
  filter();
  const reveal = onNewChoice(() => rows.reveal((node) => node === state.node));
  subscribe(() => {
    reveal();
    rows.draw();
  });
  return make("nav", "finder", search, count, rows.element);
}
