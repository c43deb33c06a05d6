// The bar for watching a recording.
import { button, el, fill, setText, show, watcher } from '../dom.js';

/** @import { Game } from '../game.js' */

const PACES = [25, 50, 100, 200, 400, 800];
/** Milliseconds between seeks while the slider is dragged, and after the last for which the slider is the player's. */
const [SEEK_MS, GRIP_MS] = [100, 400];

/** @param {number} seconds */
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, '0')}`;

/** @param {Game} game */
export function replay(game) {
  const { client } = game;
  let state = { tick: 0n, first: 0n, last: 0n, percent: 0, diverged: false };
  /** @type {number | null} */
  let sought = null;
  let grippedAt = -Infinity;

  const pace = el(
    'select',
    { id: 'replay-pace', ariaLabel: 'Speed' },
    PACES.map((percent) => el('option', { value: String(percent), selected: percent === 100 }, `${percent / 100}×`)),
  );
  const pause = button(
    'Pause',
    () => {
      if (state.percent === 0 && state.tick >= state.last) game.send('replay_seek', { tick: state.first });
      game.send('replay_pace', { percent: state.percent === 0 ? Number(pace.value) : 0 });
    },
    { id: 'replay-pause', className: 'primary' },
  );
  const scrub = el('input', { id: 'replay-scrub', type: 'range', ariaLabel: 'Time' });
  const time = el('span', { id: 'replay-time' });
  const follow = el('select', { id: 'replay-follow', ariaLabel: 'Whom to follow', hidden: true });
  const warning = el('p', { className: 'bad', hidden: true }, 'This build does not reproduce the recording.');
  const bar = el(
    'div',
    { id: 'replay-bar', className: 'panel', hidden: true },
    pause,
    scrub,
    time,
    pace,
    follow,
    warning,
  );
  game.element.append(bar);

  pace.onchange = () => state.percent > 0 && game.send('replay_pace', { percent: Number(pace.value) });
  follow.onchange = () => game.send('replay_follow', { entity: BigInt(follow.value) });
  scrub.oninput = () => ([sought, grippedAt] = [Number(scrub.value), performance.now()]);
  addEventListener('keydown', (event) => event.code === 'Space' && event.target === document.body && pause.click(), {
    signal: game.signal,
  });

  client.onEvent('replay', (value) => {
    state = value;
    game.playhead = Number(state.tick);
  });
  client.onEvent('replay_players', (/** @type {{players: {entity: bigint, name: string}[]}} */ { players }) => {
    show(
      fill(
        follow,
        players.map(({ entity, name }) => el('option', { value: String(entity) }, name)),
      ),
      players.length,
    );
    follow.value = String(client.stay?.avatar);
  });
  client.on('entered', (stay) => {
    show(bar, game.watching);
    follow.value = String(stay.avatar);
  });

  const resized = watcher();
  game.every((now) => {
    if (bar.hidden) return;
    if (sought !== null && game.send('replay_seek', { tick: sought })) sought = null;
    const { tick, first, last, percent, diverged } = state;
    if (resized(first, last)) Object.assign(scrub, { min: String(first), max: String(last) });
    if (now - grippedAt > GRIP_MS) scrub.value = String(tick);
    setText(time, `${clock(Number(tick - first) / game.tickHz)} / ${clock(Number(last - first) / game.tickHz)}`);
    setText(pause, percent === 0 ? 'Play' : 'Pause');
    show(warning, diverged);
  }, SEEK_MS);
}
