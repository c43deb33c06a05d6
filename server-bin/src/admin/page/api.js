// The console's one call, and the shapes of its answers.

/**
 * @typedef {{name: string, role: string, services: string[], uptime_seconds: number, draining: boolean,
 *   players: number | null, frame_ms: number | null, strained: boolean, store_down: boolean}} NodeRow
 * @typedef {{instance: number, map: string, channel: number, host: string}} Place
 * @typedef {Place & {players: number, limit: number, frame_ms: number}} Channel
 * @typedef {{capacity: number | null, playing: number, waiting: number, strained: boolean, hostless: boolean,
 *   channels: Channel[]}} Maps
 * @typedef {{kind: string, name: string, player: boolean, at: [number, number, number]}} Dot
 * @typedef {{region: number, host: string, cells: number, load: number, step_ms: number}} Region
 * @typedef {{low: number[], cell_size: number, columns: number, owners: number[], loads: number[], regions: Region[],
 *   coordinator: string, standby: string | null, protected: boolean, cell_players: number | null}} Cells
 * @typedef {{shedding: 'nothing' | 'detail' | 'thinking', pace_percent: number,
 *   rules: {rule: string, turns: number, ms: number}[]}} Load
 * @typedef {{map: string, total: number, entities: Dot[], cells: Cells | null, load: Load}} Sighting
 * @typedef {{low: number[], step: number, columns: number, heights: (number | null)[]}} Ground
 * @typedef {{reason: string, until: number | null, left_ms: number | null}} Sanction
 * @typedef {{time: number, reason: string, asset: string, amount: string, balance: string}} Entry
 * @typedef {{name: string, account: number, character: number, map: string | null, ban: Sanction | null,
 *   mute: Sanction | null, online: (Place & {connected: boolean}) | null, queued: number | null,
 *   holdings: Record<string, string>, ledger: Entry[]}} Found
 * @typedef {{value: string, name: string | null}} Choice
 * @typedef {{name: string, of: string}} View `of` says what to type, if anything.
 * @typedef {{columns: string[], rows: string[][]}} Records
 * @typedef {{name: string, count: number, cause: string}} Suspect
 */

// Not a cookie, so no other site can make the browser send it; and it ends with the tab.
const KEY = 'throng-console-token';

export const token = {
  get: () => sessionStorage.getItem(KEY),
  /** @param {string} value */
  set: (value) => sessionStorage.setItem(KEY, value),
  forget: () => sessionStorage.removeItem(KEY),
};

export class WrongToken extends Error {}

/** Milliseconds in which an order must reach the server. A frozen server drops what has waited longer. */
const TRANSIT_MS = 4000;
/** Milliseconds for which an answer is awaited. Only a reload or an export may take longer. */
const PATIENCE_MS = 30_000;

/** The server's time less the page's, as of the last answer. It is never too high. @type {number | null} */
let offset = null;

/**
 * @param {string} command
 * @param {object} [values]
 * @returns {Promise<any>}
 */
export const call = async (command, values = {}) => JSON.parse(await text(command, values));

/** The orders that this operator's role may give. The server checks each all the same. @type {Set<string>} */
export const allowed = new Set();

/** Gives the token of a new sign-in. @param {string} operator @param {string} password @returns {Promise<string>} */
export async function signIn(operator, password) {
  const request = { method: 'POST', body: JSON.stringify({ operator, password }), signal: AbortSignal.timeout(PATIENCE_MS) };
  const answer = await fetch('/admin/sign-in', request).then((response) => response.json()).catch(() => ({ error: 'the server cannot be reached' }));
  if (!answer.token) throw new Error(answer.error);
  return answer.token;
}

/** An order's answer, as it came. @param {string} command @param {object} values */
export async function text(command, values) {
  const secret = token.get() ?? '';
  if (!/^[!-~]+$/.test(secret)) throw new WrongToken('that is not the token');
  const expires = offset === null ? null : `${Math.round(Date.now() + offset + TRANSIT_MS)}`;
  const response = await fetch('/admin/api', {
    method: 'POST',
    headers: { authorization: `Bearer ${secret}`, 'content-type': 'application/json', ...(expires && { 'throng-expires': expires }) },
    signal: ['reload', 'export'].includes(command) ? null : AbortSignal.timeout(PATIENCE_MS),
    body: JSON.stringify({ command, ...values }),
  }).catch((error) => {
    throw new Error(error.name === 'TimeoutError' ? 'the server has not answered; look before you repeat an order' : 'the server cannot be reached');
  });
  const time = response.headers.get('throng-time');
  if (time) offset = Number(time) - Date.now();
  if (response.ok) return response.text();
  const answer = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
  if (response.status === 401) throw new WrongToken(answer.error);
  throw new Error(answer.error);
}
