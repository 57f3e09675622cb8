// What is chosen. It is kept in the address, so that the back button and links work.
import { kernelsOfNodes, report } from "data.js";

export const Tab = { graph: 0, passes: 1, arena: 2, kernels: 3 };

function fromAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  /** @type {(name: keyof State, count: number, usual: number) => number} */
  const read = (name, count, usual) => {
    const value = parseInt(given.get(name) || "");
    return value >= 0 && value < count ? value : usual;
  };
  const chosen = read("function", report.functions.length, 0);
  return {
    function: chosen,
    tab: read("tab", Object.keys(Tab).length, Tab.graph),
    node: read("node", report.nodes.length, -1),
    kernel: read("kernel", report.functions[chosen].kernels.length, -1),
    pass: read("pass", Infinity, -1),
  };
}

/** @type {State} */
export const state = fromAddress();

/** @type {(() => void)[]} */
const listeners = [];

/** @param {() => void} listener Is called now, and after every change. */
export function subscribe(listener) {
  listeners.push(listener);
  listener();
}

/** @param {Partial<State>} change */
function apply(change) {
  Object.assign(state, change);
  for (const listener of listeners) listener();
}

addEventListener("popstate", () => apply(fromAddress()));

/** @param {Partial<State>} change */
export function update(change) {
  apply(change);
  const chosen = Object.entries(state).filter(([, value]) => value >= 0);
  const address = "#" + chosen.map((pair) => pair.join("=")).join("&");
  if (address !== location.hash) history.pushState(null, "", address);
}

export const currentFunction = () => report.functions[state.function];

/** @param {number} node */
export const kernelsOf = (node) => kernelsOfNodes[state.function][node] || [];

/**
 * @param {number} node
 * @param {number} chosen The function.
 */
export function selectNode(node, chosen = state.function) {
  const kernels = kernelsOfNodes[chosen][node] || [];
  const stays = chosen === state.function && kernels.includes(state.kernel);
  update({ function: chosen, node, kernel: stays ? state.kernel : [...kernels, -1][0] });
}

/** @param {number} kernel */
export function selectKernel(kernel) {
  const { nodes } = currentFunction().kernels[kernel];
  update({ kernel, node: nodes.includes(state.node) ? state.node : [-1, ...nodes][nodes.length] });
}

/**
 * Whether a kernel is the chosen one, or does some of the chosen node's work.
 * @param {number} kernel
 */
export const isFollowed = (kernel) =>
  kernel >= 0 && (kernel === state.kernel || kernelsOf(state.node).includes(kernel));

/**
 * Gives a function that runs the action if something else has been chosen since it last did.
 * @param {() => void} action
 */
export function onNewChoice(action) {
  let last = "";
  return () => {
    const now = `${state.node} ${state.kernel}`;
    if (now !== last) action();
    last = now;
  };
}
