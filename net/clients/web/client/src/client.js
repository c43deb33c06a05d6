// A player's connection to a realm. It follows redirects, reconnects, and loads terrain and content.
import { Content } from './content.js';
import { discover, fetchContent, fetchTerrain, reachable } from './http.js';
import { RECONNECT_MS, REDIRECTS } from './limits.js';
import { Locale } from './locale.js';
import { Closed, asClosed } from './reasons.js';
import { Session } from './session.js';
import { opener, unsupported } from './transports.js';

/**
 * @import { Action } from './prediction.js'
 * @import { Reason } from './reasons.js'
 * @import { GameEvent } from './replica.js'
 * @import { Stay } from './stay.js'
 * @import { Terrain } from './terrain.js'
 * @import { Connection, Transport } from './webtransport.js'
 * @import { Endpoint, Login } from './wire.js'
 *
 * @typedef {object} Notices What `on` can listen for.
 * @property {{name: string, token: string | null}} accepted The login was granted. A token is to come back with.
 * @property {Stay} entered A new stay has begun.
 * @property {Terrain} terrain The stay's terrain is loaded, so the avatar can be predicted.
 * @property {Content} content It is loaded, the realm has reloaded it, or the locale has changed.
 * @property {GameEvent} event Any event of the game.
 * @property {Closed} reconnecting The connection is lost. `accepted` and `entered` follow, or `closed`.
 * @property {Closed} closed The last notice.
 */

