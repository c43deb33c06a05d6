// Writes the gettext templates of the page and of the server from their source. With --check, it only compares.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './files.js';
import { pageTexts } from './page.js';
import { reasons } from './reasons.js';

/** @param {{text: string, place: string}[]} texts */
function template(texts) {
  const places = new Map();
  for (const { text, place } of texts) places.set(text, (places.get(text) ?? new Set()).add(place));
  const entries = [...places].map(
    ([text, all]) => `#: ${[...all].join(' ')}\nmsgid ${JSON.stringify(text)}\nmsgstr ""\n`,
  );
  const header = '# Made by .ci/locales.\nmsgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n';
  return [header, ...entries].join('\n');
}

const templates = { 'net/clients/web/texts.pot': pageTexts(), 'server-bin/src/locale/reasons.pot': reasons() };
for (const [path, texts] of Object.entries(templates)) {
  const [file, text] = [join(ROOT, path), template(texts)];
  if (readFileSync(file, 'utf8').replaceAll('\r\n', '\n') === text) continue;
  if (process.argv.includes('--check')) {
    console.error(`${path} is stale: run .ci/locales, and translate what it names`);
    process.exitCode = 1;
  } else {
    writeFileSync(file, text);
  }
}
