// The console's one call, and the shapes of its answers.

/**
 * @typedef {{name: string, role: string, services: string[], uptime_seconds: number, draining: boolean,
 *   players: number | null, frame_ms: number | null, strained: boolean, store_down: boolean}} NodeRow
 * @typedef {{instance: number, map: string, channel: number, host: string}} Place
 * @typedef {Place & {players: number, limit: number, frame_ms: number}} Channel
 * @typedef {{capacity: number | null, playing: number, waiting: number, strained: boolean, channels: Channel[]}} Maps
 * @typedef {{kind: string, name: string, player: boolean, at: [number, number, number]}} Dot
 * @typedef {{region: number, host: string, cells: number, load: number, step_ms: number}} Region
 * @typedef {{low: number[], cell_size: number, columns: number, owners: number[], loads: number[], regions: Region[],
 *   keeper: string, deputy: string | null, protected: boolean, cell_players: number | null}} Cells
 * @typedef {{map: string, total: number, entities: Dot[], cells: Cells | null}} Sighting
 * @typedef {{low: number[], step: number, columns: number, heights: (number | null)[]}} Ground
 * @typedef {{reason: string, until: number | null}} Sanction
 * @typedef {{time: number, reason: string, asset: string, amount: string, balance: string}} Entry
 * @typedef {{name: string, account: number, character: number, map: string | null, ban: Sanction | null,
 *   mute: Sanction | null, online: Place | null,
 *   holdings: Record<string, string>, ledger: Entry[]}} Found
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

/**
 * @param {string} command
 * @param {object} [values]
 * @returns {Promise<any>}
 */
export async function call(command, values = {}) {
  const secret = token.get() ?? '';
  if (!/^[!-~]+$/.test(secret)) throw new WrongToken('that is not the token');
  const response = await fetch('/admin/api', {
    method: 'POST',
    headers: { authorization: `Bearer ${secret}`, 'content-type': 'application/json' },
    body: JSON.stringify({ command, ...values }),
  }).catch(() => Promise.reject(new Error('the server cannot be reached')));
  const answer = await response.json().catch(() => ({ error: `the server answered ${response.status}` }));
  if (response.status === 401) throw new WrongToken(answer.error);
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
