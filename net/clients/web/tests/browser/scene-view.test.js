// The 3D view. It is drawn by the processor here, so the pages are small and their frames are few.
import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test, { after } from 'node:test';
import { IS_FIREFOX } from '../../tools/browser.js';
import { drawn, launchDeep, pixelOf } from './deep.js';
import { Player } from './player.js';
import { serve, throng } from './realm.js';
import { writeStudio } from './studio.js';

const browser = await launchDeep();
after(() => browser.close());
/** Half the pixels each way. */
const coarsen = (page) => page.addInitScript(() => (globalThis.devicePixelRatio = 0.5));
const open = (url) =>
  Player.open(browser, url, { viewport: { width: 640, height: 400 }, frameMs: 40, prepare: coarsen });

/** Which of red, green and blue is strongest in the 3D picture at a point of the world. */
async function tintAt(player, point) {
  const [x, y] = await pixelOf(player, point);
  const read = ([x, y]) =>
    new Promise((resolve) => {
      // The picture can be read only in the frame that draws it.
      globalThis.throng.every(() => {
        const copy = new OffscreenCanvas(1, 1).getContext('2d');
        copy.drawImage(document.querySelector('.layer'), x / 2, y / 2, 1, 1, 0, 0, 1, 1);
        resolve([...copy.getImageData(0, 0, 1, 1).data.slice(0, 3)]);
      }, 1e9);
    });
  const rgb = await player.read(read, [x, y]);
  return ['red', 'green', 'blue'][rgb.indexOf(Math.max(...rgb))];
}

const hasModel = () => globalThis.throng.me && globalThis.throng.world.scene?.crowd.hasModel(globalThis.throng.me);

