import assert from 'node:assert/strict';
import test from 'node:test';
import { throng } from './realm.js';
import { chapters, content, scene } from './scene.js';

/** The share of the canvas's pixels round the avatar that are mostly green. */
function greenness() {
  const canvas = document.querySelector('#world');
  const { data } = canvas.getContext('2d').getImageData(canvas.width / 2 - 100, canvas.height / 2 + 20, 200, 40);
  return data.filter((green, at) => at % 4 === 1 && green > data[at - 1] + 15).length / (data.length / 4);
}

test('a newcomer plays the stock game', async (t) => {
  // A busy machine may need more than the stock 10 s to reach a corpse.
  const { realm, open } = await scene(t, content('mob.dog.corpse=90'));
  const [player, chapter] = [await open(), chapters(t)];
  const { page } = player;

  await chapter('registers, and chooses a class', async () => {
    await player.enter({ way: 'Register', name: 'Ada', password: 'horse staple', kind: 'mage' });
    assert.equal(await player.read(() => globalThis.throng.client.own('identity.kind')), 'avatar.mage');
    await player.sees('#me', 'Ada');
    await player.sees('#me .mana', /\d+ \/ \d+/);
    await player.sees('#ping', /\d+ ms/);
    await player.sees('#bandwidth', /\d kB\/s/);
    await page.getByRole('button', { name: 'Frostbolt' }).hover();
    await player.sees('#tooltip', '10 mana');
  });

  await chapter('sees a native bot walk in the same world', async () => {
    const bot = throng(['bots', '--server', realm.url, '--count', '1', '--script', 'roam', '--seconds', '300']);
    try {
      await player.until(() =>
        globalThis.throng.world.shown.some((it) => it.relation === 'friend' && it.family === 'avatar' && it.walked > 1),
      );
    } finally {
      await bot.stop('SIGKILL');
    }
  });

  await chapter('walks by keys and by a click, and is never corrected', async () => {
    await player.read(() => {
      const { prediction } = globalThis.throng.client.stay;
      globalThis.worst = 0;
      globalThis.watch = setInterval(() => (globalThis.worst = Math.max(globalThis.worst, prediction.correction)), 5);
    });
    const start = await player.place();
    await page.keyboard.down('d');
    await player.until((x) => globalThis.throng.client.own('movement.footing').position.x > x + 2, start.x);
    await page.keyboard.up('d');
    await player.stands();
    assert.equal((await player.place()).z, start.z);

    const goal = await player.read(() => {
      const { world } = globalThis.throng;
      const x = [500, 440, 560].find((x) => !world.figureAt(x, 300));
      return { x, point: world.pointAt(x, 300) };
    });
    await page.mouse.click(goal.x, 300);
    await player.stands();
    const end = await player.place();
    assert.ok(Math.hypot(end.x - goal.point.x, end.z - goal.point.z) < 0.3);
    assert.equal(await player.read(() => (clearInterval(globalThis.watch), globalThis.worst)), 0);
  });

  await chapter('takes a quest from the elder, who is marked', async () => {
    await player.until(() => globalThis.throng.quests.markerOf('elder')?.sign === '!');
    await player.click('The Elder');
    await player.press('Accept quest', '#dialog');
    await player.sees('#tracker', 'Dogs killed 0/3');
    await page.keyboard.press('Escape');
    await page.keyboard.press('l');
    await player.sees('#quests', 'Wild dogs circle the camp');
    await page.keyboard.press('l');
  });

  await chapter('kills the dog, and loots it', async () => {
    await player.travel(0, 4);
    await player.aim('Dog');
    await player.sees('#target', /Dog.*\/ 60/);
    // What is brief is waited for from before it begins.
    const shown = [
      page.locator('#cast .meter'),
      page.locator('#actions .cooling').first(),
      page.locator('#target .buff.harmful'),
    ].map((part) => part.waitFor());
    await page.keyboard.press('1');
    await Promise.all(shown);
    await player.loot(await player.kill());
    await player.sees('#chat-log', 'You receive Fang');
    await player.sees('#tracker', /Dogs killed [12]\/3/);
  });

  await chapter('finishes the quest, and is rewarded', async () => {
    while (!(await page.locator('#tracker .ready').count())) {
      await player.aim('Dog');
      await player.kill();
    }
    await player.travel(-3, 1);
    assert.equal(await player.read(() => globalThis.throng.quests.markerOf('elder').sign), '?');
    await player.click('The Elder');
    await player.press('Complete quest', '#dialog');
    assert.equal(await player.carries('healing_potion'), 2);
    await player.sees('#dialog', 'Sunleaf picked');
    await player.sees('#me .level', '2');
    await page.keyboard.press('Escape');
  });

  await chapter('sells and buys at the merchant, and is told when gold is short', async () => {
    await player.click('The Merchant');
    await player.press('Buy Iron Sword', '#dialog');
    await player.sees('#notices', /gold/i);
    const before = await player.gold();
    await player.press('Fang', '#carried');
    await player.press('Sell one', '#bags');
    await player.sees('#gold', String(before + 1));
    await player.press('Buy Mana Potion', '#dialog');
    await player.carries('mana_potion');
    await player.sees('#gold', String(before + 1 - 12));
  });

  await chapter('logs out, and logs in to all of it', async () => {
    const gold = await player.gold();
    await page.keyboard.press('c');
    await player.press('Log out', '#characters');
    await player.enter({ way: 'Log in', name: 'Ada', password: 'horse staple' });
    assert.deepEqual([await player.carries('healing_potion'), await player.gold()], [2, gold]);
  });
});

