// How items and money are shown, wherever they are.
import { icon } from '../art/icons.js';
import { button, el, quoted } from '../dom.js';
import { titled } from '../words.js';
import { conditionOf, pieceOf, strengthOf } from './pieces.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{asset: string, amount: bigint}} Goods A line of the ledger: `gold`, or `item.NAME`.
 */

const QUALITIES = ['common', 'fine', 'rare', 'epic'];
const BINDINGS = new Map(Object.entries({ equip: 'Binds when equipped', pickup: 'Binds when picked up' }));
/** The share of its durability at which a piece is marked as worn. */
const WORN = 0.25;

/** @param {Record<string, any>} item */
const qualityOf = (item) => (QUALITIES.includes(item.quality) ? item.quality : 'common');

/** @param {bigint | number} amount */
export function coins(amount) {
  return el('span', { className: 'coins', title: 'Gold' }, amount.toLocaleString('en'));
}

/** An amount of a currency. @param {Game} game @param {string} key @param {bigint | number} amount */
export function tokens(game, key, amount) {
  const { name, icon: word, description, cap } = game.about('currency', key);
  const parts = [amount.toLocaleString('en'), icon(word, name)];
  const element = el('span', { className: 'tokens', role: 'img', ariaLabel: `${amount} ${name}` }, parts);
  return game.tooltip.attach(element, () => [
    el('b', '', name),
    description && el('p', '', description),
    cap > 0 && el('small', '', `You can hold ${cap.toLocaleString('en')}.`),
  ]);
}

/** Gold and currencies side by side. @param {Game} game @param {Record<string, number>} [amounts] By currency, or `gold`. */
export function sums(game, amounts = {}) {
  return Object.entries(amounts).map(([key, amount]) => (key === 'gold' ? coins(amount) : tokens(game, key, amount)));
}

/** What a vendor pays for a stack. @param {Game} game @param {string} key */
export function salePrice(game, key, count = 1) {
  return Math.floor(((game.about('item', key).price ?? 0) * count * (game.rules.sale_percent ?? 25)) / 100);
}

/** What an item or an affix gives. @param {Game} game @param {Record<string, any>} source @param {number} scale */
function bonuses(game, source, scale) {
  /** @param {string} field @param {(key: string, amount: string) => string} say */
  const lines = (field, say) =>
    Object.entries(source[field] ?? {}).map(([key, whole]) => {
      const amount = Number((whole * scale).toFixed(2));
      return el('p', amount < 0 ? 'bad' : 'good', say(key, `${amount > 0 ? '+' : ''}${amount}`).replaceAll('_', ' '));
    });
  return [
    ...lines('attributes', (key, amount) => `${amount} ${game.about('attribute', key).name}`),
    ...lines('add', (stat, amount) => `${amount} ${stat}`),
    ...lines('percent', (stat, amount) => `${amount}% ${stat}`),
    ...lines('resistances', (school, amount) => `${amount}% ${school} resistance`),
  ];
}

/** An item's name, with its first affix and its upgrades. @param {Game} game @param {string} key */
export function itemTitle(game, key) {
  const { affixes, upgrades } = pieceOf(key);
  const affix = affixes.slice(0, 1).map(({ affix }) => game.about('affix', affix).name);
  return [game.about('item', key).name, ...affix, ...(upgrades > 0 ? [`+${upgrades}`] : [])].join(' ');
}

/** @param {Game} game @param {string} key */
export function describeItem(game, key) {
  const [item, piece] = [game.about('item', key), pieceOf(key)];
  const [strength, condition] = [strengthOf(game, key), conditionOf(game, key)];
  const binding = piece.bound ? 'Bound to you' : BINDINGS.get(item.binds);
  const left = Math.max(item.durability - piece.wear, 0);
  return [
    el('b', qualityOf(item), quoted(itemTitle(game, key))),
    item.slot && el('small', '', titled(item.slot)),
    binding && el('small', '', binding),
    ...bonuses(game, item, strength),
    ...piece.affixes.flatMap(({ affix: key, roll }) => {
      const affix = game.about('affix', key);
      return [el('small', '', affix.name, ` (${roll}%)`), ...bonuses(game, affix, (strength * roll) / 100)];
    }),
    item.upgrades?.length > 0 && el('small', '', `Upgrades: ${piece.upgrades} of ${item.upgrades.length}`),
    item.durability > 0 && el('small', condition <= WORN ? 'bad' : '', `Durability ${left} / ${item.durability}`),
    condition === 0 && el('p', 'bad', 'Broken: it gives nothing until it is repaired.'),
    item.usable?.cooldown > 0 && el('small', '', `${item.usable.cooldown} s before any item can be used again`),
    item.description && el('p', '', item.description),
    item.level > 1 && el('p', game.level < item.level ? 'bad' : '', `Needs level ${item.level}`),
    salePrice(game, key) > 0 && el('small', '', 'Sells for ', coins(salePrice(game, key))),
  ];
}

/** An item's square. @param {Game} game @param {string} key @param {bigint | number} count @param {() => unknown} [act] */
export function itemSlot(game, key, count, act = () => {}) {
  const [item, condition] = [game.about('item', key), conditionOf(game, key)];
  const wear = condition < 1 && el('i', `wear ${condition <= WORN ? 'bad' : ''}`);
  if (wear) wear.style.width = `${condition * 100}%`;
  const parts = [icon(item.icon, item.name), count > 1 && el('span', 'count', String(count)), wear];
  const slot = button(parts, act, { className: `slot ${qualityOf(item)}`, ariaLabel: itemTitle(game, key) });
  slot.classList.toggle('broken', condition === 0);
  return game.tooltip.attach(slot, () => describeItem(game, key));
}

/** An item's name in a line of text. @param {Game} game @param {string} key @param {bigint | number} count */
export function itemName(game, key, count = 1) {
  const name = el('span', qualityOf(game.about('item', key)), quoted(itemTitle(game, key)), count > 1 && ` ×${count}`);
  return game.tooltip.attach(name, () => describeItem(game, key));
}

/** The item that an asset is, or nothing. @param {string} asset */
export const itemOf = (asset) => (asset.startsWith('item.') ? asset.slice('item.'.length) : '');

/** @param {Game} game @param {Goods} goods */
export function goodsName(game, { asset, amount }) {
  if (asset.startsWith('currency.')) return tokens(game, asset.slice('currency.'.length), amount);
  if (itemOf(asset)) return itemName(game, itemOf(asset), amount);
  return asset === 'gold' ? coins(amount) : el('span', '', `${asset} ×${amount}`);
}

/** What something takes from the bags, in red where they have too few. @param {Game} game @param {Record<string, number>} takes */
export function ingredients(game, takes) {
  return Object.entries(takes).map(([item, count]) => {
    const held = game.bags.count(item);
    return el('small', held < count ? 'bad' : '', game.about('item', item).name, ` ${held}/${count}`);
  });
}
