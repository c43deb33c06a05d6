// Bags and equipment.
import { button, el, setText, watcher } from '../dom.js';
import { countdown, titled } from '../words.js';
import { coins, describeItem, itemName, itemSlot } from './items.js';

/**
 * @import { Child } from '../dom.js'
 * @import { Game } from '../game.js'
 * @typedef {{item: string, count: number}} Stack
 */

/** Squares that are drawn, however large a studio's bags are. */
const MOST_SLOTS = 240;

export class Bags {
  /** @type {{slots: number, items: Stack[], worn: string[]}} */
  held = { slots: 0, items: [], worn: [] };
  /** More buttons for the chosen item, from a vendor or a trade. @type {((item: string, count: number) => Child[])[]} */
  uses = [];
  #chosen = '';
  /** The tick from which items can be used again, and where that is counted down. */
  #readyAt = 0n;
  /** @type {HTMLElement[]} */
  #timers = [];
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    const { client } = game;
    this.window = game.windows.add('bags', 'Bags', () => this.#render(), {
      icon: 'bag',
      key: 'B',
      when: () => Boolean(client.schema?.event('bags')),
    });
    client.onEvent('bags', (held) => {
      this.held = held;
      this.window.refresh();
    });
    const changed = watcher();
    game.every(() => {
      if (changed(game.gold, game.level, this.#cooling)) this.window.refresh();
      for (const timer of this.#timers) setText(timer, countdown(game.until(this.#readyAt)));
    }, 100);
    client.onEvent('item_cooldown', ({ until }) => (this.#readyAt = until));
    game.onReset(() => {
      [this.held, this.#readyAt] = [{ slots: 0, items: [], worn: [] }, 0n];
      this.window.refresh();
    });
    client.onEvent('looted', (/** @type {{gold: bigint, items: Stack[]}} */ { gold, items }) => {
      const gains = () => [
        ...(gold > 0 ? [coins(gold)] : []),
        ...items.map(({ item, count }) => itemName(game, item, count)),
      ];
      for (const gain of gains()) game.chat.note('You receive ', gain, '.');
      for (const gain of gains()) game.notices.tell('gain', '+ ', gain);
    });
    client.onEvent('killed', ({ kind, gold, experience }) => {
      const [family, key] = kind.split('.');
      game.chat.note(
        `${game.about(family, key ?? family).name} is slain`,
        experience > 0 && `: ${experience} XP`,
        gold > 0 && ', ',
        gold > 0 && coins(gold),
        '.',
      );
    });
  }

  /** How many of an item are in the bags. @param {string} key */
  count(key) {
    return this.held.items.reduce((sum, { item, count }) => sum + (item === key ? count : 0), 0);
  }

  get #cooling() {
    return this.#game.until(this.#readyAt) > 0;
  }

  #render() {
    this.#timers = [];
    const [game, { slots, items, worn }] = [this.#game, this.held];
    /** @param {string} item @param {number} count @param {string} id */
    const square = (item, count, id) => {
      const slot = itemSlot(game, item, count, () => {
        this.#chosen = id;
        this.window.refresh();
      });
      slot.classList.toggle('chosen', id === this.#chosen);
      if (this.#cooling && game.about('item', item).usable) {
        slot.classList.add('locked');
        this.#timers.push(slot.appendChild(el('span', 'timer')));
      }
      slot.oncontextmenu = () => (
        this.#buttons(id)
          .find((use) => use instanceof HTMLButtonElement)
          ?.click(),
        false
      );
      return slot;
    };
    const stacks = items.flatMap(({ item, count }) => {
      const size = game.about('item', item).stack ?? 1;
      const length = Math.min(Math.ceil(count / size), MOST_SLOTS);
      return Array.from({ length }, (_, index) => square(item, Math.min(count - index * size, size), `bag.${item}`));
    });
    const empty = Array.from({ length: Math.max(Math.min(slots, MOST_SLOTS) - stacks.length, 0) }, () =>
      el('div', 'slot'),
    );
    const places = new Set(
      game.client.content
        .all('item')
        .map(([, item]) => item.slot)
        .filter(Boolean),
    );
    const equipment = [...places].map((place) => {
      const item = worn.find((key) => game.about('item', key).slot === place);
      return el(
        'div',
        'place',
        item ? square(item, 1, `worn.${item}`) : el('div', 'slot'),
        el('small', '', titled(place)),
      );
    });
    const buttons = this.#buttons(this.#chosen);
    return [
      el('div', { id: 'worn', className: 'grid' }, equipment),
      el('div', { id: 'carried', className: 'grid' }, stacks, empty),
      el(
        'div',
        'row',
        el('small', '', `${stacks.length} of ${slots} slots`),
        el('span', { id: 'gold' }, coins(game.gold)),
      ),
      el(
        'div',
        'details',
        buttons.length > 0
          ? [...describeItem(game, this.#chosen.replace(/^\w+\./, '')), el('div', 'buttons', buttons)]
          : el('small', '', 'Click an item to see what you can do with it.'),
      ),
    ];
  }

  /** What can be done with a square's item, the likeliest first. @param {string} id @returns {Child[]} */
  #buttons(id) {
    const [game, item] = [this.#game, id.replace(/^\w+\./, '')];
    /** @param {string} text @param {string} command */
    const use = (text, command) =>
      game.can(command) &&
      button(text, () => game.send(command, { item, count: 1 }), { disabled: command === 'use_item' && this.#cooling });
    if (id.startsWith('worn.')) return this.held.worn.includes(item) ? [use('Take off', 'unequip')] : [];
    const [{ slot, usable }, count] = [game.about('item', item), this.count(item)];
    if (count === 0) return [];
    const drop = use('Drop one', 'drop');
    const own = [Boolean(slot) && use('Equip', 'equip'), Boolean(usable) && use('Use', 'use_item')];
    // Dropping is wrapped, so that a right click never does it.
    return [...this.uses.flatMap((more) => more(item, count)), ...own, drop && el('span', '', drop)];
  }
}
