// What the page says.
import { locale, settle } from './translate.js';

/** @import { Closed, Reason } from '../client/src/index.js' */

/** `iron_sword` as `Iron sword`, in the player's language if that has it. @param {string} key */
export function titled(key) {
  // Looked up before it gets its capital, since the slot `back` is not the button `Back`.
  const words = key.replaceAll('_', ' ');
  const translation = locale.find(words);
  if (translation) settle(sentence(translation));
  return sentence(translation ?? words);
}

/** @param {string} text */
export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A length of time in one unit. @param {number} seconds */
export function brief(seconds) {
  return seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`;
}

/** What is left of a cooldown, to fit on its square. @param {number} seconds */
export function countdown(seconds) {
  return seconds > 1 ? brief(seconds).replace(' s', '').replace(' min', 'm') : '';
}

/** A heading and advice for each reason. @type {Record<Reason, [string, string]>} */
const ENDINGS = {
  unsupported: [
    'This browser cannot run the game',
    'It needs WebAssembly. Use a current Chrome, Edge, Firefox or Safari.',
  ],
  insecure: [
    'This address is not secure',
    'Over plain HTTP the game runs only on your own network, since others could read your password. Open it at an https:// address, or ask its operator for one.',
  ],
  unreachable: [
    'The game cannot be reached',
    'The page loaded, but neither UDP nor a WebSocket got through to the address below. A firewall, a VPN or a proxy may be blocking them. It can also mean that this device has the wrong date, or does not trust the certificate.',
  ],
  no_realm: ['The realm does not answer', 'The server may be down, or you may be offline.'],
  terrain: ['The map could not be loaded', 'Check your connection, and try again.'],
  left: ['You have left', ''],
  version: ['The game has been updated', 'Reload this page to get the version that the server speaks.'],
  unknown: ['The server ended the connection', 'It gave a reason that this page does not know. Reloading may help.'],
  shutdown: ['The server has stopped', 'Try again when it is back.'],
  malformed: [
    'The page and the server do not understand each other',
    'Reload this page. If it happens again, tell the operator.',
  ],
  oversized: ['Something was too long to send', ''],
  flood: ['Too many commands', 'The server took them for a flood.'],
  timeout: ['The login took too long', 'Check your connection, and try again.'],
  idle: ['The connection has gone silent', 'Check your connection, and try again.'],
  slow_reader: ['The connection could not keep up', 'Check your connection, and try again.'],
  transport: ['The connection was lost', 'Check your connection, and try again.'],
  certificate: ["The server's certificate is not the one it announced", 'It may just have restarted. Try again.'],
  bad_credentials: ['That login is not right', 'Check the name and the password.'],
  name_taken: ['That name is taken', 'Names that look alike count as the same. Choose another.'],
  bad_name: ['That name or password is not allowed', ''],
  no_such_map: ['That map cannot be entered', 'Choose another.'],
  full: ['The realm is full', 'Try again in a while.'],
  replaced: ['You have logged in elsewhere', 'An account plays in one place at a time.'],
  kicked: ['You were removed from the realm', ''],
  unavailable: ['The realm cannot serve you now', 'Try again in a while.'],
  throttled: ['Too many attempts', 'Wait a little, and try again.'],
  banned: ['This account is banned', ''],
  redirected: ['The move to another server failed', 'Log in again.'],
  no_such_avatar: ['That class does not exist', 'Reload this page, and choose again.'],
  refused: ['The realm does not allow that', ''],
};

/** @param {Closed} closed */
export function explain({ reason, detail }) {
  const [title, advice] = ENDINGS[reason];
  return { title, advice, detail };
}
