// Making elements. Strings only ever become text nodes and attributes' values.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties Or just the classes.
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  element.append(...children);
  return element;
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string | number>} attributes
 * @param {SVGElement[]} children
 */
export function makeSvg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @param {string} always
 * @param {Record<string, boolean>} conditional
 */
export function classes(always, conditional) {
  return [always, ...Object.keys(conditional).filter((name) => conditional[name])].join(" ");
}

/**
 * @param {HTMLElement} element
 * @param {number[]} rectangle Left, top, width and height.
 * @param {string} unit
 */
export function place(element, rectangle, unit) {
  const [left, top, width, height] = rectangle.map((length) => length + unit);
  Object.assign(element.style, { left, top, width, height });
  return element;
}

/**
 * A name that loses its start when there is no room, since names differ at their ends.
 * @param {string} name
 */
export function nameLabel(name) {
  return make("span", { className: "name", title: name }, make("bdi", { dir: "ltr" }, name));
}
