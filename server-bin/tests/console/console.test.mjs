// The operators' console, used as an operator uses it. With SCREENSHOTS=DIR it keeps pictures of the page.
import assert from 'node:assert/strict';
import { writeFileSync, cpSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { launch } from '../../../net/clients/web/tools/browser.js';
import { Player } from '../../../net/clients/web/tests/browser/player.js';
import { ROOT, serve, throng } from '../../../net/clients/web/tests/browser/realm.js';

const MARKUP = '<img src=x onerror=alert(1)>';

let browser, realm, bots, token, assets, operator, page;
const requests = [];

const picture = (name) =>
  process.env.SCREENSHOTS && page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: true });
const fill = (form, values) =>
  Object.entries(values).reduce((done, [name, value]) => done.then(() => page.fill(`#${form} [name=${name}]`, value)), Promise.resolve());

before(async () => {
  assets = mkdtempSync(join(tmpdir(), 'throng-console-'));
  ['content', 'maps', 'scripts'].forEach((part) => cpSync(join(ROOT, 'assets', part), join(assets, part), { recursive: true }));
  realm = await serve(['--assets', assets, '--set', 'balancer.max_players_per_instance=4', '--set', 'node.name=laptop']);
  token = realm.token;
  const accounts = ['--name', 'Scout', '--password', 'a long password'];
  bots = throng(['bots', '--server', realm.url, '--count', '6', '--seconds', '900', ...accounts], { THRONG_CACHE: join(assets, '.cache') });
  browser = await launch();
  const prepare = (page) => page.on('request', (request) => requests.push(request.url()));
  operator = await Player.open(browser, `${realm.url}/admin`, { viewport: { width: 1400, height: 900 }, prepare });
  page = operator.page;
});

after(async () => {
  await browser?.close();
  await bots?.stop('SIGKILL');
  await realm?.stop();
  rmSync(assets, { recursive: true, force: true });
});

test('it shows nothing without the token, and keeps the token out of every address', async () => {
  await page.fill('#token', 'not-the-token-at-all');
  await operator.press('Sign in');
  await operator.sees('#refusal', 'that is not the token');
  assert.ok(await page.locator('#console').isHidden());
  await picture('sign-in');

  await page.fill('#token', token);
  await operator.press('Sign in');
  await operator.sees('#nodes', 'laptop');
  await page.reload();
  await operator.sees('#playing', /^6$/);
  assert.ok(![...requests, realm.log()].some((text) => text.includes(token)));
});

test('the live map moves, and shows whichever channel is chosen', async () => {
  await operator.sees('#maps', '4 / 4');
  await operator.sees('#watched', /meadow, channel \d/);
  const [first, watched] = [await page.locator('#map').evaluate((it) => it.toDataURL()), await page.textContent('#watched')];
  await operator.until((first) => document.querySelector('#map').toDataURL() !== first, first);
  await operator.press('Watch', '#maps');
  await operator.until((watched) => document.querySelector('#watched').textContent !== watched, watched);
  const colours = await page.locator('#map').evaluate((canvas) => {
    const pixels = new Uint32Array(canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.buffer);
    return { players: pixels.includes(0xffffb66c), mobs: pixels.includes(0xff727bff) };
  });
  assert.deepEqual(colours, { players: true, mobs: true });
});

test('a grant is audited, and what operators type stays text', async () => {
  await operator.press('Scout2', '#online');
  await operator.sees('#facts', /meadow, channel \d, on laptop/);
  await operator.sees('#watched', (await page.textContent('#facts')).match(/meadow, channel \d/)[0]);
  await fill('grant', { asset: 'gold', amount: '9007199254740993', reason: MARKUP });
  await page.locator('#grant button').dblclick();
  await operator.sees('#outcome', 'Scout2 now has 9007199254740993 gold');
  await operator.sees('#ledger', `grant: ${MARKUP}`);
  await fill('sanction', { reason: MARKUP });
  await page.click('#mute');
  await operator.sees('#facts', MARKUP);
  assert.equal(await page.locator('#ledger td').count(), 4);
  assert.equal(await page.locator('img').count(), 0);
  await picture('player');
  await page.click('#unmute');
  await page.locator('#unmute:disabled').waitFor();

  await fill('find', { name: MARKUP });
  await operator.press('Find');
  await operator.sees('#outcome', `no character is called ${MARKUP}`);
  await fill('find', { name: '' });
});

