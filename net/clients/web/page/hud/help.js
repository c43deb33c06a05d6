// The controls, for a newcomer.
import { el } from '../dom.js';

/** @import { Game } from '../game.js' */

/** The keys, what they do, and the command or the window without which they do nothing. */
const CONTROLS = [
  ['W A S D', 'Walk. So do the arrows, and a click on the ground.'],
  ['Space', 'Jump. Hold it to rise in water, on a ladder or in flight.', 'maneuver'],
  ['X', 'Dive, climb down, or land.', 'maneuver'],
  ['Q', 'Dodge.', 'maneuver'],
  ['Click', 'Target, talk, loot, open a door, or enter a portal. A second click attacks.'],
  ['Tab', 'Target the next enemy.'],
  ['1 2 3', 'Cast a spell, walking into range first. One that is aimed goes to the pointer.'],
  ['F', 'Use the nearest thing.'],
  ['B L P M C', 'Bags, quest log, character sheet, map, characters.'],
  ['N', 'Talents, if your class has any.', 'learn_talent'],
  ['V', 'Services, such as mail and crafting.', 'services'],
  ['O', 'Social: friends and groups.', 'social'],
  ['Enter', 'Chat. Target a player to invite them, trade or duel.'],
  ['/unstuck', 'Get out of a place with no way out.', 'unstuck'],
  ['Esc', 'Stop casting, close a window, or drop the target.'],
  ['Wheel', 'Zoom. So do + and -, and a pinch.'],
  ['Drag', 'Turn the camera in 3D. So do the left and right arrows.'],
  ['G', 'Switch between 3D and the flat view.'],
];

/** @param {Game} game */
export function help(game) {
  /** @param {string} need */
  const has = (need) => (need === 'services' || need === 'social' ? game[need].offered : game.can(need));
  const rows = () =>
    CONTROLS.filter(([, , need]) => !need || has(need)).map(([keys, what]) =>
      el(
        'tr',
        '',
        el(
          'td',
          '',
          keys.split(' ').map((key) => el('kbd', '', key)),
        ),
        el('td', '', what),
      ),
    );
  game.windows.add('help', 'Controls', () => [el('table', '', rows())], {
    icon: 'help',
    key: 'H',
    when: () => !game.watching,
  });
  const stop = game.client.on('entered', () => {
    stop();
    if (game.watching) return;
    if (matchMedia('(pointer: coarse)').matches) game.chat.note('Walk with the stick or by tapping. Pinch to zoom.');
    else game.chat.note('Walk with W A S D or by clicking. Press H for all the controls.');
  });
}
