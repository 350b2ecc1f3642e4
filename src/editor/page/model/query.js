// A question to the engine, whose answer knows which version of the model it describes.

import { callExactly } from '../api.js';
import { isChecked } from './checker.js';
import { draft, isLoss, redraw, report, store } from './store.js';

/** @import { State } from '../types.js' */

/** An answer that took longer than this is only renewed on request. */
const QUICK_MS = 3000;

/** @template T */
export class Query {
  /** The last one, which may be out of date. @type {T | null} */ answer = null;
  /** Why there is no answer. */ refusal = '';
  /** The state that the answer describes. @type {State | null} */ state = null;
  /** The question that it answers, in JSON. */ answered = '';
  isBusy = false;
  isSlow = false;
  /** The files that it was compared with. @type {object | null} */ #disk = null;
  #wanted = '';
  #send;

  /** @param {string} name @param {typeof callExactly} [call] */
  constructor(name, call = callExactly) {
    this.#send = (/** @type {object} */ body) => call(name, body);
  }

  get isCurrent() {
    const isOfModel = this.state === store.state && this.#disk === store.disk;
    return isOfModel && this.answered === this.#wanted && !store.isBehind;
  }

  /** The answer, unless it is out of date. */
  get current() {
    return this.isCurrent ? this.answer : null;
  }

  /** Asks if the question is new, or if the model has changed and asking is quick.
   * @param {object} question */
  follow(question) {
    this.#wanted = JSON.stringify(question);
    const isDue = this.#wanted !== this.answered || (!this.isCurrent && !this.isSlow);
    if (isDue && isChecked()) this.ask();
  }

  async ask() {
    if (this.isBusy || store.isBehind) return;
    const [{ state, disk }, question, start] = [store, this.#wanted, performance.now()];
    this.isBusy = true;
    redraw();
    const outcome = await this.#send({ draft: draft(), ...JSON.parse(question) }).then(
      (answer) => ({ answer, refusal: '' }),
      (error) => (isLoss(error) ? report(error) : { answer: null, refusal: error.message }),
    );
    this.isBusy = false;
    if (outcome) {
      Object.assign(this, outcome, { state, answered: question });
      this.#disk = disk;
      this.isSlow = performance.now() - start > QUICK_MS;
    }
    redraw();
  }
}
