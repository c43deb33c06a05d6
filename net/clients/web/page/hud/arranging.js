// Which stack lies in which slot of the bags, and moving them by dragging or by clicks.
import { button, el } from '../dom.js';
import { form, numberField, sumIn } from './forms.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{slot: number, item: string, count: number}} Placed
 */

/** Squares that are drawn, however large a studio's bags are. */
const MOST_SLOTS = 240;

export class Arranging {
  /** The slot whose stack goes where the next click is. @type {number | null} */
  lifted = null;
  /** @type {Placed[] | null} */
  #layout = null;
  /** @type {Placed | null} */
  #dragged = null;
  #part = numberField('How many to split off');
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    game.onReset(() => ([this.#layout, this.lifted] = [null, null]));
    game.client.onEvent('bag_layout', ({ stacks }) => {
      [this.#layout, this.lifted] = [stacks, null];
      game.bags.window.refresh();
    });
  }

  /** In a game that tells no layout, they lie in order. @returns {Placed[]} */
  get stacks() {
    if (this.#layout) return this.#layout;
    const packed = this.#game.bags.held.items.flatMap(({ item, count }) => {
      const size = this.#game.about('item', item).stack ?? 1;
      const length = Math.min(Math.ceil(count / size), MOST_SLOTS);
      return Array.from({ length }, (_, index) => ({ item, count: Math.min(count - index * size, size) }));
    });
    return packed.map((stack, slot) => ({ ...stack, slot }));
  }

  /** Every slot's square. @param {(stack: Placed) => HTMLElement} square Draws one that is filled. */
  squares(square) {
    const filled = new Map(this.stacks.map((stack) => [stack.slot, stack]));
    // A gift may have overfilled the bags.
    const length = Math.max(Math.min(this.#game.bags.held.slots, MOST_SLOTS), ...[...filled.keys()].map((n) => n + 1));
    return Array.from({ length }, (_, slot) => {
      const [stack, { lifted }] = [filled.get(slot), this];
      const vacancy = () =>
        lifted === null ? el('div', 'slot') : el('button', { className: 'slot', ariaLabel: 'Empty slot' });
      const element = stack ? square(stack) : vacancy();
      if (lifted !== null) element.onclick = () => this.#move(lifted, slot, 0);
      if (this.#game.can('move_item')) this.#allowDragging(element, slot, stack);
      return element;
    });
  }

  /** @param {Placed} stack */
  controls({ slot, count }) {
    const game = this.#game;
    if (!game.can('move_item')) return [];
    const taken = new Set(this.stacks.map((stack) => stack.slot));
    let free = 0;
    while (taken.has(free)) free++;
    const half = Math.floor(count / 2);
    this.#part.placeholder = String(half);
    const split = () => {
      const part = this.#part.value.trim() ? Number(sumIn(this.#part)) : half;
      if (part < 1 || part >= count) return game.notices.warn(`Split off from 1 to ${count - 1}`);
      this.#part.value = '';
      this.#move(slot, free, part);
    };
    const lift = () => {
      this.lifted = this.lifted === null ? slot : null;
      game.bags.window.refresh();
    };
    return [
      button(this.lifted === null ? 'Move' : 'Click a slot…', lift),
      count > 1 && free < game.bags.held.slots && form('line', split, this.#part, el('button', '', 'Split')),
    ];
  }

  /** @param {HTMLElement} element @param {number} slot @param {Placed} [stack] */
  #allowDragging(element, slot, stack) {
    element.draggable = stack !== undefined;
    element.ondragstart = () => (this.#dragged = stack ?? null);
    element.ondragend = () => (this.#dragged = null);
    element.ondragover = () => this.#dragged === null;
    element.ondrop = ({ shiftKey }) => {
      const dragged = this.#dragged;
      this.#dragged = null;
      if (dragged) this.#move(dragged.slot, slot, shiftKey ? Math.floor(dragged.count / 2) : 0);
      return false;
    };
  }

  /** @param {number} from @param {number} to @param {number} count 0 is all. */
  #move(from, to, count) {
    if (from !== to) this.#game.send('move_item', { from, to, count });
    this.lifted = null;
    this.#game.bags.window.refresh();
  }
}
