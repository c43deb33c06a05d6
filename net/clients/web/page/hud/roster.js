// A guild's members, and what can be done to them.
import { button, el, quoted } from '../dom.js';
import { form, textField, wary } from './forms.js';

/**
 * @import { Child } from '../dom.js'
 * @import { Game } from '../game.js'
 * @import { Tab } from './tabs.js'
 * @typedef {{name: string, rank: number, online: boolean}} Member
 */

/** Gives what draws it. @param {Game} game @param {Tab} tab @returns {() => Child[]} */
export function roster(game, tab) {
  const { client } = game;
  /** @type {Member[]} */
  let members = [];
  let chosen = '';
  const recruit = textField('Name of a player', 64);
  client.onEvent('guild_roster', ({ skip, members: more }) => {
    members = [...members.slice(0, skip), ...more];
    tab.refresh();
  });
  client.onEvent('confirmed', ({ command }) => command === 'guild_invite' && (recruit.value = ''));

  /** @param {Member} member */
  const orders = ({ name, rank, online }) => {
    const [{ guild }, { rank: own, ranks }] = [game, game.guild.charter];
    /** @param {number} rank */
    const assign = (rank) => () => game.send('guild_assign', { name, rank });
    const ranked = rank > own && guild.may('promote');
    return el(
      'div',
      'buttons',
      online && game.can('whisper') && button('Whisper', () => game.chat.whisperTo(name)),
      online && game.can('party_invite') && button('Invite to party', () => game.send('party_invite', { name })),
      ranked && rank - 1 > own && button('Promote', assign(rank - 1)),
      ranked && rank + 1 < ranks.length && button('Demote', assign(rank + 1)),
      own === 0 && wary('Make leader', 'Give up the lead?', assign(0)),
      rank > own && guild.may('kick') && wary('Expel', 'Really expel?', () => game.send('guild_kick', { name })),
    );
  };
  /** @param {Member} member */
  const row = (member) => {
    const { name, rank, online } = member;
    const toggle = () => ((chosen = chosen === name ? '' : name), tab.refresh());
    const cells = [
      el('span', online ? 'good' : '', quoted(name)),
      !online && el('small', '', 'Offline'),
      el('small', '', quoted(game.guild.charter.ranks[rank]?.name ?? '')),
    ];
    return [
      button(cells, toggle, { className: 'link', ariaExpanded: String(name === chosen) }),
      name === chosen && name !== client.name && orders(member),
    ];
  };

  return () => {
    const invite = () => game.send('guild_invite', { name: recruit.value.trim() });
    const sorted = members.toSorted(
      (a, b) => Number(b.online) - Number(a.online) || a.rank - b.rank || a.name.localeCompare(b.name),
    );
    return [
      game.guild.may('invite') && form('line', invite, recruit, el('button', '', 'Invite to guild')),
      el('small', '', `${members.filter(({ online }) => online).length} of ${game.guild.charter.size} online`),
      el('div', 'list', sorted.flatMap(row)),
    ];
  };
}
