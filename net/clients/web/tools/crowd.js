// Counts the 3D view's draw calls and triangles in a crowd of five classes on the plaza. Counts do not depend on the GPU.
// node tools/crowd.js [--count 2000] [--model FILE.glb] [--screenshot FILE]
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { drawn, launchDeep } from '../tests/browser/deep.js';
import { Player } from '../tests/browser/player.js';
import { ROOT, serve } from '../tests/browser/realm.js';

const text = { type: 'string' };
const { values } = parseArgs({ options: { count: { ...text, default: '2000' }, model: text, screenshot: text } });
const each = Math.ceil(Number(values.count) / 5);

const folder = mkdtempSync(join(tmpdir(), 'throng-crowd-'));
cpSync(join(ROOT, 'assets'), folder, { recursive: true });
const look = values.model ? `, look.model = ${JSON.stringify(resolve(values.model))}` : '';
const sorts = ['adventurer', 'warrior', 'mage', 'priest', 'rogue'].map(
  (icon) => `mob.a_${icon} = { extends = "merchant", name = "${icon}", icon = "${icon}"${look} }
    spawn.a_${icon} = { map = "plaza", mob = "a_${icon}", at = [0, 0, -3], radius = 26, count = ${each} }`,
);
writeFileSync(join(folder, 'content', 'crowd.toml'), sorts.join('\n'));
const entry = ['entry=0,0,27', 'entry_radius=0'].flatMap((field) => ['--set-content', `map.plaza.${field}`]);

const [realm, browser] = [await serve(['--assets', folder, ...entry]), await launchDeep()];
try {
  const player = await Player.open(browser, `${realm.url}/?view=flat`, {
    frameMs: 500,
    viewport: { width: 960, height: 540 },
  });
  await player.enter({ map: 'plaza' });
  await player.until((count) => globalThis.throng.client.stay.replica.entities.size > count, 5 * each);
  await player.page.keyboard.press('g');
  await drawn(player);
  if (values.model)
    await player.until(() =>
      globalThis.throng.figures().some((it) => globalThis.throng.world.scene.crowd.hasModel(it)),
    );
  await drawn(player);
  const counts = await player.read(() => {
    const { world, workMs } = globalThis.throng;
    const [detailed, coarse] = world.scene.crowd.counts;
    return { detailed, coarse, ...world.scene.cost, script_ms: Math.round(workMs) };
  });
  console.log(JSON.stringify(counts));
  if (values.screenshot) await player.page.screenshot({ path: values.screenshot });
} finally {
  await browser.close();
  await realm.stop();
  rmSync(folder, { recursive: true });
}