test('the house shows the storey that the player is on', async (t) => {
  const calm = content('map.meadow.entry=[30, 0, 0]', 'mob.bandit.faction=people', 'avatar.warrior.speed=12');
  const player = await (await (await scene(t, calm)).open()).enter({ kind: 'warrior' });
  await player.until(() => globalThis.throng.world.ground.settled);
  assert.ok((await player.read(greenness)) > 0.3);
  await player.travel(46, -3);
  await player.sees('#storey', 'Storey 1 of 2 · height 0 m');
  const chestShown = () => globalThis.throng.world.shown.some((figure) => figure.key === 'chest');
  assert.equal(await player.read(chestShown), false);

  await player.read(() => globalThis.throng.walker.goTo({ x: 48, y: 4, z: -3 }));
  await player.stands();
  await player.sees('#storey', 'Storey 2 of 2 · height 4 m');
  await player.until(chestShown);
  await player.until(() => globalThis.throng.world.ground.heightAt(globalThis.throng.world.camera, 640, 360) === 4);
  await player.sees('#hint', "Search Bandits' Chest");
  await player.page.keyboard.press('f');
  await player.until(() => globalThis.throng.gold >= 20n);
});

test('a player wears a sword, takes a portal, dies and rises', async (t) => {
  const settings = [
    'portal.crypt_gate.at=[6, 0, 0]',
    'item.iron_sword.price=1',
    'mob.dog.health=1',
    'spawn.crypt_guards.at=[0, 0, 3]',
  ];
  const deadly = content(...settings, 'spell.stab.damage.min=900', 'spell.stab.damage.max=900');
  const player = await (await (await scene(t, deadly)).open()).enter({ kind: 'mage' });
  await player.earn();
  await player.click('The Merchant');
  await player.press('Buy Iron Sword', '#dialog');
  await player.press('Iron Sword', '#carried');
  await player.press('Equip', '#bags');
  await player.press('Iron Sword', '#worn');
  await player.sees('#bags .details', 'Take off');
  for (const key of ['Escape', 'Escape']) await player.page.keyboard.press(key);

  await player.travel(4, 0);
  await player.sees('#hint', 'Enter The Crypt');
  // A portal refuses one who has just fought.
  const died = player.page.locator('#death').waitFor();
  for (
    let tries = 0;
    tries < 200 && (await player.read(() => globalThis.throng.client.stay.scene.map)) === 'meadow';
    tries++
  ) {
    await player.page.keyboard.press('f', { delay: 300 });
  }
  await died;
  await player.sees('#map-name', 'The Crypt');
  await player.page.locator('#death').waitFor({ state: 'hidden' });
});

test("a studio's game with no stock field but movement, and no content, can be walked in", async (t) => {
  const { open } = await scene(t, [], { expected: /404/ });
  const player = await open({
    async prepare(page) {
      await page.route('**/content', (route) => route.fulfill({ status: 404 }));
      await page.route('**/schema.js', async (route) => {
        const source = await (await route.fetch()).text();
        const body = source.replace('name: reader.text()', "name: reader.text().replace(/^(?!move)/, 'studio_')");
        assert.notEqual(body, source);
        await route.fulfill({ body, contentType: 'text/javascript' });
      });
    },
  });
  await player.enter();
  await player.until(() => globalThis.throng.world.shown.length > 1);
  for (const key of ['Tab', '1', 'f', 'b', 'l', 'Enter', 'c', 'c']) await player.page.keyboard.press(key);
  await player.travel(5, 5);
  const { x, z } = await player.place();
  assert.ok(Math.hypot(x - 5, z - 5) < 1);
  for (const absent of ['#actions', '#chat-form', '#bags', '#quests'])
    assert.ok(await player.page.locator(absent).isHidden());
});
