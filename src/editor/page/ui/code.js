// A text area for expressions and TOML, with colours, marked problems and completion.
// The text is transparent, over a copy of it that has the colours and the marks.

import { h, island, render } from './dom.js';
import { focusNow, isTypedIn } from './focus.js';
import { place } from './overlays.js';

/** @import { Completion, Span } from '../types.js' */
/** @typedef {{span: Span, severity: string}} Mark */
/** @typedef {Record<string, RegExp>} Colours Patterns by the class that they get. */

/** @type {Colours} */
export const EXPRESSION = {
  string: /'[^'\n]*'|"[^"\n]*"/,
  cell: /#ROW(?:\.[\w$]+)?/,
  name: /#[\w$.]+/,
  keyword:
    /\b(?:and|or|not|AND|OR|NOT|matches|between|for|in|return|some|every|satisfies|if|then|else|true|false|null)\b/,
  number: /\b\d[\d.]*\b/,
};

/** @type {Colours} */
export const TOML = {
  string: /"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\.|[^"\\\n])*"|'[^'\n]*'/,
  comment: /#.*/,
  keyword: /^\[.*\]/,
  number: /\b(?:\d[\w.:+-]*|true|false)\b/,
};

const WORDS_BEFORE_CARET = /[\p{L}\p{N}_#$. ]{0,200}$/u;
const MOST_OFFERS = 8;

export class CodeInput {
  /** @type {Mark[]} */ #marks = [];
  /** @type {Completion[]} */ #completions = [];
  /** @type {Completion[]} */ #offers = [];
  /** @type {(text: string) => unknown} */ #change = () => null;
  #chosen = 0;
  #colours;
  #copy = island(h('pre', { 'aria-hidden': 'true' }));
  #list = island(h('div.menu.completions', { role: 'listbox', hidden: true }));

  /** @param {string} label @param {Colours} colours @param {string} [placeholder] */
  constructor(label, colours, placeholder) {
    const groups = Object.entries(colours).map(([name, { source }]) => `(?<${name}>${source})`);
    this.#colours = new RegExp(groups.join('|'), 'gm');
    const props = { 'aria-label': label, placeholder, spellcheck: 'false', autocapitalize: 'off' };
    this.area = /** @type {HTMLTextAreaElement} */ (island(h('textarea', props)));
    this.element = island(h('div.code', null, this.#copy, this.area, this.#list));
    this.area.oninput = () => this.#typed(true);
    this.area.onkeydown = (event) => this.#onKey(event);
    this.area.onblur = this.area.onpointerdown = () => this.#offer([]);
  }

  /** @param {string} text @param {Mark[]} marks @param {Completion[]} completions
   * @param {(text: string) => unknown} change */
  show(text, marks, completions, change) {
    if (!isTypedIn(this.area) && this.area.value !== text) this.area.value = text;
    this.#marks = marks;
    this.#completions = completions;
    this.#change = change;
    this.#draw();
    return this.element;
  }

  /** Selects a span, and brings it into view. @param {Span} span */
  reveal([start, end]) {
    focusNow(this.area);
    this.area.setSelectionRange(start, end);
    this.#draw();
    this.#copy.querySelector('.caret')?.scrollIntoView({ block: 'center', inline: 'nearest' });
  }

  /** @param {boolean} completes */
  #typed(completes) {
    this.#draw();
    this.#offer(completes && this.#word() ? this.#matching() : []);
    this.#change(this.area.value);
  }

  #draw() {
    const { value: text, selectionStart: caret } = this.area;
    // The last space holds the mark of a problem at the very end, and keeps an empty line open.
    const classes = new Array(text.length + 1).fill('');
    for (const { 0: token, index, groups = {} } of text.matchAll(this.#colours)) {
      const name = Object.keys(groups).find((name) => groups[name] !== undefined);
      classes.fill(`t-${name}`, index, index + token.length);
    }
    for (const { span, severity } of this.#marks) {
      const end = Math.min(Math.max(span[1], span[0] + 1), classes.length);
      for (let at = span[0]; at < end; at++) classes[at] += ` mark ${severity}`;
    }
    classes[caret] += ' caret';
    const runs = [];
    for (let start = 0, end = 1; end <= classes.length; end++) {
      if (classes[end] === classes[start]) continue;
      runs.push(h('span', { class: classes[start] }, `${text} `.slice(start, end)));
      start = end;
    }
    render(this.#copy, runs);
  }

  /** What is being typed. A name may have spaces, so it is the most words that begin one. */
  #word() {
    const { value, selectionStart: caret } = this.area;
    const words = (
      WORDS_BEFORE_CARET.exec(value.slice(Math.max(0, caret - 200), caret))?.[0] ?? ''
    ).split(' ');
    const begins = (/** @type {string} */ start) =>
      this.#completions.some(({ text }) => text.toLowerCase().startsWith(start.toLowerCase()));
    const endings = words.map((_, at) => words.slice(at).join(' '));
    return endings.find((it) => it && !it.endsWith(' ') && begins(it)) ?? words[words.length - 1];
  }

  /** Names that start with the word, or whose last part does. */
  #matching() {
    const word = this.#word();
    const wanted = word.toLowerCase();
    if (this.#completions.some(({ text }) => text === word)) return [];
    const fits = (/** @type {Completion} */ { text }) => {
      const name = text.toLowerCase();
      const inside = name.replace("['", '.');
      return inside.startsWith(wanted) || inside.includes(`.${wanted.replace(/^#/, '')}`);
    };
    return this.#completions.filter(fits).slice(0, MOST_OFFERS);
  }

  /** @param {Completion[]} offers */
  #offer(offers, chosen = 0) {
    this.#offers = offers;
    this.#chosen = chosen;
    const options = offers.map((offer, position) => {
      const onpointerdown = (/** @type {Event} */ event) => {
        event.preventDefault();
        this.#accept(offer);
      };
      const props = { role: 'option', 'aria-selected': `${position === chosen}`, onpointerdown };
      return h('div', props, offer.text, h('kbd', null, offer.type));
    });
    render(this.#list, options);
    this.#list.hidden = !offers.length;
    const caret = this.#copy.querySelector('.caret');
    if (caret && offers.length) place(this.#list, caret.getBoundingClientRect());
  }

  /** @param {Completion} offer */
  #accept({ text }) {
    const caret = this.area.selectionStart;
    this.area.setRangeText(text, caret - this.#word().length, caret, 'end');
    this.#typed(false);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const count = this.#offers.length;
    const step = { ArrowDown: 1, ArrowUp: count - 1 }[event.key];
    if (event.key === ' ' && event.ctrlKey) {
      this.#draw();
      this.#offer(this.#matching());
    } else if (!count) return;
    else if (step !== undefined) this.#offer(this.#offers, (this.#chosen + step) % count);
    else if (event.key === 'Enter' || event.key === 'Tab') this.#accept(this.#offers[this.#chosen]);
    else if (event.key === 'Escape') this.#offer([]);
    else return void (/^(Arrow|Home|End)/.test(event.key) && this.#offer([]));
    event.preventDefault();
  }
}
