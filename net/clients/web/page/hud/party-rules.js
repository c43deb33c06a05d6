// The party's tab: who is in it, whether it is a raid, and how it shares loot.
import { button, el, quoted } from '../dom.js';
import { chooser, form, textField } from './forms.js';

/**
 * @import { Game } from '../game.js'
 * @import { Member, Party } from './party.js'
 */

/** Each way of sharing loot: its name, and what it means. */
const METHODS = new Map(
  Object.entries({
    free: ['Free for all', 'Anyone may loot a corpse.'],
    round_robin: ['In turn', 'Members loot corpses in turn.'],
    need_greed: ['Need or greed', 'Members loot in turn, and roll for what is better than common.'],
  }),
);
const PARTY_SIZE = 5;

/** @param {Game} game @param {Party} party */
export function partyRules(game, party) {
  const recruit = textField('Name of a player', 64);
  game.client.onEvent('confirmed', ({ command }) => command === 'party_invite' && (recruit.value = ''));
  const leads = () => party.leader === game.client.name;

  /** @param {Member} member */
  const row = ({ name, online }) =>
    el(
      'div',
      'ware',
      el('span', online ? 'good' : '', quoted(name)),
      name === party.leader
        ? el('small', 'leader', 'Leader')
        : leads() && [
            button('Make leader', () => game.send('party_promote', { name })),
            button('Remove', () => game.send('party_kick', { name })),
          ],
    );
  const render = () => {
    const { members, raid, loot } = party;
    const invite = () => game.send('party_invite', { name: recruit.value.trim() });
    const invitation = form('line', invite, recruit, el('button', '', 'Invite'));
    if (members.length === 0) return [el('p', '', 'You are in no party.'), invitation];
    const convert = button(
      raid ? 'Make it a party' : 'Make it a raid',
      () => game.send('party_raid', { raid: !raid }),
      { disabled: raid && members.length > PARTY_SIZE },
    );
    /** @type {[string, string][]} */
    const methods = [...METHODS].map(([key, [name]]) => [key, name]);
    return [
      el(
        'div',
        'row',
        el('h3', '', raid ? `A raid of ${members.length}` : `A party of ${members.length}`),
        leads() && convert,
      ),
      leads() && chooser(methods, loot, (method) => game.send('party_loot', { method })),
      el('small', '', METHODS.get(loot)?.[1]),
      leads() && invitation,
      el('div', 'list', members.map(row)),
    ];
  };
  return game.social.add('party', { title: 'Party', when: () => game.can('party_raid'), render });
}

/** @param {Game} game @param {{raid: boolean, loot: string}} was @param {{raid: boolean, loot: string}} now */
export function announceRules(game, was, { raid, loot }) {
  if (raid !== was.raid) game.chat.note(raid ? 'Your party is now a raid.' : 'Your raid is now a party.');
  if (loot !== was.loot && METHODS.has(loot)) game.chat.note(METHODS.get(loot)?.[1]);
}
