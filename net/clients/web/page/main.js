// From the door into the game, and back.
import { Client, unsupported } from '../client/src/index.js';
import { Door } from './door.js';
import { Game } from './game.js';
import { explain } from './words.js';

/** @import { Login } from '../client/src/index.js' */

const server = new URL('.', location.href).href;
const door = new Door(server, play);

/** @param {Login} login @param {Login} [fallback] Whom to go back to if a change of character is refused. @param {string} [notice] */
function play(login, fallback, notice) {
  const client = new Client(server, login);
  let { credentials } = login;
  const game = new Game(client, (character, avatar) => {
    const present = { credentials, character: client.name ?? undefined };
    client.leave();
    play({ credentials, character, avatar }, present);
  });
  // For the browser's console.
  Object.assign(globalThis, { throng: game });
  door.wait(() => client.leave());
  if (notice) game.notices.warn(notice);

  client.on('accepted', ({ name, token }) => {
    if (token !== null) credentials = { token };
    else if ('password' in credentials) credentials = { ...credentials, register: false };
    if (token !== null && !game.watching) door.remember(name, token);
  });
  client.onEvent('queue', (place) => door.queue(place));
  client.on('entered', () => door.hide());
  client.on('closed', (closed) => {
    game.close();
    if (closed.reason === 'bad_credentials' && 'token' in credentials) door.forget(credentials.token);
    if (fallback && client.name === null && closed.reason !== 'left')
      play(fallback, undefined, closed.detail || explain(closed).title);
    else door.open(closed);
  });
}

const obstacle = unsupported();
if (obstacle) {
  door.bar(obstacle);
} else {
  const realm = await fetch(`${server}realm`)
    .then((response) => response.json())
    .catch(() => null);
  if (realm?.replay) play({ credentials: { guest: true } });
  else door.open();
}
