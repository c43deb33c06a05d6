import assert from 'node:assert/strict';
import test from 'node:test';
import { Reader, hex } from '../../client/src/bytes.js';
import { Session } from '../../client/src/session.js';
import { Avatar, link, say } from './stage.js';

function begin(...messages) {
  const [wire, told] = [link(), []];
  const observer = new Proxy({}, { get: (_, name) => (value) => told.push([name, value]) });
  const session = new Session(0, wire, { credentials: { guest: true } }, observer);
  for (const message of messages) session.takeStream(0, message);
  return { session, wire, told };
}

test("a guest's first bytes are those of the protocol", () => {
  assert.equal(hex(begin().wire.written[0]), '5448524702000000050000000000');
});

test('messages are read wherever the stream is cut', () => {
  const bytes = [...say.welcome(), ...say.accepted('Ælfred', 'secret'), ...say.entered()];
  const { session, told } = begin(...bytes.map((byte) => Uint8Array.of(byte)));
  assert.deepEqual(
    told.map(([name]) => name),
    ['accepted', 'entered'],
  );
  assert.equal(told[0][1], 'Ælfred');
  assert.equal(session.stay.avatar, 2n ** 63n + 1n);
});

test('a datagram that overtakes the handshake, or is of another view, does no harm', () => {
  const { session } = begin();
  const avatar = new Avatar({ x: 0, y: 0, z: 4 });
  session.takeDatagram(0, avatar.advance(1));
  session.takeStream(0, Uint8Array.of(...say.welcome(), ...say.entered(1)));
  session.takeDatagram(0, avatar.advance(0));
  assert.deepEqual([session.closed, session.stay.prediction], [null, null]);
  session.takeDatagram(0, avatar.advance(1));
  assert.deepEqual(session.stay.prediction.spot.position, { x: 0, y: 0, z: 4 });
});

test("the clock follows an overloaded map's pace, without a jump", () => {
  const { session } = begin(say.welcome(), say.entered(0, 100));
  const ticks = (...moments) => moments.map((now) => Math.round(session.stay.clock.tick(now)));
  session.takeStream(1000, say.pace(50));
  assert.deepEqual(ticks(1000, 2000), [130, 145]);
  session.takeStream(2000, say.pace(100));
  assert.deepEqual(ticks(2000, 3000), [145, 175]);
});

test('a message out of order or too long ends the session with its reason', () => {
  assert.deepEqual(begin(say.entered()).wire.closes, [4]);
  assert.equal(begin(Uint8Array.of(0x81, 0x80, 0x40)).session.closed.reason, 'oversized');
});

test("only the realm's commands are sent before there is a map", () => {
  const { session } = begin(say.welcome());
  assert.deepEqual([session.command(0, 'wave', { text: '' }), session.command(0, 'ask', { text: '' })], [false, true]);
});

test('a command that the server would hang up on is not sent', () => {
  const { session, wire } = begin(say.welcome(), say.entered());
  assert.throws(() => session.command(0, 'fly', {}), /no command fly/);
  assert.throws(() => session.command(0, 'wave', { text: 'é'.repeat(128) }), /258 bytes, and the limit is 256/);
  const sent = Array.from({ length: 500 }, () => session.command(0, 'wave', { text: '' })).filter(Boolean);
  assert.deepEqual([sent.length, wire.written.length, session.closed], [64, 65, null]);
  assert.ok(session.command(10, 'wave', { text: '' }));
});

test("silence on a map ends the session as idle, and the page's own stall does not", () => {
  const { session, wire } = begin(say.welcome(), say.entered());
  session.flush(30_000);
  assert.equal(session.closed, null);
  for (let now = 30_000; now < 35_000; now += 30) session.flush(now);
  assert.deepEqual(wire.closes, [8]);
});

test('the clock believes the quickest answer, and follows a map that has lost time', () => {
  const { session, wire } = begin(say.welcome(), say.entered(0, 100));
  // The server's tick 130 is at our 0 ms, less what it has lost.
  const ping = (now, out, back, lost = 0) => {
    session.flush(now);
    const stamp = new Reader(wire.written.at(-1).subarray(2)).varint();
    const ticks = 130 - lost + (now + out + 10) * 0.03;
    session.takeStream(
      now + out + 10 + back,
      say.pong(stamp, Math.floor(ticks), Math.round(((ticks % 1) * 1e6) / 30), 10_000),
    );
    return session.stay.clock.tick(0);
  };
  assert.ok(Math.abs(ping(250, 40, 40) - 130) < 0.01);
  assert.equal(session.stats.ping, 80);
  assert.ok(Math.abs(ping(500, 40, 200) - 130) < 0.01);
  assert.ok(Math.abs(ping(750, 50, 50, 20) - 110) < 0.01);
});
