// Reads what the compiler has put into the page.
import { formatCount, formatTime } from "format.js";

/** @param {string} id */
const textOf = (id) => /** @type {HTMLScriptElement} */ (document.getElementById(id)).text;

/** @type {Report} */
export const report = JSON.parse(textOf("report"));

/** @param {string} base64 */
function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const stream = /** @type {ReadableStream} */ (new Response(bytes).body);
  return new Response(stream.pipeThrough(new DecompressionStream("deflate"))).json();
}

/** @type {Promise<Details[]>} For each function. */
export const details = unpack(textOf("details"));

/** For each function and node, the kernels that do its work. */
export const kernelsOfNodes = report.functions.map(({ kernels }) => {
  const found = report.nodes.map(() => /** @type {number[]} */ ([]));
  kernels.forEach((kernel, k) => kernel.nodes.forEach((node) => found[node].push(k)));
  return found;
});

/** @param {Kernel} kernel */
export const namesIn = ({ nodes }) => nodes.map((node) => report.nodes[node].name).join(", ");

export const formatCost = report.unit === "instructions" ? formatCount : formatTime;

/** @param {Kernel[]} kernels */
export const totalCost = (kernels) => kernels.reduce((sum, kernel) => sum + (kernel.cost || 0), 0);
