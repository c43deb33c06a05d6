// Short messages in the middle of the screen.
import { byId, el } from '../dom.js';
import { sentence } from '../words.js';

/**
 * @import { Child } from '../dom.js'
 * @import { Game } from '../game.js'
 */

const MOST_NOTICES = 4;
const NOTICE_MS = 3200;

/** Whether the page gave a command by itself, so that the player need not hear that it failed. @param {Game} game @param {string} command */
function isUnbidden({ services, social }, command) {
  return command === 'browse' || (command.endsWith('_open') && !services.window.isOpen && !social.window.isOpen);
}

export class Notices {
  #notices = byId('notices');

  /** @param {Game} game */
  constructor(game) {
    for (const refusal of ['cast_refused', 'refused', 'denied'])
      game.client.onEvent(refusal, ({ command = '', reason }) => isUnbidden(game, command) || this.warn(reason));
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
    const [list, notice] = [this.#notices, el('p', kind, ...text)];
    [...list.children].find((other) => other.textContent === notice.textContent)?.remove();
    list.append(notice);
    if (list.children.length > MOST_NOTICES) list.firstElementChild?.remove();
    setTimeout(() => notice.remove(), NOTICE_MS);
  }
}
