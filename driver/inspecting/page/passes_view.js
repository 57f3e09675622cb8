// The passes, and the IR after the chosen one.
import { splitAtChange } from "diff.js";
import { classes, make } from "dom.js";
import { compare, countChanges, fold, isComparable } from "listing.js";
import { makeRows } from "rows.js";
import { selectNode, state, update } from "state.js";

const SIGNS = { "": "", "added": "+", "removed": "−", "gap": "⋯" };

/** @param {import("listing.js").Row} row */
function drawRow({ text, nodes, step, change, other }) {
  const [start, changed, end] = other === undefined ? [text, "", ""] : splitAtChange(text, other);
  const followed = nodes.includes(state.node);
  const onclick = () => nodes.length > 0 && !followed && selectNode(nodes[nodes.length - 1]);
  return make("div", { className: classes(`row ${change}`, { followed, linked: nodes.length > 0 }), onclick },
    make("span", "gutter", step), make("span", "sign", SIGNS[change]),
    make("code", "", start, make("mark", "", changed), end));
}

/**
 * @param {Details} details
 * @returns {View}
 */
export function makePassesView(details) {
  const { passes, stories } = details;
  const buttons = passes.map(({ name, summary }, pass) => {
    const [added, removed] = countChanges(passes, pass);
    const idle = isComparable(passes, pass) && added + removed === 0;
    return make("button", { className: classes("pass", { idle }), title: summary, onclick: () => update({ pass }) },
      make("span", "dot"), make("span", "title", name),
      make("span", "plus", added ? `+${added}` : ""), make("span", "minus", removed ? `−${removed}` : ""));
  });
  const title = make("b", ""), summary = make("span", "quiet");
  const everything = make("input", { type: "checkbox", onchange: show });
  const rows = makeRows("code", 19, drawRow);
  const usual = Math.max(passes.findIndex(({ name }) => name === "fuse-kernels"), 0);
  let shown = "";

  /** @param {number} pass */
  function showLines(pass) {
    const folds = !everything.checked && isComparable(passes, pass);
    const all = compare(details, pass), { scrollTop } = rows.element;
    rows.setItems(folds ? fold(all, state.node) : all);
    if (shown.startsWith(`${pass} `)) rows.element.scrollTop = scrollTop;
    rows.reveal((row) => !row.goesOn && row.nodes.includes(state.node));
    rows.draw();
  }

  function show() {
    const pass = state.pass in passes ? state.pass : usual;
    const touched = new Set((stories[state.node] || []).map((event) => event.pass));
    buttons.forEach((button, k) => {
      button.classList.toggle("chosen", k === pass);
      button.classList.toggle("followed", touched.has(k));
    });
    buttons[pass].scrollIntoView({ block: "nearest" });
    title.textContent = passes[pass].name;
    summary.textContent = summary.title = passes[pass].summary;
    const wanted = `${pass} ${state.node} ${everything.checked}`;
    if (wanted !== shown) showLines(pass);
    shown = wanted;
  }

  const toolbar = make("div", "toolbar", title, summary, make("label", "", everything, "All lines"));
  const element = make("div", "view passes", make("div", "pass-list", ...buttons),
    make("section", "pane", toolbar, rows.element));
  return { element, show };
}
