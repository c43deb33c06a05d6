// Signs in, and keeps the overview fresh.
import { WrongToken, call, token } from './api.js';
import * as live from './map.js';
import * as player from './player.js';
import { button, byId, element, onSubmit, report, table } from './view.js';

/** @import {Maps, NodeRow, Suspect} from './api.js' */

/** Channels in the table, the fullest first. */
const ROWS = 200;

/** @param {number | null} ms */
const frameTime = (ms) => (ms === null ? '' : `${ms.toFixed(1)} ms`);

/** @param {number} seconds */
function span(seconds) {
  const [size, unit] = /** @type {const} */ ([[86400, 'd'], [3600, 'h'], [60, 'min']]).find(([size]) => seconds >= size) ?? [1, 's'];
  return `${Math.floor(seconds / size)} ${unit}`;
}

/** @param {NodeRow} node */
function state({ draining, strained, store_down, players }) {
  if (store_down) return element('span', 'no database', 'bad');
  if (draining) return element('span', players === 0 ? 'drained' : 'draining', 'bad');
  return strained ? element('span', 'strained', 'bad') : element('span', 'serving', 'good');
}

/** @param {NodeRow} node */
function drain({ name, draining }) {
  if (!draining && !confirm(`Move every player off ${name}?`)) return;
  report(async () => (await call('drain', { host: name, undo: draining })).message);
}

async function nodes() {
  /** @type {{nodes: NodeRow[]}} */
  const { nodes } = await call('nodes');
  table('nodes', nodes, (node) => node.name, {
    Node: (node) => node.name,
    Services: (node) => element('small', node.services.join(', ')),
    Up: (node) => span(node.uptime_seconds),
    Players: (node) => node.players ?? '',
    Frame: (node) => frameTime(node.frame_ms),
    State: state,
    '': (node) => (node.players === null ? '' : button(node.draining ? 'Resume' : 'Drain', () => drain(node))),
  }, 'No nodes.');
}

async function maps() {
  /** @type {Maps} */
  const { playing, waiting, capacity, strained, channels } = await call('maps');
  byId('playing').textContent = playing.toLocaleString();
  byId('waiting').textContent = waiting.toLocaleString();
  byId('capacity').textContent = strained ? 'closed by load' : (capacity?.toLocaleString() ?? 'no limit');
  const fullest = channels.toSorted((a, b) => b.players - a.players);
  live.watch(channels.find((it) => it.instance === live.watched()) ?? fullest[0]);
  const listed = new Set(fullest.slice(0, ROWS));
  table('maps', channels.filter((it) => listed.has(it)), (it) => it.instance, {
    Map: (it) => it.map,
    Channel: (it) => it.channel || 'private',
    Host: (it) => it.host,
    Players: (it) => `${it.players} / ${it.limit}`,
    Frame: (it) => frameTime(it.frame_ms),
    '': (it) => (it.instance === live.watched() ? element('small', 'shown below') : button('Watch', () => live.watch(it))),
  }, 'No map is running, since nobody is playing.');
}

async function suspects() {
  /** @type {{suspects: Suspect[]}} */
  const { suspects } = await call('suspects');
  table('suspects', suspects, (it) => it.name, {
    Character: (it) => button(it.name, () => report(() => player.find(it.name))),
    Reports: (it) => it.count,
    Latest: (it) => it.cause,
  }, 'Nothing has been reported.');
}

/** @type {Map<unknown, string>} */
const troubles = new Map();

/**
 * Each part keeps its own time, so that one service that does not answer freezes nothing else.
 * @param {number} ms
 * @param {() => Promise<void>} refresh
 */
async function every(ms, refresh) {
  try {
    if (!document.hidden) await refresh();
    troubles.delete(refresh);
  } catch (error) {
    if (error instanceof WrongToken) return signOut();
    troubles.set(refresh, /** @type {Error} */ (error).message);
  }
  byId('trouble').textContent = troubles.size ? `Out of date: ${[...new Set(troubles.values())].join('; ')}` : '';
  setTimeout(every, ms, ms, refresh);
}

function signOut() {
  token.forget();
  location.reload();
}

function start() {
  byId('sign-in').hidden = true;
  byId('console').hidden = false;
  every(1000, nodes);
  every(1000, maps);
  every(500, () => live.redraw(player.chosen()));
  every(1500, player.refresh);
  every(3000, suspects);
}

byId('sign-in').addEventListener('submit', (event) => {
  event.preventDefault();
  const field = /** @type {HTMLInputElement} */ (byId('token'));
  token.set(field.value.trim());
  field.value = '';
  call('nodes').then(start, (error) => {
    token.forget();
    byId('refusal').textContent = error.message;
  });
});
byId('sign-out').addEventListener('click', signOut);
byId('outcome').addEventListener('click', () => getSelection()?.isCollapsed && byId('outcome').replaceChildren());
byId('reload').addEventListener('click', () => report(async () => (await call('reload')).message));
onSubmit('announce', async (values, form) => {
  const { message } = await call('announce', values);
  form.reset();
  return message;
});
live.onClick((name) => report(() => player.find(name)), player.aim);

if (token.get()) start();
else byId('sign-in').hidden = false;
