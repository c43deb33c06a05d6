import assert from 'node:assert/strict';
import test from 'node:test';
import { Malformed } from '../../client/src/bytes.js';
import { Terrain, directionOf, headingOf } from '../../client/src/index.js';
import { stride } from '../../client/src/prediction.js';
import { bitsOf, levels, spotOf, vectors } from './vectors.js';

const flat = (a, b) => Math.hypot(a.x - b.x, a.z - b.z);

test('all 65,536 directions have the same bits as in Rust', () => {
  let checksum = 0;
  for (let heading = 0; heading < 65536; heading++) {
    const { x, z } = directionOf(heading);
    for (const part of bitsOf({ x, y: z, z: 0 }).slice(0, 2)) checksum = (Math.imul(checksum, 31) + part) >>> 0;
    assert.equal(headingOf(x, z), heading);
  }
  assert.equal(checksum, vectors('steps.jsonl')[0].directions);
});

test('steps over hills, along walls and up planks have the same bits as in Rust', () => {
  let steps = 0;
  for (const { terrain, walks } of levels()) {
    for (const { from, legs } of walks) {
      let at = spotOf(from);
      for (const [heading, speed, pace, count, end] of legs) {
        for (let step = 0; step < count; step++, steps++) at = terrain.step(at, heading, stride(speed, pace, 30));
        assert.deepEqual([...bitsOf(at.position), at.polygon], end);
      }
    }
  }
  assert.ok(steps > 20_000);
});

test("a path can be walked to its goal, and is about as short as the server's", () => {
  let detours = 0;
  for (const { terrain, walks } of levels()) {
    for (const walk of walks) {
      let [at, walked] = [spotOf(walk.from), 0];
      const [start, goal] = [at.position, spotOf(walk.goal)];
      const { corners, complete } = terrain.path(at, goal);
      assert.equal(complete, walk.path !== null);
      for (const corner of corners) {
        walked += flat(at.position, corner);
        for (let steps = 0; steps < 400 && flat(at.position, corner) > 0.02; steps++) {
          const heading = headingOf(corner.x - at.position.x, corner.z - at.position.z);
          at = terrain.step(at, heading, Math.min(flat(at.position, corner), 0.2));
        }
        assert.ok(flat(at.position, corner) <= 0.02, `stuck short of ${JSON.stringify(corner)}`);
      }
      if (!complete) {
        assert.ok(corners.length > 0 && flat(at.position, goal.position) <= flat(start, goal.position) + 2);
        continue;
      }
      assert.ok(flat(at.position, goal.position) < 0.05 && Math.abs(at.position.y - goal.position.y) < 0.5);
      assert.ok(walked < (walk.path / 100) * 1.05 + 0.1, `${walked} m against ${walk.path} cm`);
      if (walked > flat(start, goal.position) + 1) detours++;
    }
  }
  assert.ok(detours > 10);
});

test('a point is located on its own storey', () => {
  const [{ terrain }] = levels();
  assert.deepEqual(terrain.storeys({ x: 5, z: 10 }), [0, 3]);
  assert.deepEqual(terrain.locate({ x: 5, y: 0.4, z: 10 }, 1).position, { x: 5, y: 0, z: 10 });
  assert.deepEqual(terrain.locate({ x: 5, y: 2.5, z: 10 }, 1).position, { x: 5, y: 3, z: 10 });
  assert.equal(terrain.locate({ x: 40, y: 0, z: 10 }, 5), null);
});

test('a terrain of another version, or one cut short, is refused with the cause', () => {
  const [{ bytes }] = levels();
  assert.throws(() => new Terrain(Uint8Array.of(2, ...bytes.subarray(1))), /version 2/);
  assert.throws(() => new Terrain(new TextEncoder().encode('<html>')), /not a usable baked terrain/);
  for (let length = 0; length < bytes.length; length += 211) {
    assert.throws(() => new Terrain(bytes.subarray(0, length)), Malformed);
  }
});

test('the mesh is there to draw, with its floors marked', () => {
  const [{ terrain }] = levels();
  const { vertices, triangles } = terrain.mesh;
  assert.deepEqual([vertices.length, triangles.length, terrain.walkable.length], [82 * 12, 82 * 6, 82 * 2]);
  assert.deepEqual([vertices[0], vertices[2], ...triangles.subarray(0, 6)], [-16, -16, 0, 1, 2, 0, 2, 3]);
  // The last two are the upper storey, and the nine after the ground's 64 squares are walls.
  assert.deepEqual([...terrain.walkable.subarray(-2), ...new Set(terrain.walkable.subarray(128, 146))], [1, 1, 0]);
});
