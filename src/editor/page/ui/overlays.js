// What floats above the page: menus, dialogs, tooltips and toasts.

import { button, prose } from './controls.js';
import { create, h, render } from './dom.js';
import { borrowFocus, focusNow } from './focus.js';
import { icon } from './icons.js';

/** @import { Content } from './dom.js' */
/** @typedef {{left: number, top: number, bottom: number}} Anchor */
/** @typedef {{label: string, run: () => unknown, keys?: string, disabled?: boolean}} MenuItem */

/** Puts `element` below `anchor`, or above it if there is no room.
 * @param {HTMLElement} element @param {Anchor} anchor */
export function place(element, anchor) {
  const { offsetWidth: width, offsetHeight: height } = element;
  const fits = anchor.bottom + height + 12 < innerHeight;
  element.style.left = `${Math.max(8, Math.min(anchor.left, innerWidth - width - 8))}px`;
  element.style.top = `${fits ? anchor.bottom + 4 : Math.max(8, anchor.top - height - 4)}px`;
}

/** @param {Anchor} anchor @param {(MenuItem | '-' | false)[]} items */
export function showMenu(anchor, items) {
  const handBack = borrowFocus();
  const close = () => {
    menu.remove();
    removeEventListener('pointerdown', closeIfOutside, true);
    handBack();
  };
  const closeIfOutside = (/** @type {any} */ event) => menu.contains(event.target) || close();
  const entry = (/** @type {MenuItem} */ { label, run, keys, disabled }) => {
    const onclick = () => {
      close();
      run();
    };
    const shortcut = keys && h('kbd', { 'aria-hidden': 'true' }, keys);
    return h('button', { role: 'menuitem', disabled, onclick }, label, shortcut);
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const enabled = [...menu.querySelectorAll('button')].filter((item) => !item.disabled);
    const current = enabled.indexOf(/** @type {any} */ (document.activeElement));
    if (step) focusNow(enabled.at((Math.max(current, step < 0 ? 0 : -1) + step) % enabled.length));
    else if (event.key === 'Escape' || event.key === 'Tab') close();
    else return;
    event.preventDefault();
  };
  const entries = items.map((item) => item && (item === '-' ? h('hr') : entry(item)));
  const menu = create(h('div.menu', { role: 'menu', tabindex: -1, onkeydown }, entries));
  document.body.append(menu);
  place(menu, anchor);
  focusNow(menu);
  addEventListener('pointerdown', closeIfOutside, true);
}

/**
 * Opens a dialog, and draws it again after each input.
 * @param {string} title
 * @param {(close: () => void) => {body: Content, actions: Content, submit?: () => unknown}} describe
 * @returns {Promise<unknown>} Settles when it has closed.
 */
export function showDialog(title, describe) {
  const dialog = /** @type {HTMLDialogElement} */ (
    create(h('dialog', { 'aria-label': title, tabindex: -1 }))
  );
  const [handBack, { promise, resolve }] = [borrowFocus(), Promise.withResolvers()];
  const close = () => {
    if (!dialog.isConnected) return;
    dialog.close();
    dialog.remove();
    handBack();
    resolve(null);
  };
  const draw = () => {
    const { body, actions, submit } = describe(close);
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      submit?.();
      draw();
    };
    const parts = [h('h2', null, title), h('div.stack', null, body), h('footer', null, actions)];
    render(dialog, h('form', { onsubmit }, parts));
  };
  // A checkbox or a list reports its choice after `input`, and drawing before that would undo it.
  dialog.oninput = ({ target }) =>
    target instanceof Element && target.matches('input:not([type])') && draw();
  dialog.onchange = draw;
  dialog.addEventListener('click', ({ target }) => target instanceof HTMLButtonElement && draw());
  dialog.oncancel = dialog.onclose = close;
  draw();
  document.body.append(dialog);
  dialog.showModal();
  // A dialog may open while keys are still being typed, and none of those must answer it.
  focusNow(dialog.querySelector('[autofocus]') ?? dialog);
  if (document.activeElement instanceof HTMLInputElement) document.activeElement.select();
  return promise;
}

/** @param {string} title @param {string} text @param {string} action */
export async function confirm(title, text, action) {
  let agreed = false;
  await showDialog(title, (close) => ({
    body: h('p', null, prose(text)),
    actions: [button('Cancel', close), h('button.button.primary', null, action)],
    submit() {
      agreed = true;
      close();
    },
  }));
  return agreed;
}

const toasts = document.body.appendChild(create(h('div.toasts', { role: 'status' })));

/** @param {string} text @param {'ok' | 'warning' | 'error'} [tone] */
export function toast(text, tone = 'ok') {
  const element = create(h(`div.toast.${tone}`, null, icon(tone), h('span', null, prose(text))));
  toasts.replaceChildren(element);
  setTimeout(() => element.remove(), tone === 'ok' ? 4000 : 9000);
}

const tooltip = create(h('div.tooltip', { role: 'tooltip', hidden: true }));
document.body.append(tooltip);
let tooltipTimer = 0;
/** What the tooltip is shown for. @type {Element | null} */
let tooltipOwner = null;

function hideTooltip() {
  clearTimeout(tooltipTimer);
  tooltip.hidden = true;
  tooltipOwner = null;
}

/** Any element with `data-tip` has a tooltip. @param {PointerEvent} event */
function ownerAt({ clientX, clientY }) {
  return document.elementFromPoint(clientX, clientY)?.closest('[data-tip]') ?? null;
}

// The owner is sought once the pointer rests, as an edit may have given the cell under it a tip.
addEventListener('pointermove', (event) => {
  if (tooltipOwner && tooltipOwner === ownerAt(event)) return;
  hideTooltip();
  if (event.buttons) return;
  tooltipTimer = window.setTimeout(() => {
    tooltipOwner = ownerAt(event);
    if (!tooltipOwner) return;
    const lines = tooltipOwner.getAttribute('data-tip')?.split('\n') ?? [];
    render(
      tooltip,
      lines.map((line) => h('div', null, prose(line))),
    );
    tooltip.hidden = false;
    place(tooltip, tooltipOwner.getBoundingClientRect());
  }, 250);
});
document.documentElement.addEventListener('pointerleave', hideTooltip);
for (const type of ['pointerdown', 'keydown', 'wheel']) addEventListener(type, hideTooltip, true);
