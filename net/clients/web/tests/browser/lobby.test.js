import assert from 'node:assert/strict';
import test from 'node:test';
import { content, scene } from './scene.js';

const viewport = { width: 1000, height: 640 };

test('a full realm shows the place in the queue, and lets in when one leaves', async (t) => {
  const { open } = await scene(t, ['--set', 'balancer.capacity=1']);
  const [first, second] = [await (await open({ viewport })).enter(), await open({ viewport })];
  await second.knock();
  await second.sees('#waiting', 'You are next in the queue');
  await first.page.keyboard.press('c');
  await first.press('Log out', '#characters');
  await second.ready();
});

test('a player sees the channels, and switches to another', async (t) => {
  const { open } = await scene(t, ['--set', 'balancer.max_players_per_instance=2']);
  const players = [];
  for (const name of ['Ada', 'Bodil', 'Cyrus']) players.push(await (await open({ viewport })).enter({ name }));
  const [ada, , cyrus] = players;
  await cyrus.sees('#channel', 'Channel 2');
  await ada.press('Channel 1');
  await ada.sees('#channels', /Channel 1.*2 \/ 2.*Channel 2.*1 \/ 2/);
  // The realm refuses a switch within 5 s of entering, and an idle machine gets here sooner.
  await ada.until(() => globalThis.throng.client.stats.packets > 5.5 * globalThis.throng.tickHz);
  await ada.press('Switch', '#channels');
  await ada.sees('#channel', 'Channel 2');
  await cyrus.until(() => globalThis.throng.figures().some((figure) => figure.name === 'Ada'));
});

test('a guest makes, changes and deletes characters, and comes back after a reload', async (t) => {
  const player = await (await (await scene(t)).open()).enter({ name: 'Ada', kind: 'mage' });
  const { page } = player;
  const create = async (name) => {
    await page.keyboard.press('c');
    await player.press('New character', '#characters');
    await page.locator('#characters .card:has([value=priest])').click();
    await page.getByLabel("The new character's name").fill(name);
    await player.press('Create and play', '#characters');
  };
  for (const [name, why] of [
    ['<>', /letter/],
    ['ada', 'is taken'],
  ]) {
    await create(name);
    await player.sees('#notices .warning', why);
    assert.equal(await page.getByLabel("The new character's name").inputValue(), name);
    await page.locator('#characters .close').click();
  }
  await player.sees('#me', 'Ada');

  await create('Bodil');
  await player.sees('#me', 'Bodil');
  assert.equal(await player.read(() => globalThis.throng.client.own('identity.kind')), 'avatar.priest');
  await page.reload();
  await player.ready();
  await player.sees('#me', 'Bodil');
  await page.keyboard.press('c');
  await player.press('Play', '#characters');
  await player.sees('#me', 'Ada');
  await player.ready();

  await page.keyboard.press('c');
  await player.press('Delete', '#characters');
  await player.press('Delete for ever', '#characters');
  await page.locator('#characters').getByText('Bodil').waitFor({ state: 'detached' });
});

test('a refused login and a login elsewhere each say why', async (t) => {
  const { open } = await scene(t);
  const [here, there] = [await open({ viewport }), await open({ viewport })];
  await here.enter({ way: 'Register', name: 'Ada', password: 'horse staple' });
  await there.knock({ way: 'Register', name: 'ADA', password: 'horse staple' });
  await there.sees('#problem', 'That name is taken');
  await there.knock({ way: 'Log in', name: 'Ada', password: 'wrong staple' });
  await there.sees('#problem', 'That login is not right');
  await there.enter({ way: 'Log in', name: 'Ada', password: 'horse staple' });
  await here.sees('#problem', 'You have logged in elsewhere');
});

test('a thirteenth guest loses nobody, and a guest is forgotten only on request', async (t) => {
  const player = await (await scene(t)).open({ viewport });
  const leave = async () => {
    await player.page.keyboard.press('c');
    await player.press('Log out', '#characters');
  };
  for (let number = 1; number <= 13; number++) {
    await player.enter({ name: `Guest${String.fromCharCode(96 + number)}` });
    await leave();
  }
  await player.press('Forget Guestb');
  await player.press('Lose Guestb for ever');
  assert.equal(await player.page.getByRole('button', { name: 'Continue as' }).count(), 12);
  await player.press('Continue as Guesta');
  await player.sees('#me', 'Guesta');
});

test('a reload keeps a registered player, their avatar and their slot in a full realm', async (t) => {
  const { realm, open } = await scene(t, ['--set', 'balancer.capacity=1']);
  const ada = await (await open({ viewport })).enter({ way: 'Register', name: 'Ada', password: 'horse staple' });
  const next = await open({ viewport });
  await next.knock({ name: 'Bodil' });
  await next.sees('#waiting', 'You are next in the queue');
  const avatar = () => ada.read(() => globalThis.throng.client.stay.avatar.toString());
  const before = await avatar();
  for (let reloads = 0; reloads < 2; reloads++) {
    await ada.page.reload();
    await ada.ready();
    assert.equal(await avatar(), before);
  }
  assert.equal((await realm.order('find', { name: 'Bodil' })).queued, 1);
  assert.doesNotMatch(await ada.read(() => JSON.stringify([sessionStorage, localStorage])), /horse/);

  await ada.page.keyboard.press('c');
  await ada.press('Log out', '#characters');
  await next.ready();
  await ada.page.reload();
  await ada.page.locator('#login').waitFor();
});

test('the plaza and the meadow lead to one another, and a returning player gets the map that they choose', async (t) => {
  const player = await (
    await (await scene(t, content('avatar.adventurer.speed=15'))).open()
  ).enter({ name: 'Ada', map: 'plaza' });
  for (const [x, z, map] of [
    [0, -27, 'The Meadow'],
    [-10, -7, 'The Plaza'],
  ]) {
    await player.travel(x, z);
    await player.sees('#hint', `Enter ${map}`);
    await player.page.keyboard.press('f');
    await player.sees('#map-name', map);
    await player.ready();
  }
  for (const [map, name] of [
    ['meadow', 'The Meadow'],
    ['', 'The Meadow'],
    ['plaza', 'The Plaza'],
  ]) {
    await player.page.keyboard.press('c');
    await player.press('Log out', '#characters');
    await player.page.locator('#map').selectOption(map);
    await player.press('Continue as Ada');
    await player.ready();
    await player.sees('#map-name', name);
  }
});
