// The IR after a pass, as rows that say what the pass changed.
import { align } from "diff.js";

/**
 * @typedef {object} Row
 * @property {string} text
 * @property {number[]} nodes
 * @property {string} step The number of the step that it starts.
 * @property {"" | "added" | "removed" | "gap"} change
 * @property {string} [other] The text that it replaces, or is replaced by.
 */

const CONTEXT_LINES = 3;

/** @param {Pass} pass */
function linesOf({ runs }) {
  const lines = [];
  for (let k = 0; k < runs.length; k += 2) {
    for (let n = 0; n < runs[k + 1]; ++n) lines.push(runs[k] + n);
  }
  return lines;
}

/**
 * @param {Line[]} lines
 * @returns {Row[]}
 */
function rowsOf(lines) {
  let steps = 0;
  /** @type {number[]} */
  let nodes = [];
  return lines.map((line) => {
    nodes = line.nodes || nodes;
    return { text: line.text, nodes, step: line.isStep ? String(steps++) : "", change: "" };
  });
}

/** @param {Row[]} rows Among neighbouring changes, a line replaces the removed one that starts as it does. */
function pairUp(rows) {
  /** @type {Map<string, Row>} */
  const removed = new Map();
  for (const row of rows) {
    const [start] = row.text.split(/[:([]/), old = removed.get(start);
    if (row.change === "") removed.clear();
    if (row.change === "removed") removed.set(start, row);
    if (row.change !== "added" || !old) continue;
    [old.other, row.other] = [row.text, old.text];
    removed.delete(start);
  }
  return rows;
}

/**
 * Whether there is something to compare a pass's result with.
 * @param {Pass[]} passes
 * @param {number} k
 */
export const isComparable = (passes, k) => k > 0 && passes[k - 1].isProgram === passes[k].isProgram;

/**
 * @param {Pass[]} passes
 * @param {number} k
 */
export function countChanges(passes, k) {
  if (!isComparable(passes, k) || String(passes[k - 1].runs) === String(passes[k].runs)) return [0, 0];
  const pairs = align(linesOf(passes[k - 1]), linesOf(passes[k]));
  return [0, 1].map((side) => pairs.filter((pair) => pair[side] < 0).length);
}

/**
 * @param {Details} details
 * @param {number} k
 */
export function compare({ passes, lines }, k) {
  const ids = [isComparable(passes, k) ? k - 1 : k, k].map((pass) => linesOf(passes[pass]));
  const [before, after] = ids.map((list) => rowsOf(list.map((id) => lines[id])));
  return pairUp(align(ids[0], ids[1]).map(([i, j]) =>
    j < 0 ? { ...before[i], change: "removed" } : i < 0 ? { ...after[j], change: "added" } : after[j]));
}

/**
 * Leaves out what is neither near a change nor of this node.
 * @param {Row[]} rows
 * @param {number} node
 */
export function fold(rows, node) {
  const isShown = rows.map((row) => row.nodes.includes(node));
  rows.forEach((row, k) => row.change && isShown.fill(true, Math.max(k - CONTEXT_LINES, 0), k + CONTEXT_LINES + 1));
  /** @type {Row[]} */
  const kept = [];
  for (let k = 0; k < rows.length; ) {
    const next = isShown.indexOf(true, k), end = next < 0 ? rows.length : next;
    if (end > k + 1) kept.push({ text: `${end - k} unchanged lines`, nodes: [], step: "", change: "gap" });
    else kept.push(rows[k]);
    k = Math.max(end, k + 1);
  }
  return kept;
}
