// Counts the 3D view's draw calls and triangles among real bots in the festival. Counts do not depend on the GPU.
// node tools/crowd.js [--bots 2000] [--model FILE.glb] [--screenshot FILE]
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { drawn, launchDeep } from '../tests/browser/deep.js';
import { Player } from '../tests/browser/player.js';
import { ROOT, serve, throng } from '../tests/browser/realm.js';

const text = { type: 'string' };
const { values } = parseArgs({ options: { bots: { ...text, default: '2000' }, model: text, screenshot: text } });
const looks = ['adventurer', 'warrior', 'mage', 'priest', 'rogue'].flatMap((name) =>
  values.model ? ['--set-content', `avatar.${name}.look.model=${resolve(values.model)}`] : [],
);

const [realm, browser] = [await serve(['--assets', resolve(ROOT, 'assets'), ...looks]), await launchDeep()];
const player = await Player.open(browser, `${realm.url}/?view=flat`, { frameMs: 300 });
await player.enter({ map: 'plaza' });
await player.travel(0, 28);
const crowd = throng([
  'bots',
  '--server',
  realm.url,
  '--count',
  values.bots,
  '--script',
  'festival',
  '--seconds',
  '300',
]);
try {
  await player.until((count) => globalThis.throng.client.stay.replica.entities.size > count, Number(values.bots));
  await player.page.keyboard.press('g');
  await drawn(player);
  if (values.model) await player.until(() => globalThis.throng.world.scene.crowd.hasModel(globalThis.throng.me));
  for (const [zoom, steps] of Object.entries({ default: 0, furthest: 9 })) {
    await player.read((steps) => globalThis.throng.world.camera.zoom(steps), steps);
    await drawn(player);
    const counts = await player.read(() => {
      const { world, workMs } = globalThis.throng;
      const [detailed, coarse] = world.scene.crowd.counts;
      return { detailed, coarse, ...world.scene.cost, script_ms: Math.round(workMs) };
    });
    console.log(JSON.stringify({ zoom, ...counts }));
    if (values.screenshot && steps === 0) await player.page.screenshot({ path: values.screenshot });
  }
} finally {
  await Promise.all([browser.close(), crowd.stop()]);
  await realm.stop();
}
