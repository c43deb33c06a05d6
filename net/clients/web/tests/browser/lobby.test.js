import assert from 'node:assert/strict';
import test from 'node:test';
import { scene } from './scene.js';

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
  await create('<>');
  await page.locator('#notices .warning').waitFor();
  await player.ready();
  await player.sees('#me', 'Ada');

  await create('Bodil');
  await player.sees('#me', 'Bodil');
  assert.equal(await player.read(() => globalThis.throng.client.own('identity.kind')), 'avatar.priest');
  await page.reload();
  await player.press('Continue as Bodil');
  await player.ready();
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
