// A fight that a realm recorded, watched on the game's page.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { launch } from '../../tools/browser.js';
import { Player } from './player.js';
import { BINARY, serve, throng } from './realm.js';

const run = async (...args) => JSON.parse((await promisify(execFile)(BINARY, [...args, '--json'])).stdout);

test('a recording is watched, paused, scrubbed both ways and played to its end', async (t) => {
  const tapes = mkdtempSync(join(tmpdir(), 'throng-tapes-'));
  t.after(() => rmSync(tapes, { recursive: true, force: true }));
  const realm = await serve(['--record', tapes]);
  try {
    await Promise.all([
      run(
        'bots',
        '--server',
        realm.url,
        '--script',
        'dog',
        '--seconds',
        '120',
        '--name',
        'hunter',
        '--password',
        'correct-horse',
      ),
      run('bots', '--server', realm.url, '--script', 'roam', '--seconds', '12'),
    ]);
  } finally {
    await realm.stop();
  }
  const tape = join(tapes, readdirSync(tapes)[0]);
  const { events, last_tick: last } = await run('replay', tape, '--combat-log');
  const death = events.find(({ event, subject }) => event === 'died' && subject.name === 'Dog');
  const blow = events.find(({ event, subject }) => event === 'damaged' && subject.id === death.subject.id);

  const cinema = throng(['replay', tape, '--watch', '--json']);
  t.after(() => cinema.stop());
  const browser = await launch();
  t.after(() => browser.close());
  const viewer = await Player.open(browser, `http://${JSON.parse(await cinema.line).http}`);
  const { page } = viewer;
  await viewer.until(() => globalThis.throng?.playhead > 5);

  const scrub = async (tick) => {
    await page.locator('#replay-scrub').fill(String(tick));
    await viewer.until((tick) => globalThis.throng.playhead === tick, tick);
  };
  const dog = (wanted) =>
    viewer.until(
      ([id, wanted]) => {
        const dog = globalThis.throng.client.stay.replica.entities.get(BigInt(id));
        const [health, most] = [dog?.get('health.current'), dog?.get('health.max')];
        return dog && { whole: health === most, hurt: health > 0 && health < most, dead: health === 0 }[wanted];
      },
      [death.subject.id, wanted],
    );

  await page.locator('#replay-pace').selectOption('800');
  await viewer.until((last) => globalThis.throng.playhead === last, last);
  await viewer.sees('#replay-pause', 'Play');

  await scrub(death.tick);
  await page.locator('#replay-follow').selectOption(String(blow.other.id));
  await viewer.until((id) => globalThis.throng.client.stay.avatar === BigInt(id), blow.other.id);
  await dog('dead');
  await scrub(blow.tick - 1);
  await dog('whole');
  await scrub(blow.tick);
  await dog('hurt');
  await viewer.ready();

  await page.locator('#replay-pace').selectOption('100');
  await page.locator('#replay-pause').click();
  await dog('dead');
  await page.locator('#replay-pause').click();
  await viewer.sees('#replay-pause', 'Play');
  // The shell's ticks go on, and the recording's do not.
  const [playhead, tick] = await viewer.read(() => [
    globalThis.throng.playhead,
    globalThis.throng.client.stay.replica.tick,
  ]);
  await viewer.until((tick) => globalThis.throng.client.stay.replica.tick > tick + 20, tick);
  assert.equal(await viewer.read(() => globalThis.throng.playhead), playhead);
  assert.ok(playhead >= death.tick && playhead < last, `paused at ${playhead}`);
  assert.equal(await page.locator('#replay-bar .bad').isVisible(), false);
  assert.deepEqual(viewer.errors, []);
});

test("the viewer shows the followed player's own bags and chat, stays with them, and has keys", async (t) => {
  const tapes = mkdtempSync(join(tmpdir(), 'throng-tapes-'));
  t.after(() => rmSync(tapes, { recursive: true, force: true }));
  const browser = await launch();
  t.after(() => browser.close());
  const realm = await serve(['--record', tapes]);
  const ticks = {};
  try {
    const visit = async (name) => (await Player.open(browser, realm.url, { frameMs: 150 })).enter({ name });
    const [ada, bo] = [await visit('Ada'), await visit('Bodil')];
    const mark = async (name, wait = 30) => {
      const tick = await ada.read(() => Number(globalThis.throng.client.stay.replica.tick));
      await ada.until((tick) => globalThis.throng.client.stay.replica.tick > tick, tick + wait);
      ticks[name] = tick + wait / 2;
    };
    await mark('poor');
    await realm.grant('Ada', 'item.oak_staff', 2);
    await realm.grant('Bodil', 'item.fang', 5);
    await mark('rich');
    await realm.order('teleport', { name: 'Bodil', map: 'meadow', at: [15, 0, 10] });
    await bo.until(() => globalThis.throng.pose.x > 14);
    await mark('moved', 150);
    await Promise.all([ada.close(), bo.close()]);
  } finally {
    await realm.stop();
  }
  const cinema = throng(['replay', join(tapes, readdirSync(tapes)[0]), '--watch', '--json']);
  t.after(() => cinema.stop());
  const viewer = await Player.open(browser, `http://${JSON.parse(await cinema.line).http}`, { frameMs: 70 });
  const { page } = viewer;
  const reaches = (tick) => viewer.until((tick) => globalThis.throng.playhead === tick, tick);
  const scrub = (tick) =>
    page
      .locator('#replay-scrub')
      .fill(String(tick))
      .then(() => reaches(tick));
  const holds = (items) =>
    viewer.until((items) => {
      const { held } = globalThis.throng.bags;
      return held.slots > 0 && held.items.map(({ item, count }) => `${count} ${item}`).join() === items;
    }, items);
  await viewer.sees('#replay-pause', 'Pause');
  await page.keyboard.press('Space');
  await viewer.sees('#replay-pause', 'Play');

  await scrub(ticks.rich);
  for (const [label, items] of [
    ['Ada', '2 oak_staff'],
    ['Bodil', '5 fang'],
  ]) {
    await page.locator('#replay-follow').selectOption({ label });
    await viewer.sees('#me', label);
    await holds(items);
  }
  await viewer.read(() => globalThis.throng.chat.note('a line of the future'));
  await scrub(ticks.poor);
  await holds('');
  assert.equal(await page.textContent('#chat-log'), '');

  await page.keyboard.press('ArrowRight');
  await reaches(ticks.poor + 150);
  await page.keyboard.press('ArrowLeft');
  await reaches(ticks.poor);
  await page.keyboard.press('Space');
  await viewer.until((tick) => globalThis.throng.playhead >= tick, ticks.moved);
  await viewer.until(() => globalThis.throng.pose.x > 14 && globalThis.throng.me?.name === 'Bodil');
  await holds('5 fang');
  assert.deepEqual(viewer.errors, []);
});
