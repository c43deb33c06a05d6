// Starts the system's Chromium, or its Firefox, headless.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, firefox } from 'playwright-core';

/** Whether `$THRONG_BROWSER` asks for Firefox. */
export const IS_FIREFOX = process.env.THRONG_BROWSER === 'firefox';

/** The program that a variable names, or else the first on the PATH. @param {string} variable @param {string[]} names */
function find(variable, names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const found = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  const path = process.env[variable] ?? found;
  if (!path) throw new Error(`no ${names[0]} on the PATH: install it, or set ${variable}`);
  return path;
}

/**
 * Playwright's driver for the browser, and how to start it.
 * @param {string[]} [args] For Chromium. @param {Record<string, string | boolean>} [firefoxUserPrefs]
 * @returns {[import('playwright-core').BrowserType, import('playwright-core').LaunchOptions]}
 */
export function choose(args = [], firefoxUserPrefs = {}) {
  if (IS_FIREFOX) {
    // This channel speaks WebDriver BiDi, so it needs no Firefox of Playwright's own.
    const executablePath = find('FIREFOX', ['firefox', 'firefox-esr']);
    return [firefox, { channel: 'moz-firefox', executablePath, firefoxUserPrefs }];
  }
  const executablePath = find('CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome']);
  return [chromium, { executablePath, args: ['--disable-gpu', ...args] }];
}

/** @param {Parameters<typeof choose>} settings */
export function launch(...settings) {
  const [engine, options] = choose(...settings);
  return engine.launch(options);
}
