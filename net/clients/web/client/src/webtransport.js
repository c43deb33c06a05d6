// A link over WebTransport.
import { unhex } from './bytes.js';
import { CONNECT_MS } from './limits.js';
import { Closed, REASONS } from './reasons.js';

/**
 * @import { Link } from './session.js'
 * @import { Endpoint } from './wire.js'
 *
 * @typedef {object} Receiver
 * @property {(bytes: Uint8Array) => void} stream
 * @property {(bytes: Uint8Array) => void} datagram
 * @property {(closed: Closed) => void} closed
 *
 * @typedef {'webtransport' | 'websocket'} Transport
 * @typedef {Link & {listen: (receiver: Receiver) => void, transport?: Transport}} Connection
 */

/** Datagrams that may wait for a busy page: two seconds' worth. Their state would be sent again, but not their events. */
const WAITING_DATAGRAMS = 64;
/** Datagrams that the browser may have in hand. A busy page hears that one has gone only once a frame. */
const SENDING_DATAGRAMS = 4;

/** @param {Endpoint} endpoint @param {AbortSignal} [signal] Gives the attempt up. @returns {Promise<Connection>} */
export async function openWebTransport({ quic, certificates, pinned }, signal) {
  const serverCertificateHashes = certificates.map((hash) => ({ algorithm: 'sha-256', value: unhex(hash) }));
  const transport = new WebTransport(`https://${quic}/`, pinned ? { serverCertificateHashes } : {});
  const ended = transport.closed.then(
    ({ closeCode = 0, reason }) => new Closed(REASONS[closeCode] ?? 'unknown', reason),
    () => new Closed('transport'),
  );
  /** @type {Link['close']} */
  const close = (closeCode, reason) => {
    try {
      transport.close({ closeCode, reason });
    } catch {
      // Some browsers throw if it has ended already.
    }
  };

  // A browser ends a vanishing page's session as if the player had left. As a lost one, its avatar and its slot wait.
  const vanish = () => close(new Closed('transport').code, 'the page has gone');
  globalThis.addEventListener?.('pagehide', vanish);
  void ended.then(() => globalThis.removeEventListener?.('pagehide', vanish));

  // A browser does not say whether packets were dropped or the certificate was refused.
  const giveUp = () => close(0, '');
  const timer = setTimeout(giveUp, CONNECT_MS);
  signal?.addEventListener('abort', giveUp);
  const opening = transport.ready.then(() => transport.createBidirectionalStream());
  const stream = await opening.catch(() => null);
  clearTimeout(timer);
  signal?.removeEventListener('abort', giveUp);
  if (!stream) {
    const closed = await ended;
    throw ['transport', 'left'].includes(closed.reason) ? new Closed('unreachable', quic) : closed;
  }

  const datagrams = /** @type {WebTransportDatagramDuplexStream & {createWritable?: () => WritableStream}} */ (
    transport.datagrams
  );
  datagrams.incomingHighWaterMark = WAITING_DATAGRAMS;
  datagrams.outgoingHighWaterMark = SENDING_DATAGRAMS;
  const [reliable, unreliable] = [
    stream.writable.getWriter(),
    (datagrams.createWritable?.() ?? datagrams.writable).getWriter(),
  ];
  // A read or a write fails only with the connection, whose end is reported once, with its reason.
  const ignore = () => {};
  return {
    transport: 'webtransport',
    write: (bytes) => void reliable.write(bytes).catch(ignore),
    send: newestOnly((bytes) => unreliable.write(bytes).catch(ignore)),
    close,
    listen(receiver) {
      const drained = pump(stream.readable, receiver.stream).catch(ignore);
      pump(datagrams.readable, receiver.datagram).catch(ignore);
      void drained.then(() => ended).then(receiver.closed);
    },
  };
}

/**
 * Lets one write be under way, and keeps only the newest behind it. Each datagram has all that the last one had,
 * so a queue of them would only be lag.
 * @param {(bytes: Uint8Array) => Promise<unknown>} write @returns {Link['send']}
 */
export function newestOnly(write) {
  /** @type {Uint8Array | null} */
  let waiting = null;
  let writing = false;
  return async (bytes) => {
    waiting = bytes;
    if (writing) return;
    for (writing = true; waiting;) {
      const next = waiting;
      waiting = null;
      await write(next);
    }
    writing = false;
  };
}

/** @param {ReadableStream<Uint8Array>} readable @param {(bytes: Uint8Array) => void} take */
async function pump(readable, take) {
  const reader = readable.getReader();
  for (let next = await reader.read(); !next.done; next = await reader.read()) take(next.value);
}
