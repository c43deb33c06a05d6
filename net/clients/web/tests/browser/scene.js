// What every browser test file begins with.
import assert from 'node:assert/strict';
import { after } from 'node:test';
import { launch } from '../../tools/browser.js';
import { Player } from './player.js';
import { serve } from './realm.js';

/** `game.test` and `game.local` are this machine, under names that are no secure origins. */
const browser = await launch(['--host-resolver-rules=MAP game.test 127.0.0.1, MAP game.local 127.0.0.1'], {
  'network.dns.localDomains': 'game.test,game.local',
});
after(() => browser.close());

/** A way to open pages on a server for one test, which stops it. The test fails if a page has reported an error. */
export function visitors(t, server, expected = /^$/) {
  const players = [];
  t.after(async () => {
    await Promise.all(players.map((player) => player.close()));
    await server.stop();
    assert.deepEqual(
      players.flatMap((player) => player.errors).filter((error) => !expected.test(error)),
      [],
    );
  });
  return async ({ url = server.url, ...options } = {}) => {
    // Without a GPU, several pages at 60 frames a second would starve the server.
    const player = await Player.open(browser, url, { frameMs: 70, ...options });
    players.push(player);
    return player;
  };
}

/** A realm for one test, and a way to open pages on it. */
export async function scene(t, args = [], { expected } = {}) {
  const realm = await serve(args);
  return { realm, open: visitors(t, realm, expected) };
}

/** Arguments that change the stock content. */
export const content = (...settings) => settings.flatMap((setting) => ['--set-content', setting]);

/** Runs a part of a story. Once one has failed, the rest would only wait in vain. */
export function chapters(t) {
  let failure = null;
  return async (name, body) => {
    await t.test(name, () => body().catch((error) => Promise.reject((failure = error))));
    if (failure) throw failure;
  };
}
