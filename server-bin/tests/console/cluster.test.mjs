// The console of a cluster of real processes, with a seamless map on two hosts.
import assert from 'node:assert/strict';
import { chmodSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { launch } from '../../../net/clients/web/tools/browser.js';
import { Player } from '../../../net/clients/web/tests/browser/player.js';
import { ROOT, throng } from '../../../net/clients/web/tests/browser/realm.js';

const TOKEN = 'a-token-for-this-test-alone';

test('an operator watches a seamless map, acts on a player there, and drains one of its hosts', async (t) => {
  const data = mkdtempSync(join(tmpdir(), 'throng-console-'));
  // Under root, PostgreSQL runs as another user.
  chmodSync(data, 0o755);
  const game = join(data, 'game');
  ['content', 'maps', 'scripts'].forEach((part) => cpSync(join(ROOT, 'assets', part), join(game, part), { recursive: true }));
  const maps = join(game, 'content/maps.toml');
  writeFileSync(maps, readFileSync(maps, 'utf8').replace('[map.meadow]', '[map.meadow]\nnodes = 2'));
  const sizes = ['--fronts', '1', '--hosts', '2', '--stores', '1'];
  const settings = ['--set', 'account.guests=true', '--assets', game];
  const cluster = throng(['cluster', '--json', '--data', data, '--http', '127.0.0.1:0', ...sizes, ...settings], { THRONG_CONSOLE__TOKEN: TOKEN });
  const browser = await launch();
  t.after(async () => {
    await browser.close();
    await cluster.stop();
    rmSync(data, { recursive: true, force: true });
  });
  const url = `http://${JSON.parse(await cluster.line).http}`;
  const ada = await (await Player.open(browser, url, { frameMs: 200 })).enter({ name: 'Ada' });
  const operator = await Player.open(browser, `${url}/admin`, { viewport: { width: 1400, height: 900 } });
  const { page } = operator;
  await page.fill('#token', TOKEN);
  await operator.press('Sign in');
  await operator.sees('#watched', 'meadow, seamless');
  await operator.until(() => document.querySelectorAll('#regions tr').length === 2);
  await operator.sees('#keeping', /keeps the log, and (?!nobody)/);

  await operator.press('Ada', '#online');
  await page.fill('#grant [name=asset]', 'item.fang');
  await page.fill('#grant [name=amount]', '3');
  await operator.press('Grant');
  assert.equal(await ada.carries('fang'), 3);
  await page.fill('#teleport [name=map]', 'meadow');
  await page.fill('#teleport [name=at]', '-45, 0, 40');
  await operator.press('Teleport');
  await ada.until(() => globalThis.throng.pose.x < -44);

  assert.deepEqual(operator.errors, []);
  const refused = [];
  page.on('response', (response) => response.status() === 422 && refused.push(response.request().postDataJSON().command));

  const host = (await page.textContent('#facts')).match(/, on (\S+?)(,|Ids)/)[1];
  const asked = page.waitForEvent('dialog').then((dialog) => dialog.accept().then(() => dialog.message()));
  await page.locator('#nodes tr', { hasText: host }).getByRole('button', { name: 'Drain' }).click();
  assert.equal(await asked, `Move every player off ${host}?`);
  await operator.sees('#nodes', 'drained');
  await operator.until((host) => !document.querySelector('#regions').textContent.includes(host), host);
  await ada.ready();
  await ada.travel(-40, 40);
  assert.ok((await ada.place()).x > -41);
  // A poll of the map or the player may be refused while they change hosts. The page must then recover.
  await operator.until(() => document.querySelector('#trouble').textContent === '');
  assert.deepEqual(refused.filter((command) => command !== 'look' && command !== 'find'), []);
  assert.deepEqual(operator.errors.filter((error) => !error.includes('status of 422')), []);
});
