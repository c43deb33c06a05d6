// The JavaScript client of Throng. docs/browser.md is its manual.

export { byteLength } from './bytes.js';
export { Client } from './client.js';
export { decode, encode } from './codec.js';
export { Content } from './content.js';
export { covers, surfaceAt } from './fixtures.js';
export { directionOf, distance, headingOf } from './geometry.js';
export { fetchContent, fetchLocale, fetchLocales } from './http.js';
export { Locale, chooseLocale } from './locale.js';
export { MODES } from './prediction.js';
export { Closed } from './reasons.js';
export { Terrain } from './terrain.js';
export { Walker } from './walker.js';
export { unsupported } from './transports.js';

/**
 * @typedef {import('./bytes.js').Vec3} Vec3
 * @typedef {import('./content.js').Resource} Resource
 * @typedef {import('./fixtures.js').Fixture} Fixture
 * @typedef {import('./geometry.js').Pose} Pose
 * @typedef {import('./prediction.js').Action} Action
 * @typedef {import('./prediction.js').Mode} Mode
 * @typedef {import('./reasons.js').Reason} Reason
 * @typedef {import('./replica.js').Entity} Entity
 * @typedef {import('./replica.js').GameEvent} GameEvent
 * @typedef {import('./schema.js').Schema} Schema
 * @typedef {import('./stay.js').Stay} Stay
 * @typedef {import('./terrain.js').Spot} Spot
 * @typedef {import('./wire.js').Credentials} Credentials
 * @typedef {import('./wire.js').Login} Login
 * @typedef {import('./wire.js').Scene} Scene
 */
