// What the page shows is what the server holds.
import assert from 'node:assert/strict';
import test from 'node:test';
import { chapters, content, scene } from './scene.js';

test('after a login far from the camp, everyone is known for what they are', async (t) => {
  const { open } = await scene(t, content('map.meadow.entry=[-45, 0, 40]', 'avatar.adventurer.speed=15'));
  const player = await (await open()).enter();
  // Whether the avatar's own entity comes before the others is up to chance.
  for (let logins = 0; logins < 5; logins++) {
    await player.page.reload();
    await player.ready();
    await player.until(() => globalThis.throng.figures().some((it) => it.key === 'elder'));
    const seen = await player.read(() => globalThis.throng.figures().map((it) => `${it.key} ${it.relation}`));
    const kinds = new Set(seen.filter((it) => /^(elder|dog|boar|spider) /.test(it)));
    assert.deepEqual([...kinds].sort(), ['boar neutral', 'dog enemy', 'elder friend', 'spider enemy']);
  }
  await player.travel(-8, 8);
  await player.click('The Elder');
  await player.sees('#dialog', 'Accept quest');
});

test("a warrior's bags, sheet, potions, quests and death", async (t) => {
  const deadly = content('spell.bite.damage.min=900', 'spell.bite.damage.max=900');
  const { realm, open } = await scene(t, [
    ...deadly,
    ...content('item.healing_potion.usable.effects=[{buff="blessed"}]'),
  ]);
  const [player, chapter] = [await (await open()).enter({ name: 'Ada', kind: 'warrior' }), chapters(t)];
  const { page } = player;

  await chapter('each item that does not stack takes a slot', async () => {
    const held = { oak_staff: 12, leather_vest: 1, fang: 3, healing_potion: 2, mana_potion: 1 };
    for (const [item, count] of Object.entries(held)) await realm.grant('Ada', `item.${item}`, count);
    await page.keyboard.press('b');
    await player.sees('#bags', '16 of 16');
    assert.equal(await page.locator('#carried').getByRole('button', { name: 'Oak Staff' }).count(), 12);
  });

  await chapter('the sheet follows the gear', async () => {
    await page.keyboard.press('p');
    const armour = async () =>
      Number(await page.locator('#sheet tr', { hasText: 'Armour' }).locator('td').textContent());
    const before = await armour();
    await player.press('Leather Vest', '#carried');
    await player.press('Equip', '#bags');
    await player.sees('#sheet', `Armour${before + 10}`);
  });

  await chapter('a potion that would do nothing is kept, and one that is drunk shows its cooldown', async () => {
    await player.press('Mana Potion', '#carried');
    await player.press('Use', '#bags .details');
    await player.sees('#notices', 'That would do nothing for you now');
    await player.press('Healing Potion', '#carried');
    await player.press('Use', '#bags .details');
    await player.sees('#carried .timer', /\d/);
    assert.equal(await player.carries('mana_potion'), 1);
    for (const key of 'bp') await page.keyboard.press(key);
  });

  await chapter('a quest is abandoned only after a question', async () => {
    await player.click('The Elder');
    await player.press('Accept quest', '#dialog');
    await page.keyboard.press('l');
    await player.press('Abandon', '#quests');
    await player.press('Keep', '#quests');
    await player.sees('#quests', 'Wild dogs');
    await player.press('Abandon', '#quests');
    await player.press('Abandon, and lose its progress', '#quests');
    await player.until(() => globalThis.throng.quests.active.size === 0);
  });

  await chapter('a death drops the target', async () => {
    await player.aim('Dog');
    const died = page.locator('#death').waitFor();
    await page.keyboard.press('1');
    await died;
    await page.locator('#death').waitFor({ state: 'hidden' });
    assert.equal(await player.read(() => globalThis.throng.target?.name), undefined);
  });
});
