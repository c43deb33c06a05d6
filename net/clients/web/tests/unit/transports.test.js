import assert from 'node:assert/strict';
import test from 'node:test';
import { opener } from '../../client/src/transports.js';
import { isSafe, openWebSocket } from '../../client/src/websocket.js';

/** Node 20 has none, and the test plays the server. */
function sockets(t) {
  const made = [];
  const real = globalThis.WebSocket;
  t.after(() => (globalThis.WebSocket = real));
  globalThis.WebSocket = class extends EventTarget {
    OPEN = 1;
    readyState = 1;
    sent = [];
    constructor() {
      super();
      made.push(this);
      queueMicrotask(() => this.dispatchEvent(new Event('open')));
    }
    send = (bytes) => this.sent.push([...bytes]);
    close = () => (this.readyState = 3);
    say = (...bytes) => this.dispatchEvent(new MessageEvent('message', { data: Uint8Array.from(bytes).buffer }));
  };
  return made;
}

test('without TLS, a WebSocket goes only to a private address', async (t) => {
  const hosts = (list) => list.split(' ').map((host) => `ws://${host}:8080/ws`);
  const safe = hosts('localhost 127.0.0.1 10.1.2.3 172.31.0.1 192.168.1.5 pi.local [::1] [fd12::1] [fe80::1]');
  const unsafe = hosts('example.com 10.example.com 127.0.0.1.example.com 172.32.0.1 192.0.2.1 [2001:db8::1] [fd::1]');
  assert.deepEqual(
    [...safe, 'wss://example.com/ws'].filter((url) => !isSafe(url)),
    [],
  );
  assert.deepEqual(unsafe.filter(isSafe), []);
  const made = sockets(t);
  await assert.rejects(opener('auto')({ quic: 'example.com:443', websocket: unsafe[0] }), { reason: 'insecure' });
  assert.equal(made.length, 0);
});

test('only the newest datagram waits behind a stall, and each message counts those that have come', async (t) => {
  let now = 0;
  t.mock.method(performance, 'now', () => now);
  const [made, heard] = [sockets(t), []];
  const link = await openWebSocket('ws://localhost/ws');
  const [socket] = made;
  socket.say(0, 0, 0, 7);
  const hear = (what) => heard.push(what.message ?? [...what]);
  link.listen({ stream: hear, datagram: hear, closed: hear });
  link.send(Uint8Array.of(1));
  now = 50;
  socket.say(2, 1, 0);
  for (let input = 2; input <= 30; input++, now += 100) link.send(Uint8Array.of(input));
  socket.say(1, 4, 0, 8);
  assert.deepEqual(socket.sent, [[2, 1, 0], ...[1, 2, 3, 4].map((input) => [1, 1, 0, input]), [1, 2, 0, 30]]);
  socket.say(3, 5, 0, 18, ...Buffer.from('rude'));
  assert.deepEqual(heard, [[7], [8], 'kicked: rude']);
});
