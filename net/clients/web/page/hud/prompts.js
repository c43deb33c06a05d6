// Questions that wait for an answer, for a time.
import { button, byId, el, quoted } from '../dom.js';

/** @import { Child } from '../dom.js' */

/** Milliseconds for which a question that has moved up takes no answer, since the click was meant for another. */
const SETTLE_MS = 500;

export class Prompts {
  #list = byId('prompts');
  /** By their kind and who asks. @type {Map<string, {element: HTMLElement, timer: number}>} */
  #open = new Map();

  /**
   * Asks, or keeps a question that is asked again open for longer.
   * @param {string} kind @param {string} name @param {string} question What follows the name.
   * @param {number} seconds @param {(yes: boolean) => unknown} answer
   */
  ask(kind, name, question, seconds, answer) {
    this.offer(kind, name, [quoted(name), question], seconds, [
      ['Accept', () => answer(true)],
      ['Decline', () => answer(false)],
    ]);
  }

  /**
   * Asks a question with any answers, of which the first is the likeliest.
   * @param {string} kind @param {string} name Tells it from others of its kind. @param {Child[]} question
   * @param {number} seconds @param {[string, () => unknown][]} answers Each button's text, and what it does.
   */
  offer(kind, name, question, seconds, answers) {
    const key = `${kind} ${name}`;
    const buttons = answers.map(([text, answer], index) =>
      button(text, () => (this.drop(kind, name), answer()), index === 0 ? 'primary' : ''),
    );
    const known = this.#open.get(key);
    clearTimeout(known?.timer);
    const element =
      known?.element ?? this.#list.appendChild(el('fieldset', 'panel', el('span', '', question), buttons, el('i')));
    element.lastElementChild?.animate({ scale: ['1 1', '0 1'] }, seconds * 1000);
    this.#open.set(key, { element, timer: Number(setTimeout(() => this.drop(kind, name), seconds * 1000)) });
  }

  /** Takes away one player's question of a kind, or everyone's. @param {string} kind @param {string} [name] */
  drop(kind, name) {
    for (const [key, { element, timer }] of this.#open) {
      if (name === undefined ? !key.startsWith(`${kind} `) : key !== `${kind} ${name}`) continue;
      for (let below = element.nextElementSibling; below; below = below.nextElementSibling) {
        const moved = below;
        moved.toggleAttribute('disabled', true);
        setTimeout(() => moved.toggleAttribute('disabled', false), SETTLE_MS);
      }
      clearTimeout(timer);
      element.remove();
      this.#open.delete(key);
    }
  }
}
