// Keeps each part of the page fresh, and says when one is not.
import { WrongToken } from './api.js';
import { byId } from './view.js';

/** Milliseconds for which an answer may be awaited before what it would replace counts as out of date. */
const LATE_MS = 3000;

/** Why each part that is out of date is so. @type {Map<unknown, string>} */
const troubles = new Map();
/** The parts whose answers are late. @type {Set<unknown>} */
const late = new Set();
/** The part that needs nothing but the server itself. @type {unknown} */
let pulse;

function show() {
  const causes = new Set([...(late.size > 0 ? ['the server is not answering'] : []), ...troubles.values()]);
  byId('trouble').textContent = causes.size > 0 ? `Out of date: ${[...causes].join('; ')}` : '';
  const away = late.has(pulse) || troubles.has(pulse);
  byId('console').classList.toggle('stale', away);
  for (const id of ['orders', 'header-orders']) byId(id).toggleAttribute('disabled', away);
}

/**
 * Each part keeps its own time, so that one service that does not answer freezes nothing else.
 * While the first part that was given fails, no order is taken.
 * @param {number} ms
 * @param {() => Promise<void>} refresh
 * @param {() => void} signOut
 */
export async function every(ms, refresh, signOut) {
  pulse ??= refresh;
  const alarm = setTimeout(() => (late.add(refresh), show()), LATE_MS);
  try {
    if (!document.hidden) {
      await refresh();
      troubles.delete(refresh);
    }
  } catch (error) {
    if (error instanceof WrongToken) return signOut();
    troubles.set(refresh, /** @type {Error} */ (error).message);
  }
  clearTimeout(alarm);
  late.delete(refresh);
  show();
  setTimeout(every, ms, ms, refresh, signOut);
}
