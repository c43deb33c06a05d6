// What a spell, a buff or an item is, shown while it is pointed at.
import { byId, fill, show } from '../dom.js';

/**
 * @import { Child } from '../dom.js'
 * @import { Game } from '../game.js'
 */

export class Tooltip {
  #element = byId('tooltip');
  /** @type {HTMLElement | null} */
  #owner = null;

  /** @param {Game} game */
  constructor(game) {
    // An element that is replaced or hidden gets no event for the pointer leaving it.
    game.every(() => show(this.#element, this.#owner?.offsetParent), 100);
  }

  /** @template {HTMLElement} Owner @param {Owner} owner @param {() => (Child | Child[])[]} describe */
  attach(owner, describe) {
    owner.addEventListener('pointerenter', () => {
      this.#owner = owner;
      show(fill(this.#element, ...describe()), true);
      const [box, tip] = [owner.getBoundingClientRect(), this.#element.getBoundingClientRect()];
      const left = Math.max(Math.min(box.left, innerWidth - tip.width - 8), 8);
      const top = box.top > tip.height + 16 ? box.top - tip.height - 8 : box.bottom + 8;
      Object.assign(this.#element.style, { left: `${left}px`, top: `${top}px` });
    });
    owner.addEventListener('pointerleave', () => {
      this.#owner = null;
      show(this.#element, false);
    });
    return owner;
  }
}
