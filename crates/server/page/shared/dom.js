// Every word reaches the page through these, as text. Each leaves an unchanged value alone, so
// that ten status messages a second cause no layout or paint.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} kind
 * @returns {T}
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${kind.name} #${id}`);
  return element;
}

/** @param {string} id */
export const part = (id) => find(id, HTMLElement);

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * @param {Node} node
 * @param {string} text
 */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/**
 * @param {Element} element
 * @param {string} name
 * @param {string | number | boolean} value
 */
export function setAttribute(element, name, value) {
  if (element.getAttribute(name) !== String(value)) element.setAttribute(name, String(value));
}

/**
 * @param {HTMLElement} element
 * @param {string} name A custom property.
 * @param {string | number} value
 */
export function setVariable(element, name, value) {
  const { style } = element;
  if (style.getPropertyValue(name) !== String(value)) style.setProperty(name, String(value));
}

const QUIET_DB = -54;
const LOUD_DB = -18;
const LEVEL_STEPS = 12;

/**
 * Sets `--level` from 0 to 1, in steps coarse enough that a steady room redraws nothing.
 * @param {HTMLElement} element
 * @param {number | null} decibels Relative to full scale.
 */
export function setLevel(element, decibels) {
  const level = Math.min(
    Math.max(((decibels ?? QUIET_DB) - QUIET_DB) / (LOUD_DB - QUIET_DB), 0),
    1,
  );
  const shown = Number(element.style.getPropertyValue("--level"));
  if (Math.abs(level - shown) * LEVEL_STEPS < 0.9) return;
  setVariable(element, "--level", Math.round(level * LEVEL_STEPS) / LEVEL_STEPS);
}
