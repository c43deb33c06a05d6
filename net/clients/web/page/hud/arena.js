// A bout in an arena: its countdown, its time and its result.
import { byId, fill, show, watcher } from '../dom.js';
import { clock } from './time.js';

/** @import { Game } from '../game.js' */

const OUTCOMES = new Map(Object.entries({ won: 'Victory', lost: 'Defeat', draw: 'Drawn' }));
/** The last seconds before a bout, which are counted aloud. */
const COUNTED = 3;

/** @param {Game} game */
export function arena(game) {
  const [{ client, notices }, timer, changed] = [game, byId('bout'), watcher()];
  /** @type {{begins: bigint, ends: bigint} | null} */
  let bout = null;
  let begun = false;

  client.onEvent('bout', (value) => {
    const isNew = !bout;
    [bout, begun] = [value, game.until(value.begins) <= 0];
    if (isNew && !begun) notices.tell('title', 'Get ready to fight');
  });
  client.onEvent('arena_result', ({ arena, outcome, rating, change }) => {
    bout = null;
    const title = OUTCOMES.get(outcome) ?? 'The bout is over';
    notices.tell('title', title);
    const standing = `Your rating in ${game.about('arena', arena).name} is ${rating} (${change < 0 ? '' : '+'}${change}).`;
    game.chat.note(title, '. ', standing);
  });
  game.onReset(() => (bout = null));
  game.every(() => {
    show(timer, bout);
    if (!bout) return;
    const [wait, left] = [bout.begins, bout.ends].map((tick) => Math.max(Math.ceil(game.until(tick)), 0));
    if (!changed(wait, left)) return;
    fill(timer, wait > 0 ? `Begins in ${clock(wait)}` : `${clock(left)} left`);
    if (begun || wait > COUNTED) return;
    begun = wait === 0;
    notices.tell('title', begun ? 'Fight!' : wait);
  }, 100);
}
