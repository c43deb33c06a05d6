// Playing in another language.
import assert from 'node:assert/strict';
import test from 'node:test';
import { scene } from './scene.js';

test("a German browser plays in German, but for players' words, until English is chosen", async (t) => {
  const player = await (await scene(t)).open({ locale: 'de-AT' });
  const { page } = player;
  await player.sees('#classes', 'Krieger');
  // Both are texts of the page too.
  const [name, line] = ['Bags', 'Log out'];
  await player.enter({ way: 'Gast', name });
  await player.say(line);
  await player.sees('#chat-log', `${name}: ${line}`);
  assert.equal(await page.locator('#me .name').textContent(), name);

  await player.click('Der Älteste');
  await player.sees('#dialog', 'Die Wiese war einmal still.');
  await player.press('Quest annehmen');
  await player.sees('#tracker', 'Hund');
  await player.say('/invite Nobody');
  await player.sees('#notices', 'Niemand mit diesem Namen ist online');

  await page.keyboard.press('c');
  await page.locator('#characters').getByLabel('Sprache').selectOption('en');
  await player.sees('#tracker', 'Dog');
  assert.equal(await page.locator('html').getAttribute('lang'), 'en');
});
