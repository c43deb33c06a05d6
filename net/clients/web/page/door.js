// The first screen: logging in, choosing a class, and waiting in the queue.
import { Content, fetchContent } from '../client/src/index.js';
import { drawVista } from './art/vista.js';
import { chosenClass, classPicker } from './classes.js';
import { button, byId, el, fill, quoted, setText, show, typed } from './dom.js';
import { languagePicker, settleContent } from './language.js';
import { guests } from './logins.js';
import { resetForm } from './reset.js';
import { locale, translate } from './translate.js';
import { brief, explain, sentence, titled } from './words.js';

/** @import { Closed, Login } from '../client/src/index.js' */

/** @param {{position: number, wait_seconds: number | null}} place */
export function describeQueue({ position, wait_seconds: seconds }) {
  const place = position === 1 ? 'You are next in the queue.' : `You are number ${position} in the queue.`;
  const wait = seconds === null ? [] : [`The wait is about ${brief(Math.max(seconds, 1))}.`];
  return [place, ...wait].map(translate).join(' ');
}

export class Door {
  #form = typed('login', HTMLFormElement);
  #name = typed('name', HTMLInputElement);
  #password = typed('password', HTMLInputElement);
  #map = typed('map', HTMLSelectElement);
  /** The choice that leaves the map to the realm. */
  #unchosen = el('option', { value: '' });
  #offered = false;
  #forgot = button('I have a reset code', () => this.#present('reset'), 'link');
  /** Whether the page was opened by a link with a reset code, whose form is yet to be shown. */
  #isResetting;
  #server;
  #play;

  /** @param {string} server @param {(login: Login) => void} play */
  constructor(server, play) {
    this.#server = server;
    this.#play = play;
    const vista = () => byId('door').hidden || drawVista(typed('vista', HTMLCanvasElement));
    vista();
    addEventListener('resize', vista);
    byId('map-field').after(languagePicker() ?? '');
    const reset = resetForm(
      server,
      (name, password) => play({ credentials: { name, password, register: false } }),
      () => this.open(),
    );
    this.#form.after(reset.element);
    this.#form.append(this.#forgot);
    this.#isResetting = reset.takeLink();
    // A link that is followed in an open tab loads nothing anew. One who is playing gets the form on leaving.
    addEventListener('hashchange', () => {
      this.#isResetting ||= reset.takeLink();
      if (this.#isResetting && !byId('door').hidden && byId('waiting').hidden) this.open();
    });
    byId('ways').addEventListener('change', () => this.#arrange());
    this.#form.addEventListener('submit', (event) => {
      event.preventDefault();
      const [way, name, password] = [this.#way, this.#name.value.trim(), this.#password.value];
      const wishes = { map: this.#map.value, avatar: way === 'password' ? undefined : chosenClass(this.#form) };
      if (way === 'guest') play({ credentials: { guest: true }, character: name, ...wishes });
      else play({ credentials: { name, password, register: way === 'register' }, ...wishes });
    });
  }

  get #way() {
    return new FormData(this.#form).get('way');
  }

  /** Shows the form, with why the last visit ended. @param {Closed} [closed] */
  open(closed) {
    this.#present(this.#isResetting ? 'reset' : 'login', closed?.reason === 'left' ? undefined : closed);
    this.#isResetting = false;
    this.#listGuests();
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
    // The next login is asked anew.
    this.#password.value = this.#map.value = '';
  }

  /** @param {string} [doomed] The token of one whose forgetting waits to be confirmed. */
  #listGuests(doomed) {
    const rows = guests.all().map(({ name, token }) => {
      const forget = () => (guests.forget(token), this.#listGuests(), this.#arrange());
      return el(
        'span',
        'buttons',
        token === doomed
          ? [button(['Lose ', quoted(name), ' for ever'], forget, 'bad'), button('Keep', () => this.#listGuests())]
          : [
              button(['Continue as ', quoted(name)], () =>
                this.#play({ credentials: { token }, map: this.#map.value }),
              ),
              button('×', () => this.#listGuests(token), { className: 'close', ariaLabel: `Forget ${name}` }),
            ],
      );
    });
    fill(byId('returning'), rows);
  }

  /** @param {'login' | 'reset' | 'waiting' | null} part @param {Closed} [problem] */
  #present(part, problem) {
    for (const id of ['door', 'login', 'reset', 'waiting']) show(byId(id), id === 'door' || id === part);
    show(byId('problem'), problem);
    if (!problem) return;
    const { title, advice, detail } = explain(problem);
    fill(
      byId('problem'),
      el('h2', '', title),
      advice && el('p', '', advice),
      detail && el('p', 'detail', quoted(sentence(locale.text(detail)))),
    );
  }

  #arrange() {
    const way = this.#way;
    show(byId('classes'), way !== 'password');
    show(byId('password-field'), way !== 'guest');
    show(this.#forgot, way === 'password');
    show(byId('map-field'), this.#map.length > 2);
    const returns = way === 'password' || guests.all().length > 0;
    setText(this.#unchosen, returns ? 'Where I left off' : 'Where newcomers start');
    Object.assign(this.#name, { required: way !== 'guest', placeholder: way === 'guest' ? translate('Optional') : '' });
    Object.assign(this.#password, {
      required: way !== 'guest',
      autocomplete: way === 'register' ? 'new-password' : 'current-password',
    });
    fill(byId('play'), { guest: 'Play as a guest', password: 'Log in', register: 'Register and play' }[String(way)]);
  }

  /** Offers the content's classes and maps. Without content, the realm chooses. */
  async #offer() {
    const source = await fetchContent(this.#server).catch(() => new Content());
    const content = settleContent(source.translated(locale));
    this.#offered = content.all('avatar').length > 0;
    fill(byId('classes'), classPicker(content));
    const asked = new URLSearchParams(location.search).get('map');
    const maps = new Map(content.all('map').filter(([, map]) => map.open !== false));
    if (asked && !maps.has(asked)) maps.set(asked, {});
    fill(
      this.#map,
      this.#unchosen,
      [...maps].map(([key, map]) => el('option', { value: key, selected: key === asked }, map.name ?? titled(key))),
    );
    this.#arrange();
  }
}
