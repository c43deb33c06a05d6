// The first screen: logging in, choosing a class, and waiting in the queue.
import { Content, fetchContent } from '../client/src/index.js';
import { drawVista } from './art/vista.js';
import { chosenClass, classPicker } from './classes.js';
import { button, byId, el, fill, quoted, show, typed } from './dom.js';
import { brief, explain, sentence, titled } from './words.js';

/**
 * @import { Closed, Login } from '../client/src/index.js'
 * @typedef {{name: string, token: string}} Guest
 */

const STORAGE_KEY = 'throng.guests.1';
/** Guests that this browser can come back as. The one played longest ago is forgotten. */
const GUESTS = 12;

/** Storage may be forbidden or hold anything. @returns {Guest[]} */
function guests() {
  try {
    const stored = JSON.parse(localStorage.getItem(STORAGE_KEY) ?? '[]');
    return stored.filter(
      (/** @type {any} */ guest) => typeof guest?.name === 'string' && typeof guest.token === 'string',
    );
  } catch {
    return [];
  }
}

/** @param {Guest[]} all */
function keep(all) {
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify(all.slice(0, GUESTS)));
  } catch {
    // The guest then lasts as long as the page.
  }
}

/** @param {{position: number, wait_seconds: number | null}} place */
export function describeQueue({ position, wait_seconds: seconds }) {
  const place = position === 1 ? 'You are next in the queue.' : `You are number ${position} in the queue.`;
  return seconds === null ? place : `${place} The wait is about ${brief(Math.max(seconds, 1))}.`;
}

export class Door {
  #form = typed('login', HTMLFormElement);
  #name = typed('name', HTMLInputElement);
  #password = typed('password', HTMLInputElement);
  #map = typed('map', HTMLSelectElement);
  #offered = false;
  #server;
  #play;

  /** @param {string} server @param {(login: Login) => void} play */
  constructor(server, play) {
    this.#server = server;
    this.#play = play;
    const vista = () => byId('door').hidden || drawVista(typed('vista', HTMLCanvasElement));
    vista();
    addEventListener('resize', vista);
    byId('ways').addEventListener('change', () => this.#arrange());
    this.#form.addEventListener('submit', (event) => {
      event.preventDefault();
      const [way, name, password] = [this.#way, this.#name.value.trim(), this.#password.value];
      const fresh = way === 'password' ? {} : { avatar: chosenClass(this.#form), map: this.#map.value };
      if (way === 'guest') play({ credentials: { guest: true }, character: name, ...fresh });
      else play({ credentials: { name, password, register: way === 'register' }, ...fresh });
    });
  }

  get #way() {
    return new FormData(this.#form).get('way');
  }

  /** Shows the form, with why the last visit ended. @param {Closed} [closed] */
  open(closed) {
    this.#present('login', closed?.reason === 'left' ? undefined : closed);
    const returning = guests().map(({ name, token }) =>
      button(['Continue as ', quoted(name)], () => this.#play({ credentials: { token } })),
    );
    fill(byId('returning'), returning);
    this.#arrange();
    if (!this.#offered) void this.#offer();
  }

  /** Shows why this browser cannot play at all. @param {Closed} obstacle */
  bar(obstacle) {
    this.#present(null, obstacle);
  }

  /** @param {() => void} cancel */
  wait(cancel) {
    this.#present('waiting');
    fill(byId('waiting-title'), 'Entering the realm…');
    fill(byId('waiting-text'));
    byId('cancel').onclick = cancel;
  }

  /** @param {Parameters<typeof describeQueue>[0]} place */
  queue(place) {
    fill(byId('waiting-title'), 'The realm is full');
    fill(byId('waiting-text'), describeQueue(place));
  }

  hide() {
    show(byId('door'), false);
    this.#password.value = '';
  }

  /** @param {string} name @param {string} token */
  remember(name, token) {
    keep([{ name, token }, ...guests().filter((guest) => guest.token !== token)]);
  }

  /** @param {string} token */
  forget(token) {
    keep(guests().filter((guest) => guest.token !== token));
  }

  /** @param {'login' | 'waiting' | null} part @param {Closed} [problem] */
  #present(part, problem) {
    for (const id of ['door', 'login', 'waiting']) show(byId(id), id === 'door' || id === part);
    show(byId('problem'), problem);
    if (!problem) return;
    const { title, advice, detail } = explain(problem);
    fill(
      byId('problem'),
      el('h2', '', title),
      advice && el('p', '', advice),
      detail && el('p', 'detail', quoted(sentence(detail))),
    );
  }

  #arrange() {
    const way = this.#way;
    show(byId('classes'), way !== 'password');
    show(byId('password-field'), way !== 'guest');
    show(byId('map-field'), way !== 'password' && this.#map.length > 1);
    Object.assign(this.#name, { required: way !== 'guest', placeholder: way === 'guest' ? 'Optional' : '' });
    Object.assign(this.#password, {
      required: way !== 'guest',
      autocomplete: way === 'register' ? 'new-password' : 'current-password',
    });
    fill(byId('play'), { guest: 'Play as a guest', password: 'Log in', register: 'Register and play' }[String(way)]);
  }

  /** Offers the content's classes and maps. Without content, the realm chooses. */
  async #offer() {
    const content = await fetchContent(this.#server).catch(() => new Content());
    this.#offered = content.all('avatar').length > 0;
    fill(byId('classes'), classPicker(content));
    const start = content.all('realm')[0]?.[1].starting_map;
    const asked = new URLSearchParams(location.search).get('map');
    const maps = new Map(content.all('map').filter(([key, map]) => map.open !== false || key === start));
    if (asked && !maps.has(asked)) maps.set(asked, {});
    fill(
      this.#map,
      [...maps].map(([key, map]) =>
        el('option', { value: key === start ? '' : key, selected: key === (asked ?? start) }, map.name ?? titled(key)),
      ),
    );
    this.#arrange();
  }
}
