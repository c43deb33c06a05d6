// The list of friends.
import { button, el, quoted } from '../dom.js';
import { form, textField, wary } from './forms.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{name: string, state: string, online: boolean, map: string}} Friend
 */

/** @param {Game} game */
export function friends(game) {
  const { client, chat } = game;
  /** @type {Friend[] | null} */
  let list = null;
  const newcomer = textField('Name of a player', 64);

  /** @param {Friend} friend */
  const row = ({ name, state, online, map }) => {
    const remove = () => game.send('friend_remove', { name });
    const [status, buttons] =
      state === 'asks'
        ? [
            'Wants to be your friend',
            [button('Accept', () => game.send('friend_add', { name }), 'primary'), button('Decline', remove)],
          ]
        : state === 'asked'
          ? ['Has yet to answer', [button('Withdraw', remove)]]
          : [
              online ? (map ? game.about('map', map).name : 'Online') : 'Offline',
              [
                online && game.can('whisper') && button('Whisper', () => chat.whisperTo(name)),
                online && game.can('party_invite') && button('Invite', () => game.send('party_invite', { name })),
                wary('Remove', 'Really remove?', remove),
              ],
            ];
    return el(
      'div',
      'ware listing',
      el('span', 'lines', el('b', online ? 'good' : '', quoted(name)), el('small', '', status)),
      el('div', 'sums', buttons),
    );
  };
  /** @param {Friend} friend */
  const rank = ({ state, online }) => (state === 'asks' ? 0 : online ? 1 : state === 'friend' ? 2 : 3);
  const add = () => game.send('friend_add', { name: newcomer.value.trim() });
  const tab = game.social.add('friends', {
    title: 'Friends',
    when: () => game.can('friends_open'),
    waiting: () => list?.filter(({ state }) => state === 'asks').length ?? 0,
    opened: () => list ?? game.send('friends_open'),
    render: () => [
      form('line', add, newcomer, el('button', '', 'Add friend')),
      list?.toSorted((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name)).map(row),
      list?.length === 0 && el('p', '', 'Add a friend to see when they are online, and where.'),
    ],
  });

  /** @param {Friend} friend @param {Friend} [was] */
  const announce = ({ name, state, online }, was) => {
    if (state === was?.state) {
      if (online !== was.online) chat.note(quoted(name), online ? ' is online.' : ' has gone offline.');
    } else if (state === 'asks') chat.note(quoted(name), ' wants to be your friend. Press O.');
    else if (state === 'asked') chat.note('You ask ', quoted(name), ' to be your friend.');
    else chat.note(quoted(name), ' is now your friend.');
  };
  client.on('entered', () => game.send('friends_open'));
  client.onEvent('confirmed', ({ command }) => command === 'friend_add' && (newcomer.value = ''));
  client.onEvent('friends', (/** @type {{friends: Friend[]}} */ { friends }) => {
    for (const friend of friends) {
      if (list || friend.state === 'asks')
        announce(
          friend,
          list?.find(({ name }) => name === friend.name),
        );
    }
    list = friends;
    tab.refresh();
  });
}
