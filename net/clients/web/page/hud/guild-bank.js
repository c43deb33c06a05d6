// A guild's bank and its log.
import { el, quoted } from '../dom.js';
import { vault } from './bank.js';
import { goodsName } from './items.js';
import { lasting } from './time.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{who: string, asset: string, amount: bigint, seconds: number}} Entry
 */

/** @param {Game} game */
export function guildBank(game) {
  /** @type {Entry[]} */
  let log = [];
  /** @param {Entry} entry */
  const line = ({ who, asset, amount, seconds }) =>
    el(
      'div',
      'row',
      el(
        'span',
        '',
        quoted(who),
        amount < 0 ? ' withdrew ' : ' deposited ',
        goodsName(game, { asset, amount: amount < 0 ? -amount : amount }),
      ),
      el('small', 'when', `${lasting(seconds)} ago`),
    );
  const tab = vault(game, {
    id: 'guild_bank',
    title: 'Guild bank',
    service: 'guild',
    when: () => game.can('guild_bank_open') && game.guild.name,
    may: (verb) => game.guild.may(verb),
    footer: () => (log.length > 0 ? [el('h3', '', 'Log'), el('div', 'list', log.map(line))] : []),
  });
  game.client.onEvent('guild_log', ({ entries }) => ((log = entries), tab.refresh()));
  game.client.onEvent('guild', () => tab.refresh());
}
