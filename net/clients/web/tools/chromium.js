// Starts the system's Chromium, headless.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** The browser that `$CHROMIUM` names, or else the one on the PATH. */
export function launch(args = []) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const found = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  const executablePath = process.env.CHROMIUM ?? found;
  if (!executablePath) throw new Error('no Chromium on the PATH: install it, or set CHROMIUM');
  return chromium.launch({ executablePath, args: ['--disable-gpu', ...args] });
}
