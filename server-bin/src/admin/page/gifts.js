// Gifts to one character or to all.
import { call } from './api.js';
import { byId, onSubmit } from './view.js';

const letter = /** @type {HTMLFormElement} */ (byId('mail'));
const receiver = /** @type {HTMLInputElement} */ (letter.elements.namedItem('name'));
const everyone = /** @type {HTMLInputElement} */ (letter.elements.namedItem('all'));

/** `5 gold, 2 item.fang`, as the console writes holdings. @param {string} text */
function goodsIn(text) {
  /** @type {Map<string, string>} */
  const goods = new Map();
  for (const line of text ? text.split(/\s*,\s*/) : []) {
    const [, amount, asset] = /^(\d+)\s+(\S+)$/.exec(line) ?? [];
    if (!asset) throw new Error('write goods as: 5 gold, 2 item.NAME');
    if (goods.has(asset)) throw new Error(`${asset} is there twice`);
    goods.set(asset, amount);
  }
  return Object.fromEntries(goods);
}

everyone.addEventListener('change', () => (receiver.disabled = everyone.checked));
letter.addEventListener('reset', () => (receiver.disabled = false));
onSubmit('mail', async ({ name, all, text, goods: written }, form) => {
  const goods = goodsIn(written);
  if (all && !confirm(`Mail ${written || 'this letter'} to every character of the realm?`)) return;
  const { message } = await call('mail', { ...(all ? { all: true } : { name }), text, goods });
  form.reset();
  return message;
});
onSubmit('grant-all', async (values, form) => {
  if (!confirm(`Grant ${values.amount} ${values.asset} to every character of the realm?`)) return;
  const { message } = await call('grant_all', values);
  form.reset();
  return message;
});
