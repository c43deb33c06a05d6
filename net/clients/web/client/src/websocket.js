// A link over WebSocket, for where WebTransport is missing or UDP is blocked. docs/protocol.md has its messages.
import { CONNECT_MS, STALL_MS } from './limits.js';
import { Closed, REASONS } from './reasons.js';

/** @import { Connection, Receiver } from './webtransport.js' */

const [STREAM, DATAGRAM, RECEIPT, CLOSE] = [0, 1, 2, 3];
/** A longer round trip was a stall, and says nothing of the way. */
const LONGEST_ROUND_TRIP_MS = 1000;
const PRIVATE_NAME = /^localhost$|\.(localhost|local)$|^\[(::1\]|f[cd]\w\w:|fe[89ab]\w:)/;
const PRIVATE_IPV4 = /^(?=[\d.]+$)(127|10|192\.168|169\.254|172\.(1[6-9]|2\d|3[01]))\./;

/** Whether what goes to a URL stays unread: it has TLS, or stays on the player's own network. @param {string} url */
export function isSafe(url) {
  const { protocol, hostname } = new URL(url);
  return ['wss:', 'https:'].includes(protocol) || PRIVATE_NAME.test(hostname) || PRIVATE_IPV4.test(hostname);
}

/** @param {string} url @param {AbortSignal} [signal] Gives the attempt up. @returns {Promise<Connection>} */
export async function openWebSocket(url, signal) {
  // Or whoever blocks UDP could read the password.
  if (!isSafe(url)) throw new Closed('insecure', url);
  const socket = new WebSocket(url);
  socket.binaryType = 'arraybuffer';
  const channel = new Channel(socket);
  const giveUp = () => socket.close();
  const timer = setTimeout(giveUp, CONNECT_MS);
  signal?.addEventListener('abort', giveUp);
  const opened = await new Promise((resolve) => {
    socket.addEventListener('open', () => resolve(true));
    socket.addEventListener('close', () => resolve(false));
  });
  clearTimeout(timer);
  signal?.removeEventListener('abort', giveUp);
  if (!opened) throw new Closed('unreachable', url);
  return channel;
}

/** Each message counts those that its sender has received, so both sides see a stall, and let no state queue behind it. */
class Channel {
  transport = /** @type {const} */ ('websocket');

  /** @type {Receiver | null} */
  #receiver = null;
  /** What has come before anyone listens. @type {(Uint8Array | null)[]} */
  #early = [];
  /** When each message that the server has not counted was sent. @type {number[]} */
  #unconfirmed = [];
  #confirmed = 0;
  #received = 0;
  #told = 0;
  #roundTrip = LONGEST_ROUND_TRIP_MS;
  /** The newest datagram, while the way is stalled. @type {Uint8Array | null} */
  #held = null;
  #socket;

  /** @param {WebSocket} socket */
  constructor(socket) {
    this.#socket = socket;
    socket.addEventListener('message', ({ data }) => this.#take(new Uint8Array(data)));
    socket.addEventListener('close', () => this.#take(null));
  }

  /** @param {Receiver} receiver */
  listen(receiver) {
    this.#receiver = receiver;
    for (const message of this.#early.splice(0)) this.#take(message);
  }

  /** @param {Uint8Array} bytes */
  write(bytes) {
    this.#post(STREAM, bytes);
  }

  /** @param {Uint8Array} bytes */
  send(bytes) {
    const stalled = performance.now() - (this.#unconfirmed[0] ?? Infinity) > this.#roundTrip + STALL_MS;
    this.#held = stalled ? bytes : null;
    if (!stalled) this.#post(DATAGRAM, bytes);
  }

  /** @param {number} code @param {string} detail */
  close(code, detail) {
    this.#post(CLOSE, Uint8Array.of(code, ...new TextEncoder().encode(detail)));
    this.#socket.close();
  }

  /** @param {number} kind @param {Uint8Array} [payload] */
  #post(kind, payload = new Uint8Array()) {
    if (this.#socket.readyState !== this.#socket.OPEN) return;
    const message = new Uint8Array(3 + payload.length);
    message.set([kind, this.#received, this.#received >> 8]);
    message.set(payload, 3);
    this.#socket.send(message);
    this.#told = this.#received;
    if (kind < RECEIPT) this.#unconfirmed.push(performance.now());
  }

  /** @param {Uint8Array | null} message `null` is the socket's end. */
  #take(message) {
    const receiver = this.#receiver;
    if (!receiver) return void this.#early.push(message);
    if (!message) return receiver.closed(new Closed('transport'));
    const [[kind, low, high], payload] = [message, message.subarray(3)];
    if (kind === CLOSE) {
      return receiver.closed(
        new Closed(REASONS[payload[0]] ?? 'unknown', new TextDecoder().decode(payload.subarray(1))),
      );
    }
    if (message.length < 3 || kind > CLOSE)
      return receiver.closed(new Closed('malformed', 'a WebSocket message cannot be read'));

    const count = low | (high << 8);
    const sent = this.#unconfirmed.splice(0, (count - this.#confirmed) & 0xffff).at(-1) ?? -Infinity;
    this.#confirmed = count;
    if (performance.now() - sent < LONGEST_ROUND_TRIP_MS) this.#roundTrip = performance.now() - sent;
    if (kind !== RECEIPT) this.#received = (this.#received + 1) & 0xffff;
    if (kind === STREAM) receiver.stream(payload);
    if (kind === DATAGRAM) receiver.datagram(payload);
    if (this.#held) this.send(this.#held);
    // At once, since a hidden page's timers are slowed.
    if (this.#told !== this.#received) this.#post(RECEIPT);
  }
}