test('what is typed for one player is gone for the next, and the forms offer what the game has', async () => {
  await fill('grant', { asset: 'item.oak_staff', amount: '5' });
  await fill('teleport', { map: 'crypt' });
  for (const name of ['Scout1', 'Scout2']) {
    await operator.press(name, '#online');
    await operator.sees('#player-name', name);
    assert.deepEqual([await page.inputValue('#grant [name=amount]'), await page.inputValue('#teleport [name=map]')], ['', '']);
  }
  const offered = (id) => page.locator(`#${id} option`).evaluateAll((all) => all.map((it) => `${it.value}: ${it.text}`));
  assert.ok((await offered('asset-choices')).includes('item.oak_staff: Oak Staff'));
  assert.ok((await offered('map-choices')).includes('crypt: The Crypt'));
});

test('it mails a gift, gives experience, and shows records', async () => {
  const submit = async (form, values) => {
    await fill(form, values);
    await page.locator(`#${form} button`).click();
    // A form is emptied once its order is carried out.
    await operator.until(([form, name]) => document.forms[form].elements[name].value === '', [form, Object.keys(values)[0]]);
  };
  await submit('mail', { name: 'Scout2', text: MARKUP, goods: '5 gold, 2 item.fang' });
  await submit('experience', { points: '10' });
  const { views } = await realm.order('choices');
  await page.selectOption('#look-up select', views.find((view) => view.of === '').name);
  await page.locator('#look-up button').click();
  await page.locator('#records th').first().waitFor();
  assert.equal(await page.locator('img').count(), 0);
  await picture('records');
});

test('a teleport to nowhere is refused', async () => {
  await fill('teleport', { map: 'meadow', at: '9999, 0, 9999' });
  await operator.press('Teleport');
  await operator.sees('#outcome', 'is not within 2 m of walkable ground on meadow');
});

test('a click on the ground aims a teleport', async () => {
  await page.click('#map', { position: { x: 120, y: 250 } });
  assert.match(await page.inputValue('#teleport [name=at]'), /^-?[\d.]+, -?[\d.]+, -?[\d.]+$/);
  assert.equal(await page.inputValue('#teleport [name=map]'), 'meadow');
  await fill('teleport', { map: 'plaza', channel: '', at: '3, 0, 4' });
  await operator.press('Teleport');
  await operator.sees('#facts', 'plaza, channel 1');
  await operator.sees('#maps', 'plaza');
});

test('it announces, bans after asking, and kicks', async () => {
  await fill('announce', { text: 'The realm restarts at noon' });
  await operator.press('Send');
  await operator.sees('#outcome', 'told 6 players');
  page.once('dialog', (dialog) => dialog.accept());
  await page.selectOption('#sanction [name=seconds]', '');
  await page.click('#ban');
  await operator.sees('#facts', /offline.*Banned/);
  await operator.sees('#outcome', 'banned the account of Scout2 for good');
  await fill('sanction', { reason: 'the true reason' });
  await page.click('#ban');
  await operator.sees('#facts', 'for good: the true reason');
  await page.click('#unban');
  await page.locator('#unban:disabled').waitFor();
  await operator.press('Scout3', '#online');
  await operator.sees('#player-name', 'Scout3');
  await page.click('#kick');
  await operator.sees('#playing', /^4$/);
});

test('a reload names a mistake, and takes its mending', async () => {
  writeFileSync(join(assets, 'content/more.toml'), '[item.acorn]\nstack = "many"\n');
  await operator.press('Reload content');
  await operator.sees('#outcome', 'more.toml:2');
  await page.setViewportSize({ width: 430, height: 900 });
  assert.ok(await operator.read(() => document.documentElement.scrollWidth <= 430));
  await picture('narrow');
  await page.setViewportSize({ width: 1400, height: 900 });
  writeFileSync(join(assets, 'content/more.toml'), '[item.acorn]\nstack = 9\n');
  await operator.press('Reload content');
  await operator.sees('#outcome', /reloaded \d+ resources/);
});

test('a host is drained and resumed', async () => {
  const asked = page.waitForEvent('dialog').then((dialog) => dialog.accept().then(() => dialog.message()));
  await operator.press('Drain', '#nodes');
  assert.match(await asked, /only host.*NOBODY CAN LOG IN/);
  await operator.sees('#nodes', /drain(ing|ed)/);
  await page.locator('#hostless').waitFor();
  assert.equal((await fetch(`${realm.url}/readyz`)).status, 503);
  await operator.press('Resume', '#nodes');
  await operator.sees('#nodes', 'serving');
  await page.locator('#hostless').waitFor({ state: 'hidden' });
});

