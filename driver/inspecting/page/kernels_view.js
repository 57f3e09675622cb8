// The table of kernels, over the source of the chosen one.
import { make } from "dom.js";
import { makeKernelTable } from "kernel_table.js";
import { makeRows } from "rows.js";
import { state } from "state.js";

const TOKENS = /(\/\/.*|\b(?:auto|bool|const|constexpr|else|float|for|if|return|static|void|while)\b|\b\d[\w.]*)/;

/** @param {string} line */
function colour(line) {
  const classOf = (/** @type {string} */ token) =>
    token.startsWith("//") ? "comment" : /^\d/.test(token) ? "number" : "keyword";
  return line.split(TOKENS).map((part, k) => (k % 2 === 0 ? part : make("span", classOf(part), part)));
}

/**
 * @param {Details} details
 * @returns {View}
 */
export function makeKernelsView({ sources, sourceOf }) {
  const table = makeKernelTable();
  const rows = makeRows("code source", 19, (/** @type {[number, string]} */ [k, line]) =>
    make("div", "row", make("span", "gutter", String(k + 1)), make("code", "", ...colour(line))));
  const caption = make("span", "quiet");
  const onclick = () => navigator.clipboard.writeText(sources[sourceOf[state.kernel]]);
  const copy = make("button", { onclick }, "Copy");
  let shown = NaN;

  function showSource() {
    const source = state.kernel < 0 ? -1 : sourceOf[state.kernel];
    const others = sourceOf.filter((other) => other === source).length - 1;
    copy.hidden = source < 0;
    caption.textContent = state.kernel < 0 ? "Choose a kernel."
      : source < 0 ? `Kernel ${state.kernel} has no function of its own.`
      : `Of kernel ${state.kernel}${others > 0 ? `, and ${others} more that share it` : ""}.`;
    rows.setItems(source < 0 ? [] : [...sources[source].split("\n").entries()]);
    // The comment above a shared function names every node that it serves.
    rows.reveal(([, line]) => !line.startsWith("//"));
  }

  const toolbar = make("div", "toolbar", make("b", "", "Source"), caption, copy);
  return {
    element: make("div", "view kernels", table.element, make("section", "pane", toolbar, rows.element)),
    show() {
      table.show();
      if (shown !== state.kernel) showSource();
      shown = state.kernel;
    },
  };
}
