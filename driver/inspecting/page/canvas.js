// A surface to drag and zoom, of which only the part near the window is drawn.
import { make, place } from "dom.js";

const LEAST_ZOOM = 0.15, MOST_ZOOM = 2, LEAST_LEGIBLE = 0.4, CLICK_PIXELS = 4;

/** @type {(a: number[], b: number[]) => boolean} Of rectangles: left, top, width and height. */
export const overlap = (a, b) => [0, 1].every((k) => a[k] <= b[k] + b[k + 2] && b[k] <= a[k] + a[k + 2]);

/** @type {(outer: number[], inner: number[]) => boolean} */
const holds = (outer, inner) =>
  [0, 1].every((k) => outer[k] <= inner[k] && inner[k] + inner[k + 2] <= outer[k] + outer[k + 2]);

/** @param {HTMLElement} scroller */
function panByDragging(scroller) {
  let dragged = 0;
  scroller.addEventListener("pointerdown", () => (dragged = 0));
  scroller.addEventListener("pointermove", (event) => {
    if (event.buttons !== 1 || event.pointerType !== "mouse") return;
    dragged += Math.hypot(event.movementX, event.movementY);
    // The click at the end of a drag then goes to the scroller, and chooses nothing.
    if (dragged > CLICK_PIXELS) scroller.setPointerCapture(event.pointerId);
    scroller.scrollBy(-event.movementX, -event.movementY);
  });
}

/**
 * @param {number} width
 * @param {number} height
 * @param {(area: number[]) => Element[]} drawArea
 */
export function makeCanvas(width, height, drawArea) {
  const stage = place(make("div", "stage"), [0, 0, width, height], "px");
  const sizer = make("div", "sizer", stage);
  const element = make("div", { className: "canvas", tabIndex: 0 }, sizer);
  let zoom = 1;
  let drawn = [0, 0, 0, 0];

  const inSight = () =>
    [element.scrollLeft - sizer.offsetLeft, element.scrollTop, element.clientWidth, element.clientHeight]
      .map((length) => length / zoom);

  function draw() {
    const [left, top, across, down] = inSight();
    drawn = [left - across / 2, top - down / 2, 2 * across, 2 * down];
    stage.replaceChildren(...drawArea(drawn));
  }

  /** @param {number} wanted */
  function setZoom(wanted) {
    zoom = Math.min(Math.max(wanted, LEAST_ZOOM), MOST_ZOOM);
    place(sizer, [0, 0, width * zoom, height * zoom], "px");
    stage.style.transform = `scale(${zoom})`;
    stage.classList.toggle("distant", zoom < LEAST_LEGIBLE);
  }

  /** @type {(factor: number, x?: number, y?: number) => void} The point of the window at x and y stays where it is. */
  function zoomBy(factor, x = element.clientWidth / 2, y = element.clientHeight / 2) {
    const [left, top] = inSight(), before = zoom;
    setZoom(zoom * factor);
    element.scrollTo((left + x / before) * zoom + sizer.offsetLeft - x, (top + y / before) * zoom - y);
    draw();
  }

  /** @param {number[]} area */
  function reveal(area) {
    if (holds(inSight(), area)) return;
    element.scrollTo((area[0] + area[2] / 2) * zoom - element.clientWidth / 2,
      (area[1] + area[3] / 2) * zoom - element.clientHeight / 2);
  }

  const drawIfNeeded = () => holds(drawn, inSight()) || draw();
  element.addEventListener("scroll", drawIfNeeded);
  new ResizeObserver(drawIfNeeded).observe(element);
  element.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { left, top } = element.getBoundingClientRect();
    zoomBy(Math.exp(-event.deltaY / 400), event.clientX - left, event.clientY - top);
  }, { passive: false });
  panByDragging(element);
  return { element, draw, reveal, setZoom, zoomBy };
}
