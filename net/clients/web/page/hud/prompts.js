// Questions from other players.
import { button, byId, el, quoted } from '../dom.js';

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
    const key = `${kind} ${name}`;
    /** @param {boolean} yes */
    const reply = (yes) => () => (this.drop(kind, name), answer(yes));
    const known = this.#open.get(key);
    clearTimeout(known?.timer);
    const element =
      known?.element ??
      this.#list.appendChild(
        el(
          'fieldset',
          'panel',
          el('span', '', quoted(name), question),
          button('Accept', reply(true), 'primary'),
          button('Decline', reply(false)),
        ),
      );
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
