import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import test from 'node:test';
import { scene } from './scene.js';

/** Puts a relay that can be cut between a page and the realm's UDP port. There is no other way, but for `websocket`. */
async function line(t, realm, websocket = null) {
  const answer = await (await fetch(`${realm.url}/realm`)).json();
  const [front, backs] = [createSocket('udp4'), new Map()];
  await once(front.bind(0, '127.0.0.1'), 'listening');
  const relay = { cut: false, address: `127.0.0.1:${front.address().port}` };
  front.on('message', (packet, from) => {
    if (!backs.has(from.port)) {
      const back = createSocket('udp4').on(
        'message',
        (reply) => relay.cut || front.send(reply, from.port, from.address),
      );
      backs.set(from.port, back.bind(0, '127.0.0.1'));
    }
    if (!relay.cut) backs.get(from.port).send(packet, Number(answer.quic.split(':')[1]), '127.0.0.1');
  });
  t.after(() => [front, ...backs.values()].forEach((socket) => socket.close()));
  relay.prepare = (page) =>
    page.route('**/realm', (route) => route.fulfill({ json: { ...answer, quic: relay.address, websocket } }));
  return relay;
}

/** Chromium reports a connection that fails. */
const expected = /Failed to establish a connection|ERR_CONNECTION_(REFUSED|RESET)|ERR_EMPTY_RESPONSE/;
const transport = () => globalThis.throng.client.transport;
const avatar = () => globalThis.throng.client.stay.avatar.toString();

test('after a cut line the page reconnects to the same avatar, and after a restart to the same character', async (t) => {
  const { realm, open } = await scene(t, [], { expected });
  const relay = await line(t, realm);
  const player = await (await open({ prepare: relay.prepare })).enter({ name: 'Ada' });
  assert.equal(await player.read(transport), 'webtransport');
  await player.travel(8, 3);
  const before = [await player.read(avatar), await player.place()];

  relay.cut = true;
  await player.sees('#veil', 'Reconnecting');
  relay.cut = false;
  await player.ready();
  assert.deepEqual([await player.read(avatar), await player.place()], before);
  await player.travel(8, -3);
  const { x, z } = await player.place();
  assert.ok(z < -2);

  await player.page.unroute('**/realm');
  await realm.restart('SIGTERM', () => player.sees('#veil', 'Reconnecting'));
  await player.ready();
  await player.sees('#me', 'Ada');
  const after = await player.place();
  assert.ok(Math.hypot(after.x - x, after.z - z) < 0.1);
});

test('one who is queued on reconnecting sees their place, and can cancel', async (t) => {
  const { realm, open } = await scene(t, [], { expected });
  const player = await (await open()).enter({ name: 'Ada' });
  await realm.order('capacity', { players: 0 });
  await realm.restart('SIGTERM', () => player.sees('#veil', 'Reconnecting'));
  await player.sees('#veil', /The realm is full.*You are next in the queue/s);
  await player.press('Cancel', '#veil');
  await player.page.getByRole('button', { name: 'Continue as Ada' }).waitFor();
});

test('a slow page keeps no queue of datagrams, so the server follows its steps', async (t) => {
  const prepare = (page) =>
    page.addInitScript(() => {
      const [{ write }, seen] = [WritableStreamDefaultWriter.prototype, { writes: 0, waiting: 0, most: 0 }];
      globalThis.seen = seen;
      WritableStreamDefaultWriter.prototype.write = function (bytes) {
        [seen.writes, seen.most] = [seen.writes + 1, Math.max(seen.most, ++seen.waiting)];
        return write.call(this, bytes).finally(() => seen.waiting--);
      };
    });
  const player = await (await (await scene(t)).open({ prepare, frameMs: 0 })).enter({ map: 'plaza' });
  // Each frame holds the page's thread for three ticks.
  await player.read(() => {
    Object.assign(globalThis.seen, { writes: 0, most: 0 });
    globalThis.throng.every(() => {
      for (const end = performance.now() + 100; performance.now() < end;);
    });
  });
  for (const key of 'dadada') await player.page.keyboard.press(key, { delay: 1500 });
  await player.stands();
  const { writes, most } = await player.read(() => globalThis.seen);
  assert.ok(writes > 30 && most <= 2, `${most} of ${writes} writes waited at once`);
  const [told, drawn] = [await player.place(), await player.read(() => globalThis.throng.pose)];
  assert.ok(Math.hypot(told.x - drawn.x, told.z - drawn.z) < 0.2);
});

test('with UDP blocked the page plays over a WebSocket, keeps its avatar over a reload, and is told why it is closed', async (t) => {
  const { realm, open } = await scene(t, [], { expected });
  const relay = Object.assign(await line(t, realm, '/ws'), { cut: true });
  const player = await (await open({ prepare: relay.prepare })).enter({ name: 'Ada' });
  assert.equal(await player.read(transport), 'websocket');
  await player.travel(8, 3);
  const before = await player.read(avatar);
  await player.page.reload();
  await player.ready();
  assert.equal(await player.read(avatar), before);
  const reason = 'longer than a close frame holds, '.repeat(5).trim();
  await realm.order('kick', { name: 'Ada', reason });
  await player.sees('#problem', reason);
});

test('when no way is open, the message names both', async (t) => {
  const { realm, open } = await scene(t, [], {
    expected: /Failed to establish|WebSocket connection|establish a connection/,
  });
  const relay = Object.assign(await line(t, realm, '/nothing'), { cut: true });
  const player = await open({ prepare: relay.prepare });
  await player.knock();
  await player.sees('#problem', 'cannot be reached');
  await player.sees('#problem', `${relay.address}, ${realm.url.replace('http', 'ws')}/nothing`);
});

test('plain HTTP plays on a private network without WebTransport, and sends no password anywhere else', async (t) => {
  const { realm, open } = await scene(t);
  const home = await (await open({ url: realm.url.replace('127.0.0.1', 'game.local') })).enter();
  assert.deepEqual(
    [await home.read(() => typeof WebTransport), await home.read(transport)],
    ['undefined', 'websocket'],
  );
  await home.travel(4, 2);
  await home.page.keyboard.press('c');
  await home.press('Account', '#characters');
  await home.sees('#account', 'You are a guest');
  const remote = await open({ url: realm.url.replace('127.0.0.1', 'game.test') });
  await remote.sees('#problem', 'This address is not secure');
  assert.ok(await remote.page.locator('#login').isHidden());
});

test('a browser without WebAssembly gets a message that says so', async (t) => {
  const old = await (
    await scene(t)
  ).open({ prepare: (page) => page.addInitScript(() => delete globalThis.WebAssembly) });
  await old.sees('#problem', 'This browser cannot run the game');
});

test("the page's policy turns no string into markup", async (t) => {
  const player = await (
    await scene(t, [], { expected: /TrustedHTML|Sink type mismatch|require-trusted-types-for/ })
  ).open();
  await assert.rejects(
    player.read(() => document.write('<b>x</b>')),
    /TrustedHTML|Sink type mismatch|require-trusted-types-for/,
  );
});
