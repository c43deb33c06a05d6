// Which way a connection goes: WebTransport, or else a WebSocket.
import { core } from './core.js';
import { HEAD_START_MS } from './limits.js';
import { Closed, asClosed } from './reasons.js';
import { isSafe, openWebSocket } from './websocket.js';
import { openWebTransport } from './webtransport.js';

/**
 * @import { Connection, Transport } from './webtransport.js'
 * @import { Endpoint } from './wire.js'
 */

/** Why this browser cannot connect to any realm from this page, or null if it can. */
export function unsupported() {
  if (globalThis.isSecureContext === false && !isSafe(globalThis.origin)) return new Closed('insecure');
  if (typeof WebTransport === 'undefined' && typeof WebSocket === 'undefined') return new Closed('unsupported');
  try {
    core();
    return null;
  } catch (error) {
    return new Closed(
      'unsupported',
      `WebAssembly is turned off, or the page's policy lacks 'wasm-unsafe-eval': ${error}`,
    );
  }
}

/**
 * Gives WebTransport a head start, and takes whichever opens first.
 * @param {Transport | 'auto'} allowed @returns {(endpoint: Endpoint) => Promise<Connection>}
 */
export function opener(allowed) {
  if (!['auto', 'webtransport', 'websocket'].includes(allowed)) throw new TypeError(`there is no transport ${allowed}`);
  let headStart = HEAD_START_MS.first;
  return async (endpoint) => {
    const url = allowed === 'webtransport' || typeof WebSocket === 'undefined' ? null : endpoint.websocket;
    const hasUdp = allowed !== 'websocket' && typeof WebTransport !== 'undefined';
    if (!url && !hasUdp) throw new Closed('unreachable', `${endpoint.quic} offers no WebSocket`);
    if (!url) return openWebTransport(endpoint);
    if (!hasUdp) return openWebSocket(url);

    const race = new AbortController();
    const udp = openWebTransport(endpoint, race.signal);
    const late = new Promise((resolve) => (udp.catch(resolve), setTimeout(resolve, headStart)));
    const ways = [udp, late.then(() => (race.signal.throwIfAborted(), openWebSocket(url, race.signal)))];
    try {
      const winner = await Promise.any(ways);
      for (const way of ways) way.then((link) => link !== winner && link.close(0, '')).catch(() => {});
      headStart = winner.transport === 'websocket' ? HEAD_START_MS.blocked : HEAD_START_MS.first;
      return winner;
    } catch (error) {
      const failures = /** @type {AggregateError} */ (error).errors.map((each) => asClosed(each, 'unreachable'));
      const refusal = failures.find(({ reason }) => reason !== 'unreachable' && reason !== 'insecure');
      throw refusal ?? new Closed('unreachable', failures.map(({ detail }) => detail).join(', '));
    } finally {
      race.abort();
    }
  };
}
