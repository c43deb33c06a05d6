// How items and money are shown, wherever they are.
import { icon } from '../art/icons.js';
import { button, el } from '../dom.js';
import { titled } from '../words.js';

/** @import { Game } from '../game.js' */

const QUALITIES = ['common', 'fine', 'rare', 'epic'];

/** @param {Record<string, any>} item */
const qualityOf = (item) => (QUALITIES.includes(item.quality) ? item.quality : 'common');

/** @param {bigint | number} amount */
export function coins(amount) {
  return el('span', { className: 'coins', title: 'Gold' }, amount.toLocaleString('en'));
}

/** What a vendor pays for a stack. @param {Game} game @param {string} key */
export function salePrice(game, key, count = 1) {
  return Math.floor(((game.about('item', key).price ?? 0) * count * (game.rules.sale_percent ?? 25)) / 100);
}

/** @param {number} amount @param {string} what */
const bonus = (amount, what) =>
  el('p', amount < 0 ? 'bad' : 'good', `${amount > 0 ? '+' : ''}${amount}${what.replaceAll('_', ' ')}`);

/** @param {Game} game @param {string} key */
export function describeItem(game, key) {
  const item = game.about('item', key);
  return [
    el('b', qualityOf(item), item.name),
    item.slot && el('small', '', titled(item.slot)),
    ...Object.entries(item.attributes ?? {}).map(([key, amount]) =>
      bonus(amount, ` ${game.about('attribute', key).name}`),
    ),
    ...Object.entries(item.add ?? {}).map(([stat, amount]) => bonus(amount, ` ${stat}`)),
    ...Object.entries(item.percent ?? {}).map(([stat, amount]) => bonus(amount, `% ${stat}`)),
    ...Object.entries(item.resistances ?? {}).map(([school, amount]) => bonus(amount, `% ${school} resistance`)),
    item.usable?.cooldown > 0 && el('small', '', `${item.usable.cooldown} s before any item can be used again`),
    item.description && el('p', '', item.description),
    item.level > 1 && el('p', game.level < item.level ? 'bad' : '', `Needs level ${item.level}`),
    salePrice(game, key) > 0 && el('small', '', 'Sells for ', coins(salePrice(game, key))),
  ];
}

/** An item's square. @param {Game} game @param {string} key @param {number} count @param {() => unknown} [act] */
export function itemSlot(game, key, count, act = () => {}) {
  const item = game.about('item', key);
  const parts = [icon(item.icon, item.name), count > 1 && el('span', 'count', count)];
  const slot = button(parts, act, { className: `slot ${qualityOf(item)}`, ariaLabel: item.name });
  return game.tooltip.attach(slot, () => describeItem(game, key));
}

/** An item's name in a line of text. @param {Game} game @param {string} key */
export function itemName(game, key, count = 1) {
  const item = game.about('item', key);
  return el('span', qualityOf(item), item.name, count > 1 && ` ×${count}`);
}
