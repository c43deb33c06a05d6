import assert from 'node:assert/strict';
import test from 'node:test';
import { chapters, content, scene } from './scene.js';

const HOSTILE = `<img src=x onerror="globalThis.harmed=1"><b>bold</b> &lt; '</bdi><script>globalThis.harmed=1</script>`;

test('two players meet', async (t) => {
  const { open } = await scene(
    t,
    content('item.healing_potion.price=1', 'mob.dog.health=1', `mob.elder.name=${JSON.stringify('<i>Elder</i>')}`),
  );
  const [ada, bo, chapter] = [await open(), await open(), chapters(t)];
  await Promise.all([ada.enter({ name: 'Ada', kind: 'mage' }), bo.enter({ name: 'Bodil', kind: 'priest' })]);

  await chapter('markup in chat and in a name stays text', async () => {
    await ada.say(HOSTILE);
    await bo.sees('#chat-log .words', 'onerror');
    assert.equal(await bo.page.locator('#chat-log .words').last().textContent(), HOSTILE);
    await bo.click('<i>Elder</i>');
    await bo.sees('#dialog h2', '<i>Elder</i>');
    await bo.sees('#target .name', '<i>Elder</i>');
    assert.equal(await bo.page.locator('#game img, #game script, #chat-log b, h2 i, .name i').count(), 0);
    assert.equal(await bo.read(() => globalThis.harmed), undefined);
    await bo.page.keyboard.press('Escape');
  });

  await chapter('typing in the chat neither walks nor casts', async () => {
    const before = await ada.place();
    await ada.page.keyboard.press('Enter');
    await ada.page.keyboard.type('/world wasd 1 b', { delay: 60 });
    await ada.page.keyboard.press('Enter');
    await bo.sees('#chat-log', '[World] Ada: wasd 1 b');
    assert.deepEqual([await ada.place(), await ada.page.locator('#bags').isHidden()], [before, true]);
  });

  await chapter('they whisper, and a refusal is shown', async () => {
    await ada.say('/w Bodil over here');
    await bo.sees('#chat-log', 'From Ada: over here');
    await bo.say('/r coming');
    await ada.sees('#chat-log', 'From Bodil: coming');
    await bo.say('/w Nobody hello');
    await bo.page.locator('#notices .warning').waitFor();
  });

  await chapter('they form a party', async () => {
    await ada.travel(4, 4);
    await ada.click('Bodil');
    await ada.press('Invite', '#target');
    await bo.sees('#prompts', 'Ada invites you to a party');
    await bo.press('Accept', '#prompts');
    await bo.sees('#party', /Ada.*Leader.*220/);
    await ada.sees('#party', 'Bodil');
    await bo.say('/p ready');
    await ada.sees('#chat-log', '[Party] Bodil: ready');
  });

  await chapter('they trade a potion for gold', async () => {
    await ada.earn();
    await bo.earn();
    await bo.click('The Merchant');
    await bo.press('Buy Healing Potion', '#dialog');
    await bo.carries('healing_potion');
    for (const key of ['Escape', 'Escape']) await bo.page.keyboard.press(key);

    await bo.say('/trade Ada');
    await ada.press('Accept', '#prompts');
    await bo.sees('#trade', 'Trade with Ada');
    const [hers, his] = [await ada.gold(), await bo.gold()];
    await bo.press('Healing Potion', '#carried');
    await bo.press('Offer one', '#bags');
    await ada.sees('#their-offer', 'Healing Potion');
    await ada.page.locator('#trade-gold').fill('1');
    await ada.page.keyboard.press('Enter');
    await bo.sees('#their-offer .coins', '1');
    await bo.press('Accept trade', '#trade');
    await ada.sees('#their-offer .state', /^Accepted/);
    await ada.press('Accept trade', '#trade');
    await ada.carries('healing_potion');
    await bo.until(() => globalThis.throng.bags.count('healing_potion') === 0);
    await Promise.all([ada.sees('#gold', String(hers - 1)), bo.sees('#gold', String(his + 1))]);
    await bo.page.locator('#trade').waitFor({ state: 'hidden' });
  });

  await chapter('one leaves the party', async () => {
    await bo.press('Leave party', '#party');
    await ada.page.locator('#party .member').waitFor({ state: 'detached' });
  });
});
