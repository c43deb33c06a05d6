// The realm's records, as whichever tables the server offers.
import { call } from './api.js';
import { byId, element, onSubmit, report, update } from './view.js';

/** @import {Records, View} from './api.js' */

const form = /** @type {HTMLFormElement} */ (byId('look-up'));
const view = /** @type {HTMLSelectElement} */ (form.elements.namedItem('view'));
const of = /** @type {HTMLInputElement} */ (form.elements.namedItem('of'));

/** @type {View[]} */
let views = [];
/** What the table shows. @type {{view: string, of: string} | undefined} */
let shown;
/** Counts look-ups, so that a slow answer does not replace a later one. */
let lookUps = 0;

/** @param {View[]} offered */
export function offer(offered) {
  views = offered;
  byId('records-card').hidden = views.length === 0;
  update(view, views.map(({ name }) => new Option(name, name)));
  prompt();
}

function prompt() {
  of.placeholder = views.find(({ name }) => name === view.value)?.of ?? '';
  of.hidden = of.placeholder === '';
}

/** @param {{view: string, of: string}} wanted */
async function show(wanted) {
  const lookUp = ++lookUps;
  /** @type {Records} */
  const { columns, rows } = await call('show', wanted).catch((error) => {
    // The last table must not pass for this one.
    if (lookUp === lookUps) clear();
    throw error;
  });
  if (lookUp !== lookUps) return;
  shown = wanted;
  /** @param {string} tag @param {string[]} cells */
  const row = (tag, cells) => {
    const made = document.createElement('tr');
    made.append(...cells.map((cell) => element(tag, cell)));
    return made;
  };
  byId('records').replaceChildren(row('th', rows.length ? columns : ['There are no such records.']), ...rows.map((cells) => row('td', cells)));
}

function clear() {
  lookUps++;
  shown = undefined;
  byId('records').replaceChildren();
}

view.addEventListener('change', () => {
  of.value = '';
  clear();
  prompt();
  if (of.hidden) report(() => show({ view: view.value, of: '' }));
  else of.focus();
});
onSubmit('look-up', ({ view, of }) => show({ view, of }));
onSubmit('close-report', async ({ id }, form) => {
  const { message } = await call('close_report', { id });
  form.reset();
  if (shown) await show(shown).catch(() => {});
  return message;
});
