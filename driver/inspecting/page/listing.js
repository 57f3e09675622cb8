// The IR after a pass, as rows that say what the pass changed.
import { align } from "diff.js";

/**
 * @typedef {object} Row
 * @property {string} text
 * @property {number[]} nodes
 * @property {string} step The number of the step that it starts.
 * @property {"" | "added" | "removed" | "gap"} change
 * @property {boolean} [goesOn] Whether it belongs to the row before.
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
    return { text: line.text, nodes, step: line.isStep ? String(steps++) : "", change: "", goesOn: !line.nodes };
  });
}

/** @param {Row} row */
const startOf = ({ text }) => text.split(/[:([]/)[0];

/**
 * Puts each added line just after the last removed one that is of the same node or, without nodes, starts as it does.
 * @param {Row[]} changes Neighbours, with the removed ones first.
 */
function interleave(changes) {
  const [removed, added] = ["removed", "added"].map((change) => changes.filter((row) => row.change === change));
  /** @type {(row: Row) => (number | string)[]} */
  const keysOf = (row) => (row.nodes.length > 0 ? row.nodes : [startOf(row)]);
  const lastOf = new Map(removed.flatMap((row, k) => keysOf(row).map((key) => [key, k])));
  const groups = removed.map((row) => [row]);
  let place = 0;
  /** @type {Row[]} Those that replace nothing stay with the next that does. */
  let waiting = [];
  for (const row of added) {
    waiting.push(row);
    const places = keysOf(row).flatMap((key) => lastOf.get(key) ?? []);
    if (places.length === 0) continue;
    place = places.reduce((a, b) => Math.max(a, b), place);
    for (const each of waiting) groups[place].push(each);
    waiting = [];
  }
  return [...groups.flat(), ...waiting];
}

/** @param {Row[]} rows A pass may change thousands of lines in a row, and old and new should still be seen together. */
function bringTogether(rows) {
  /** @type {Row[][]} */
  const runs = [];
  rows.forEach((row, k) => {
    if (k > 0 && row.change && rows[k - 1].change) runs[runs.length - 1].push(row);
    else runs.push([row]);
  });
  return runs.flatMap((run) => (run[0].change ? interleave(run) : run));
}

/** @param {Row[]} rows Among neighbouring changes, a line replaces the removed one that starts as it does. */
function pairUp(rows) {
  /** @type {Map<string, Row>} */
  const removed = new Map();
  for (const row of rows) {
    const start = startOf(row), old = removed.get(start);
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
  return pairUp(bringTogether(align(ids[0], ids[1]).map(([i, j]) =>
    j < 0 ? { ...before[i], change: "removed" } : i < 0 ? { ...after[j], change: "added" } : after[j])));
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