/** @type {Reason[]} */
const LOST = ['timeout', 'idle', 'slow_reader', 'transport', 'shutdown', 'unavailable', 'unreachable', 'no_realm'];
/** Worth another try while a realm is coming back. @type {Reason[]} */
const PASSING = [...LOST, 'certificate', 'full', 'throttled'];
/** The first wait, the longest while a restart may be under way, and the longest after that. */
const BACKOFF_MS = { first: 250, early: 1000, most: 4000 };
/** How long a restart or an upgrade may take. */
const RESTART_MS = 15_000;
const FLUSH_MS = 30;
const FETCH_TRIES = 4;

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Client {
  /** The character's name, once the login is granted. @type {string | null} */
  name = null;
  content = new Content();
  /** Why it has ended for good. @type {Closed | null} */
  closed = null;
  /** What carries the latest connection. @type {Transport | null} */
  transport = null;

  /** @type {Session | null} */
  #session = null;
  /** @type {Map<string, Set<(value: any) => void>>} */
  #listeners = new Map();
  /** @type {{hash: string, loading: Promise<Terrain>} | null} */
  #terrain = null;
  #contentHash = '';
  /** The content in its source texts, once it is loaded. @type {Content | null} */
  #untranslated = null;
  #locale = new Locale();
  /** Since when, and how often, it has tried to get back. @type {{since: number, tries: number} | null} */
  #outage = null;
  #redirects = 0;
  /** Tried before the password, whose hash would hold up a realm to which everyone returns at once. */
  #sessionToken = '';
  #servers;
  #login;
  #open;

  /**
   * Begins to connect. Listeners that are added at once miss nothing.
   * @param {string | string[]} server The realm's HTTP address. Several are tried in turn.
   * @param {Partial<Login>} [login] Without credentials, it plays as a new guest.
   * @param {{transport?: Transport | 'auto', open?: (endpoint: Endpoint) => Promise<Connection>}} [options]
   *   `transport` allows only that one, and `open` replaces both.
   */
  constructor(server, login = {}, { transport = 'auto', open } = {}) {
    this.#servers = [server].flat();
    /** @type {Login} */
    const whole = { ...login, credentials: login.credentials ?? { guest: true } };
    this.#login = whole;
    this.#open = open ?? opener(transport);
    const obstacle = open ? null : unsupported();
    queueMicrotask(() => (obstacle ? this.#finish(obstacle) : void this.#run()));
  }

  /** The realm's fields, commands and events, once it has sent them. */
  get schema() {
    return this.#session?.schema ?? null;
  }

  /** The stay on a map, if there is one. It can still be read when its connection has ended. */
  get stay() {
    return this.#session?.stay ?? null;
  }

  /** The round trip in milliseconds, and the bytes and state packets of the current connection. */
  get stats() {
    return this.#session?.stats ?? { ping: null, received: 0, sent: 0, packets: 0 };
  }

  /** The language that `content` is in. */
  get locale() {
    return this.#locale;
  }

  set locale(locale) {
    if (locale === this.#locale) return;
    this.#locale = locale;
    if (this.#untranslated) this.#present(this.#untranslated);
  }

  /** A field of the avatar, or `undefined`. @param {string} field */
  own(field) {
    return this.stay?.replica.own.get(field);
  }

  /**
   * Listens for a notice, until the function that it returns is called.
   * @template {keyof Notices} Name @param {Name} name @param {(notice: Notices[Name]) => void} listener
   */
  on(name, listener) {
    const listeners = this.#listeners.get(name) ?? new Set();
    this.#listeners.set(name, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  /** Listens for one event of the game. @param {string} name @param {(value: any, event: GameEvent) => void} listener */
  onEvent(name, listener) {
    return this.on('event', (event) => event.name === name && listener(event.value, event));
  }

  /**
   * Gives a command. Returns false if it was not sent: there is no connection or map for it, or commands come too
   * fast. One that does not fit the schema is a TypeError or a RangeError.
   * @param {string} name @param {unknown} [value]
   */
  command(name, value = {}) {
    return this.#send((session, now) => session.command(now, name, value));
  }

  /**
   * Takes one tick's step, and returns false if it was skipped. A `Walker` calls it at the right times.
   * @param {number} heading See `headingOf`. @param {number} [pace] 255 is full speed, and 0 turns on the spot.
   * @param {Action | null} [action] One that cannot be done is ignored.
   */
  step(heading, pace = 255, action = null) {
    return this.#send((session, now) => session.step(now, heading, pace, action));
  }

  /** Logs out. */
  leave() {
    this.#finish(new Closed('left'));
  }

  /** @param {(session: Session, now: number) => boolean} give */
  #send(give) {
    const [session, now] = [this.#session, performance.now()];
    const sent = session !== null && give(session, now);
    session?.flush(now);
    return sent;
  }

  /** @template {keyof Notices} Name @param {Name} name @param {Notices[Name]} notice */
  #tell(name, notice) {
    for (const listener of [...(this.#listeners.get(name) ?? [])]) {
      try {
        listener(notice);
      } catch (error) {
        // A fault of the game's is reported as its own, and does not cost the connection.
        console.error(error);
      }
    }
  }

  /** @param {Closed} closed */
  #finish(closed) {
    if (this.closed) return;
    this.closed = closed;
    this.#session?.end(closed);
    this.#tell('closed', closed);
  }

  async #run() {
    while (!this.closed) {
      const closed = await this.#visit().catch((error) => asClosed(error, 'transport'));
      if (this.closed) return;
      if (closed.reason === 'bad_credentials' && this.#sessionToken) {
        this.#sessionToken = '';
        continue;
      }
      const retry = (this.#outage ? PASSING : LOST).includes(closed.reason) && this.name !== null;
      if (!retry || (this.#outage && performance.now() - this.#outage.since > RECONNECT_MS)) {
        this.#finish(closed);
        return;
      }
      if (!this.#outage) this.#tell('reconnecting', closed);
      this.#outage ??= { since: performance.now(), tries: 0 };
      const most = performance.now() - this.#outage.since < RESTART_MS ? BACKOFF_MS.early : BACKOFF_MS.most;
      const wait = Math.min(BACKOFF_MS.first * 2 ** this.#outage.tries++, most);
      // The players of a dead host must not all come back in the same instant.
      await sleep(wait * (0.5 + Math.random() / 2));
    }
  }

  /** Logs in and follows redirects, until a connection ends for another reason. */
  async #visit() {
    let [endpoint, login] = [await this.#ask(discover), this.#login];
    if (this.#sessionToken) login = { ...login, credentials: { token: this.#sessionToken } };
    for (this.#redirects = 0; this.#redirects <= REDIRECTS; this.#redirects++) {
      const closed = await this.#connect(endpoint, login);
      const redirect = closed.reason === 'redirected' ? this.#session?.redirect : null;
      if (!redirect || this.closed) return closed;
      endpoint = reachable(redirect.to, endpoint.quic.replace(/:\d+$/, ''));
      login = { credentials: { ticket: redirect.ticket } };
    }
    return new Closed('unavailable', `the realm redirected more than ${REDIRECTS} times in a row`);
  }

  /** Asks each address until one answers. One that fails goes to the back. @template T @param {(server: string) => Promise<T>} request */
  async #ask(request) {
    let failure;
    for (const server of this.#servers) {
      try {
        return await request(server);
      } catch (error) {
        failure = error;
        this.#servers = [...this.#servers.filter((other) => other !== server), server];
      }
    }
    throw failure;
  }

  /** Runs one connection to its end. @param {Endpoint} endpoint @param {Login} login @returns {Promise<Closed>} */
  async #connect(endpoint, login) {
    const link = await this.#open(endpoint);
    this.transport = link.transport ?? null;
    let timer;
    try {
      return (
        this.closed ??
        (await new Promise((closed) => {
          const session = new Session(performance.now(), link, login, {
            accepted: (name, token) => this.#accepted(name, token),
            entered: (stay) => this.#entered(stay),
            event: (event) => this.#event(event),
            closed,
          });
          this.#session = session;
          const flush = () => session.flush(performance.now());
          timer = setInterval(flush, FLUSH_MS);
          // Arrivals flush too, since a hidden page's timers are slowed.
          link.listen({
            stream: (bytes) => (session.takeStream(performance.now(), bytes), flush()),
            datagram: (bytes) => (session.takeDatagram(performance.now(), bytes), flush()),
            closed: (why) => session.end(why),
          });
        }))
      );
    } finally {
      clearInterval(timer);
      link.close(0, '');
    }
  }

  /** From here on, a login returns to this character. @param {string} name @param {string | null} token */
  #accepted(name, token) {
    let { credentials } = this.#login;
    if (token !== null) credentials = { token };
    else if ('password' in credentials) credentials = { ...credentials, register: false };
    this.#login = { ...this.#login, credentials, character: name };
    this.name = name;
    this.#tell('accepted', { name, token: 'token' in credentials ? credentials.token : null });
  }

  /** @param {Stay} stay */
  #entered(stay) {
    this.#login = { credentials: this.#login.credentials, character: this.#login.character };
    [this.#outage, this.#redirects] = [null, 0];
    const hash = stay.scene.terrainHash;
    if (this.#terrain?.hash !== hash)
      this.#terrain = { hash, loading: this.#fetch((server) => fetchTerrain(server, hash)) };
    this.#terrain.loading.then(
      (terrain) => {
        if (this.stay !== stay) return;
        stay.setTerrain(terrain);
        this.#tell('terrain', terrain);
      },
      (error) => {
        if (this.#terrain?.hash === hash) this.#terrain = null;
        if (this.stay === stay && !this.#session?.closed) this.#finish(asClosed(error, 'terrain'));
      },
    );
    this.#tell('entered', stay);
  }

  /** @param {GameEvent} event */
  #event(event) {
    // A place in the queue shows that the realm is back, however long the wait.
    if (event.name === 'queue' && this.#outage) this.#outage.since = performance.now();
    if (event.name === 'session') this.#sessionToken = event.value.token;
    if (event.name === 'content' && event.value.hash !== this.#contentHash) void this.#loadContent(event.value.hash);
    this.#tell('event', event);
  }

  /** @param {string} hash */
  async #loadContent(hash) {
    this.#contentHash = hash;
    const content = await this.#fetch((server) => fetchContent(server, hash)).catch((error) => {
      console.warn('the content cannot be loaded, so the last one stays in use:', error);
    });
    if (this.#contentHash !== hash) return;
    if (content) this.#present(content);
    else this.#contentHash = '';
  }

  /** @param {Content} content */
  #present(content) {
    this.#untranslated = content;
    this.#tell('content', (this.content = content.translated(this.#locale)));
  }

  /** @template T @param {(server: string) => Promise<T>} request */
  async #fetch(request) {
    for (let tries = 1; ; tries++) {
      try {
        return await this.#ask(request);
      } catch (error) {
        if (tries === FETCH_TRIES || this.closed) throw error;
        await sleep(BACKOFF_MS.first * 2 ** tries);
      }
    }
  }
}
