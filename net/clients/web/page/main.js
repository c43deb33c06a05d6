// From the door into the game, and back.
import { unsupported } from '../client/src/index.js';
import { el } from './dom.js';
import { Door } from './door.js';
import { Game } from './game.js';
import { TranslatedClient, chooseLanguage, languagePicker } from './language.js';
import { guests, playing } from './logins.js';
import { explain } from './words.js';

/** @import { Client, Credentials, Login } from '../client/src/index.js' */

const server = new URL('.', location.href).href;
const realm = await fetch(`${server}realm`)
  .then((response) => response.json())
  .catch(() => null);
await chooseLanguage(server, realm?.locales ?? []);
const door = new Door(server, (login) => attend(new TranslatedClient(server, login), login.credentials));

/**
 * Runs the game on a client until that ends, or another character's takes over.
 * Returns what it does when the login is accepted, for a client whose login has just been.
 * @param {Client} client @param {Credentials} credentials
 */
function attend(client, credentials) {
  /** The login of another character. This one plays on meanwhile, so a refusal costs nothing. @type {Client | null} */
  let next = null;
  const game = new Game(client, (character) => {
    if (next) return;
    const successor = (next = new TranslatedClient(server, { credentials, character }));
    const stopRefusals = successor.on('closed', (closed) => {
      next = null;
      if (client.closed) end();
      else game.notices.warn(closed.detail || explain(closed).title);
    });
    const stop = successor.on('accepted', (login) => {
      [stop, stopRefusals].forEach((unlisten) => unlisten());
      game.close();
      attend(successor, credentials)(login);
      // Only then, or the account's slot would go to the queue.
      for (const notice of /** @type {const} */ (['entered', 'closed'])) successor.on(notice, () => client.leave());
    });
  });
  const picker = languagePicker();
  if (picker) document.getElementById('characters')?.append(el('div', 'body fields', picker));
  // For the browser's console.
  Object.assign(globalThis, { throng: game });
  door.wait(() => client.leave());

  /** @param {{name: string, token: string | null}} login */
  const accepted = ({ name, token }) => {
    if (token === null) {
      if ('password' in credentials) credentials = { ...credentials, register: false };
      return;
    }
    if (('guest' in credentials || guests.has(token)) && !guests.keep({ name, token }))
      game.chat.note('This browser stores nothing, so this guest ends with the page. Register to keep a character.');
    credentials = { token };
    playing.set({ name, token });
  };
  const end = () => {
    game.close();
    playing.set(null);
    door.open(client.closed ?? undefined);
  };
  client.on('accepted', accepted);
  client.onEvent('session', ({ token }) => playing.set({ name: client.name ?? '', token }));
  client.onEvent('queue', (place) => door.queue(place));
  client.on('entered', () => door.hide());
  client.on('closed', () => next || end());
  return accepted;
}

const obstacle = unsupported();
if (obstacle) {
  door.bar(obstacle);
} else {
  const player = playing.get();
  /** @type {Login | undefined} */
  const login = realm?.replay
    ? { credentials: { guest: true } }
    : player && { credentials: { token: player.token }, character: player.name };
  if (login) attend(new TranslatedClient(server, login), login.credentials);
  else door.open();
}
