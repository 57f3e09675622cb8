// A list of any length, of which only the rows in sight exist.
import { make } from "dom.js";

const SPARE_ROWS = 8;

/**
 * @template Item
 * @param {string} className
 * @param {number} rowHeight
 * @param {(item: Item) => HTMLElement} drawRow
 */
export function makeRows(className, rowHeight, drawRow) {
  /** @type {Item[]} */
  let items = [];
  /** @type {Map<Item, HTMLElement>} */
  let drawn = new Map();
  const content = make("div", "rows-content");
  const element = make("div", `rows ${className}`, content);
  element.style.setProperty("--row", `${rowHeight}px`);

  function fill() {
    content.style.height = `${items.length * rowHeight}px`;
    const inSight = Math.ceil(element.clientHeight / rowHeight);
    const first = Math.max(0, Math.min(Math.floor(element.scrollTop / rowHeight), items.length - inSight) - SPARE_ROWS);
    content.style.paddingTop = `${first * rowHeight}px`;
    const near = items.slice(first, first + inSight + 2 * SPARE_ROWS);
    drawn = new Map(near.map((item) => [item, drawn.get(item) || drawRow(item)]));
    content.replaceChildren(...drawn.values());
  }

  function draw() {
    drawn.clear();
    fill();
  }
  element.addEventListener("scroll", fill);
  new ResizeObserver(fill).observe(element);

  return {
    element,
    draw,
    /** @param {Item[]} others */
    setItems(others) {
      items = others;
      element.scrollTop = 0;
      draw();
    },
    /** @param {(item: Item) => boolean} isWanted Brings the first such item into sight, unless one is there. */
    reveal(isWanted) {
      const top = element.scrollTop / rowHeight;
      const inSight = items.slice(Math.ceil(top), Math.floor(top + element.clientHeight / rowHeight));
      const wanted = items.findIndex(isWanted);
      if (wanted >= 0 && !inSight.some(isWanted)) element.scrollTop = wanted * rowHeight - element.clientHeight / 3;
    },
  };
}
