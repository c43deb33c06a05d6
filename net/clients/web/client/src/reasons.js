// Why a connection ends.

/** The protocol's reasons, by their close codes. */
export const REASONS = /** @type {const} */ ([
  'left',
  'version',
  'unknown',
  'shutdown',
  'malformed',
  'oversized',
  'flood',
  'timeout',
  'idle',
  'slow_reader',
  'transport',
  'certificate',
  'bad_credentials',
  'name_taken',
  'bad_name',
  'no_such_map',
  'full',
  'replaced',
  'kicked',
  'unavailable',
  'throttled',
  'banned',
  'redirected',
  'no_such_avatar',
  'refused',
]);

/**
 * One of the protocol's reasons, or one that arises before there is a connection:
 * `insecure` (it would have no TLS, outside a private network), `unsupported` (the browser lacks WebAssembly),
 * `no_realm` (HTTP failed), `unreachable` (HTTP answered, and no transport did), or `terrain` (it cannot be loaded).
 * @typedef {typeof REASONS[number] | 'insecure' | 'unsupported' | 'no_realm' | 'unreachable' | 'terrain'} Reason
 */

/** The end of a connection. Its `detail` may come from the server: show it as text. */
export class Closed extends Error {
  /** @param {Reason} reason */
  constructor(reason, detail = '') {
    super(detail ? `${reason}: ${detail}` : reason);
    this.reason = reason;
    this.detail = detail;
  }

  /** The close code that tells the server. */
  get code() {
    return Math.max(/** @type {readonly string[]} */ (REASONS).indexOf(this.reason), 0);
  }
}

/** Anything that was thrown, as a reason. @param {unknown} error @param {Reason} otherwise */
export function asClosed(error, otherwise) {
  if (error instanceof Closed) return error;
  return new Closed(otherwise, error instanceof Error ? error.message : String(error));
}
