import assert from 'node:assert/strict';
import { chmodSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'node:test';
import { order, throng } from './realm.js';
import { visitors } from './scene.js';

test('in a cluster, the page is redirected to the host of its map by either transport, and whispers to another', async (t) => {
  const data = mkdtempSync(join(tmpdir(), 'throng-web-'));
  // Under root, PostgreSQL runs as another user.
  chmodSync(data, 0o755);
  const sizes = ['--fronts', '1', '--hosts', '2', '--stores', '1'];
  const settings = ['--set', 'balancer.max_players_per_instance=1', '--set', 'account.guests=true'];
  const cluster = throng(['cluster', '--json', '--data', data, '--http', '127.0.0.1:0', ...sizes, ...settings]);
  const open = visitors(t, { stop: () => cluster.stop().then(() => rmSync(data, { recursive: true, force: true })) });
  const { http } = JSON.parse(await cluster.line);

  const prepare = (kept, missing) => (page) =>
    page.addInitScript(
      ([kept, missing]) => {
        // Firefox runs this on the empty page too, which has no WebTransport.
        if (!globalThis[kept]) return;
        globalThis.addresses = [];
        delete globalThis[missing];
        globalThis[kept] = class extends globalThis[kept] {
          constructor(address, options) {
            super(address, options);
            globalThis.addresses.push(new URL(address).port);
          }
        };
      },
      [kept, missing],
    );
  const visit = async (name, ...ways) =>
    (await open({ url: `http://${http}`, prepare: prepare(...ways) })).enter({ name });
  const [ada, bo] = [
    await visit('Ada', 'WebTransport', 'WebSocket'),
    await visit('Bodil', 'WebSocket', 'WebTransport'),
  ];
  const [hers, his] = await Promise.all([ada, bo].map((player) => player.read(() => globalThis.addresses)));
  assert.ok(hers[0] !== hers.at(-1) && his[0] !== his.at(-1));

  await ada.travel(5, 5);
  await ada.say('/w Bodil across hosts');
  await bo.sees('#chat-log', 'From Ada: across hosts');
  const token = readFileSync(join(data, 'admin.token'), 'utf8').trim();
  const { nodes } = await order(`http://${http}`, token, 'nodes');
  assert.deepEqual(
    nodes.filter(({ role }) => role === 'host').map(({ players }) => players),
    [1, 1],
  );
});
