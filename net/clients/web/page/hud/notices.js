// Short messages in the middle of the screen, and questions from other players.
import { button, byId, el } from '../dom.js';
import { sentence } from '../words.js';

/**
 * @import { Child } from '../dom.js'
 * @import { Game } from '../game.js'
 */

const MOST = { notices: 4, prompts: 3 };
const NOTICE_MS = 3200;

export class Notices {
  #notices = byId('notices');
  #prompts = byId('prompts');

  /** @param {Game} game */
  constructor(game) {
    for (const refusal of ['cast_refused', 'refused', 'denied'])
      game.client.onEvent(refusal, ({ reason }) => this.warn(reason));
    game.client.onEvent('crowded', ({ players, cap }) =>
      this.warn(Number(players) < Number(cap) ? 'it is getting crowded here' : 'part of this area is full'),
    );
  }

  /** @param {string} text */
  warn(text) {
    this.tell('warning', sentence(String(text)));
  }

  /** @param {'warning' | 'gain' | 'title'} kind @param {...(Child | Child[])} text */
  tell(kind, ...text) {
    this.#add(this.#notices, el('p', kind, ...text), MOST.notices, NOTICE_MS);
  }

  /** @param {Child[]} question @param {number} seconds @param {() => unknown} yes @param {() => unknown} no */
  ask(question, seconds, yes, no) {
    /** @param {() => unknown} act */
    const answer = (act) => () => (prompt.remove(), act());
    /** @type {HTMLElement} */
    const prompt = el(
      'div',
      'panel',
      el('span', '', question),
      button('Accept', answer(yes), 'primary'),
      button('Decline', answer(no)),
    );
    this.#add(this.#prompts, prompt, MOST.prompts, seconds * 1000);
    return prompt;
  }

  /** @param {HTMLElement} list @param {HTMLElement} item @param {number} most @param {number} ms */
  #add(list, item, most, ms) {
    [...list.children].find((other) => other.textContent === item.textContent)?.remove();
    list.append(item);
    if (list.children.length > most) list.firstElementChild?.remove();
    setTimeout(() => item.remove(), ms);
  }
}
