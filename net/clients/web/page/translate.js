// Puts what the page shows into the player's language. The page is written in English, and dom.js hands each
// finished string to this, which finds the text in texts.pot that it was made from.
import { Locale } from '../client/src/index.js';

/** Strings whose translations are kept, since many are set in every frame. Past it, all are dropped. */
const KEPT = 2000;
/** Stands for an element within a sentence. The first is this letter of private use, the second the next. */
const [MARK, MARKS] = [0xe000, /([\ue000-\ue0ff])/];
/** The most children that are read as one sentence. */
const SENTENCE_PARTS = 12;

/** What attributes hold words, by their properties. */
export const WORDY = { title: 'title', placeholder: 'placeholder', ariaLabel: 'aria-label' };

export let locale = new Locale();
/** @type {Map<string, string | undefined>} */
const known = new Map();
/** The game's texts as they are shown. No pattern of the page may change one that happens to fit it. @type {Set<string>} */
const settled = new Set();

/** @param {Locale} next */
export function setLocale(next) {
  locale = next;
  known.clear();
}

/** Marks every string within a value as the game's own, and as translated as it can be. @param {unknown} value */
export function settle(value) {
  if (typeof value === 'object' && value !== null) Object.values(value).forEach(settle);
  if (typeof value !== 'string' || settled.has(value)) return;
  settled.add(value);
  known.clear();
}

/** The page's own words. Never give it a player's. @param {string} text @returns {string} */
export function translate(text) {
  return (locale.tag && resolve(text)) || text;
}

/** The translation, unless a text is not known. @param {string} text @returns {string | undefined} */
function resolve(text) {
  if (!/\p{L}/u.test(text)) return text;
  if (known.has(text)) return known.get(text);
  const translation = lookUp(text);
  if (known.size >= KEPT) known.clear();
  known.set(text, translation);
  return translation;
}

/** A numbered placeholder holds more of the page's words. A named one holds what must stay as it is. @param {string} value @param {string} placeholder */
const filling = (value, placeholder) => (/^\d/.test(placeholder) ? resolve(value) : value);

/** The page makes a sentence of a reason, and the reverse. @param {string} text @param {(text: string) => string | undefined} find */
function inEitherCase(text, find) {
  const [first, rest] = [text.charAt(0), text.slice(1)];
  if (first === first.toLowerCase()) return find(text) ?? find(first.toUpperCase() + rest);
  return find(text) ?? find(first.toLowerCase() + rest)?.replace(/^./u, (letter) => letter.toUpperCase());
}

/** @param {string} text */
function lookUp(text) {
  const exact = inEitherCase(text, (it) => locale.find(it));
  if (exact !== undefined) return exact;
  // Words among signs and numbers, as in `+5 armour` or `[Party] `.
  const [, before = '', core = text, after = ''] = /^(\P{L}*)(.*\p{L}\.?)(\P{L}*)$/su.exec(text) ?? [];
  if (settled.has(text)) return text;
  if (text.includes(' · ')) return text.split(' · ').map(translate).join(' · ');
  const fitted = settled.has(core) ? undefined : inEitherCase(text, (it) => locale.match(it, filling));
  const inner = inEitherCase(core, (it) => locale.find(it)) ?? (settled.has(core) ? core : undefined);
  if (fitted ?? inner) return fitted ?? before + inner + after;
  // A value that is not known may be anything, so it counts only after words that are.
  /** @type {typeof filling} */
  const loosely = (value, placeholder) => (text.startsWith(value) ? undefined : (filling(value, placeholder) ?? value));
  const matched = locale.match(text, loosely);
  if (matched !== undefined) return matched;
  // What follows a name and a colon.
  const [, name = '', saying = ''] = /^(.*?: )(.+)$/s.exec(text) ?? [];
  const said = name && resolve(saying);
  return said ? name + said : undefined;
}

/**
 * Translates strings and the elements between them as one sentence, so that a language can put a name elsewhere.
 * Where no such sentence is known, each string is translated alone.
 * @template Element @param {(string | Element)[]} parts @returns {(string | Element)[]}
 */
export function translateParts(parts) {
  if (!locale.tag) return parts;
  const elements = parts.filter((part) => typeof part !== 'string');
  const isMixed = elements.length > 0 && elements.length < parts.length && parts.length <= SENTENCE_PARTS;
  if (isMixed && !parts.some((part) => typeof part === 'string' && MARKS.test(part))) {
    let mark = MARK;
    const sentence = parts.map((part) => (typeof part === 'string' ? part : String.fromCharCode(mark++))).join('');
    /** @param {string} value @param {string} placeholder */
    const alone = (value, placeholder) => {
      if (!MARKS.test(value)) return filling(value, placeholder);
      return value.length === 1 ? value : undefined;
    };
    // A full stop that is added to a text with a name at its end is not in texts.pot.
    const stopped = () =>
      sentence.endsWith('.') ? locale.match(sentence.slice(0, -1), alone)?.concat('.') : undefined;
    const pieces = (locale.match(sentence, alone) ?? stopped())?.split(MARKS);
    if (pieces) return pieces.map((it, index) => (index % 2 ? (elements[it.charCodeAt(0) - MARK] ?? it) : it));
  }
  return parts.map((part) => (typeof part === 'string' ? translate(part) : part));
}
