import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import test from 'node:test';
import { hex } from '../../client/src/bytes.js';
import { reachable } from '../../client/src/http.js';
import { Client, Closed } from '../../client/src/index.js';
import { greeting } from '../../client/src/wire.js';
import { link, say, sha256, terrainBytes } from './stage.js';

const CONTENT = JSON.stringify({ version: 1, resources: { mob: { dog: { name: 'Dog' } } } });

/** Real HTTP, and links that the test answers by hand. */
async function realm(t, { protocol = 2, terrain = terrainBytes } = {}) {
  const files = new Map([
    ['/realm', JSON.stringify({ protocol, quic: '0.0.0.0:4433', certificates: [], pinned: true })],
    [`/terrain/${sha256(terrainBytes)}`, terrain],
    [`/content/${sha256(CONTENT)}`, CONTENT],
  ]);
  const server = createServer(({ url }, response) =>
    response.writeHead(files.has(url) ? 200 : 404).end(files.get(url)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const opened = [];
  return {
    url,
    connect(login, servers = url) {
      const client = new Client(servers, login, {
        open: async ({ quic }) => opened[opened.push(Object.assign(link(), { quic })) - 1],
      });
      t.after(() => client.leave());
      return client;
    },
    /** The next link that the client opens, after it has been told these messages. */
    async answer(...messages) {
      while (!opened[0]?.receiver) await new Promise((resolve) => setTimeout(resolve, 5));
      for (const message of messages) opened[0].receiver.stream(message);
      return opened.shift();
    },
  };
}

const notice = (client, name) => new Promise((resolve) => client.on(name, resolve));
const loggedInAs = (wire, login) => assert.equal(hex(wire.written[0]), hex(greeting(login)));
const admit = (token) => [say.welcome(), say.accepted('Ada', token), say.entered()];
const options = { timeout: 60_000 };

test('a server on every address is reached in a family that it listens in', () => {
  const at = (quic, host, pinned = true) => reachable({ quic, certificates: [], pinned }, host).quic;
  assert.equal(at('0.0.0.0:4433', 'localhost'), '127.0.0.1:4433');
  assert.equal(at('0.0.0.0:4433', 'localhost', false), 'localhost:4433');
  assert.equal(at('[::]:4433', 'localhost'), 'localhost:4433');
  assert.equal(at('0.0.0.0:4433', 'play.example.com'), 'play.example.com:4433');
});

test('it loads the terrain and the content, from whichever address answers', options, async (t) => {
  const { url, connect, answer } = await realm(t);
  const client = connect({}, [`${url}/nothing`, url]);
  const loaded = Promise.all([notice(client, 'terrain'), notice(client, 'content')]);
  const wire = await answer(...admit('token'), say.content(sha256(CONTENT)));
  const [terrain] = await loaded;
  assert.equal(wire.quic, '127.0.0.1:4433');
  assert.equal(client.stay.terrain, terrain);
  assert.deepEqual(
    [client.content.get('mob', 'dog'), client.content.get('mob', 'constructor')],
    [{ name: 'Dog' }, undefined],
  );
});

test(
  'a guest follows a redirect, and after a loss comes back by its first token to the same character',
  options,
  async (t) => {
    const { connect, answer } = await realm(t);
    const client = connect({ map: 'plaza', avatar: 'mage' });
    const first = await answer(say.welcome(), say.accepted('Ada', 'token'), say.redirect('[::]:5000', 'ticket'));
    const second = await answer(...admit(null));
    assert.deepEqual([first.closes[0], second.quic], [22, '127.0.0.1:5000']);
    loggedInAs(second, { credentials: { ticket: 'ticket' } });

    const lost = notice(client, 'reconnecting');
    second.receiver.closed(new Closed('transport'));
    assert.equal((await lost).reason, 'transport');
    (await answer()).receiver.closed(new Closed('full'));
    loggedInAs(await answer(...admit(null)), { credentials: { token: 'token' }, character: 'Ada' });
    assert.equal(client.closed, null);
  },
);

test('one who has registered comes back by logging in', options, async (t) => {
  const { connect, answer } = await realm(t);
  connect({ credentials: { name: 'Ada', password: 'horse staple', register: true } });
  (await answer(...admit(null))).receiver.closed(new Closed('shutdown'));
  loggedInAs(await answer(), { credentials: { name: 'Ada', password: 'horse staple' }, character: 'Ada' });
});

test("a session's token is tried before the password, until it is refused", options, async (t) => {
  const { connect, answer } = await realm(t);
  const credentials = { name: 'Ada', password: 'horse staple' };
  const closed = notice(connect({ credentials }), 'closed');
  (await answer(...admit(null), say.session('p1.x'))).receiver.closed(new Closed('shutdown'));
  for (const expected of [{ token: 'p1.x' }, credentials]) {
    const wire = await answer();
    loggedInAs(wire, { credentials: expected, character: 'Ada' });
    wire.receiver.closed(new Closed('bad_credentials'));
  }
  assert.equal((await closed).reason, 'bad_credentials');
});

test('a kick is final, and so is a loss before the login is granted', options, async (t) => {
  const { connect, answer } = await realm(t);
  for (const [messages, reason] of [
    [admit('token'), 'kicked'],
    [[], 'transport'],
  ]) {
    const closed = notice(connect({}), 'closed');
    (await answer(...messages)).receiver.closed(new Closed(reason, 'why'));
    assert.equal((await closed).message, `${reason}: why`);
  }
});

test('redirects in a circle end', options, async (t) => {
  const { connect, answer } = await realm(t);
  const closed = notice(connect({}), 'closed');
  for (let hops = 0; hops < 9; hops++) await answer(say.welcome(), say.redirect('127.0.0.1:1', 'ticket'));
  assert.match((await closed).detail, /redirected more than 8 times/);
});

test('each failure before play has its own reason', options, async (t) => {
  const reasonOf = async (client) => (await notice(client, 'closed')).message;
  const { url, connect, answer } = await realm(t, { terrain: terrainBytes.subarray(1) });
  assert.equal(await reasonOf(new Client(url)), 'unsupported');
  assert.match(await reasonOf(connect({}, `${url}/nothing`)), /^no_realm: .* answered 404/);
  assert.match(
    await reasonOf((await realm(t, { protocol: 1 })).connect({})),
    /^version: .* protocol 1, and this client 2/,
  );
  const damaged = reasonOf(connect({}));
  await answer(...admit('token'));
  assert.equal(await damaged, 'terrain: the terrain does not match its hash');
  assert.match(
    await reasonOf(connect({ character: 'é'.repeat(33) })),
    /^oversized: the character's name is longer than 64/,
  );
});

test("a listener's fault does not cost the connection", options, async (t) => {
  const { connect, answer } = await realm(t);
  const reported = t.mock.method(console, 'error', () => {});
  const client = connect({});
  client.on('accepted', () => assert.fail('in the game'));
  await answer(...admit('token'));
  assert.deepEqual([reported.mock.callCount(), client.closed, client.stay.scene.map], [1, null, 'level']);
});
