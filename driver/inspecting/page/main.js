// Puts the page together, and switches between its views.
import { makeArenaView } from "arena_view.js";
import { details, report } from "data.js";
import { make } from "dom.js";
import { makeGraphView } from "graph_view.js";
import { makeHeader } from "header.js";
import { makeKernelsView } from "kernels_view.js";
import { makeNodeList } from "node_list.js";
import { makePassesView } from "passes_view.js";
import { Tab, state, subscribe, update } from "state.js";
import { makeStoryPanel } from "story_panel.js";

const TITLES = ["Graph", "Passes", "Arena", "Kernels"];

const buttons = TITLES.map((title, tab) => make("button", { onclick: () => update({ tab }) }, title));
const stage = make("div", "views");
/** @type {Map<string, View>} Each is made when it is first shown. */
const views = new Map();
/** @type {Details[] | undefined} */
let unpacked;

function makeView() {
  if (state.tab === Tab.graph) return makeGraphView();
  if (state.tab === Tab.arena) return makeArenaView();
  return unpacked && (state.tab === Tab.passes ? makePassesView : makeKernelsView)(unpacked[state.function]);
}

function showView() {
  buttons.forEach((button, tab) => button.classList.toggle("chosen", tab === state.tab));
  const key = `${state.function} ${state.tab}`, view = views.get(key) || makeView();
  if (!view) return;
  if (!views.has(key)) stage.append(view.element);
  views.set(key, view);
  for (const other of views.values()) other.element.hidden = other !== view;
  view.show();
}

document.title = `${report.model} – Ingot`;
document.body.append(makeHeader(), makeNodeList(), make("main", "", make("nav", "tabs", ...buttons), stage),
  makeStoryPanel());
subscribe(showView);
details.then((all) => {
  unpacked = all;
  showView();
});
