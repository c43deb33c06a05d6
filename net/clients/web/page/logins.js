// What the browser keeps of logins: its guests and its language for good, and this tab's player until it logs out.

/**
 * @typedef {{name: string, token: string}} Saved A character's name, and the token that logs its account in.
 */

const [GUESTS, PLAYING, LANGUAGE] = ['throng.guests.1', 'throng.playing.1', 'throng.language.1'];

/** @param {any} value @returns {value is Saved} */
const isSaved = (value) => typeof value?.name === 'string' && typeof value.token === 'string';

/** Storage may be forbidden or hold anything. @param {() => Storage} storage @param {string} key @returns {unknown} */
function read(storage, key) {
  try {
    return JSON.parse(storage().getItem(key) ?? 'null');
  } catch {
    return null;
  }
}

/** Returns whether it is kept. @param {() => Storage} storage @param {string} key @param {unknown} value */
function write(storage, key, value) {
  try {
    storage().setItem(key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** A guest's token is the only key to its account, so none is dropped unless the player says so. */
export const guests = {
  /** The one played last is first. */
  all: () => [read(() => localStorage, GUESTS)].flat().filter(isSaved),
  /** @param {string} token */
  others: (token) => guests.all().filter((guest) => guest.token !== token),
  /** @param {string} token */
  has: (token) => guests.all().some((guest) => guest.token === token),
  /** Returns whether the browser keeps it. @param {Saved} guest */
  keep: (guest) => write(() => localStorage, GUESTS, [guest, ...guests.others(guest.token)]),
  /** @param {string} token */
  forget: (token) => write(() => localStorage, GUESTS, guests.others(token)),
};

/** Whom a reload goes on playing. */
export const playing = {
  get: () => [read(() => sessionStorage, PLAYING)].find(isSaved),
  /** @param {Saved | null} player */
  set: (player) => write(() => sessionStorage, PLAYING, player),
};

const NEWS = 'throng.news.1';

/** What the account's window says after the reload that follows a new password. */
export const news = {
  /** @param {string} done */
  set: (done) => write(() => sessionStorage, NEWS, done),
  take() {
    const done = read(() => sessionStorage, NEWS);
    if (done) write(() => sessionStorage, NEWS, null);
    return done;
  },
};

/** The tag of the language that the player has chosen over the browser's. */
export const language = {
  get: () => [read(() => localStorage, LANGUAGE)].find((tag) => typeof tag === 'string'),
  /** @param {string} tag */
  set: (tag) => write(() => localStorage, LANGUAGE, tag),
};
