// The orders about an account's life cycle.
import { call, text } from './api.js';
import * as player from './player.js';
import { byId, report, showSecret, valuesOf } from './view.js';

const form = /** @type {HTMLFormElement} */ (byId('account'));

/** @param {string} id @param {(whom: object) => Promise<string | void>} order */
function onClick(id, order) {
  byId(id).addEventListener('click', () => form.reportValidity() && report(() => {
    const { by, whom } = valuesOf(form);
    return order({ [by]: by === 'account' ? Number(whom) : whom });
  }));
}

form.addEventListener('submit', (event) => event.preventDefault());
onClick('reset-code', async (whom) => {
  const { message, code } = await call('reset_code', whom);
  showSecret('code', message, code);
});
onClick('revoke-logins', async (whom) => (await call('revoke_logins', whom)).message);
onClick('export', async (whom) => {
  // As text, since JavaScript's numbers would round the amounts.
  const href = URL.createObjectURL(new Blob([await text('export', whom)], { type: 'application/json' }));
  Object.assign(document.createElement('a'), { href, download: 'throng-account.json' }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});
onClick('erase', async (whom) => {
  const values = valuesOf(form);
  if (prompt(`This erases the account of ${values.whom} and all its characters, for good. To confirm, type ${values.whom}`) !== values.whom) return;
  const { message } = await call('erase', { ...whom, confirm: true, force: 'force' in values });
  form.reset();
  player.forget();
  return message;
});
