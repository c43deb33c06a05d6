// The page on small screens. With SCREENSHOTS=DIR it keeps pictures of each.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import test from 'node:test';
import { scene } from './scene.js';

const SIZES = [
  [390, 720],
  [720, 340],
  [800, 600],
  [1000, 640],
  [1280, 720],
];

/** The parts of the page that lie over one another, or outside the screen, and the controls that cannot be pressed. */
function faults() {
  const all = (selector) => [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility());
  const name = (it) => it.id || it.ariaLabel || it.textContent;
  const parts = all('#me, #target, #party, #side, #prompts, #chat-form, #actions, #menu, .window')
    .map((it) => [name(it), it.getBoundingClientRect()])
    .filter(([, box]) => box.width > 0 && box.height > 0);
  const found = parts.flatMap(([id, a], index) => [
    ...(a.left < 0 || a.top < 0 || a.right > innerWidth + 1 || a.bottom > innerHeight + 1 ? [`${id} is clipped`] : []),
    ...parts
      .slice(index + 1)
      .filter(([, b]) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1)
      .filter(([, b]) => Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1)
      .map(([other]) => `${id} overlaps ${other}`),
  ]);
  for (const control of all('#game :is(button, input, select)')) {
    // A window may scroll, and the page may not.
    control.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    const { left, top, width, height } = control.getBoundingClientRect();
    const hit = document.elementFromPoint(left + width / 2, top + height / 2);
    if (!control.contains(hit)) found.push(`${name(control)} is covered`);
  }
  const scrolled = [document.documentElement, document.body, ...all('#game')].some(
    (it) => it.scrollTop || it.scrollLeft,
  );
  return scrolled ? [...found, 'the page has scrolled'] : found;
}

test('no control covers another, and no window is clipped', async (t) => {
  const { realm, open } = await scene(t);
  const [ada, bo] = [await open(), await open({ frameMs: 300 })];
  await Promise.all([ada.enter({ name: 'Ada', kind: 'mage' }), bo.enter({ name: 'Bodil' })]);
  const found = [];
  const look = async (state) => {
    for (const [width, height] of SIZES) {
      await ada.page.setViewportSize({ width, height });
      const folder = process.env.SCREENSHOTS;
      if (folder) await ada.screenshot(join(folder, `${state}-${width}.png`));
      found.push(...(await ada.read(faults)).map((fault) => `${state} at ${width}x${height}: ${fault}`));
    }
  };

  await realm.grant('Ada', 'item.oak_staff', 12);
  await ada.click('The Elder');
  await ada.press('Accept quest', '#dialog');
  await ada.click('The Merchant');
  await ada.sees('#dialog', 'Iron Sword');
  await look('vendor');
  await bo.say('/invite Ada');
  await ada.press('Accept', '#prompts');
  await ada.sees('#party', 'Bodil');
  for (const key of ['Escape', 'Escape']) await ada.page.keyboard.press(key);
  await ada.page.locator('#party .meter').click();
  await ada.sees('#target', 'Bodil');
  await bo.say('/trade Ada');
  await ada.sees('#prompts', 'Bodil');
  await look('world');
  await ada.press('Accept', '#prompts');
  await ada.sees('#trade', 'Trade with Bodil');
  await look('trade');
  for (const key of ['Escape', 'Escape']) await ada.page.keyboard.press(key);
  for (const key of 'lpmch') {
    await ada.page.keyboard.press(key);
    await look(key);
  }
  assert.deepEqual(found, []);
});
