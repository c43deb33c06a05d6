// A vendor's part of a dialog: its wares, selling to it, and buying back.
import { button, el } from '../dom.js';
import { coins, itemName, itemSlot, itemTitle, salePrice, sums } from './items.js';
import { isSame, sparing } from './requests.js';

/**
 * @import { Game } from '../game.js'
 * @import { Window } from './windows.js'
 * @typedef {{stock: {item: string, count: number}[], buy_back: {item: string, count: number, gold: bigint}[]}} Wares
 */

/** Milliseconds between looks at a limited stock, which fills up and which others buy from. */
const RESTOCK_MS = 5000;

/** @param {Game} game @param {Window} window */
export function vendor(game, window) {
  const { client, bags } = game;
  /** @type {bigint | null} */
  let seller = null;
  /** @type {string[]} */
  let sells = [];
  /** @type {Wares} */
  let wares = { stock: [], buy_back: [] };
  const isOpen = () => window.isOpen && sells.length > 0;
  const browse = sparing(game, () => isOpen() && game.send('browse', { vendor: seller }));

  client.onEvent('wares', (value) => isSame(wares, value) || ((wares = value), window.refresh()));
  client.onEvent('bags', () => isOpen() && browse());
  game.every(() => isOpen() && wares.stock.length > 0 && browse(), RESTOCK_MS);

  bags.uses.push((item, held) => {
    if (!isOpen() || !game.can('sell') || !game.about('item', item).price) return [];
    /** @param {string} text @param {number} count */
    const sell = (text, count) =>
      button(
        [text, coins(salePrice(game, item, count))],
        () => game.send('sell', { vendor: seller, item, count }),
        'primary',
      );
    return [sell('Sell one for ', 1), held > 1 && sell('Sell all for ', held)];
  });

  /** @param {string} item */
  const ware = (item) => {
    const { name, price = 0, costs = {} } = game.about('item', item);
    const left = wares.stock.find((line) => line.item === item)?.count;
    const asked = sums(game, costs);
    const buy = button(
      el('span', 'sums', (price > 0 || asked.length === 0) && coins(price), asked),
      () => game.send('buy', { vendor: seller, item, count: 1 }),
      { ariaLabel: `Buy ${name}`, disabled: left === 0 },
    );
    buy.classList.toggle('bad', game.gold < price || !game.wallet.covers(costs));
    const stock = left !== undefined && el('small', '', left > 0 ? `${left} left` : 'Sold out');
    return el('div', 'ware', itemSlot(game, item, 1), el('span', 'lines', itemName(game, item), stock), buy);
  };
  /** @param {Wares['buy_back'][number]} sale @param {number} index @param {Wares['buy_back']} all */
  const sold = ({ item, count, gold }, index, all) =>
    el(
      'div',
      'ware',
      itemSlot(game, item, count),
      itemName(game, item, count),
      button(coins(gold), () => game.send('buy_back', { vendor: seller, item }), {
        ariaLabel: `Buy back ${itemTitle(game, item)}`,
        className: game.gold < gold ? 'bad' : '',
        // Only an item's newest sale can be undone.
        disabled: all.findIndex((sale) => sale.item === item) < index,
      }),
    );

  return {
    /** @param {bigint | null} id @param {string[]} items */
    visit(id, items) {
      if (id !== seller) wares = { stock: [], buy_back: [] };
      [seller, sells] = [id, items];
      // By then the window is open.
      queueMicrotask(browse);
    },
    render: () =>
      sells.length === 0
        ? []
        : [
            ...sells.map(ware),
            el('small', '', 'Click a price to buy. To sell, choose an item in your bags.'),
            wares.buy_back.length > 0 && el('h3', '', 'Buy back'),
            ...wares.buy_back.map(sold),
          ],
  };
}
