// Windows, and the menu that opens them.
import { icon } from '../art/icons.js';
import { button, byId, el, fill, show } from '../dom.js';

/**
 * @import { Child } from '../dom.js'
 * @import { Game } from '../game.js'
 * @typedef {{icon: string, key: string, when?: () => unknown, marked?: () => unknown}} Entry
 *   In the menu while `when` holds, and with a dot while `marked` does.
 */

/** Milliseconds after which a rebuilding that was put off is tried again. */
const RETRY_MS = 100;
/** The longest that a press puts it off, since the release may come outside the window. */
const PRESS_MS = 1000;

export class Window {
  #heading = el('h2');
  #body = el('div', 'body');
  #windows;
  #render;
  #retry = 0;
  #pressedUntil = 0;
  /** Runs when the player closes it. */
  dismissed = () => {};
  /** Runs when it opens. */
  opened = () => {};

  /** @param {Windows} windows @param {string} id @param {string} title @param {() => (Child | Child[])[]} render */
  constructor(windows, id, title, render) {
    this.#windows = windows;
    this.#render = render;
    /** @type {Child | Child[]} */
    this.title = title;
    this.#body.onpointerdown = () => (this.#pressedUntil = performance.now() + PRESS_MS);
    this.#body.onpointerup = this.#body.onpointercancel = () => (this.#pressedUntil = 0);
    const close = button('×', () => this.dismiss(), { className: 'close', ariaLabel: 'Close' });
    this.element = el(
      'section',
      { id, className: 'window panel', role: 'dialog', ariaLabel: title, hidden: true },
      el('header', '', this.#heading, close),
      this.#body,
    );
  }

  get isOpen() {
    return !this.element.hidden;
  }

  /** An open one may wait behind newer ones, if there is no room for all. */
  get #isInSight() {
    return this.element.offsetParent !== null;
  }

  open() {
    const wasOpen = this.isOpen;
    if (!this.#isInSight) this.#windows.arrange([...this.#windows.order.filter((other) => other !== this), this]);
    show(this.element, true);
    if (!wasOpen) this.opened();
    this.refresh();
  }

  close() {
    show(this.element, false);
    this.#windows.arrange(this.#windows.order.filter((other) => other !== this));
  }

  dismiss() {
    this.close();
    this.dismissed();
  }

  toggle() {
    if (this.#isInSight) this.dismiss();
    else this.open();
  }

  /** Builds its contents anew, if it is open. */
  refresh() {
    clearTimeout(this.#retry);
    if (!this.isOpen) return;
    // A button that is replaced while it is pressed gets no click, and one that asks would lose its question.
    if (performance.now() < this.#pressedUntil || this.#body.querySelector('.asking:hover')) {
      this.#retry = Number(setTimeout(() => this.refresh(), RETRY_MS));
      return;
    }
    const typing = this.#body.querySelector(':is(input, select):focus');
    fill(this.#heading, this.title);
    fill(this.#body, ...this.#render());
    if (typing instanceof HTMLElement) typing.focus();
  }
}

export class Windows {
  /** Those that are open, oldest first. @type {Window[]} */
  order = [];
  /** @type {Map<string, HTMLButtonElement>} */
  #keys = new Map();
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    game.client.on('content', () => this.order.forEach((window) => window.refresh()));
  }

  /** @param {string} id @param {string} title @param {() => (Child | Child[])[]} render @param {Entry} [entry] */
  add(id, title, render, entry) {
    const window = new Window(this, id, title, render);
    byId('windows').append(window.element);
    if (entry) {
      const opener = button([icon(entry.icon, title), el('kbd', '', entry.key)], () => window.toggle(), {
        className: 'slot',
        ariaLabel: title,
      });
      this.#game.tooltip.attach(opener, () => [el('b', '', title)]);
      const offer = () => {
        show(opener, entry.when?.() ?? true);
        opener.classList.toggle('marked', Boolean(entry.marked?.()));
      };
      this.#game.client.on('entered', offer);
      // The avatar's class and the content come later.
      this.#game.every(offer, 200);
      this.#keys.set(`Key${entry.key}`, opener);
      byId('menu').append(opener);
    }
    return window;
  }

  /** The style sheet shows as many of the newest as fit. @param {Window[]} order */
  arrange(order) {
    this.order = order;
    order.forEach(({ element }, index) => (element.dataset.depth = String(Math.min(order.length - index, 4))));
    this.#game.element.classList.toggle('windowed', order.length > 0);
  }

  /** @param {string} id */
  isOpen(id) {
    return this.order.some((window) => window.element.id === id);
  }

  /** Returns whether a window has this key. @param {string} code */
  press(code) {
    const opener = this.#keys.get(code);
    if (opener && !opener.hidden) opener.click();
    return opener !== undefined;
  }

  /** Returns whether one was open. */
  closeLast() {
    const last = this.order.at(-1);
    last?.dismiss();
    return last !== undefined;
  }
}
