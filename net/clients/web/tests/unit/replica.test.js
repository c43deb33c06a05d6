import assert from 'node:assert/strict';
import test from 'node:test';
import { Malformed, Reader, hex, unhex } from '../../client/src/bytes.js';
import { Inputs } from '../../client/src/inputs.js';
import { Replica } from '../../client/src/replica.js';
import { readSchema } from '../../client/src/schema.js';
import { readScene } from '../../client/src/wire.js';
import { arrival, departure, newStay, packet } from './stage.js';
import { vectors } from './vectors.js';

const [head, ...entries] = vectors('packets.jsonl');
const fresh = (view = head.view) =>
  new Replica(readSchema(new Reader(unhex(head.schema))), readScene(new Reader(unhex(head.scene))), view, head.tick);

function compare(replica, expected) {
  const held = [...replica.entities.values()].sort((a, b) => (a.id < b.id ? -1 : 1));
  assert.equal(held.length, expected.length);
  for (const [index, [id, position, facing, drawn, ...fields]] of expected.entries()) {
    const entity = held[index];
    const off = ({ x, y, z }, to) => Math.hypot(x * 1000 - to[0], y * 1000 - to[1], z * 1000 - to[2]);
    assert.deepEqual([String(entity.id), entity.pose.facing], [id, facing]);
    assert.ok(off(entity.pose, position) < 2, `${id} is guessed otherwise`);
    assert.deepEqual(
      ['health', 'name', 'f33'].map((field) => entity.get(field) ?? null),
      fields,
    );
    assert.ok(off(entity.poseAt(replica.tick + 0.5), drawn) < 2, `${id} is drawn otherwise`);
  }
}

test("the real encoder's packets, lost and reordered across the tick's wrap, give the Rust replica", () => {
  const replica = fresh();
  for (const entry of entries) {
    if (entry.entities) {
      compare(replica, entry.entities);
      continue;
    }
    assert.equal(replica.receive(unhex(entry.packet)), entry.new);
    replica.entities.forEach((entity) => entity.poseAt(replica.tick));
    assert.equal(hex(new Inputs().datagram(head.view, replica.ack).subarray(4)), entry.ack);
    assert.deepEqual(
      replica.events.map((e) => [String(e.subject), e.other && String(e.other), e.value]),
      entry.events,
    );
    assert.equal(replica.own.get('gold')?.toString() ?? null, entry.gold);
    assert.equal(replica.entities.size, entry.count);
  }
  assert.ok(replica.tick > 2 ** 32 && replica.entities.size > 50);
  assert.ok(entries.some((entry) => entry.new === false) && entries.some((entry) => entry.events?.length));
});

test('a packet of another view is ignored', () => {
  const replica = fresh(head.view + 1);
  assert.equal(replica.receive(unhex(entries[0].packet)), false);
  assert.equal(replica.entities.size, 0);
});

test('a damaged packet is read or called malformed, and nothing else', () => {
  const whole = unhex(entries[0].packet);
  let refused = 0;
  for (let at = 0; at < whole.length; at++) {
    for (const damaged of [whole.subarray(0, at), whole.with(at, whole[at] ^ 0xa5)]) {
      try {
        fresh().receive(damaged);
      } catch (error) {
        assert.ok(error instanceof Malformed, error);
        refused++;
      }
    }
  }
  assert.ok(refused > whole.length / 2);
});

test('one who comes back under another handle before its departure is held once, and stays', () => {
  const { replica } = newStay();
  replica.receive(packet(1, arrival(3, 7n, { x: 1, y: 0, z: 2 })));
  const first = replica.entities.get(7n);
  replica.receive(packet(2, arrival(4, 7n, { x: 5, y: 0, z: 6 })));
  replica.receive(packet(3, departure(3), arrival(3, 8n, { x: 9, y: 0, z: 9 })));
  assert.deepEqual([...replica.entities.keys()], [7n, 8n]);
  assert.deepEqual(replica.entities.get(7n).pose, { x: 5, y: 0, z: 6, facing: 0 });
  // An entity that has left does not follow the next owner of its handle.
  assert.deepEqual([first.pose, first.poseAt(3)], Array(2).fill({ x: 1, y: 0, z: 2, facing: 0 }));
});
