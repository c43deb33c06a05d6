// The operators, and the audit trail of their orders.
import { call } from './api.js';
import { date } from './sanctions.js';
import { button, byId, element, onSubmit, report, showSecret, table } from './view.js';

/**
 * @typedef {{operator: string, role: string, login: string}} Operator
 * @typedef {{id: number, time: number, operator: string, address: string, order: string, details: string,
 *   outcome: string, message: string}} Entry
 */

const PAGE = 50;

/** @type {Operator[]} */
let known = [];

export async function refresh() {
  known = (await call('operators')).operators;
  table('operators', known, (it) => it.operator, {
    Operator: (it) => it.operator,
    Role: (it) => it.role,
    'Signs in with': (it) => `a ${it.login}`,
    '': ({ operator }) => {
      const buttons = element('span', button('New token', () => confirm(`Replace the password or token of ${operator}?`) && report(() => edit('set_operator', { operator, new_token: true }))));
      buttons.append(' ', button('Remove', () => confirm(`Remove ${operator}?`) && report(() => edit('remove_operator', { operator }))));
      return buttons;
    },
  }, "There are none yet, so only the owner's token gives orders.");
}

/** @param {string} command @param {object} values */
async function edit(command, values) {
  const { message, token } = await call(command, values);
  showSecret('new-token', message, token);
  await refresh().catch(() => {});
  return message;
}

onSubmit('add-operator', async ({ operator, role }, form) => {
  // As it was typed, with its spaces.
  const password = `${new FormData(form).get('password')}` || null;
  const present = known.find((it) => it.operator === operator.toLowerCase());
  if (present && !confirm(`${operator} is an operator already. Give it ${password ? 'this password' : `the role ${role}`}?`)) return;
  const message = await (present ? edit('set_operator', password ? { operator, password } : { operator, role }) : edit('add_operator', { operator, role, password }));
  form.reset();
  return message;
});

/** @type {{filter: object, entries: Entry[]}} */
let shown = { filter: {}, entries: [] };

/** @param {object} filter @param {Entry[]} newer */
async function search(filter, newer) {
  const { entries } = await call('audit', { ...filter, before: newer.at(-1)?.id, limit: PAGE });
  shown = { filter, entries: [...newer, ...entries] };
  byId('older').hidden = entries.length < PAGE;
  table('audit', shown.entries, (it) => it.id, {
    When: (it) => date(it.time),
    Who: (it) => `${it.operator} ${it.address}`,
    Order: (it) => `${it.order} ${it.details === '{}' ? '' : it.details}`,
    Outcome: (it) => element('span', it.message ? `${it.outcome}: ${it.message}` : it.outcome, it.outcome === 'done' ? '' : 'bad'),
  }, 'No entry matches.');
}

onSubmit('search-audit', (values) => search(Object.fromEntries(Object.entries(values).filter(([, value]) => value)), []));
byId('older').addEventListener('click', () => report(() => search(shown.filter, shown.entries)));
