// Talking to someone: their words, the player's answers, their quests and their wares.
import { distance } from '../../client/src/index.js';
import { button, el, watcher } from '../dom.js';
import { coins, itemName, itemSlot, salePrice } from './items.js';

/**
 * @import { Game } from '../game.js'
 * @typedef {{text: string, offers: string[], completes: string[], sells: string[]}} Dialog
 */

/** The server refuses an answer that follows the last word too closely. */
const ANSWER_PAUSE_MS = 250;

/** @param {Game} game */
export function dialog(game) {
  const { client, bags, quests } = game;
  /** @type {Dialog} */
  let said = { text: '', offers: [], completes: [], sells: [] };
  /** @type {bigint | null} */
  let speaker = null;
  /** What the player can answer, and when they first could. @type {{choice: number, text: string}[]} */
  let choices = [];
  let askedAt = 0;
  let answering = false;

  /** @param {number} choice */
  const choose = (choice) => {
    if (answering) return;
    answering = true;
    setTimeout(
      () => ((answering = false), game.send('choose', { choice })),
      askedAt + ANSWER_PAUSE_MS - performance.now(),
    );
  };

  const window = game.windows.add('dialog', 'Dialog', () => {
    /** @param {string} quest @param {string} text @param {string} command @param {string} role */
    const entry = (quest, text, command, role) =>
      el(
        'article',
        '',
        quests.describe(quest),
        button(text, () => game.send(command, { [role]: speaker, quest }), 'primary'),
      );
    /** @param {string} item */
    const ware = (item) => {
      const { price = 0 } = game.about('item', item);
      const buy = button(coins(price), () => game.send('buy', { vendor: speaker, item, count: 1 }), {
        ariaLabel: `Buy ${game.about('item', item).name}`,
      });
      buy.classList.toggle('bad', game.gold < price);
      return el('div', 'ware', itemSlot(game, item, 1), itemName(game, item), buy);
    };
    const empty = !said.text && said.offers.length + said.completes.length + said.sells.length === 0;
    return [
      (said.text || empty) && el('p', 'story', said.text || 'They have nothing to say.'),
      choices.map(({ choice, text }) => button(text, () => choose(choice), 'choice')),
      said.completes.map((quest) => entry(quest, 'Complete quest', 'complete_quest', 'receiver')),
      said.offers.map((quest) => entry(quest, 'Accept quest', 'accept_quest', 'giver')),
      said.sells.map(ware),
      said.sells.length > 0 && el('small', '', 'Click a price to buy. To sell, choose an item in your bags.'),
    ];
  });
  const close = () => {
    game.errands.hush(speaker);
    window.close();
    bags.window.refresh();
  };
  window.dismissed = close;

  client.onEvent('dialog', (/** @type {Dialog} */ value, { other }) => {
    [said, speaker, choices] = [value, other, []];
    window.title = game.figure(other)?.name ?? '';
    window.open();
    if (said.sells.length > 0) bags.window.open();
  });
  client.onEvent('dialogue', (value) => {
    [said, choices, askedAt] = [{ ...said, text: value.text }, value.choices, performance.now()];
    if (value.text) window.refresh();
    else close();
  });
  // Finishing one quest may open the next, and only the server knows.
  const questsChanged = watcher();
  client.onEvent('quests', ({ active, done }) => {
    if (questsChanged(active.length, done.length) && window.isOpen) game.errands.talk();
  });
  client.on('entered', close);
  const goldChanged = watcher();
  game.every(() => {
    const figure = game.figure(speaker);
    if (window.isOpen && (!figure || distance(figure.pose, game.pose) > game.reach + 1)) close();
    if (goldChanged(game.gold)) window.refresh();
  }, 200);

  bags.uses.push((item, held) => {
    if (!window.isOpen || said.sells.length === 0 || !game.can('sell')) return [];
    /** @param {string} text @param {number} count */
    const sell = (text, count) =>
      button(
        [text, coins(salePrice(game, item, count))],
        () => game.send('sell', { vendor: speaker, item, count }),
        'primary',
      );
    return [sell('Sell one for ', 1), held > 1 && sell('Sell all for ', held)];
  });
}