test('a frozen server is out of date wherever the page is scrolled, and drops the order that waited', async () => {
  await page.setViewportSize({ width: 1400, height: 500 });
  await fill('announce', { text: 'too late' });
  realm.signal('SIGSTOP');
  try {
    await operator.press('Send');
    await operator.sees('#trouble', 'Out of date: the server is not answering');
    await operator.read(() => scrollTo(0, 9999));
    assert.ok(await operator.read(() => scrollY > 0 && document.querySelector('#trouble').getBoundingClientRect().top >= 0));
    await page.locator('#announce button:disabled').waitFor();
    await picture('frozen');
    // An order has 4 s to arrive, of which the page took 3 to notice.
    await setTimeout(1500);
  } finally {
    realm.signal('SIGCONT');
  }
  await operator.sees('#outcome', 'the order came too late, and was not carried out');
  await page.locator('#trouble:empty').waitFor({ state: 'attached' });
  await page.setViewportSize({ width: 1400, height: 900 });
});

test('a page of another origin can give no order, even with the token', async () => {
  const elsewhere = createServer((_, response) => response.end('<!doctype html>')).listen(0, '127.0.0.1');
  await once(elsewhere, 'listening');
  const stranger = await Player.open(browser, `http://127.0.0.1:${elsewhere.address().port}`);
  const outcome = await stranger.read(async ([url, token]) => {
    const order = { method: 'POST', headers: { authorization: `Bearer ${token}` }, body: '{"command":"capacity","players":1}' };
    return fetch(`${url}/admin/api`, order).then(() => 'answered', () => 'refused');
  }, [realm.url, token]);
  await stranger.close();
  elsewhere.close();
  assert.equal(outcome, 'refused');
  assert.doesNotMatch(realm.log(), /Capacity/);
});

test('a capacity is set, and one who waits for it is shown as queued', async () => {
  await fill('set-capacity', { players: '4' });
  await operator.press('Set', '#set-capacity');
  await operator.sees('#capacity', /^4$/);
  const late = await Player.open(browser, realm.url);
  await late.knock({ name: 'Latecomer' });
  await late.sees('#waiting', 'next in the queue');
  await fill('find', { name: 'latecomer' });
  await operator.press('Find');
  await operator.sees('#facts', 'number 1 in the queue');
  await late.close();
});

test('it says when the server is away, recovers, and signs out', async () => {
  // Chromium calls each refused order an error too.
  assert.deepEqual(operator.errors.filter((error) => !/status of 4(01|22)/.test(error)), []);
  await realm.restart('SIGKILL', () => operator.sees('#trouble', 'the server cannot be reached'));
  await page.locator('#trouble:empty').waitFor({ state: 'attached' });
  assert.equal((await realm.order('maps')).capacity, 4);
  await operator.press('No limit');
  await operator.sees('#capacity', 'no limit');
  await page.emulateMedia({ colorScheme: 'dark' });
  await operator.sees('#watched', 'channel');
  await picture('dark');
  await operator.press('Sign out');
  await page.locator('#sign-in').waitFor();
  assert.equal(await operator.read(() => sessionStorage.length), 0);
});

test('a seamless map shows its cells, their owner and their load', async () => {
  const split = await serve(['--set-content', 'map.meadow.nodes=4', '--set', 'node.name=alone']);
  const roamers = throng(['bots', '--server', split.url, '--count', '6', '--seconds', '900'], { THRONG_CACHE: join(assets, '.cache') });
  try {
    await page.goto(`${split.url}/admin`);
    await page.fill('#token', split.token);
    await operator.press('Sign in');
    await operator.sees('#watched', 'meadow, seamless');
    await operator.sees('#keeping', 'alone keeps the log, and nobody is ready to take over. A cell takes 320 players.');
    await operator.until(() => Number(document.querySelector('#regions td:nth-child(3)').textContent) >= 6);
    assert.deepEqual((await page.locator('#regions td').allTextContents()).slice(0, 2), ['■ alone', '9']);
    await operator.sees('#rules', 'Turns a tick');
    await picture('seamless');
  } finally {
    await roamers.stop('SIGKILL');
    await split.stop();
  }
});
