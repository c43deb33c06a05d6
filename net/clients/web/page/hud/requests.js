// Asking the realm no more often than is needed, since it limits how fast a player may.

/** @import { Game } from '../game.js' */

/** Milliseconds between two askings for the same thing. */
const PAUSE_MS = 400;
/** Milliseconds after which an order that has had no answer may be given again. */
const PATIENCE_MS = 10_000;

/**
 * Gives a function that asks now, or at the end of a pause. All wishes meanwhile come to one asking.
 * @param {Game} game @param {() => unknown} ask
 */
export function sparing(game, ask, pauseMs = PAUSE_MS) {
  let [askedAt, waits] = [-Infinity, false];
  const now = () => {
    [askedAt, waits] = [performance.now(), false];
    if (!game.signal.aborted) ask();
  };
  return () => {
    if (waits) return;
    const wait = askedAt + pauseMs - performance.now();
    waits = wait > 0;
    if (waits) setTimeout(now, wait);
    else now();
  };
}

/**
 * Whether an answer tells nothing new but the passing of seconds. Rebuilding a window for it would swallow a click.
 * @param {unknown} known @param {unknown} answer
 */
export function isSame(known, answer) {
  /** @param {string} key @param {unknown} it */
  const plain = (key, it) =>
    key === 'seconds' ? Math.ceil(Number(it) / 60) : typeof it === 'bigint' ? String(it) : it;
  return JSON.stringify(known, plain) === JSON.stringify(answer, plain);
}

/** @param {Game} game @param {string} topic @param {() => unknown} listener */
export function onOutdated(game, topic, listener) {
  game.client.onEvent('outdated', (value) => value.topic === topic && listener());
}

/**
 * Gives a function that sends a command unless the last is unanswered, so that a double click pays once.
 * @template {object} Value
 * @param {Game} game @param {string} command @param {(value: Value) => unknown} done Runs when it is confirmed.
 */
export function order(game, command, done) {
  /** @type {{value: Value, sentAt: number} | null} */
  let open = null;
  game.client.onEvent('denied', (answer) => answer.command === command && (open = null));
  game.client.onEvent('confirmed', (answer) => {
    if (answer.command !== command || !open) return;
    const { value } = open;
    open = null;
    done(value);
  });
  return (/** @type {Value} */ value) => {
    const sentAt = performance.now();
    if ((!open || sentAt - open.sentAt > PATIENCE_MS) && game.send(command, value)) open = { value, sentAt };
  };
}
