// The bar for watching a recording.
import { button, el, fill, quoted, setText, show, watcher } from '../dom.js';

/** @import { Game } from '../game.js' */

const PACES = [25, 50, 100, 200, 400, 800];
/** Milliseconds between seeks while the slider is dragged, and after the last for which the slider is the player's. */
const [SEEK_MS, GRIP_MS] = [100, 400];
/** Seconds that an arrow key skips. */
const SKIP = 5;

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

  const setPace = () => state.percent > 0 && game.send('replay_pace', { percent: Number(pace.value) });
  /** @param {number} tick */
  const seek = (tick) => {
    [sought, grippedAt] = [Math.min(Math.max(tick, Number(state.first)), Number(state.last)), performance.now()];
    scrub.value = String(sought);
  };
  /** @param {number} steps */
  const changePace = (steps) => {
    pace.selectedIndex = Math.min(Math.max(pace.selectedIndex + steps, 0), PACES.length - 1);
    setPace();
  };
  /** From the slider, so that presses add up before the server has answered. @param {number} seconds */
  const skip = (seconds) => seek(Number(scrub.value) + seconds * game.tickHz);
  /** @type {Record<string, () => unknown>} */
  const keys = {
    Space: () => pause.click(),
    ArrowLeft: () => skip(-SKIP),
    ArrowRight: () => skip(SKIP),
    ArrowUp: () => changePace(1),
    ArrowDown: () => changePace(-1),
    Home: () => seek(0),
    End: () => seek(Infinity),
  };

  pace.onchange = setPace;
  follow.onchange = () => game.send('replay_follow', { entity: BigInt(follow.value) });
  scrub.oninput = () => seek(Number(scrub.value));
  /** @param {KeyboardEvent} event */
  const press = (event) => {
    const { code, target } = event;
    // A list keeps its up and down, and a button that was tabbed to its space.
    const isTheirs =
      target instanceof HTMLSelectElement
        ? /Up|Down/.test(code)
        : target instanceof HTMLButtonElement && code === 'Space';
    if (bar.hidden || !(code in keys) || isTheirs || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat || code !== 'Space') keys[code]();
  };
  addEventListener('keydown', press, { signal: game.signal });

  client.onEvent('replay', (value) => {
    // Play goes on by at most eight ticks in a frame.
    const jumped = value.tick < state.tick || value.tick - state.tick > BigInt(game.tickHz);
    if (jumped) game.reset();
    state = value;
    game.playhead = Number(state.tick);
  });
  client.onEvent('replay_players', (/** @type {{players: {entity: bigint, name: string}[]}} */ { players }) => {
    show(
      fill(
        follow,
        players.map(({ entity, name }) => el('option', { value: String(entity) }, quoted(name))),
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
