// Recipes, and making them.
import { icon } from '../art/icons.js';
import { button, el, watcher } from '../dom.js';
import { coins, ingredients, itemName, itemSlot } from './items.js';
import { directions, follow, isNear } from './services.js';

/** @import { Game } from '../game.js' */

/** Times that one command makes a recipe. */
const MOST_AT_ONCE = 100;

/** @param {Game} game */
export function crafting(game) {
  const { client, bags, wallet } = game;
  const recipes = () => client.content.all('recipe');

  /** @param {string} recipe */
  const row = (recipe) => {
    const { name, takes = {}, gives = {}, gold = 0, station, skill } = game.about('recipe', recipe);
    const unskilled = skill && wallet.skill(skill.profession) < (skill.needs ?? 0);
    const times = Object.entries(takes).map(([item, count]) => Math.floor(bags.count(item) / count));
    const most = Math.min(MOST_AT_ONCE, ...times, gold > 0 ? Number(game.gold / BigInt(gold)) : Infinity);
    const disabled = Boolean(most === 0 || unskilled || (station && !isNear(game, station)));
    /** @param {string} text @param {number} count */
    const make = (text, count) => button(text, () => game.send('craft', { recipe, count }), { disabled });
    return el(
      'div',
      'ware listing',
      Object.entries(gives).map(([item, count]) => itemSlot(game, item, count)),
      el(
        'span',
        'lines',
        el('b', '', name),
        el(
          'span',
          'sums',
          ingredients(game, takes),
          gold > 0 && el('small', game.gold < gold ? 'bad' : '', coins(gold)),
        ),
        unskilled && el('small', 'bad', `Needs ${game.about('profession', skill.profession).name} ${skill.needs}`),
        station && directions(game, station),
      ),
      el('div', 'sums', make('Make', 1), most > 1 && make(`Make ${most}`, most)),
    );
  };
  const skills = () =>
    client.content.all('profession').map(([key]) => {
      const { name, icon: word } = game.about('profession', key);
      return el('span', 'tokens', icon(word, name), name, el('b', '', wallet.skill(key)));
    });

  const tab = game.services.add('crafting', {
    title: 'Crafting',
    when: () => game.can('craft') && recipes().length > 0,
    render: () => [el('div', 'sums', skills()), recipes().map(([key]) => row(key))],
  });
  follow(game, tab, () => [...new Set(recipes().flatMap(([, { station }]) => station ?? []))]);
  const changed = watcher();
  game.every(() => tab.isOpen && changed(bags.held, wallet.skills) && tab.refresh(), 100);
  client.onEvent('crafted', (/** @type {{items: {item: string, count: number}[]}} */ { items }) => {
    for (const { item, count } of items) {
      game.chat.note('You make ', itemName(game, item, count), '.');
      game.notices.tell('gain', '+ ', itemName(game, item, count));
    }
  });
}
