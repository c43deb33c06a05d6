// What a realm serves over HTTP.
import { hex } from './bytes.js';
import { Content } from './content.js';
import { DOWNLOAD_MS, HTTP_MS } from './limits.js';
import { Locale } from './locale.js';
import { Closed, asClosed } from './reasons.js';
import { sha256 } from './sha256.js';
import { Terrain } from './terrain.js';
import { VERSION } from './wire.js';

/** @import { Endpoint } from './wire.js' */

/** @param {string} server @param {string} path @param {number} patience @param {RequestCache} [cache] */
async function get(server, path, patience, cache) {
  const url = `${server.replace(/\/+$/, '')}/${path}`;
  const response = await fetch(url, { cache, signal: AbortSignal.timeout(patience) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}

/** A file that is named by its hash. A damaged copy in the browser's cache is fetched again. @param {string} server @param {string} folder @param {string} hash */
async function getHashed(server, folder, hash) {
  for (const cache of /** @type {const} */ (['default', 'reload'])) {
    const bytes = await (await get(server, `${folder}/${encodeURIComponent(hash)}`, DOWNLOAD_MS, cache)).arrayBuffer();
    // A page on a private network's plain HTTP has only our slower one.
    const digest = (await globalThis.crypto?.subtle?.digest('SHA-256', bytes)) ?? sha256(new Uint8Array(bytes));
    if (hex(new Uint8Array(digest)) === hash) return new Uint8Array(bytes);
  }
  throw new Error(`the ${folder} does not match its hash`);
}

/** An endpoint that listens on every address is reached at the host that told of it. @param {Endpoint} endpoint @param {string} host */
export function reachable(endpoint, host) {
  // A browser takes `localhost` for ::1, and tries no other. A certificate that is not pinned needs the name.
  const ipv4 = host === 'localhost' && endpoint.pinned ? '127.0.0.1' : host;
  return { ...endpoint, quic: endpoint.quic.replace(/^0\.0\.0\.0(?=:)/, ipv4).replace(/^\[::\](?=:)/, host) };
}

/** Asks a realm where to connect. @param {string} server @returns {Promise<Endpoint>} */
export async function discover(server) {
  try {
    const { protocol, quic, certificates, pinned, websocket } = await (
      await get(server, 'realm', HTTP_MS, 'no-store')
    ).json();
    if (Number.isInteger(protocol) && protocol !== VERSION) {
      throw new Closed('version', `the realm speaks protocol ${protocol}, and this client ${VERSION}`);
    }
    if (typeof quic !== 'string' || !Array.isArray(certificates)) throw new Error(`${server} is not a Throng realm`);
    const own = server.replace(/^http/i, 'ws').replace(/\/+$/, '');
    const url = typeof websocket === 'string' ? (websocket.startsWith('/') ? own : '') + websocket : null;
    return reachable({ quic, certificates, pinned: pinned !== false, websocket: url }, new URL(server).hostname);
  } catch (error) {
    throw asClosed(error, 'no_realm');
  }
}

/** @param {string} server @param {string} hash */
export async function fetchTerrain(server, hash) {
  return new Terrain(await getHashed(server, 'terrain', hash));
}

/** The content of a hash, or without one the realm's current content. @param {string} server @param {string} [hash] */
export async function fetchContent(server, hash) {
  if (!hash) return new Content(await (await get(server, 'content', HTTP_MS, 'no-cache')).json());
  return new Content(JSON.parse(new TextDecoder().decode(await getHashed(server, 'content', hash))));
}

/** The tags of the realm's locales. @param {string} server @returns {Promise<string[]>} */
export async function fetchLocales(server) {
  return (await (await get(server, 'realm', HTTP_MS, 'no-store')).json()).locales ?? [];
}

/** An empty tag gives the locale that translates nothing. @param {string} server @param {string} tag */
export async function fetchLocale(server, tag) {
  if (!tag) return new Locale();
  return new Locale(await (await get(server, `locales/${encodeURIComponent(tag)}`, DOWNLOAD_MS, 'no-cache')).json());
}
