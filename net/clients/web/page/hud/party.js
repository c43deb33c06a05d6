// The frames of a party's or a raid's members, and invitations.
import { Meter, button, byId, el, fill, quoted } from '../dom.js';
import { announceRules, partyRules } from './party-rules.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{name: string, online: boolean, map: string, avatar: bigint | null, channel: number}} Member
 * @typedef {{leader: string, members: Member[], raid: boolean, loot: string}} Party
 * @typedef {{member: Member, health: Meter}} Row
 */

/** Frames that there is room for at their full size. A raid with more has small ones. */
const LARGE_FRAMES = 4;

/** @param {Game} game */
export function party(game) {
  const [{ client }, element] = [game, byId('party')];
  /** @type {Party} */
  const party = { leader: '', members: [], raid: false, loot: 'free' };
  const tab = partyRules(game, party);
  /** @type {Row[]} */
  let rows = [];

  /** @param {Row} row */
  const large = ({ member: { name, online }, health }) =>
    el(
      'div',
      `member panel ${online ? '' : 'away'}`,
      el(
        'div',
        'row',
        el('b', '', quoted(name)),
        name === party.leader && el('small', 'leader', 'Leader'),
        party.leader === client.name &&
          el(
            'span',
            '',
            button('Lead', () => game.send('party_promote', { name }), {
              className: 'link',
              title: 'Make them the leader',
            }),
            button('Remove', () => game.send('party_kick', { name }), 'link'),
          ),
      ),
      health.element,
    );
  /** @param {Row} row */
  const small = ({ member, health }) => {
    const name = el('b', member.name === party.leader ? 'leader' : '', quoted(member.name));
    return game.tooltip.attach(el('div', 'member', health.element, name), () => [
      el('b', '', quoted(member.name)),
      el('small', '', stateOf(game, member)),
    ]);
  };
  const showHealth = () => {
    for (const { member, health } of rows) {
      const [figure, isSmall] = [game.figure(member.avatar), rows.length > LARGE_FRAMES];
      health.set(figure?.health ?? 0, isSmall ? '' : stateOf(game, member));
      if (!isSmall) continue;
      health.element.parentElement?.classList.toggle('away', !figure);
      health.element.parentElement?.classList.toggle('dead', figure?.dead ?? false);
    }
  };

  client.onEvent('party_invited', ({ from: name, seconds }) =>
    game.prompts.ask('party', name, ' invites you to a party.', seconds, (yes) =>
      game.send(yes ? 'party_accept' : 'party_decline', { name }),
    ),
  );
  client.onEvent('party', (/** @type {{leader: string, members: Member[]}} */ { leader, members }) => {
    Object.assign(party, { leader, members });
    if (members.length > 0) game.prompts.drop('party');
    rows = members
      .filter(({ name }) => name !== client.name)
      .map((member) => ({ member, health: new Meter('health') }));
    for (const { member, health } of rows)
      health.element.onclick = () => (game.target = game.figure(member.avatar) ?? game.target);
    element.classList.toggle('raid', rows.length > LARGE_FRAMES);
    fill(
      element,
      rows.map(rows.length > LARGE_FRAMES ? small : large),
      members.length > 0 &&
        el(
          'div',
          'buttons',
          button('Leave party', () => game.send('party_leave')),
          game.social.has('party') && button('Rules', tab.open),
        ),
    );
    showHealth();
    tab.refresh();
  });
  client.onEvent('party_rules', (rules) => {
    if (party.members.length > 0) announceRules(game, party, rules);
    Object.assign(party, rules);
    tab.refresh();
  });
  game.every(showHealth, 100);
}

/** A member's health, or where they are if they are not in view. @param {Game} game @param {Member} member */
function stateOf(game, { online, map, avatar, channel }) {
  const figure = game.figure(avatar);
  if (figure) return figure.dead ? 'Dead' : `${figure.entity.get('health.current') ?? ''}`;
  if (!online) return 'Offline';
  if (avatar !== null) return 'Out of sight';
  const here = map === game.client.stay?.scene.map;
  if (here) return channel > 0 ? `Channel ${channel}` : 'Another copy';
  return `${game.about('map', map).name}${channel > 0 ? `, channel ${channel}` : ''}`;
}
