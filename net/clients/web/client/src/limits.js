// The library's limits. The protocol's own are explained in docs/protocol.md.

/** Bytes of a name. */
export const NAME_BYTES = 64;
/** Bytes of a password or a token. */
export const SECRET_BYTES = 512;
/** Bytes of a JWT or a ticket. */
export const SIGNED_BYTES = 4096;
/** Bytes of a command's payload, by its delivery. */
export const COMMAND_BYTES = { stream: 256, datagram: 256, realm: 1024 };
/** Bytes of one of the server's stream messages. */
export const SERVER_MESSAGE_BYTES = 1 << 20;
/** Bytes of commands in one datagram. */
export const INPUT_BYTES = 1008;
/** Datagram commands that wait to be confirmed. Past it the oldest is given up. */
export const UNCONFIRMED = 64;
/** Commands a second and in a burst, past which they are refused here, so the server sees no flood. */
export const COMMAND_RATE = { perSecond: 128, burst: 64 };
/** How deep the schema's types may nest. */
export const TYPE_DEPTH = 16;
/** Milliseconds of silence after which the connection counts as lost: off a map, and on one. */
export const SILENCE_MS = { waiting: 20_000, playing: 5000 };
/** Milliseconds that WebTransport has before a WebSocket is tried too: at first, and once it has lost that race. */
export const HEAD_START_MS = { first: 2000, blocked: 300 };
/** Milliseconds past a round trip after which a WebSocket counts as stalled, and only the newest datagram is kept. */
export const STALL_MS = 200;
/** Milliseconds that a handshake may take, after which that way counts as blocked. */
export const CONNECT_MS = 10_000;
/** Milliseconds that an HTTP request may take. */
export const HTTP_MS = 20_000;
/** Milliseconds that a terrain's download may take. */
export const DOWNLOAD_MS = 600_000;
/** Milliseconds for which a lost connection is tried again. */
export const RECONNECT_MS = 60_000;
/** Redirects in a row that lead to no map. */
export const REDIRECTS = 8;
