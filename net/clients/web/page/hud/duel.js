// Challenges to a duel, and how it goes.
import { quoted } from '../dom.js';

/** @import { Game } from '../game.js' */

/** Seconds for which the stock rules let a challenge stand. */
const CHALLENGE_SECONDS = 30;
/** What is shown for each state, and what comes before the rival's name in the log. */
const STATES = new Map(
  Object.entries({
    countdown: ['Get ready to duel', 'Write /yield to give up your duel with '],
    begun: ['Fight!', ''],
    won: ['You have won the duel', 'You have won a duel against '],
    lost: ['You have lost the duel', 'You have lost a duel against '],
  }),
);

/** @param {Game} game */
export function duel(game) {
  game.client.onEvent('duel', ({ state }, { other }) => {
    const rival = game.figure(other);
    const name = rival?.name ?? 'Someone';
    if (state === 'challenged' && game.can('duel') && !game.chat.ignores(name)) {
      game.prompts.ask(
        'duel',
        name,
        ' challenges you to a duel.',
        CHALLENGE_SECONDS,
        (yes) => yes && game.send('duel', { target: other }),
      );
    }
    const [title, line] = STATES.get(state) ?? [];
    if (!title) return;
    game.prompts.drop('duel');
    game.notices.tell('title', title);
    if (line) game.chat.note(line, quoted(name), '.');
    if (state === 'countdown' && rival) game.target = rival;
  });
  game.onReset(() => game.prompts.drop('duel'));
}

/** Challenges a player in view, or accepts their challenge. Returns whether it was sent. @param {Game} game @param {string} name */
export function challenge(game, name) {
  const rival = game
    .figures()
    .find((it) => it.family === 'avatar' && it !== game.me && it.name.toLowerCase() === name.toLowerCase());
  const sent = rival !== undefined && game.send('duel', { target: rival.entity.id });
  if (sent) game.chat.note('You challenge ', quoted(rival.name), ' to a duel.');
  else game.notices.warn(rival ? 'That cannot be sent just now' : 'No other player of that name is near');
  return sent;
}
