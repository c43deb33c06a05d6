// The account's characters, and logging out.
import { lookOf, portrait } from '../art/looks.js';
import { chosenClass, classPicker } from '../classes.js';
import { button, el, quoted } from '../dom.js';
import { account } from './account.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{name: string, avatar: string | null, map: string | null}} Character
 */

/** @param {Game} game @param {(character: string) => void} become */
export function characters(game, become) {
  const { client } = game;
  /** @type {{limit: number, characters: Character[]}} */
  let roster = { limit: 0, characters: [] };
  /** The one whose deletion waits to be confirmed. */
  let doomed = '';
  let creating = false;
  const accountWindow = account(game);

  /** @param {Character} character */
  const row = ({ name, avatar, map }) => {
    const key = avatar ?? client.content.all('realm')[0]?.[1].avatar ?? '';
    const kind = game.about('avatar', key);
    /** @param {string} next */
    const doom = (next) => () => ((doomed = next), window.refresh());
    const confirm = [
      button('Delete for ever', () => game.send('delete_character', { name }), 'bad'),
      button('Keep', doom('')),
    ];
    const choices = [
      button('Play', () => become(name), 'primary'),
      game.can('delete_character') && button('Delete', doom(name)),
    ];
    return el(
      'div',
      'ware',
      portrait(lookOf('avatar', key, kind.icon), 96),
      el('span', '', el('b', '', quoted(name)), el('small', '', kind.name, map && ` · ${game.about('map', map).name}`)),
      name === client.name ? el('small', '', 'Playing') : name === doomed ? confirm : choices,
    );
  };
  const creation = () => {
    const name = el('input', {
      required: true,
      maxLength: 64,
      placeholder: 'Name',
      ariaLabel: "The new character's name",
    });
    const form = el(
      'form',
      '',
      classPicker(client.content),
      el('div', 'buttons', name, el('button', 'primary', 'Create and play')),
    );
    form.onsubmit = () => (
      game.send('create_character', { name: name.value.trim(), avatar: chosenClass(form) ?? null }),
      false
    );
    return form;
  };

  const window = game.windows.add(
    'characters',
    'Characters',
    () => [
      roster.characters.map(row),
      creating && creation(),
      el(
        'div',
        'buttons',
        !creating &&
          game.can('create_character') &&
          roster.characters.length < roster.limit &&
          button('New character', () => ((creating = true), window.refresh())),
        game.can('list_logins') && button('Account', () => accountWindow.open()),
        button('Log out', () => client.leave()),
      ),
    ],
    { icon: 'people', key: 'C', when: () => !game.watching },
  );
  window.opened = () => {
    [doomed, creating] = ['', false];
    game.send('list_characters');
  };
  client.on('entered', () => window.isOpen && game.send('list_characters'));
  client.onEvent('confirmed', ({ command, name }) => command === 'create_character' && become(name));
  client.onEvent('characters', (value) => {
    roster = value;
    if (!creating) window.refresh();
  });
}
