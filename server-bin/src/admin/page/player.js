// One character: what is known of it, and what can be done to it.
import { allowed, call } from './api.js';
import { watch } from './map.js';
import * as sanctions from './sanctions.js';
import { button, byId, element, onSubmit, report, table, update } from './view.js';

/** @import {Found, Place, Sanction} from './api.js' */

const CHIPS = 24;

/** @type {string | undefined} */
let name;

export const chosen = () => name;

export function forget() {
  name = undefined;
  byId('player').hidden = true;
}

/** @param {string} id */
const form = (id) => /** @type {HTMLFormElement} */ (byId(id));

/** @type {(id: string, name: string) => HTMLInputElement} */
const input = (id, name) => /** @type {HTMLInputElement} */ (form(id).elements.namedItem(name));

/** @param {Sanction} sanction */
const describe = (sanction) => `${sanctions.lasting(sanction)}: ${sanction.reason}`;

/** @param {Found} found */
function where({ online, queued, map }) {
  if (online) {
    const copy = online.channel ? `channel ${online.channel}` : 'a private copy';
    return `${online.map}, ${copy}, on ${online.host}${online.connected ? '' : ', without a connection'}`;
  }
  return `${queued === null ? 'offline' : `number ${queued} in the queue`}${map ? `, last on ${map}` : ''}`;
}

/** Counts searches, so that a slow answer does not replace a later one. */
let searches = 0;

/** @param {string} wanted */
export async function find(wanted) {
  if (!allowed.has('find')) return;
  const search = ++searches;
  /** @type {Found} */
  const found = await call('find', { name: wanted });
  if (search !== searches) return;
  // What was typed for one player must not be done to another.
  if (found.name !== name) ['sanction', 'teleport', 'grant', 'experience', 'reset-quest'].forEach((id) => form(id).reset());
  if (found.online) watch(found.online);
  name = found.name;
  show(found);
}

export async function refresh() {
  /** @type {{total: number, names: string[]}} */
  const { total, names } = await call('players', { matching: input('find', 'name').value.trim(), limit: CHIPS });
  const more = total > names.length ? [element('small', `and ${total - names.length} more`)] : [];
  update(byId('online'), [...names.map((name) => button(name, () => report(() => find(name)))), ...more]);
  if (name === undefined) return;
  /** @type {Found} */
  const found = await call('find', { name }).catch((error) => {
    // It has been deleted or erased.
    if (!error.message.startsWith('no character is called')) throw error;
    forget();
  });
  if (found && found.name === name) show(found);
}

/** @param {Found} found */
function show(found) {
  const { name, account, character, ban, mute, holdings, ledger } = found;
  byId('player').hidden = false;
  byId('player-name').textContent = name;
  const facts = {
    Where: where(found),
    Ids: `account ${account}, character ${character}`,
    Holds: Object.entries(holdings).map(([asset, balance]) => `${balance} ${asset}`).join(', ') || 'nothing',
    ...(ban && { Banned: describe(ban) }),
    ...(mute && { Muted: describe(mute) }),
  };
  update(byId('facts'), Object.entries(facts).flatMap(([term, text]) => [element('dt', term), element('dd', text)]));
  sanctions.show(found);
  table('ledger', ledger, (entry) => entry.time, {
    When: (entry) => sanctions.date(entry.time),
    Change: (entry) => `${entry.amount.startsWith('-') ? '' : '+'}${entry.amount} ${entry.asset}`,
    Balance: (entry) => entry.balance,
    Why: (entry) => entry.reason,
  }, 'The ledger has no entries.');
}

/**
 * @param {Place} channel
 * @param {number[]} at
 */
export function aim({ map, channel }, at) {
  const values = { map, channel: channel ? `${channel}` : '', at: at.map((metres) => metres.toFixed(1)).join(', ') };
  Object.entries(values).forEach(([name, value]) => (input('teleport', name).value = value));
}

/**
 * @param {string} command
 * @param {object} values
 * @returns {Promise<string>}
 */
async function order(command, values) {
  const { message } = await call(command, { name, ...values });
  await refresh().catch(() => {});
  return message;
}

onSubmit('find', (values) => find(values.name));
onSubmit('teleport', async ({ map, channel, at }) => {
  const point = at ? at.split(/[\s,]+/).map(Number) : null;
  if (point && (point.length !== 3 || !point.every(Number.isFinite))) throw new Error('a point is three numbers: x, y, z');
  return order('teleport', { map, channel: channel ? Number(channel) : null, at: point });
});
onSubmit('grant', async (values, form) => {
  const message = await order('grant', values);
  form.reset();
  return message;
});
onSubmit('experience', async ({ points }, form) => {
  const message = await order('experience', { points: Number(points) });
  form.reset();
  return message;
});
onSubmit('reset-quest', async (values, form) => {
  const message = await order('reset_quest', values);
  form.reset();
  return message;
});
sanctions.listen(order);
