// The avatar's currencies, skills and lockouts.
import { tokens } from './items.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{name: string, amount: bigint}[]} Amounts
 */

/** @param {Amounts} amounts */
const byName = (amounts) => new Map(amounts.map(({ name, amount }) => [name, Number(amount)]));

export class Wallet {
  /** Each of these is replaced when it changes. @type {Map<string, number>} */
  currencies = new Map();
  /** @type {Map<string, number>} */
  skills = new Map();
  /** @type {{mob: string, hours: number}[]} */
  lockouts = [];

  /** @param {Game} game */
  constructor(game) {
    // The first on each map is no gain.
    let known = false;
    game.onReset(() => ([this.currencies, this.skills, this.lockouts, known] = [new Map(), new Map(), [], false]));
    game.client.onEvent('lockouts', ({ mobs }) => (this.lockouts = mobs));
    game.client.onEvent('wallet', (/** @type {{currencies: Amounts, skills: Amounts}} */ value) => {
      const [currencies, skills] = [byName(value.currencies), byName(value.skills)];
      for (const [key, amount] of known ? currencies : []) {
        const gain = amount - (this.currencies.get(key) ?? 0);
        if (gain <= 0) continue;
        game.chat.note(`You receive ${gain} ${game.about('currency', key).name}.`);
        game.notices.tell('gain', '+ ', tokens(game, key, gain));
      }
      for (const [key, points] of known ? skills : []) {
        if (points > this.skill(key)) game.chat.note(`Your ${game.about('profession', key).name} is now ${points}.`);
      }
      [this.currencies, this.skills, known] = [currencies, skills, true];
    });
  }

  /** @param {string} profession */
  skill(profession) {
    return this.skills.get(profession) ?? 0;
  }

  /** @param {Record<string, number>} costs */
  covers(costs) {
    return Object.entries(costs).every(([key, amount]) => (this.currencies.get(key) ?? 0) >= amount);
  }
}
