// The model's nodes and the kernels that they became, side by side.
import { makeCanvas } from "canvas.js";
import { make } from "dom.js";
import { isChosen, shapesOf } from "shapes.js";
import { currentFunction, onNewChoice, state } from "state.js";

const ZOOM_STEP = 1.4, LEAST_FIRST_ZOOM = 0.9;

/**
 * @param {string} title
 * @param {string} legend
 * @param {Drawing} drawing
 * @param {boolean} groupsAreKernels
 * @returns {View}
 */
function makePane(title, legend, drawing, groupsAreKernels) {
  const { boxes, width, height } = drawing;
  const canvas = makeCanvas(width, height, shapesOf(drawing, groupsAreKernels));
  /** @type {(label: string, hint: string, factor: number) => HTMLElement} */
  const zoomButton = (label, hint, factor) =>
    make("button", { title: `${hint} (Ctrl + wheel)`, onclick: () => canvas.zoomBy(factor) }, label);
  const toolbar = make("div", "toolbar", make("b", "", title),
    make("span", { className: "quiet", title: legend }, legend),
    zoomButton("−", "Zoom out", 1 / ZOOM_STEP), zoomButton("+", "Zoom in", ZOOM_STEP));

  let isNew = true;
  const reveal = onNewChoice(() => {
    const chosen = boxes.filter(isChosen);
    const box = chosen.find(({ kernel }) => kernel === state.kernel) || chosen[0];
    if (box) canvas.reveal(box.at);
  });
  return {
    element: make("section", "pane", toolbar, canvas.element),
    show() {
      if (isNew) {
        canvas.setZoom(Math.min(Math.max(canvas.element.clientWidth / width, LEAST_FIRST_ZOOM), 1));
        if (boxes.length > 0) canvas.reveal(boxes[0].at);
        isNew = false;
      }
      reveal();
      canvas.draw();
    },
  };
}

/** @returns {View} */
export function makeGraphView() {
  const { before, after } = currentFunction();
  const panes = [
    makePane("Before", "A frame is one kernel. Grey needs none.", before, true),
    makePane("After", "Kernels, and the nodes in each.", after, false),
  ];
  return {
    element: make("div", "view graph", ...panes.map((pane) => pane.element)),
    show: () => panes.forEach((pane) => pane.show()),
  };
}
