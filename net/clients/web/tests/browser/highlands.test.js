// The world that moves: a jump, a swim, a dialogue, a door and a hazard.
import assert from 'node:assert/strict';
import test from 'node:test';
import { chapters, content, scene } from './scene.js';

test('a rogue swims to the hermit for his key, opens the gate and meets the golem', async (t) => {
  const calm = content(...['lake_eel', 'cliff_bat', 'yard_sentry'].map((mob) => `mob.${mob}.faction=people`));
  const { realm, open } = await scene(t, calm);
  const [ada, chapter] = [await (await open()).enter({ name: 'Ada', kind: 'rogue', map: 'highlands' }), chapters(t)];
  const { keyboard, mouse } = ada.page;
  const teleport = async (...at) => {
    await realm.order('teleport', { name: 'Ada', map: 'highlands', at });
    await ada.until(([x, , z]) => Math.hypot(globalThis.throng.pose.x - x, globalThis.throng.pose.z - z) < 1, at);
    await ada.ready();
  };
  /** Moves the mouse to a point, once the camera has come to rest and the ground there is painted. */
  const pointAt = async (point) => {
    const pixel = await ada.until((point) => {
      const { camera, ground } = globalThis.throng.world;
      const [x, y, last] = [camera.x(point), camera.y(point), globalThis.lastView];
      if (last?.top !== camera.top) globalThis.lastView = { top: camera.top, since: performance.now() };
      else if (performance.now() - last.since > 400 && ground.heightAt(camera, x, y) > -Infinity) return [x, y];
      return null;
    }, point);
    await mouse.move(...pixel);
  };

  await chapter('a jump leaves the ground, and comes down with no key held', async () => {
    await ada.sees('#zone', 'The Camp · safe');
    await keyboard.down('Space');
    await ada.until(() => globalThis.throng.client.own('movement.footing').position.y > 0.5);
    await ada.until(() => globalThis.throng.me.altitude > 0.5);
    await keyboard.up('Space');
    await ada.until(() => !globalThis.throng.me.mode && !globalThis.throng.client.own('movement.aloft'));
    assert.ok(Math.abs((await ada.place()).y) < 0.1);
  });

  await chapter('a click on the lake leads into it, and a dive shows the breath', async () => {
    await teleport(3, -0.5, -12);
    await pointAt({ x: 11, y: -0.3, z: -12 });
    await mouse.down();
    await mouse.up();
    await ada.stands();
    assert.equal(await ada.read(() => globalThis.throng.me.mode), 'swimming');
    assert.ok(Math.abs((await ada.place()).x - 11) < 0.5);
    await keyboard.down('x');
    await ada.sees('#breath', 'Breath');
    await keyboard.up('x');
    await keyboard.down('Space');
    await ada.page.locator('#breath .meter').waitFor({ state: 'hidden' });
    await keyboard.up('Space');
  });

  await chapter('the hermit gives his key to one who asks', async () => {
    await ada.click('The Hermit');
    await ada.press('I need the key to the yard.', '#dialog');
    await ada.sees('#dialog', 'Take the lift.');
    assert.equal(await ada.carries('gate_key'), 1);
  });

  await chapter('a click on the gate opens it', async () => {
    await teleport(-3, 8, 11);
    await ada.sees('#hint', 'Open The Yard Gate');
    await pointAt({ x: -0.8, y: 10, z: 11 });
    await mouse.down();
    await mouse.up();
    await ada.sees('#hint', 'Shut The Yard Gate');
    await keyboard.down('d');
    await ada.until(() => globalThis.throng.client.own('movement.footing').position.x > 2);
    await keyboard.up('d');
  });

  await chapter("caltrops land at the pointer, and the golem's hazard gives a warning", async () => {
    await pointAt({ x: 6, y: 8, z: 7 });
    await keyboard.press('6');
    const laid = await ada.until(() => globalThis.throng.world.hazards.find((it) => it.key === 'caltrops')?.pose);
    assert.ok(Math.hypot(laid.x - 6, laid.y - 8, laid.z - 7) < 0.5);
    await ada.click('The Golem');
    await keyboard.press('1');
    await ada.until(() => {
      const { world, tick } = globalThis.throng;
      return world.hazards.some((it) => it.threatens && tick < it.entity.get('hazard.timing').strikes);
    });
  });
});
