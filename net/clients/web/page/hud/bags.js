// Bags and equipment.
import { button, el, setText, watcher } from '../dom.js';
import { countdown, titled } from '../words.js';
import { Arranging } from './arranging.js';
import { wary } from './forms.js';
import { coins, describeItem, ingredients, itemName, itemSlot, tokens } from './items.js';
import { conditionOf, identityOf, kindOf, nextUpgrade, pieceOf } from './pieces.js';

/**
 * @import { Child } from '../dom.js'
 * @import { Game } from '../game.js'
 * @typedef {{item: string, count: number}} Stack
 * @typedef {Stack & {slot: number | null}} Square What is worn has no slot.
 */

export class Bags {
  /** @type {{slots: number, items: Stack[], worn: string[]}} */
  held = { slots: 0, items: [], worn: [] };
  /** More buttons for the chosen item, from a vendor, a trade or a service. @type {((item: string, count: number) => Child[])[]} */
  uses = [];
  /** @type {Square | null} */
  #chosen = null;
  #arranging;
  /** The tick from which items can be used again, and where that is counted down. */
  #readyAt = 0n;
  /** @type {HTMLElement[]} */
  #timers = [];
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    this.#arranging = new Arranging(game);
    const { client } = game;
    this.window = game.windows.add('bags', 'Bags', () => this.#render(), {
      icon: 'bag',
      key: 'B',
      when: () => Boolean(client.schema?.event('bags')),
    });
    client.onEvent('bags', (held) => {
      this.#warnOfBreaking(held.worn);
      this.held = held;
      this.window.refresh();
    });
    const changed = watcher();
    game.every(() => {
      if (changed(game.gold, game.level, game.wallet.currencies, this.#cooling)) this.window.refresh();
      for (const timer of this.#timers) setText(timer, countdown(game.until(this.#readyAt)));
    }, 100);
    this.window.opened = () => (this.#arranging.lifted = null);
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

  /** How many of an item are in the bags, or of one piece. @param {string} key */
  count(key) {
    return this.held.items.reduce(
      (sum, { item, count }) => sum + (item === key || kindOf(item) === key ? count : 0),
      0,
    );
  }

  get #cooling() {
    return this.#game.until(this.#readyAt) > 0;
  }

  /** @param {string[]} worn */
  #warnOfBreaking(worn) {
    const game = this.#game;
    const sound = this.held.worn.filter((item) => conditionOf(game, item) > 0).map(identityOf);
    for (const item of worn.filter((item) => conditionOf(game, item) === 0 && sound.includes(identityOf(item)))) {
      game.notices.warn('A piece of your gear has broken');
      game.chat.note(itemName(game, item), ' is broken, and gives nothing until it is repaired.');
    }
  }

  /** The chosen square as it is now: its stack may have moved, and its piece may have a new name. */
  #selection() {
    const chosen = this.#chosen;
    if (!chosen) return undefined;
    /** @type {Square[]} */
    const all =
      chosen.slot === null ? this.held.worn.map((item) => ({ item, count: 1, slot: null })) : this.#arranging.stacks;
    const alike = all.filter(({ item }) => identityOf(item) === identityOf(chosen.item));
    return alike.find(({ slot }) => slot === chosen.slot) ?? alike.at(0);
  }

  #render() {
    this.#timers = [];
    const [game, { slots, worn }, chosen] = [this.#game, this.held, this.#selection()];
    /** @param {Square} it */
    const square = (it) => {
      const slot = itemSlot(game, it.item, it.count, () => {
        [this.#chosen, this.#arranging.lifted] = [it, null];
        this.window.refresh();
      });
      slot.classList.toggle('chosen', it.item === chosen?.item && it.slot === chosen.slot);
      if (this.#cooling && game.about('item', it.item).usable) {
        slot.classList.add('locked');
        this.#timers.push(slot.appendChild(el('span', 'timer')));
      }
      slot.oncontextmenu = () => (
        this.#likely(it)
          .find((use) => use instanceof HTMLButtonElement)
          ?.click(),
        false
      );
      return slot;
    };
    const { content } = game.client;
    const places = new Set(content.all('item').flatMap(([, item]) => item.slot ?? []));
    const equipment = [...places].map((place) => {
      const item = worn.find((key) => game.about('item', key).slot === place);
      return el(
        'div',
        'place',
        item ? square({ item, count: 1, slot: null }) : el('div', 'slot'),
        el('small', '', titled(place)),
      );
    });
    const currencies = [...game.wallet.currencies].map(([key, amount]) => amount > 0 && tokens(game, key, amount));
    return [
      el('div', { id: 'worn', className: 'grid' }, equipment),
      el('div', { id: 'carried', className: 'grid' }, this.#arranging.squares(square)),
      el(
        'div',
        'row',
        el('small', '', `${this.#arranging.stacks.length} of ${slots} slots`),
        el('span', { id: 'wallet', className: 'sums' }, currencies, el('span', { id: 'gold' }, coins(game.gold))),
      ),
      el(
        'div',
        'details',
        chosen
          ? [
              el('div', 'description', describeItem(game, chosen.item)),
              el('div', 'buttons', this.#likely(chosen), this.#deliberate(chosen)),
              this.#upgrade(chosen.item),
            ]
          : el('small', '', 'Click an item to see what you can do with it.'),
      ),
    ];
  }

  /** What a right click may do with an item, the likeliest first. @param {Square} square @returns {Child[]} */
  #likely({ item, slot }) {
    const game = this.#game;
    /** @param {string} text @param {string} command */
    const use = (text, command) =>
      game.can(command) &&
      button(text, () => game.send(command, { item, count: 1 }), { disabled: command === 'use_item' && this.#cooling });
    if (slot === null) return [use('Take off', 'unequip')];
    const { slot: place, usable } = game.about('item', item);
    const own = [Boolean(place) && use('Equip', 'equip'), Boolean(usable) && use('Use', 'use_item')];
    return [...this.uses.flatMap((more) => more(item, this.count(item))), ...own];
  }

  /** What only its own button does. @param {Square} square @returns {Child[]} */
  #deliberate({ item, count, slot }) {
    const game = this.#game;
    if (slot === null) return [];
    const drop = () => game.send('drop', { item, count: 1 });
    return [
      game.can('drop') && (pieceOf(item).bound ? wary('Destroy', 'Destroy for good?', drop) : button('Drop one', drop)),
      ...this.#arranging.controls({ item, count, slot }),
    ];
  }

  /** @param {string} item */
  #upgrade(item) {
    const [game, next] = [this.#game, nextUpgrade(this.#game, item)];
    if (!next || !game.can('upgrade')) return null;
    const { gold = 0, takes = {}, percent = 0 } = next;
    const disabled = game.gold < gold || Object.entries(takes).some(([key, count]) => this.count(key) < count);
    return el(
      'div',
      'sums',
      button(`Upgrade by ${percent}%`, () => game.send('upgrade', { item }), { disabled }),
      gold > 0 && el('small', game.gold < gold ? 'bad' : '', coins(gold)),
      ingredients(game, takes),
    );
  }
}
