// Two players use the economy and the social window. With SCREENSHOTS=DIR it keeps a picture of each part.
import assert from 'node:assert/strict';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import test from 'node:test';
import { ROOT } from './realm.js';
import { chapters, content, scene } from './scene.js';

const MARKUP = '<img src=x onerror=alert(1)>';
/** One mob does everything, so that nobody has to walk. */
const CONTENT = content(
  'mob.merchant.services=["bank","mail","auction","guild","repair","bench"]',
  'mob.merchant.sells=["healing_potion"]',
  'mob.merchant.stock=[{item="healing_potion",count=1,restock=600}]',
);
const MORE = `
affix.tested = { name = "of Trials", add = { health = 40 }, least = 100 }
recipe.tested = { name = "A pick", takes = { fang = 2 }, gives = { tested = 1 }, station = "bench" }
dungeon.duo = { name = "Duo", map = "crypt", roles = { damage = 2 } }
leaderboard.tested = { name = "Trials" }

[item.tested]
name = "Pick"
icon = "axe"
slot = "hand"
durability = 50
binds = "equip"
affixes = { from = ["tested"] }
upgrades = [{ gold = 5, percent = 50 }]
`;

test('two players deal with each other', async (t) => {
  const assets = mkdtempSync(join(tmpdir(), 'throng-economy-'));
  t.after(() => rmSync(assets, { recursive: true, force: true }));
  for (const part of ['content', 'maps', 'scripts'])
    cpSync(join(ROOT, 'assets', part), join(assets, part), { recursive: true });
  writeFileSync(join(assets, 'content/more.toml'), MORE);
  const { realm, open } = await scene(t, ['--assets', assets, ...CONTENT]);
  const [ada, bo, chapter] = [await open({ frameMs: 150 }), await open({ frameMs: 150 }), chapters(t)];
  await Promise.all([ada.enter({ name: 'Ada', kind: 'mage' }), bo.enter({ name: 'Bodil' })]);
  await Promise.all([
    realm.grant('Ada', 'gold', 500),
    realm.grant('Ada', 'item.fang', 12),
    realm.grant('Bodil', 'gold', 100),
    realm.grant('Bodil', 'score.tested', 7),
    ...[ada, bo].map((player) => player.click('The Merchant')),
  ]);
  const picture = (player, name) =>
    process.env.SCREENSHOTS && player.screenshot(join(process.env.SCREENSHOTS, `${name}.png`));
  const tab = (player, name) => player.press(name, '.tab-bar:visible');
  const type = (player, label, text) => player.page.getByRole('textbox', { name: label, exact: true }).fill(text);
  const holds = (player, gold) => player.until((gold) => globalThis.throng.gold === BigInt(gold), gold);
  const choose = async (player, item, use) => {
    await player.press(item, '#carried');
    await player.press(use, '#bags .details');
  };
  /** Presses a button that asks first, and takes no answer at once. */
  const insist = async (player, name) => {
    await player.press(name, '#windows');
    await player.page.locator('#windows button.bad').click({ delay: 400 });
  };

  await chapter('a ware runs out, and a sale is undone', async () => {
    await ada.sees('#dialog', '1 left');
    await ada.press('Buy Healing Potion', '#dialog');
    await ada.sees('#dialog', 'Sold out');
    await choose(ada, 'Healing Potion', 'Sell one');
    await ada.press('Buy back Healing Potion', '#dialog');
    await ada.carries('healing_potion');
    await picture(ada, 'vendor');
  });

  await chapter('a stack is split and dragged', async () => {
    await choose(ada, 'Fang', 'Split');
    await ada.sees('#bags', '3 of 16');
    const slots = ada.page.locator('#carried > *');
    await ada.drag(slots.nth(2), slots.nth(9));
    await ada.sees('#carried > :nth-child(10)', '6');
  });

  await chapter('a unique piece is made, upgraded and bound', async () => {
    await ada.press('Craft', '#dialog');
    await ada.page.locator('#services .ware', { hasText: 'A pick' }).getByText('Make', { exact: true }).click();
    await choose(ada, 'Pick of Trials', 'Upgrade');
    await ada.sees('#bags .details', /Pick of Trials \+1.*Binds when equipped.*\+60 health.*Durability 50 \/ 50/);
    await picture(ada, 'crafting');
    await ada.press('Equip', '#bags');
    await ada.press('Pick of Trials', '#worn');
    await ada.sees('#bags .details', 'Bound to you');
  });

  await chapter('the bank keeps things', async () => {
    await tab(ada, /^Bank/);
    await choose(ada, 'Fang', 'Deposit all');
    await ada.press('Fang', '#services');
    await picture(ada, 'bank');
    await ada.press('Withdraw all', '#services');
    await ada.carries('fang', 10);
  });

  await chapter('a letter is paid for on delivery, and its text stays text', async () => {
    await tab(ada, 'Mail');
    await ada.press('Write', '#services');
    await choose(ada, 'Healing Potion', 'Attach one');
    await type(ada, 'To', 'Bodil');
    await type(ada, 'Message', MARKUP);
    await type(ada, 'Price on delivery', '10');
    await picture(ada, 'letter');
    await ada.press('Send', '#services');
    await bo.page.locator('#menu .marked').waitFor();
    await bo.press('Mail', '#dialog');
    await bo.press('From Ada', '#services');
    await bo.sees('#services .story', MARKUP);
    await picture(bo, 'mail');
    await insist(bo, /^Pay 10/);
    await Promise.all([bo.carries('healing_potion'), holds(bo, 90)]);
  });

  await chapter('an auction is bid on, and bought', async () => {
    await tab(ada, 'Auctions');
    await choose(ada, 'Fang', 'Auction');
    await type(ada, 'First bid', '20');
    await type(ada, 'Buy-out', '50');
    await picture(ada, 'selling');
    await ada.press('Start auction', '#services');
    await ada.sees('#services .listing', 'Fang ×10');
    await tab(bo, 'Auctions');
    await bo.press('Bid 20', '#services');
    await bo.press('Place bid', '#services');
    await bo.sees('#services', 'Bid 21');
    await picture(bo, 'auctions');
    await insist(bo, 'Buy 50');
    await tab(bo, 'Mail');
    await bo.press('Auction won', '#services');
    await bo.press('Take all', '#services');
    await bo.carries('fang', 10);
  });

  await chapter('they become friends, and share a guild', async () => {
    for (const key of ['Escape', 'Escape', 'o'])
      await Promise.all([ada, bo].map(({ page }) => page.keyboard.press(key)));
    await ada.say('/friend Bodil');
    await bo.press('Accept', '#social');
    await ada.sees('#social', /Bodil.*The Meadow/);
    await picture(ada, 'friends');
    await tab(ada, 'Guild');
    await type(ada, "The guild's name", 'Night Watch');
    // News that comes between a press and its release must not cost the click.
    await ada.page.locator('#social').getByRole('button', { name: 'Found for' }).hover();
    await ada.page.mouse.down();
    await ada.read(() => globalThis.throng.social.window.refresh());
    await ada.page.mouse.up();
    await type(ada, 'Name of a player', 'Bodil');
    await ada.press('Invite to guild', '#social');
    await tab(bo, 'Guild');
    await bo.press('Join', '#social');
    await ada.press('Edit', '#social');
    await type(ada, 'Message of the day', MARKUP);
    await ada.press('Save', '#social');
    await bo.sees('#social .story', MARKUP);
    await bo.say('/g hello');
    await ada.sees('#chat-log', '[Guild] Bodil: hello');
    await picture(ada, 'guild');
    assert.equal(await bo.page.locator('#game img').count(), 0);
  });

  await chapter('a score is ranked, and a report reaches the operators', async () => {
    await tab(bo, 'Rankings');
    await bo.press('Trials', '#social');
    await bo.sees('#social', 'You are number 1, with 7.');
    await ada.say('/report Bodil');
    await type(ada, 'What have they done?', 'haggles');
    await ada.press(/^Report/, '#person');
    await ada.sees('#chat-log', 'Your report of Bodil');
  });

  await chapter('the finder makes them a party, which becomes a raid', async () => {
    for (const player of [ada, bo]) {
      await tab(player, 'Finder');
      await player.press('Join Duo', '#social');
    }
    await ada.sees('#prompts', 'Duo is ready');
    await picture(ada, 'finder');
    await Promise.all([ada, bo].map((player) => player.press('Ready', '#prompts')));
    await Promise.all([ada, bo].map((player) => player.sees('#map-name', 'The Crypt')));
    await ada.sees('#party', 'Bodil');
    const [leader, other] = (await ada.page.locator('#party .leader').count()) ? [bo, ada] : [ada, bo];
    await leader.press('Rules', '#party');
    await leader.press('Make it a raid', '#social');
    await other.sees('#chat-log', 'Your party is now a raid.');
    await picture(leader, 'party');
  });
});
