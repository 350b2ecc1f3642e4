// Describes elements, and patches the page to match, so that focus and half-typed text survive.
// Text only ever becomes a text node or an attribute's value, never markup.

import { isTypedIn } from './focus.js';

/** @typedef {Record<string, any>} Props */
/** @typedef {{tag: string, props: Props, children: Child[]}} Sketch */
/** @typedef {Sketch | Element | string} Child */
/** @typedef {Child | number | false | null | undefined | ContentList} Content */
/** @typedef {Content[]} ContentList */

const SVG_TAGS = new Set(['svg', 'g', 'path', 'rect', 'text', 'line', 'defs', 'marker']);

/** @type {WeakMap<Node, Sketch>} */
const sketches = new WeakMap();

/**
 * @param {string} selector A tag with its classes, such as `div.card.wide`.
 * @param {Props | null} [props] Attributes, `on…` handlers, `style` as an object, and `key`.
 * @param {...Content} content
 * @returns {Sketch}
 */
export function h(selector, props, ...content) {
  const [tag, ...classes] = selector.split('.');
  const names = [...classes, props?.class].filter(Boolean).join(' ');
  return { tag, props: { ...props, class: names || null }, children: flatten(content) };
}

/** What is left out keeps its position as empty text, so that its siblings stay in place.
 * @param {Content[]} content @returns {Child[]} */
function flatten(content) {
  return content.flatMap((item) => {
    if (Array.isArray(item)) return flatten(item);
    return typeof item === 'number' ? String(item) : item || '';
  });
}

/** @param {Sketch} sketch */
export function create(sketch) {
  const element = SVG_TAGS.has(sketch.tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', sketch.tag)
    : document.createElement(sketch.tag);
  patch(element, sketch);
  return /** @type {HTMLElement} */ (element);
}

/** Makes `content` the children of `parent`. @param {Element} parent @param {...Content} content */
export function render(parent, ...content) {
  const children = flatten(content);
  children.forEach((child, position) => {
    const present = parent.childNodes[position];
    const node = reconcile(present, child);
    if (!present) parent.append(node);
    else if (node !== present) present.replaceWith(node);
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/** @param {Node | undefined} present @param {Child} child @returns {Node} */
function reconcile(present, child) {
  if (child instanceof Element) return child;
  if (typeof child === 'string') {
    if (!(present instanceof Text)) return new Text(child);
    if (present.data !== child) present.data = child;
    return present;
  }
  const before = present && sketches.get(present);
  if (before?.tag !== child.tag || before.props.key !== child.props.key) return create(child);
  patch(present, child);
  return /** @type {Node} */ (present);
}

/** A handler that happens to give false must not cancel its event. @param {Function} handle */
const handler = (handle) => (/** @type {Event} */ event) => void handle(event);

/** @param {any} element @param {Sketch} sketch */
function patch(element, sketch) {
  const before = sketches.get(element)?.props ?? {};
  const { value, checked } = sketch.props;
  sketches.set(element, sketch);
  for (const name of Object.keys({ ...before, ...sketch.props })) {
    const next = sketch.props[name];
    if (next === before[name] || name === 'key' || name === 'checked') continue;
    if (name.startsWith('on')) element[name] = next ? handler(next) : null;
    else if (name === 'style') Object.assign(element.style, next);
    else if (next === true) element.setAttribute(name, '');
    else if (next === false || next === null || next === undefined) element.removeAttribute(name);
    else element.setAttribute(name, next);
  }
  render(element, sketch.children);
  if (checked !== undefined) element.checked = checked;
  if (value !== undefined && element.value !== value && !isTypedIn(element)) element.value = value;
}

/** An element that its owner fills, and that `render` places but never patches.
 * @param {Sketch} sketch */
export function island(sketch) {
  const element = create(sketch);
  sketches.delete(element);
  return element;
}
