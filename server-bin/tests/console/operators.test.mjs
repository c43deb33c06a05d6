// Operators and their roles, on the console's page. With SCREENSHOTS=DIR it keeps pictures of it.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { launch } from '../../../net/clients/web/tools/browser.js';
import { Player } from '../../../net/clients/web/tests/browser/player.js';
import { serve, throng } from '../../../net/clients/web/tests/browser/realm.js';

const PASSWORD = ' a long password ';

test('a moderator sees only its orders, is in the audit trail, and is signed out once it is removed', async (t) => {
  const [realm, browser] = await Promise.all([serve(), launch()]);
  const bot = throng(['bots', '--server', realm.url, '--count', '1', '--seconds', '900', '--name', 'Scout', '--password', PASSWORD], { THRONG_CACHE: join(realm.data, 'cache') });
  t.after(() => Promise.all([browser.close(), bot.stop('SIGKILL').then(realm.stop)]));
  const picture = ({ page }, name) => process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
  const signIn = async (name, secret) => {
    const operator = await Player.open(browser, `${realm.url}/admin`, { viewport: { width: 1400, height: 900 } });
    operator.page.on('dialog', (dialog) => dialog.accept(dialog.type() === 'prompt' ? '1' : undefined));
    await operator.page.fill('#operator', name);
    await operator.page.fill('#token', secret);
    await operator.press('Sign in');
    return operator;
  };
  const owner = await signIn('', realm.token);
  await owner.page.fill('#add-operator [name=operator]', 'ann');
  await owner.page.selectOption('#add-operator [name=role]', 'moderator');
  await owner.page.fill('#add-operator [name=password]', PASSWORD);
  await owner.press('Add or change');
  await owner.sees('#operators', 'moderator');

  const ann = await signIn('Ann', PASSWORD);
  await ann.sees('#whoami', 'ann, as moderator');
  await ann.press('Scout', '#online');
  await ann.press(/^Mute$/);
  await ann.sees('#facts', 'Muted');
  for (const part of ['#grant', '#announce', '#reload', '#erase', '#audit-card', '#operators-card', '#nodes button']) {
    assert.ok(await ann.page.locator(part).isHidden(), part);
  }
  await picture(ann, 'moderator');

  await owner.page.fill('#search-audit [name=operator]', 'ann');
  await owner.press('Search');
  await owner.sees('#audit', /ann 127\.0\.0\.1.*mute.*done: muted the account of Scout/);
  await owner.page.selectOption('#account [name=by]', 'account');
  await owner.page.fill('#account [name=whom]', '1');
  await owner.press('Make a reset code');
  await owner.sees('#code', /([0-9a-f]{4}-){5}/);
  await picture(owner, 'owner');
  await owner.press('Erase');
  await owner.sees('#outcome', 'is under a mute');
  await owner.page.check('#account [name=force]');
  await owner.press('Erase');
  await owner.sees('#outcome', 'erased account 1');
  await ann.page.locator('#player').waitFor({ state: 'hidden' });

  await owner.press('Remove');
  await ann.page.locator('#sign-in').waitFor();
  assert.deepEqual([...owner.errors, ...ann.errors].filter((error) => !/status of 4(01|22)/.test(error)), []);
});
