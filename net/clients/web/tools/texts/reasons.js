// Finds the words with which the server refuses a player, in its Rust.
import { sources } from './files.js';

const FOLDERS = { rules: 'sim/rules/src', realm: 'server-bin/realm/core/src', social: 'server-bin/social/src' };

/** What comes before such words, as a string or in a `format!`. */
const OPENINGS = [
  /^\s+[A-Z_]+ "\w+"/,
  /Denial::new\(\s*"\w+",/,
  /Reason::\w+,/,
  /\.reject\(cx, visitor,/,
  /\.saying\(/,
  /\bnotify\(\s*cx,[^,"]+,/,
  /let reason =/,
];
/** Files in which every error and every constant is for a player. */
const WHOLE = /^(text|account\/(mod|names|passwords|sessions))\.rs$/;
const IN_WHOLE = [/\bErr\(/, /const \w+: &str =/];

/** Words that are put together from parts, or that come from the store; and those parts. */
const COMPOSED = [
  ...[
    'for good',
    'for 1 more minute',
    ...['minutes', 'hours', 'days'].map((unit) => `for {count} more ${unit}`),
  ].flatMap((term) => [`banned ${term}`, `banned ${term}: {reason}`]),
  'you are muted: {reason}',
  'you are muted for {count} min: {reason}',
  'too many failed logins from this address; try again in {count} s',
  'too many attempts at this account; try again in {count} s',
  'too many new accounts from this address; try again in {count} s',
  'channel {number} is not open',
  'the deal is off',
  'the store is too far behind',
  'not enough {asset}',
  'too much {asset}',
];
const PARTS = /^(banned|too many|channel) \{/;
/** Prefixes of tokens, and what is for the log or the ledger. */
const NO_WORDS = /^\S*[^a-z ]\S*$|^\w+: \{/;

/** Rust's placeholders as named ones, so that what fills them is never translated. @param {string} literal */
function text(literal) {
  const words = JSON.parse(`"${literal.replace(/\\\n\s*/g, '').replaceAll("\\'", "'")}"`);
  const used = [];
  // A denial such as "has left" follows a name.
  return words.replace(/^has /, '{} has ').replace(/\{(\w*)(:[^}]*)?\}/g, (_, variable, __, at) => {
    const name = variable.toLowerCase().replaceAll('_', '') || (at === 0 ? 'name' : 'value');
    const count = used.filter((it) => it === name).length;
    used.push(name);
    return `{${name}${count ? count + 1 : ''}}`;
  });
}

export function reasons() {
  const found = Object.entries(FOLDERS).flatMap(([place, folder]) =>
    sources(folder, '.rs').flatMap(({ path, text: source }) => {
      const openings = [...OPENINGS, ...(WHOLE.test(path) ? IN_WHOLE : [])].map((it) => it.source).join('|');
      const search = new RegExp(String.raw`(?:${openings})\s*(?:format!\(\s*)?"((?:[^"\\]|\\.)+)"`, 'gms');
      const literals = [...source.split('#[cfg(test)]\nmod tests')[0].matchAll(search)].map((it) => text(it[1]));
      return literals
        .filter((it) => !PARTS.test(it) && !NO_WORDS.test(it))
        .map((it) => ({ text: it, place: `server/${place}` }));
    }),
  );
  return [...found, ...COMPOSED.map((it) => ({ text: it, place: 'server/realm' }))];
}
