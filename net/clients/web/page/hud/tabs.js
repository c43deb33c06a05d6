// A window that several parts share, each with a tab.
import { el } from '../dom.js';
import { chooser } from './forms.js';

/**
 * @import { Child } from '../dom.js'
 * @import { Game } from '../game.js'
 * @typedef {object} Page
 * @property {string} title
 * @property {() => unknown} when Whether the game has it.
 * @property {() => (Child | Child[])[]} render
 * @property {() => unknown} [opened] Runs when it comes into sight.
 * @property {() => number} [waiting] How many things wait there for the player.
 * @typedef {{readonly isOpen: boolean, open: () => void, refresh: () => void, rewind: () => void}} Tab
 */

export class Tabs {
  /** @type {Map<string, Page>} */
  #pages = new Map();
  #chosen = '';
  #bar = el('div');
  #game;

  /** @param {Game} game @param {string} id @param {string} title @param {{icon: string, key: string}} entry */
  constructor(game, id, title, entry) {
    this.#game = game;
    this.window = game.windows.add(id, title, () => this.#pages.get(this.#current)?.render() ?? [], {
      ...entry,
      when: () => this.offered,
      marked: () => this.#available.some(([, page]) => page.waiting?.()),
    });
    this.window.element.classList.add('tabbed');
    this.window.element.firstElementChild?.after(this.#bar);
    this.window.opened = () => this.#turned();
    this.window.dismissed = () => game.bags.window.refresh();
    game.client.on('content', () => this.#showBar());
    // An answer may have been lost on the way from one map to the next.
    game.client.on('entered', () => this.window.isOpen && this.#turned());
  }

  /** Whether the game has any of its parts. */
  get offered() {
    return this.#available.length > 0;
  }

  /** @param {string} id @param {Page} page @returns {Tab} */
  add(id, page) {
    this.#pages.set(id, page);
    const isOpen = () => this.window.isOpen && this.#current === id;
    return {
      get isOpen() {
        return isOpen();
      },
      open: () => this.open(id),
      refresh: () => {
        if (this.window.isOpen) this.#showBar();
        if (isOpen()) this.window.refresh();
      },
      rewind: () => isOpen() && this.#rewind(),
    };
  }

  /** @param {string} id */
  has(id) {
    return Boolean(this.#pages.get(id)?.when());
  }

  /** @param {string} id */
  open(id) {
    const turns = this.window.isOpen && this.#current !== id;
    this.#chosen = id;
    if (turns) this.#turned();
    this.window.open();
  }

  get #available() {
    return [...this.#pages].filter(([, page]) => page.when());
  }

  get #current() {
    return this.has(this.#chosen) ? this.#chosen : (this.#available[0]?.[0] ?? '');
  }

  #rewind() {
    this.window.element.lastElementChild?.scrollTo(0, 0);
  }

  #turned() {
    this.#showBar();
    this.#rewind();
    this.#pages.get(this.#current)?.opened?.();
    // What can be done with an item depends on the tab.
    this.#game.bags.window.refresh();
  }

  #showBar() {
    /** @type {[string, Child[]][]} */
    const options = this.#available.map(([id, { title, waiting }]) => {
      const count = waiting?.() ?? 0;
      return [id, [title, count > 0 && el('span', 'badge', count)]];
    });
    const bar = chooser(options, this.#current, (id) => this.open(id), 'tab-bar');
    // Replacing it would swallow a click that is under way.
    if (bar.isEqualNode(this.#bar)) return;
    this.#bar.replaceWith(bar);
    this.#bar = bar;
  }
}
