// Rolling for a party's loot.
import { el, quoted } from '../dom.js';
import { itemName, itemSlot } from './items.js';

/** @import { Game } from '../game.js' */

/** @param {Game} game */
export function rolls(game) {
  const { client, prompts, chat } = game;
  client.onEvent('loot_roll', ({ prize, item, count, seconds }) => {
    if (!game.can('roll')) return;
    /** @param {string} choice */
    const roll = (choice) => () => game.send('roll', { prize, choice });
    prompts.offer('roll', String(prize), [itemSlot(game, item, count), itemName(game, item, count)], seconds, [
      ['Need', roll('need')],
      ['Greed', roll('greed')],
      ['Pass', roll('pass')],
    ]);
  });
  client.onEvent('loot_rolled', ({ prize, item, winner, choice, roll }) => {
    prompts.drop('roll', String(prize));
    const [what, points] = [itemName(game, item), el('b', '', roll)];
    if (!winner) chat.note('All pass on ', what, ', so anyone may take it.');
    else if (choice === 'need') chat.note(quoted(winner), ' wins ', what, ' with a need roll of ', points, '.');
    else chat.note(quoted(winner), ' wins ', what, ' with a greed roll of ', points, '.');
  });
  game.onReset(() => prompts.drop('roll'));
}