test("a studio's level and model are played on by mouse and by touch, and watched again", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'throng-studio-'));
  const args = writeStudio(folder);
  const realm = await serve([...args, '--record', join(folder, 'tapes')]);
  t.after(() => realm.stop().finally(() => rmSync(folder, { recursive: true, force: true })));
  const ada = await (await open(realm.url)).enter({ name: 'Ada', kind: 'mage', map: 'hall' });
  const { keyboard, mouse } = ada.page;
  const camera = () =>
    ada.read(() => {
      const { yaw, wanted, boom, lens } = globalThis.throng.world.camera;
      return { yaw, wanted, boom, z: lens.position.z };
    });
  const teleport = async (map, ...at) => {
    await realm.order('teleport', { name: 'Ada', map, at });
    await ada.until(([x, , z]) => Math.hypot(globalThis.throng.pose.x - x, globalThis.throng.pose.z - z) < 1, at);
    await ada.ready();
    await drawn(ada);
  };
  let failure = null;
  const chapter = async (name, body) => {
    await t.test(name, () => body().catch((error) => Promise.reject((failure = error))));
    if (failure) throw failure;
  };

  await chapter('without a GPU the page is flat, until the player asks', async () => {
    await ada.until(() => globalThis.throng.views.settled);
    assert.equal(await ada.read(() => globalThis.throng.world.scene), null);
    await ada.press('3D');
    await drawn(ada);
  });

  await chapter('the level and the model have their textures, and the model is where its clip puts it', async () => {
    await ada.until(hasModel);
    await drawn(ada);
    assert.equal(await tintAt(ada, { x: -3, y: 0, z: 0 }), 'blue');
    assert.equal(await tintAt(ada, { x: 0.2, y: 1, z: 0 }), 'red');
    assert.equal(await tintAt(ada, { x: 0.2, y: 2.6, z: 0 }), 'blue');
  });

  await chapter('300 figures take a few draw calls', async () => {
    await ada.read(() => globalThis.throng.world.camera.turn(-Math.PI / 2, 0));
    await ada.until(() => globalThis.throng.world.scene.crowd.counts.reduce((a, b) => a + b) > 300);
    const { calls, triangles } = await ada.read(() => globalThis.throng.world.scene.cost);
    assert.ok(calls < 15 && triangles < 300_000, `${calls} calls, ${triangles} triangles`);
    await ada.read(() => globalThis.throng.world.camera.turn(Math.PI / 2, 0));
    await drawn(ada);
  });

  await chapter('a click finds the ground, and a figure', async () => {
    await mouse.click(...(await pixelOf(ada, { x: -2, y: 0, z: -2 })));
    await ada.until(() => globalThis.throng.pose.x < -1);
    await ada.stands();
    const { x, z } = await ada.place();
    assert.ok(Math.hypot(x + 2, z + 2) < 0.3, `${x}, ${z}`);
    await mouse.click(...(await pixelOf(ada, { x: 4, y: 1, z: -6 })));
    await ada.sees('#dialog', 'The Elder');
    await keyboard.press('Escape');
  });

  await chapter('the camera stops before a wall, a drag turns it, and W leads where it looks', async () => {
    await teleport('hall', 0, 0, 11);
    const near = await camera();
    assert.ok(near.z < 13.9 && near.boom > 2 && near.boom < 3.5, JSON.stringify(near));
    await mouse.move(200, 200);
    await mouse.down();
    await mouse.move(462, 200);
    await mouse.up();
    await ada.until(() => globalThis.throng.world.camera.boom > 8);
    await keyboard.down('w');
    await ada.until(() => globalThis.throng.world.scene.crowd.clipOf(globalThis.throng.me) === 'run');
    await ada.until(() => globalThis.throng.pose.x > 2);
    await keyboard.up('w');
    await ada.stands();
    assert.ok(Math.abs((await ada.place()).z - 11) < 0.2);
  });

  // Only Chromium's driver has fingers.
  if (!IS_FIREFOX) {
    await chapter('a finger turns the camera, two zoom, and the stick walks', async () => {
      const screen = await ada.page.context().newCDPSession(ada.page);
      const touch = (type, ...points) =>
        screen.send('Input.dispatchTouchEvent', { type, touchPoints: points.map(([x, y], id) => ({ x, y, id })) });
      await touch('touchStart', [462, 200]);
      await touch('touchMove', [200, 200]);
      await touch('touchEnd');
      await ada.until(() => Math.abs(globalThis.throng.world.camera.yaw) < 0.01);
      await touch('touchStart', [300, 200], [340, 200]);
      await touch('touchMove', [280, 200], [360, 200]);
      await touch('touchEnd');
      await ada.until(() => globalThis.throng.world.camera.wanted < 6);
      const [{ x, y, width }, from] = [await ada.page.locator('#stick').boundingBox(), await ada.place()];
      await touch('touchStart', [x + width / 2, y + 4]);
      await ada.until(() => globalThis.throng.pose.z < 9);
      await touch('touchEnd');
      await ada.until(() => !globalThis.throng.controls.steering);
      await ada.stands();
      assert.ok(Math.abs((await ada.place()).x - from.x) < 0.3);
    });
  }

  await chapter('a click opens a gate, and another leads into the lake', async () => {
    await realm.grant('Ada', 'item.gate_key', 1);
    await teleport('highlands', -3, 8, 11);
    await ada.read(() => globalThis.throng.world.camera.turn(Math.PI / 2, 0));
    await ada.sees('#hint', 'Open The Yard Gate');
    await drawn(ada);
    await mouse.click(...(await pixelOf(ada, { x: -0.2, y: 10.5, z: 12 })));
    await ada.sees('#hint', 'Shut The Yard Gate');
    await teleport('highlands', 3, -0.5, -12);
    await mouse.click(...(await pixelOf(ada, { x: 8, y: -0.3, z: -13 })));
    await ada.until(
      () =>
        globalThis.throng.world.scene.crowd.clipOf(globalThis.throng.me) && globalThis.throng.me.mode === 'swimming',
    );
  });

  await chapter('G goes back to the flat view', async () => {
    await keyboard.press('g');
    await ada.page.locator('.layer').first().waitFor({ state: 'detached' });
    await ada.until(() => globalThis.throng.world.shown.includes(globalThis.throng.me));
    assert.deepEqual(ada.errors, []);
    await ada.close();
    await realm.signal('SIGTERM');
  });

  await chapter("a recording has the level if it is given the game's files, and else the baked terrain", async () => {
    const tape = join(
      folder,
      'tapes',
      readdirSync(join(folder, 'tapes')).find((name) => name.includes('hall')),
    );
    for (const [more, tint] of [
      [['--models', folder], 'blue'],
      [[], 'green'],
    ]) {
      const cinema = throng(['replay', tape, '--watch', '--json', ...more]);
      t.after(() => cinema.stop());
      const viewer = await open(`http://${JSON.parse(await cinema.line).http}/?view=3d`);
      await drawn(viewer);
      const { x, z } = await viewer.read(() => globalThis.throng.pose);
      assert.equal(await tintAt(viewer, { x: x - 3, y: 0, z }), tint);
      assert.deepEqual(
        viewer.errors.filter((error) => !error.includes('404')),
        [],
      );
      await viewer.close();
    }
  });
});

test('without three.js the page is flat, and says how to add it', async (t) => {
  const realm = await serve([], { THRONG_THREE: join(tmpdir(), 'no-such-folder') });
  t.after(() => realm.stop());
  const ada = await (await open(`${realm.url}/?view=3d`)).enter();
  await ada.sees('#chat-log', /lacks three\.js.*npm /);
  assert.deepEqual([await ada.read(() => globalThis.throng.world.scene), ada.errors], [null, []]);
  await ada.close();
});
