// The arena, as a map of time against address.
import { classes, make, makeSvg, place } from "dom.js";
import { formatBytes, formatExactly } from "format.js";
import { currentFunction, isFollowed, onNewChoice, selectKernel, state } from "state.js";

const TICK_PIXELS = 70, MOST_STEP_PIXELS = 120, LABEL_WIDTH = 48, LABEL_HEIGHT = 13;

/**
 * Multiples of a round number, from 0 to `end`.
 * @param {number} end
 * @param {number} most
 * @param {number[]} factors By which one round number follows from the one before.
 */
function ticks(end, most, factors) {
  let distance = 1;
  for (let k = 0; end / distance > most; ++k) distance *= factors[k % factors.length];
  return Array.from({ length: Math.floor(end / distance) + 1 }, (_, k) => k * distance);
}

/** @param {Block} block */
function describe({ title, bytes, offset, first, last }) {
  return `${title}: ${formatExactly(bytes)} bytes at ${formatExactly(offset)}, from step ${first} to ${last}`;
}

/** @param {Arena} arena */
function drawUse({ use, bytes }) {
  const outline = use.map((alive, step) => `V${bytes - alive}H${step + 1}`).join("");
  return makeSvg("svg", { class: "use", viewBox: `0 0 ${use.length} ${bytes}`, preserveAspectRatio: "none" },
    makeSvg("path", { d: `M0 ${bytes}${outline}V${bytes}Z` }));
}

/** @param {number} bytes */
function drawAddresses(bytes) {
  return make("div", "addresses", ...ticks(bytes, 10, [2]).map((address) =>
    place(make("span", "", formatBytes(address)), [0, 100 - (100 * address) / bytes, 100, 0], "%")));
}

/** @returns {View} */
export function makeArenaView() {
  const { arena, kernels } = currentFunction();
  if (arena.bytes === 0) return { element: make("p", "view empty", "This function needs no arena."), show() {} };
  const steps = arena.use.length, peak = arena.use.reduce((a, b) => Math.max(a, b));
  const usual = `${formatExactly(arena.bytes)} bytes; at most ${formatExactly(peak)} alive, ` +
    `in step ${arena.use.indexOf(peak)}.${arena.blocks.some((block) => block.isScratch) ? " Scratch is hatched." : ""}`;
  const caption = make("span", "quiet", usual);

  const blocks = arena.blocks.map((block) => {
    const [kernel] = [...block.writers, ...block.readers];
    const kind = block.writers.length > 0 ? kernels[kernel].kind : "port";
    const element = make("div", {
      className: classes(`block kind-${kind}`, { scratch: block.isScratch }),
      onclick: () => kernel === undefined || selectKernel(kernel),
      onmouseenter: () => (caption.textContent = describe(block)),
      onmouseleave: () => (caption.textContent = usual),
    });
    const [left, width] = [block.first, block.last + 1 - block.first].map((step) => (100 * step) / steps);
    const [bottom, height] = [block.offset, block.bytes].map((bytes) => (100 * bytes) / arena.bytes);
    return place(element, [left, 100 - bottom - height, width, height], "%");
  });
  const cursor = make("div", "cursor"), map = make("div", "map"), times = make("div", "times");
  for (const element of [cursor, ...blocks]) map.append(element);
  const sheet = make("div", "sheet", drawUse(arena), map, times);
  const scroller = make("div", "scroller", sheet);
  const zoom = make("input", { type: "range", max: "100", value: "0", ariaLabel: "Zoom", oninput: stretch });

  function revealCursor() {
    if (state.kernel < 0) return;
    const x = ((kernels[state.kernel].step + 0.5) / steps) * sheet.clientWidth - scroller.scrollLeft;
    if (x < 0 || x > scroller.clientWidth) scroller.scrollBy(x - scroller.clientWidth / 2, 0);
  }

  function stretch() {
    const inSight = scroller.clientWidth, middle = (scroller.scrollLeft + inSight / 2) / sheet.clientWidth;
    const height = map.clientHeight;
    if (inSight === 0) return;
    const width = inSight * Math.max((steps * MOST_STEP_PIXELS) / inSight, 1) ** (zoom.valueAsNumber / 100);
    sheet.style.width = `${width}px`;
    const lastTick = Math.max(steps - Math.ceil((steps * TICK_PIXELS) / (2 * width)), 0);
    times.replaceChildren(...ticks(lastTick, Math.min(width / TICK_PIXELS, 400), [2, 2.5, 2]).map((step) =>
      place(make("span", "", String(step)), [(100 * step) / steps, 0, 100 / steps, 100], "%")));
    arena.blocks.forEach(({ title, first, last, bytes }, k) => {
      const hasRoom = ((last + 1 - first) / steps) * width >= LABEL_WIDTH;
      const lines = hasRoom ? Math.floor(((bytes / arena.bytes) * height) / LABEL_HEIGHT) : 0;
      blocks[k].textContent = [formatBytes(bytes), title.split(" ")[0]].slice(0, lines).join("\n");
    });
    scroller.scrollLeft = middle * width - inSight / 2;
    revealCursor();
  }
  new ResizeObserver(stretch).observe(scroller);

  const follow = onNewChoice(() => {
    arena.blocks.forEach(({ writers, readers }, k) => {
      blocks[k].classList.toggle("chosen", writers.some(isFollowed));
      blocks[k].classList.toggle("read", readers.some(isFollowed));
    });
    cursor.className = classes("cursor", { unused: state.kernel < 0 });
    if (state.kernel >= 0) place(cursor, [(100 * kernels[state.kernel].step) / steps, 0, 100 / steps, 100], "%");
    revealCursor();
  });
  const toolbar = make("div", "toolbar", make("b", "", "Arena"), caption, make("label", "", "Zoom", zoom));
  const axis = make("div", "axis", make("span", "", "In use"), drawAddresses(arena.bytes), make("span", "", "Step"));
  return { element: make("section", "view pane arena", toolbar, make("div", "chart", axis, scroller)), show: follow };
}
