// The party's members, and invitations.
import { Meter, button, byId, el, fill, quoted } from '../dom.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{name: string, online: boolean, map: string, avatar: bigint | null, channel: number}} Member
 */

/** @param {Game} game */
export function party(game) {
  const [{ client }, element] = [game, byId('party')];
  /** @type {{member: Member, health: Meter}[]} */
  let rows = [];

  client.onEvent('party_invited', ({ from: name, seconds }) =>
    game.prompts.ask('party', name, ' invites you to a party.', seconds, (yes) =>
      game.send(yes ? 'party_accept' : 'party_decline', { name }),
    ),
  );
  client.onEvent('party', (/** @type {{leader: string, members: Member[]}} */ { leader, members }) => {
    if (members.length > 0) game.prompts.drop('party');
    rows = members
      .filter(({ name }) => name !== client.name)
      .map((member) => ({ member, health: new Meter('health') }));
    const leads = leader === client.name;
    fill(
      element,
      rows.map(({ member: { name, online, avatar }, health }) => {
        health.element.onclick = () => (game.target = game.figure(avatar) ?? game.target);
        return el(
          'div',
          `member panel ${online ? '' : 'away'}`,
          el(
            'div',
            'row',
            el('b', '', quoted(name)),
            name === leader && el('small', 'leader', 'Leader'),
            leads &&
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
      }),
      members.length > 0 && button('Leave party', () => game.send('party_leave')),
    );
  });
  game.every(() => {
    for (const { member, health } of rows) {
      const figure = game.figure(member.avatar);
      health.set(
        figure?.health ?? 0,
        !figure ? whereabouts(game, member) : figure.dead ? 'Dead' : `${figure.entity.get('health.current') ?? ''}`,
      );
    }
  }, 100);
}

/** Where a member is who is not in view. @param {Game} game @param {Member} member */
function whereabouts(game, { online, map, avatar, channel }) {
  if (!online) return 'Offline';
  if (avatar !== null) return 'Out of sight';
  const here = map === game.client.stay?.scene.map;
  if (here) return channel > 0 ? `Channel ${channel}` : 'Another copy';
  return `${game.about('map', map).name}${channel > 0 ? `, channel ${channel}` : ''}`;
}
