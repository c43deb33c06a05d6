// An account's life cycle, on the page. With SCREENSHOTS=DIR it keeps pictures of the window.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { launch } from '../../tools/browser.js';
import { Player } from './player.js';
import { serve } from './realm.js';

test('a guest registers, changes and resets its password, exports its data and erases its account', async (t) => {
  const [realm, browser] = await Promise.all([serve(), launch()]);
  t.after(() => Promise.all([browser.close(), realm.stop()]));
  const player = await (await Player.open(browser, realm.url, { frameMs: 200 })).enter({ name: 'Zebulyx' });
  const { page } = player;
  const picture = (name) =>
    process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
  const type = (label, text, within = '#account') => page.locator(within).getByLabel(label, { exact: true }).fill(text);
  const choose = async (password, within) => {
    await type('New password', password, within);
    await type('New password again', password, within);
  };
  const open = async () => {
    await page.keyboard.press('c');
    await player.press('Account', '#characters');
  };
  await realm.grant('Zebulyx', 'gold', 2n ** 60n + 1n);
  await open();
  await choose('the first password');
  await picture('guest');
  await player.press('Register', '#account');
  await player.sees('#account', 'You have a full account now');
  await player.sees('#account', 'This login');
  assert.equal(await player.read(() => localStorage.getItem('throng.guests.1')), '[]');

  await type('Password', 'the first password');
  await choose('the second password');
  await player.press('Change password');
  await player.sees('#account', 'The password is changed');

  const { code } = await realm.order('reset_code', { login: 'zebulyx' });
  await page.keyboard.press('c');
  await player.press('Log out');
  await page.locator('#login').waitFor();
  // A link that is followed in the open tab, and one that loads the page.
  await page.goto(`${realm.url}/#reset=stale`);
  await page.locator('#reset').waitFor();
  assert.equal(await page.getByLabel('Reset code', { exact: true }).inputValue(), 'stale');
  await page.goto(`${realm.url}/?again#reset=${code}`);
  await choose('the third password', '#reset');
  await picture('reset');
  await player.press('Set the password');
  await player.ready();
  await page.keyboard.press('c');
  await player.press('Log out');
  await player.enter({ way: 'Log in', name: 'Zebulyx', password: 'the third password' });
  await open();
  await player.sees('#account', 'Revoke');
  await picture('account');
  await player.press('Revoke', '#account');
  await player.until(() => document.querySelectorAll('#account .ware').length === 1);
  await player.sees('#account', 'This login');

  assert.match(await player.download('Export'), /"asset": "gold", "balance": 1152921504606846977/);

  await player.press('Erase account');
  await type('Your password', 'the third password');
  await type("This character's name, to confirm", 'zebulyx');
  await picture('erase');
  await player.press('Erase for ever');
  await page.getByRole('button', { name: 'Really erase?' }).click({ delay: 400 });
  await player.sees('#problem', 'The account has been erased');
  await assert.rejects(realm.order('find', { name: 'Zebulyx' }), /no character is called/);
  assert.deepEqual(player.errors, []);
});
