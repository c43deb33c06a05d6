// The party's members, and invitations.
import { Meter, button, byId, el, fill, quoted } from '../dom.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{name: string, online: boolean, map: string, avatar: bigint | null}} Member
 */

/** @param {Game} game */
export function party(game) {
  const [{ client }, element] = [game, byId('party')];
  /** @type {{member: Member, health: Meter}[]} */
  let rows = [];

  client.onEvent('party_invited', ({ from: name, seconds }) => {
    const question = [quoted(name), ' invites you to a party.'];
    game.notices.ask(
      question,
      seconds,
      () => game.send('party_accept', { name }),
      () => game.send('party_decline', { name }),
    );
  });
  client.onEvent('party', (/** @type {{leader: string, members: Member[]}} */ { leader, members }) => {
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
      const where = !member.online
        ? 'Offline'
        : member.avatar === null
          ? game.about('map', member.map).name
          : 'Out of sight';
      health.set(
        figure?.health ?? 0,
        !figure ? where : figure.dead ? 'Dead' : `${figure.entity.get('health.current') ?? ''}`,
      );
    }
  }, 100);
}
