// Talking to someone: their words, the player's answers, their quests, services and wares.
import { distance } from '../../client/src/index.js';
import { button, el, watcher } from '../dom.js';
import { serviceButtons } from './services.js';
import { vendor } from './vendor.js';

/**
 * @import { Child } from '../dom.js'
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

  /** @returns {(Child | Child[])[]} */
  const render = () => {
    /** @param {string} quest @param {string} text @param {string} command @param {string} role */
    const entry = (quest, text, command, role) =>
      el(
        'article',
        '',
        quests.describe(quest),
        button(text, () => game.send(command, { [role]: speaker, quest }), 'primary'),
      );
    const services = serviceButtons(game, game.figure(speaker)?.resource.services ?? [], close);
    const empty = !said.text && [said.offers, said.completes, said.sells, services].flat().length === 0;
    return [
      (said.text || empty) && el('p', 'story', said.text || 'They have nothing to say.'),
      choices.map(({ choice, text }) => button(text, () => choose(choice), 'choice')),
      said.completes.map((quest) => entry(quest, 'Complete quest', 'complete_quest', 'receiver')),
      said.offers.map((quest) => entry(quest, 'Accept quest', 'accept_quest', 'giver')),
      services.length > 0 && el('div', 'buttons', services),
      shop.render(),
    ];
  };
  const window = game.windows.add('dialog', 'Dialog', render);
  const shop = vendor(game, window);
  const close = () => {
    game.errands.hush(speaker);
    window.close();
    bags.window.refresh();
  };
  window.dismissed = close;

  client.onEvent('dialog', (/** @type {Dialog} */ value, { other }) => {
    [said, speaker, choices] = [value, other, []];
    shop.visit(other, said.sells);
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
  const meansChanged = watcher();
  game.every(() => {
    const figure = game.figure(speaker);
    if (window.isOpen && (!figure || distance(figure.pose, game.pose) > game.reach + 1)) close();
    if (meansChanged(game.gold, game.wallet.currencies, bags.held)) window.refresh();
  }, 200);
}
