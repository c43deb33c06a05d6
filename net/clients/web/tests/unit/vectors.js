// The files that tests/golden keeps equal to what the Rust code does.
import { readFileSync } from 'node:fs';
import { unhex } from '../../client/src/bytes.js';
import { Terrain } from '../../client/src/index.js';

export function vectors(name) {
  const text = readFileSync(new URL(`../vectors/${name}`, import.meta.url), 'utf8');
  return text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

export const bitsOf = ({ x, y, z }) => [...new Uint32Array(Float32Array.of(x, y, z).buffer)];

export function spotOf(bits) {
  const [x, y, z] = new Float32Array(Uint32Array.from(bits).buffer);
  return { position: { x, y, z }, polygon: bits[3] };
}

/** Each level with its walks. The first is 32 m square round the origin, and level where z is above 0. */
export function levels() {
  const all = [];
  for (const entry of vectors('steps.jsonl').slice(1)) {
    if (entry.terrain) all.push({ bytes: unhex(entry.terrain), terrain: new Terrain(unhex(entry.terrain)), walks: [] });
    else all.at(-1).walks.push(entry);
  }
  return all;
}
