// The friend of .ci/newcomer, whose browser trusts the test's authority and nothing else is told to it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'node:test';
import { IS_FIREFOX, choose } from '../tools/browser.js';
import { SOFTWARE_GL, drawn } from './browser/deep.js';
import { Player } from './browser/player.js';

const { THRONG_URL, THRONG_ROOT, THRONG_BROWSER, THRONG_TRANSPORT } = process.env;
/** Drawing in 3D without a GPU is slow, so one of the friends does. */
const IS_DEEP = !IS_FIREFOX && THRONG_TRANSPORT === 'webtransport';

test(`a friend registers and plays in ${THRONG_BROWSER}, over ${THRONG_TRANSPORT}`, async (t) => {
  const home = mkdtempSync(join(tmpdir(), 'throng-friend-'));
  const profile = join(home, 'profile');
  const roots = IS_FIREFOX ? profile : join(home, '.pki/nssdb');
  mkdirSync(roots, { recursive: true });
  execFileSync('certutil', ['-d', `sql:${roots}`, '-N', '--empty-password']);
  execFileSync('certutil', ['-d', `sql:${roots}`, '-A', '-n', 'pebble', '-t', 'C,,', '-i', THRONG_ROOT]);
  // Without these, both browsers keep QUIC to the authorities that they ship with.
  const [engine, options] = choose(['--webtransport-developer-mode', ...SOFTWARE_GL], {
    'network.http.http3.disable_when_third_party_roots_found': false,
  });
  const context = await engine.launchPersistentContext(profile, { ...options, env: { ...process.env, HOME: home } });
  t.after(() => context.close().then(() => rmSync(home, { recursive: true, force: true })));

  const player = await Player.open({ newContext: () => context }, THRONG_URL + (IS_DEEP ? '/?view=3d' : ''), {
    frameMs: 70,
  });
  const name = `${THRONG_BROWSER}-${THRONG_TRANSPORT}`;
  await player.enter({ way: 'Register', name, password: 'horse staple' });
  assert.equal(await player.read(() => globalThis.throng.client.transport), THRONG_TRANSPORT);
  if (IS_DEEP) await drawn(player);
  if (IS_DEEP) assert.equal(await player.read(() => globalThis.throng.world.scene.level.source), 'model');
  const before = await player.place();
  await player.page.keyboard.down('d');
  await player.until((before) => {
    const { x, z } = globalThis.throng.client.own('movement.footing').position;
    return Math.hypot(x - before.x, z - before.z) > 0.5;
  }, before);
  await player.page.keyboard.up('d');
  await player.say('hello');
  await player.sees('#chat-log', 'hello');
  assert.deepEqual(
    player.errors.filter((error) => THRONG_TRANSPORT !== 'websocket' || !/establish a connection/.test(error)),
    [],
  );
});
