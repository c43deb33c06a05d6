import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import test from 'node:test';
import { Malformed, Reader, hex, unhex } from '../../client/src/bytes.js';
import { decode, encode } from '../../client/src/index.js';
import { readSchema } from '../../client/src/schema.js';

test('entity ids keep all 64 bits', () => {
  for (const id of [0n, 2n ** 53n + 1n, 2n ** 64n - 1n]) assert.equal(decode('entity', encode('entity', id)), id);
  assert.throws(() => encode('entity', 2 ** 53), /an integer that fits entity/);
});

test('a value that does not fit is refused by the name of its member', () => {
  const type = { record: [['items', { list: { record: [['count', 'u32'], ['at', { option: 'vec3' }]] } }]] };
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
