// Signs in, and keeps the overview fresh.
import './accounts.js';
import { WrongToken, allowed, call, signIn, token } from './api.js';
import { every } from './freshness.js';
import './gifts.js';
import * as live from './map.js';
import * as operators from './operators.js';
import * as player from './player.js';
import * as records from './records.js';
import { button, byId, element, onSubmit, report, table, update } from './view.js';

/** @import {Choice, Maps, NodeRow, Suspect, View} from './api.js' */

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

/** The names of the hosts that take players. @type {string[]} */
let serving = [];

/** @param {NodeRow} node */
function drain({ name, draining }) {
  const question = serving.some((other) => other !== name)
    ? `Move every player off ${name}?`
    : `${name} is the only host that takes players. Its players will stay, and NOBODY CAN LOG IN until a host is resumed or started. Drain it?`;
  if (!draining && !confirm(question)) return;
  report(async () => (await call('drain', { host: name, undo: draining })).message);
}

async function nodes() {
  /** @type {{nodes: NodeRow[]}} */
  const { nodes } = await call('nodes');
  serving = nodes.filter((node) => node.players !== null && !node.draining).map((node) => node.name);
  table('nodes', nodes, (node) => node.name, {
    Node: (node) => node.name,
    Services: (node) => element('small', node.services.join(', ')),
    Up: (node) => span(node.uptime_seconds),
    Players: (node) => node.players ?? '',
    Frame: (node) => frameTime(node.frame_ms),
    State: state,
    '': (node) => (node.players === null || !allowed.has('drain') ? '' : button(node.draining ? 'Resume' : 'Drain', () => drain(node))),
  }, 'No nodes.');
}

async function maps() {
  /** @type {Maps} */
  const { playing, waiting, capacity, strained, hostless, channels } = await call('maps');
  byId('playing').textContent = playing.toLocaleString();
  byId('waiting').textContent = waiting.toLocaleString();
  byId('capacity').textContent = strained ? 'closed by load' : (capacity?.toLocaleString() ?? 'no limit');
  byId('hostless').hidden = !hostless;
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

async function choices() {
  /** @type {Record<'maps' | 'assets', Choice[]> & {views: View[]}} */
  const { maps, assets, views } = await call('choices');
  records.offer(views);
  for (const [id, all] of Object.entries({ 'map-choices': maps, 'asset-choices': assets })) {
    update(byId(id), all.map(({ value, name }) => new Option(name ?? value, value)));
  }
}

function signOut() {
  token.forget();
  location.reload();
}

let isSignIn = false;

/** Hides what this role may not do. An element's `data-order` lists the orders of which it needs one. */
async function whoami() {
  /** @type {{operator: string, role: string, has_password: boolean, orders: string[]}} */
  const { operator, role, has_password: hasPassword, orders } = await call('whoami');
  isSignIn = hasPassword;
  byId('whoami').textContent = `${operator}, as ${role}`;
  byId('password-card').hidden = !hasPassword;
  allowed.clear();
  orders.forEach((order) => allowed.add(order));
  for (const part of document.querySelectorAll('[data-order]')) {
    part.classList.toggle('forbidden', !part.getAttribute('data-order')?.split(' ').some((order) => allowed.has(order)));
  }
}

async function start() {
  await whoami();
  byId('sign-in').hidden = true;
  byId('console').hidden = false;
  /** @type {[number, string, () => Promise<void>][]} */
  const parts = [
    [1000, 'nodes', nodes],
    [1000, 'maps', maps],
    [500, 'look', () => live.redraw(player.chosen())],
    [1500, 'players', player.refresh],
    [3000, 'suspects', suspects],
    [10_000, 'choices', choices],
    [10_000, 'operators', operators.refresh],
    [3000, 'whoami', whoami],
  ];
  for (const [ms, order, refresh] of parts) every(ms, async () => void (allowed.has(order) && (await refresh())), signOut);
}

/** @param {Error} error */
function refuse(error) {
  if (error instanceof WrongToken) token.forget();
  byId('sign-in').hidden = false;
  byId('refusal').textContent = error.message;
}

byId('sign-in').addEventListener('submit', (event) => {
  event.preventDefault();
  const [name, field] = ['operator', 'token'].map((id) => /** @type {HTMLInputElement} */ (byId(id)));
  const secret = name.value.trim() ? signIn(name.value.trim(), field.value) : Promise.resolve(field.value.trim());
  field.value = '';
  secret.then(token.set).then(start).catch(refuse);
});
// Only a sign-in with a password can be ended at the server.
byId('sign-out').addEventListener('click', () => (isSignIn ? call('sign_out').catch(() => {}).then(signOut) : signOut()));
onSubmit('change-password', async (_, form) => {
  const { again, ...passwords } = Object.fromEntries(new FormData(form));
  if (again !== passwords.new_password) throw new Error('the two passwords differ');
  await call('change_password', passwords);
  signOut();
});
byId('outcome').addEventListener('click', () => getSelection()?.isCollapsed && byId('outcome').replaceChildren());
byId('reload').addEventListener('click', () => report(async () => {
  const { message } = await call('reload');
  choices().catch(() => {});
  return message;
}));
onSubmit('announce', async (values, form) => {
  const { message } = await call('announce', values);
  form.reset();
  return message;
});
onSubmit('set-capacity', async ({ players }, form) => {
  if (players === '0' && !confirm('With a capacity of 0, nobody can log in. Set it?')) return;
  const { message } = await call('capacity', { players: Number(players) });
  form.reset();
  return message;
});
byId('lift-capacity').addEventListener('click', () => report(async () => (await call('capacity', { players: null })).message));
live.onClick((name) => report(() => player.find(name)), player.aim);

if (token.get()) start().catch(refuse);
else byId('sign-in').hidden = false;
