import assert from 'node:assert/strict';
import test from 'node:test';
import { setImmediate } from 'node:timers/promises';
import { newestOnly } from '../../client/src/webtransport.js';

test('behind a write that is under way, only the newest datagram waits', async () => {
  const [written, finishers] = [[], []];
  const send = newestOnly((bytes) => new Promise((finish) => (written.push(bytes[0]), finishers.push(finish))));
  const finish = () => (finishers.shift()(), setImmediate());
  for (const number of [1, 2, 3]) send(Uint8Array.of(number));
  assert.deepEqual(written, [1]);
  await finish();
  await finish();
  assert.deepEqual(written, [1, 3]);
  send(Uint8Array.of(4));
  assert.deepEqual(written, [1, 3, 4]);
});
