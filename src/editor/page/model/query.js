// A question to the engine whose answer goes out of date when the model is edited.

import { callExactly, Refusal } from '../api.js';
import { check } from './checker.js';
import { draft, redraw, report, store } from './store.js';

/** @import { State } from '../types.js' */

/** An answer that took longer than this is only renewed on request. */
const QUICK_MS = 1500;

/** @template T */
export class Query {
  /** @type {T | null} */ answer = null;
  /** Why there is no answer. */ refusal = '';
  /** The state that was asked about. @type {State | null} */ state = null;
  /** What was asked, in JSON. */ question = '';
  isBusy = false;
  isSlow = false;
  #name;

  /** @param {string} name */
  constructor(name) {
    this.#name = name;
  }

  get isStale() {
    return this.state !== store.state;
  }

  /** Asks if the question is new, or if the model has changed and asking is quick.
   * @param {object} question */
  follow(question) {
    const isDue = this.isStale && check.state === store.state && !this.isSlow;
    if (isDue || JSON.stringify(question) !== this.question) this.ask(question);
  }

  /** @param {object} question */
  async ask(question) {
    if (this.isBusy) return;
    const [{ state }, start] = [store, performance.now()];
    this.isBusy = true;
    this.question = JSON.stringify(question);
    redraw();
    try {
      [this.answer, this.refusal] = [
        await callExactly(this.#name, { draft: draft(), ...question }),
        '',
      ];
    } catch (error) {
      [this.answer, this.refusal] = [null, /** @type {Error} */ (error).message];
      if (!(error instanceof Refusal && error.status)) report(error);
    }
    Object.assign(this, { state, isBusy: false });
    this.isSlow = performance.now() - start > QUICK_MS;
    redraw();
  }
}
