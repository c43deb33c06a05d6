import assert from 'node:assert/strict';
import test from 'node:test';
import { Walker, distance } from '../../client/src/index.js';
import { Session } from '../../client/src/session.js';
import { Avatar, link, say, terrain } from './stage.js';

const FRAME_MS = 1000 / 60;

/** A player at 60 frames a second, with a round trip of 150 ms that loses 5% each way. */
function play({ at = { x: -12, y: 0, z: 4 }, seq = 0 } = {}) {
  let [now, frames, seed, flights] = [0, 0, 1, []];
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const post = (deliver) => random() > 0.05 && flights.push({ due: now + 65 + random() * 20, deliver });
  const [avatar, corrections, drawn] = [new Avatar(at, seq), [], []];
  const wire = { ...link(), send: (datagram) => post(() => avatar.take(datagram)) };
  const session = new Session(
    0,
    wire,
    { credentials: { guest: true } },
    { entered: (stay) => stay.setTerrain(terrain) },
  );
  session.takeStream(0, Uint8Array.of(...say.welcome(), ...say.entered()));
  const walker = new Walker({ stay: session.stay, step: (heading, pace) => session.step(now, heading, pace) });

  const run = (seconds, { stalled = false } = {}) => {
    for (const end = frames + seconds * 60; frames < end; frames++, now += FRAME_MS) {
      const due = flights.filter((flight) => flight.due <= now);
      flights = flights.filter((flight) => flight.due > now);
      for (const { deliver } of due) deliver();
      if (frames % 2 === 0 && !stalled) {
        const datagram = avatar.advance();
        post(() => (session.takeDatagram(now, datagram), corrections.push(session.stay.prediction.correction)));
      }
      const pose = walker.update(now);
      if (pose) drawn.push({ ...pose });
      session.flush(now);
    }
  };
  run(0.5);
  const longestFrame = () => Math.max(...drawn.slice(1).map((pose, index) => distance(pose, drawn[index])));
  return { avatar, walker, run, random, corrections, longestFrame, prediction: session.stay.prediction };
}

test('on a bad line, an avatar that nothing pushes is never corrected, also across the wrap of its steps', () => {
  const { avatar, walker, run, random, corrections, prediction } = play({ seq: 65_000 });
  for (let leg = 0; leg < 60; leg++) {
    walker.hold(random() - 0.5, random() - 0.5);
    run(1);
  }
  walker.stop();
  run(1);
  assert.ok(corrections.length > 1500 && avatar.footing.seq > 1000 && avatar.footing.seq < 2000);
  assert.equal(Math.max(...corrections), 0);
  assert.deepEqual(prediction.spot.position, avatar.footing.position);
});

test('a root that lands while steps are in flight is corrected, and drawn without a jump', () => {
  const { avatar, walker, run, corrections, longestFrame } = play();
  walker.hold(1, 0);
  run(1);
  avatar.speed = 0;
  run(2);
  assert.ok(Math.max(...corrections) > 0.5);
  assert.ok(distance(walker.pose, avatar.footing.position) < 0.001);
  assert.ok(longestFrame() < 0.2);
});

test('when the server moves the avatar, older steps and the path are void', () => {
  const { avatar, walker, run } = play();
  walker.goTo({ x: 12, y: 0, z: 4 });
  run(1);
  avatar.teleport({ x: -14, y: 0, z: 14 });
  run(1);
  assert.deepEqual([avatar.footing.position, walker.path], [{ x: -14, y: 0, z: 14 }, []]);
  assert.equal(distance(walker.pose, avatar.footing.position), 0);
});

test('steps that pile up during a stall of the server are drained', () => {
  const { avatar, walker, run } = play();
  walker.hold(1, 0);
  run(0.6, { stalled: true });
  assert.ok(avatar.queue.length > 12);
  run(5);
  assert.ok(avatar.queue.length <= 3);
});

test('a click on the upper storey leads up the ramp', () => {
  const { avatar, walker, run } = play({ at: { x: 6, y: 0, z: 10 } });
  walker.goTo({ x: 6, y: 3, z: 10 });
  run(12);
  assert.ok(distance(avatar.footing.position, { x: 6, y: 3, z: 10 }) < 0.03);
});
