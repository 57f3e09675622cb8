// What happened to the chosen node, and the kernel that it ended in.
import { details, formatCost, namesIn, report } from "data.js";
import { classes, make, nameLabel } from "dom.js";
import { formatBytes, formatCount, formatType } from "format.js";
import { Tab, currentFunction, kernelsOf, selectKernel, selectNode, state, subscribe, update } from "state.js";

const MOST_CHIPS = 40, MOST_HEAVY = 10;

/**
 * @param {number[]} items
 * @param {number} chosen
 * @param {(item: number) => Node | string} label
 * @param {(item: number) => void} select
 */
function chips(items, chosen, label, select) {
  const chip = (/** @type {number} */ item) =>
    make("button", { className: classes("chip", { chosen: item === chosen }), onclick: () => select(item) },
      label(item));
  const rest = items.length > MOST_CHIPS ? `and ${items.length - MOST_CHIPS} more` : "";
  return make("div", "chips", ...items.slice(0, MOST_CHIPS).map(chip), rest);
}

function describeKernel() {
  const kernel = currentFunction().kernels[state.kernel];
  const facts = [formatType(kernel.type), kernel.manner, `${formatCount(kernel.operations)} operations`,
    `${formatBytes(kernel.bytes)} moved`, kernel.cost === undefined ? "" : formatCost(kernel.cost)];
  return make("section", `card kind-${kernel.kind}`,
    make("h3", "", `Kernel ${state.kernel}: ${kernel.kind}`,
      make("button", { className: "link", onclick: () => update({ tab: Tab.kernels }) }, "source")),
    make("p", "quiet", facts.filter(Boolean).join(" · ")),
    chips(kernel.nodes, state.node, (node) => nameLabel(report.nodes[node].name), selectNode));
}

/** @param {Details} known */
function tellStory({ passes, stories }) {
  const items = stories[state.node].map(({ pass, text, isDecision }, k, story) => {
    const onclick = () => update({ tab: Tab.passes, pass });
    const goesOn = k > 0 && story[k - 1].pass === pass;
    const link = make("button", { className: "link", title: passes[pass].summary, onclick }, passes[pass].name);
    const className = classes("", { "decision": isDecision, "goes-on": goesOn });
    return make("li", className, goesOn ? "" : link, make("p", "", text));
  });
  return make("ol", "story", ...items);
}

function listHeaviest() {
  const { kernels } = currentFunction();
  const weights = kernels.map(({ cost, operations }) => (cost === undefined ? operations : cost));
  const heaviest = [...kernels.keys()].sort((a, b) => weights[b] - weights[a]).slice(0, MOST_HEAVY);
  return [
    make("p", "quiet", "Choose a node in the list or in any view, to follow it through all of them."),
    make("h3", "heaviest", `Most ${report.unit === "seconds" ? "time" : report.unit || "operations"}`),
    ...heaviest.map((k) => make("button",
      { className: `heavy kind-${kernels[k].kind}`, onclick: () => selectKernel(k) },
      make("b", "", `${k} ${kernels[k].kind}`), nameLabel(namesIn(kernels[k])),
      make("span", "", (report.unit ? formatCost : formatCount)(weights[k])))),
  ];
}

/** @param {Details} known */
function describe(known) {
  const kernel = state.kernel < 0 ? [] : [describeKernel()];
  if (state.node < 0) return state.kernel < 0 ? listHeaviest() : kernel;
  const { name, operator } = report.nodes[state.node];
  const kernels = kernelsOf(state.node);
  const others = kernels.length > 1 ? [chips(kernels, state.kernel, (k) => `Kernel ${k}`, selectKernel)] : [];
  return [make("p", "quiet", operator), make("h2", "", name), ...others, ...kernel, tellStory(known)];
}

export function makeStoryPanel() {
  const element = make("aside", "panel");
  details.then((all) => subscribe(() => element.replaceChildren(...describe(all[state.function]))));
  return element;
}
