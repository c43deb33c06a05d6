// Jumps, dodges and water. The server speaks once, so all that follows is prediction.
import assert from 'node:assert/strict';
import test from 'node:test';
import { Reader } from '../../client/src/bytes.js';
import { Walker, covers, decode, surfaceAt } from '../../client/src/index.js';
import { Session } from '../../client/src/session.js';
import { Avatar, MANEUVER, link, say, terrain } from './stage.js';

const POOL = { resource: 'water.pool', kind: [2], at: { x: -8, y: -1, z: 4 }, size: { x: 6, y: 4, z: 4 } };
const GATE = {
  resource: 'door.gate',
  kind: [0, 0],
  at: { x: -12, y: 0, z: 6 },
  size: { x: 0.5, y: 3, z: 4 },
  facing: 0x4000,
};

function play({ fixtures = [] } = {}) {
  let now = 0;
  const [avatar, wire, steps] = [new Avatar({ x: -12, y: 0, z: 4 }), link(), []];
  const session = new Session(0, wire, { credentials: { guest: true } }, { entered: (it) => it.setTerrain(terrain) });
  session.takeStream(0, Uint8Array.of(...say.welcome(), ...say.entered(0, 100, fixtures)));
  session.takeDatagram(0, avatar.advance());
  const { stay } = session;
  const step = (heading, pace, action) => (steps.push({ pace, action }), session.step(now, heading, pace, action));
  const walker = new Walker({ stay, step });
  walker.update(now);
  const run = (ticks) => {
    for (let tick = 0; tick < ticks; tick++) walker.update((now += 1000 / 30 + 1e-6));
    session.flush(now);
  };
  return { stay, prediction: stay.prediction, walker, wire, steps, run };
}

test('a press is one maneuver, and steps follow by themselves until the jump has landed', () => {
  const { prediction, walker, wire, steps, run } = play();
  walker.press('up');
  run(9);
  assert.deepEqual([prediction.mode, prediction.restless], ['falling', true]);
  assert.ok(Math.abs(prediction.spot.position.y - 1) < 0.05);
  run(60);
  assert.deepEqual([prediction.mode, prediction.spot.position], [null, { x: -12, y: 0, z: 4 }]);
  assert.ok(steps.length > 15 && steps.length < 25);
  assert.deepEqual(steps, [{ pace: 0, action: 'up' }, ...steps.slice(1).map(() => ({ pace: 0, action: null }))]);

  const reader = new Reader(wire.sent.at(-1));
  reader.skip(14);
  assert.deepEqual([reader.varint(), decode(MANEUVER, reader.bytes()).action, reader.varint()], [3, 1, 0]);
});

test('one who is rooted in the air still comes down', () => {
  const { prediction, walker, steps, run } = play();
  walker.press('up');
  run(3);
  prediction.speed = 0;
  walker.hold(1, 0);
  run(1);
  assert.deepEqual([steps.length, steps.at(-1)], [4, { pace: 0, action: null }]);
});

test('a dodge goes its length the way that is held, and the next has to wait', () => {
  const { prediction, walker, run } = play();
  assert.ok(prediction.canDodge);
  walker.hold(1, 0);
  walker.press('dodge');
  run(1);
  walker.hold(0, 0);
  assert.deepEqual([prediction.mode, prediction.canDodge], ['dodging', false]);
  run(15);
  assert.ok(prediction.mode === null && Math.abs(prediction.spot.position.x + 8) < 0.01);
});

test('a path leads into water, where a held action goes on until it is let go', () => {
  const { prediction, walker, steps, run } = play({ fixtures: [POOL] });
  walker.goTo({ x: -10, y: 3, z: 4 });
  run(18);
  assert.deepEqual([prediction.mode, walker.path], ['swimming', []]);
  assert.ok(Math.abs(prediction.spot.position.x + 10) < 0.03);
  walker.holdAction('up');
  run(4);
  walker.press('down');
  run(2);
  walker.holdAction(null);
  run(4);
  assert.deepEqual(
    steps.slice(-7).map((step) => step.action),
    [null, 'up', 'up', 'up', 'up', 'down', 'up'],
  );
  assert.ok(Math.abs(prediction.spot.position.y - (4 * 5 * 0.7) / 30) < 0.01);
});

test("the scene's fixtures are listed, and a shut door stops the prediction", () => {
  const { stay, prediction, walker, run } = play({ fixtures: [GATE, POOL] });
  const [gate] = stay.fixtures;
  assert.deepEqual(stay.fixtures, [
    { ...GATE, kind: 'door', ahead: { x: 1, z: gate.ahead.z } },
    { ...POOL, kind: 'water', facing: 0, ahead: { x: 0, z: 1 } },
  ]);
  assert.deepEqual([covers(gate, { x: -13.9, z: 6 }), covers(gate, { x: -12, z: 6.3 })], [true, false]);
  assert.deepEqual(
    [0, 3.5].map((y) => surfaceAt(stay.fixtures, { x: -8, y, z: 4 })),
    [3, null],
  );
  walker.hold(0, 1);
  run(25);
  assert.ok(prediction.spot.position.z > 5 && prediction.spot.position.z < 5.75);
  assert.deepEqual(play().stay.fixtures, []);
});

test('an action that does not exist is refused at once', () => {
  const { walker, stay } = play();
  for (const give of [() => walker.press('jump'), () => walker.holdAction(1), () => stay.step(0, 0, 'fly')])
    assert.throws(give, RangeError);
});
