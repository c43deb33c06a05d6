// What a player answers, says or offers goes to the one who was meant.
import assert from 'node:assert/strict';
import test from 'node:test';
import { chapters, content, scene } from './scene.js';

test('three players ask one another at once', async (t) => {
  const { realm, open } = await scene(t, [
    '--set',
    'balancer.max_players_per_instance=2',
    ...content('mob.dog.faction=people'),
  ]);
  const [players, chapter] = [[], chapters(t)];
  for (const name of ['Ada', 'Bodil', 'Cyrus']) players.push(await (await open({ frameMs: 150 })).enter({ name }));
  const [ada, bo, cy] = players;
  const input = ada.page.locator('#chat-input');
  const answer = (name, choice) => ada.page.locator('#prompts > *', { hasText: name }).getByText(choice).click();

  await chapter('declining one request leaves the trade with another', async () => {
    for (const asker of [bo, cy]) await asker.say('/trade ada');
    await cy.sees('#chat-log', 'You ask Ada to trade.');
    await ada.sees('#prompts', 'Cyrus');
    await answer('Bodil', 'Accept');
    await ada.sees('#trade', 'Trade with Bodil');
    await answer('Cyrus', 'Decline');
    await cy.sees('#chat-log', 'Ada has declined');
    assert.ok(await ada.page.locator('#trade').isVisible());
  });

  await chapter('half of a sum is not offered', async () => {
    await realm.grant('Ada', 'gold', 500);
    await realm.grant('Bodil', 'item.oak_staff', 1);
    await realm.grant('Ada', 'item.iron_sword', 16);
    await ada.page.locator('#trade-gold').pressSequentially('12');
    await bo.press('Oak Staff', '#carried');
    await bo.press(/^Offer/, '#bags');
    await ada.sees('#their-offer', 'Oak Staff');
    await ada.page.locator('#trade h2').click();
    await ada.page.getByRole('button', { name: 'Offer the gold first', disabled: true }).waitFor();
    assert.equal(await bo.page.textContent('#their-offer .coins'), '0');
    await ada.page.locator('#trade-gold').press('End');
    await ada.page.keyboard.type('0\n');
    await bo.sees('#their-offer .coins', '120');
  });

  await chapter('each is told whose bags are full', async () => {
    for (const trader of [bo, ada]) await trader.press('Accept trade', '#trade');
    await ada.sees('#chat-log', 'is off: your bags are full');
    await bo.sees('#chat-log', "is off: Ada's bags are full");
  });

  await chapter('a request that is withdrawn leaves the screen', async () => {
    await cy.say('/trade Ada');
    await ada.sees('#prompts', 'Cyrus');
    await cy.say('/trade Bodil');
    await ada.page.locator('#prompts > *').waitFor({ state: 'detached' });
  });

  await chapter('a reply goes to the one who had whispered when it was begun', async () => {
    await bo.say('/w Ada the password?');
    await ada.sees('#chat-log', 'From Bodil');
    await ada.page.keyboard.press('Enter');
    await ada.page.keyboard.type('/r sword');
    await cy.say('/w Ada hello');
    await ada.sees('#chat-log', 'From Cyrus');
    await ada.page.keyboard.type('fish\n');
    await bo.sees('#chat-log', 'From Ada: swordfish');
  });

  await chapter('a channel that is typed is for that line alone', async () => {
    await ada.say('/world selling swords');
    await ada.say('between us');
    await bo.sees('#chat-log', 'Ada: between us');
    await ada.say('/w Cyrus done');
    await cy.sees('#chat-log', /selling swords.*From Ada: done/s);
    assert.doesNotMatch(await cy.page.textContent('#chat-log'), /between us|swordfish/);
  });

  await chapter('a refused line comes back, and a command is answered', async () => {
    await ada.say('/w Nobody a long story');
    await ada.until(() => document.querySelector('#chat-input').value === '/w Nobody a long story');
    await ada.say('/ignore cyrus');
    await ada.sees('#chat-log', 'You now ignore Cyrus.');
    assert.equal(await input.inputValue(), '');
    await bo.say('/invite cyrus');
    await bo.sees('#chat-log', 'You invite Cyrus to a party.');
  });

  await chapter("a party shows a member's channel, and the list of channels follows", async () => {
    await cy.press('Accept', '#prompts');
    await bo.sees('#party', /Cyrus.*Channel 2/);
    await cy.press('Channel 2', '#place');
    await cy.sees('#channels', /Channel 1.*2 \/ 2/);
    await realm.order('kick', { name: 'Ada' });
    await cy.sees('#channels', /Channel 1.*1 \/ 2.*Channel 2/);
  });
});
