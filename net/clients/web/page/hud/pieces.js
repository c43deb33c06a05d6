// What the name of a unique item says, as in `runed_blade#3k9x0q2m7f1a:bear=80,u1,w10,b`.

/**
 * @import { Game } from '../game.js'
 * @typedef {object} Piece
 * @property {boolean} made It has an id. One that is on sale or in a recipe has none yet.
 * @property {{affix: string, roll: number}[]} affixes
 * @property {number} upgrades
 * @property {number} wear
 * @property {boolean} bound
 */

/** The item in the content. @param {string} name */
export const kindOf = (name) => name.split('#')[0];

/** The part of a name that outlasts wear, upgrades and binding. @param {string} name */
export const identityOf = (name) => name.split(':')[0];

/** @param {string} name @returns {Piece} */
export function pieceOf(name) {
  const parts = name.split(':')[1]?.split(',') ?? [];
  /** @param {RegExp} pattern */
  const number = (pattern) => Number(parts.find((part) => pattern.test(part))?.slice(1) ?? 0);
  const affixes = parts.filter((part) => part.includes('=')).map((part) => part.split('='));
  return {
    made: name.includes('#'),
    affixes: affixes.map(([affix, roll]) => ({ affix, roll: Number(roll) })),
    upgrades: number(/^u\d+$/),
    wear: number(/^w\d+$/),
    bound: parts.includes('b'),
  };
}

/** The share of its durability that a piece has left. @param {Game} game @param {string} name */
export function conditionOf(game, name) {
  const { durability } = game.about('item', name);
  return durability ? Math.max(1 - pieceOf(name).wear / durability, 0) : 1;
}

/** What its upgrades multiply all that it gives by. @param {Game} game @param {string} name */
export function strengthOf(game, name) {
  /** @type {{percent?: number}[]} */
  const had = (game.about('item', name).upgrades ?? []).slice(0, pieceOf(name).upgrades);
  return had.reduce((sum, { percent = 0 }) => sum + percent, 100) / 100;
}

/**
 * @param {Game} game @param {string} name
 * @returns {{gold?: number, takes?: Record<string, number>, percent?: number} | undefined}
 */
export function nextUpgrade(game, name) {
  const { made, upgrades } = pieceOf(name);
  return made ? game.about('item', name).upgrades?.[upgrades] : undefined;
}

/** @param {Game} game @param {string} name */
export function repairPrice(game, name) {
  const { price = 0, durability } = game.about('item', name);
  if (!durability) return 0;
  const wear = Math.min(pieceOf(name).wear, durability);
  return Math.ceil((price * game.economy.repair_percent * wear) / (100 * durability));
}
