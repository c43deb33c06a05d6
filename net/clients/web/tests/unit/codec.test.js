import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import test from 'node:test';
import { Malformed, Reader, hex, unhex } from '../../client/src/bytes.js';
import { decode, encode } from '../../client/src/index.js';
import { readSchema } from '../../client/src/schema.js';

const golden = JSON.parse(readFileSync(new URL('../../../golden/values.json', import.meta.url), 'utf8'));
const schema = readSchema(new Reader(unhex(golden.schema)));

/** A value as the golden file writes it. */
function written(type, value) {
  if (value === null) return null;
  if (type === 'vec3') return [value.x, value.y, value.z];
  if (type.option) return written(type.option, value);
  if (type.list) return value.map((item) => written(type.list, item));
  if (type.record) return Object.fromEntries(type.record.map(([name, member]) => [name, written(member, value[name])]));
  return typeof value === 'bigint' ? String(value) : value;
}

test('the golden values of all the clients decode, and encode to the same bytes', () => {
  assert.ok(golden.values.length > 0);
  for (const { event, bytes, value } of golden.values) {
    const { type } = schema.event(event);
    const decoded = decode(type, unhex(bytes));
    assert.deepEqual(written(type, decoded), value);
    assert.equal(hex(encode(type, decoded)), bytes);
  }
});

test('the golden invalid bytes are refused', () => {
  assert.ok(golden.invalid.length > 0);
  for (const { event, bytes } of golden.invalid) {
    assert.throws(() => decode(schema.event(event).type, unhex(bytes)), Malformed, `${event} ${bytes}`);
  }
});

test('entity ids keep all 64 bits', () => {
  for (const id of [0n, 2n ** 53n + 1n, 2n ** 64n - 1n]) assert.equal(decode('entity', encode('entity', id)), id);
  assert.throws(() => encode('entity', 2 ** 53), /an integer that fits entity/);
});

test('a value that does not fit is refused by the name of its member', () => {
  const type = {
    record: [
      [
        'items',
        {
          list: {
            record: [
              ['count', 'u32'],
              ['at', { option: 'vec3' }],
            ],
          },
        },
      ],
    ],
  };
  const refusal = (item) => () => encode(type, { items: [{ count: 1 }, item] }, 'drop');
  assert.throws(refusal({ count: -1 }), /drop\.items\[1\]\.count must be an integer that fits u32, and is -1/);
  assert.throws(refusal({ count: 1.5 }), TypeError);
  assert.throws(refusal({ count: '1' }), TypeError);
  assert.throws(refusal({ count: 1, at: { x: 0, y: NaN, z: 0 } }), /drop\.items\[1\]\.at\.y must be a finite number/);
  assert.throws(refusal({ count: 1, at: { x: 1e39, y: 0, z: 0 } }), /finite/);
});

test('a list that claims more than its bytes is refused before it is made', () => {
  assert.throws(() => decode({ list: 'u8' }, unhex('ffffffff0f')), Malformed);
});
