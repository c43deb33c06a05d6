import assert from 'node:assert/strict';
import test from 'node:test';
import { distance } from '../../client/src/index.js';
import { arrival, newStay, packet, terrain } from './stage.js';

/** The length of the way on foot. */
function onFoot(from, to) {
  const [start, end] = [from, to].map((place) => terrain.locate(place, 0.1));
  assert.ok(start && end, 'it is drawn off the ground');
  const straight = terrain.slide(start, { x: to.x - from.x, z: to.z - from.z });
  if (distance(straight.position, to) < 0.05) return Math.hypot(to.x - from.x, to.z - from.z);
  const { corners, complete } = terrain.path(start, end);
  assert.ok(complete);
  return corners.reduce((sum, corner, at) => sum + distance(corner, corners[at - 1] ?? from), 0);
}

test('one who blunders about and is seldom heard of is drawn on the ground, in short steps, and rests where it is', () => {
  let [seed, blocked] = [1, 0];
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  for (let walk = 0; walk < 12; walk++) {
    let spot = terrain.locate({ x: 20 * random() - 10, y: 0, z: 20 * random() - 10 }, Infinity);
    let [stay, heading, before] = [newStay(), 0, null];
    stay.setTerrain(terrain);
    for (let tick = 0; tick < 460; tick++) {
      if (random() < 0.03) heading = Math.floor(random() * 65536);
      const from = spot.position;
      if (tick < 400) spot = terrain.step(spot, heading, 1 / 6);
      if (tick < 400 && distance(from, spot.position) < 0.1) blocked++;
      if (tick % 10 === 0) stay.receive(0, packet(tick, arrival(0, 7n, spot.position, heading, tick < 400 ? 171 : 0)));
      const drawn = stay.replica.entities.get(7n).poseAt(tick);
      assert.ok(onFoot(before ?? drawn, drawn) < 1, `walk ${walk} jumps at tick ${tick}`);
      before = drawn;
    }
    assert.ok(distance(before, spot.position) < Math.sqrt(3) / 128);
  }
  assert.ok(blocked > 200, 'hardly any wall was met');
});
