// The repository's source files.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../../../..', import.meta.url));

/** Each file's path from the folder, and its text, sorted. @param {string} folder @param {string} ending */
export function sources(folder, ending) {
  return readdirSync(join(ROOT, folder), { recursive: true })
    .map((path) => path.replaceAll('\\', '/'))
    .filter((path) => path.endsWith(ending))
    .sort()
    .map((path) => ({ path, text: readFileSync(join(ROOT, folder, path), 'utf8').replaceAll('\r\n', '\n') }));
}
