// The one owner of the focus. Nothing else calls `focus`, and keys never go to nowhere: when no
// other element has a claim, the focus goes *home*, which is the grid if that is shown.

/** @typedef {() => Element | null | undefined} Finder */

/** @type {Finder} */
let home = () => null;
/** The field whose text is the user's, and is not to be replaced by a redraw. @type {unknown} */
let typedIn = null;
let isPointerDown = false;

/** @param {Finder} finder */
export function setHome(finder) {
  home = finder;
}

/** Gives `element` the focus at once. @param {Element | null | undefined} element */
export function focusNow(element) {
  if (!(element instanceof HTMLElement)) return;
  // A dialog that closes makes a field the active element again, but leaves the caret elsewhere.
  if (element === document.activeElement) element.blur();
  element.focus({ preventScroll: element instanceof HTMLTextAreaElement });
}

/** Focuses what `find` gives once the page has been drawn, which is before the next key.
 * @param {Finder} find @param {(element: any) => unknown} [then] */
export function focusOn(find, then) {
  const claim = () => {
    const element = find();
    if (!element?.isConnected || element.closest('dialog') !== document.querySelector('dialog'))
      return;
    if (document.querySelector('[role=menu]')) return;
    focusNow(element);
    then?.(element);
  };
  queueMicrotask(() => queueMicrotask(claim));
}

export function focusHome() {
  focusOn(home);
}

/** Notes where the focus is before a menu or a dialog takes it, and gives what hands it back. */
export function borrowFocus() {
  const owner = document.activeElement;
  const hasClaim = owner?.matches('input, textarea, :focus-visible');
  return () => focusOn(() => (hasClaim && owner?.isConnected ? owner : (home() ?? owner)));
}

/** Brings the focus home if nothing has it, unless the user is selecting text. */
export function rescueFocus() {
  const isBusy = isPointerDown || getSelection()?.type === 'Range';
  if (document.activeElement === document.body && !isBusy)
    focusOn(() => (document.activeElement === document.body ? home() : null));
}

/** @param {unknown} element */
export function isTypedIn(element) {
  return element === typedIn;
}

/** Lets the next redraw replace the text of the field that has the focus. */
export function stopTyping() {
  typedIn = null;
}

/** Has the field with the focus report what is in it, as it does when it is left. */
export function finishField() {
  if (typedIn instanceof HTMLInputElement) focusNow(typedIn);
}

addEventListener(
  'input',
  ({ target }) => {
    typedIn =
      target instanceof Element && target.matches('textarea, input:not([type])') ? target : null;
  },
  true,
);
addEventListener('focusout', stopTyping);
for (const type of ['pointerdown', 'pointerup', 'pointercancel']) {
  addEventListener(
    type,
    () => {
      isPointerDown = type === 'pointerdown';
    },
    true,
  );
}
// A button that was clicked has done its work, and must not take the keys that follow.
addEventListener('click', ({ target, detail }) => {
  const button = detail && target instanceof Element && target.closest('button');
  if (button)
    queueMicrotask(() => focusOn(() => (document.activeElement === button ? home() : null)));
  rescueFocus();
});
addEventListener(
  'keydown',
  ({ key, ctrlKey, metaKey }) => {
    const isText = key?.length === 1 && !((ctrlKey || metaKey) && key !== 'v');
    if (isText && document.activeElement === document.body) focusNow(home());
  },
  true,
);
