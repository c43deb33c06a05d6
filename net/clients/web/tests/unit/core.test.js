import assert from 'node:assert/strict';
import test from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { core } from '../../client/src/core.js';
import { Terrain } from '../../client/src/index.js';
import { arrival, newStay, packet, terrainBytes } from './stage.js';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');

test('stays and terrains that a game has dropped give their memory back, and one that it keeps still works', async () => {
  const visit = () => {
    const stay = newStay();
    stay.setTerrain(new Terrain(terrainBytes));
    const crowd = Array.from({ length: 100 }, (_, at) => arrival(at, BigInt(at), { x: at / 10, y: 0, z: 2 }));
    stay.receive(0, packet(1, ...crowd));
    return stay.replica.entities.get(50n);
  };
  const [kept, sizes] = [visit(), []];
  for (let round = 0; round < 20; round++) {
    for (let count = 0; count < 10; count++) visit();
    collect();
    await sleep(5);
    sizes.push(core().memory.buffer.byteLength);
  }
  assert.ok(sizes.at(-1) < 1.5 * sizes[1], `it grew from ${sizes[1]} to ${sizes.at(-1)} bytes`);
  assert.deepEqual(kept.poseAt(1), { x: 5, y: 0, z: 2, facing: 0 });
});
