// The Rust client's replica, prediction and terrain, as WebAssembly. `net/clients/web/wasm` is the other half.
import { Malformed, Reader } from './bytes.js';
import { CORE } from './core.wasm.js';

/** @typedef {Record<string, (...numbers: number[]) => number> & {memory: WebAssembly.Memory}} Exports */

/** @type {Exports | undefined} */
let loaded;
let floats = new Float32Array();

/** The module's functions. It is compiled when first needed, and that throws if the browser forbids it. */
export function core() {
  if (loaded) return loaded;
  const text = atob(CORE);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return (loaded = /** @type {Exports} */ (new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports));
}

/** Gives bytes to the next call. @param {Uint8Array} bytes */
export function give(bytes) {
  const at = core().input(bytes.length) >>> 0;
  new Uint8Array(core().memory.buffer, at, bytes.length).set(bytes);
}

/** Reads a call's answer, which holds until the next call. An error is thrown. @param {number} length What it returned. */
export function answer(length) {
  const reader = new Reader(new Uint8Array(core().memory.buffer, core().answer() >>> 0, length >>> 0));
  if (reader.bool()) throw new Malformed(reader.text());
  return reader;
}

/** @param {number} pointer @param {import('./geometry.js').Pose} out */
export function readPose(pointer, out) {
  // A memory that grows empties every array over it.
  if (floats.length === 0) floats = new Float32Array(core().memory.buffer);
  const at = pointer >>> 2;
  out.x = floats[at];
  out.y = floats[at + 1];
  out.z = floats[at + 2];
  out.facing = floats[at + 3];
  return out;
}

/** @type {FinalizationRegistry<[string, number]>} */
const collected = new FinalizationRegistry(([free, number]) => core()[free](number));

/**
 * Reads the number of a new object of the module's, which lives as long as `owner`.
 * @param {object} owner @param {string} free The function that frees it. @param {Reader} reader
 */
export function adopt(owner, free, reader) {
  const number = reader.varint();
  collected.register(owner, [free, number]);
  return number;
}
