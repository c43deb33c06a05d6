// Choosing the language, and applying it to what does not pass through dom.js: index.html, the content and events.
import { Client, chooseLocale, fetchLocale } from '../client/src/index.js';
import { el } from './dom.js';
import { language } from './logins.js';
import { WORDY, locale, setLocale, settle, translate } from './translate.js';

/** @import { Content, Login } from '../client/src/index.js' */

/** What the page is written in. */
const SOURCE = 'en';
/** Events whose `text` is the game's. In any other it may be a player's. */
const SPOKEN = new Set(['said', 'dialog', 'dialogue']);

/** @type {string[]} */
let offered = [];

/** Takes the language that the player chose, or else the browser's. @param {string} server @param {string[]} tags The realm's. */
export async function chooseLanguage(server, tags) {
  offered = tags;
  await load(server, chooseLocale(tags, [language.get() ?? [], navigator.languages].flat()));
  document.documentElement.lang = locale.tag || SOURCE;
  if (locale.tag) translateMarkup(document.body);
}

/** @param {string} server @param {string} tag */
async function load(server, tag) {
  try {
    if (tag) setLocale(await fetchLocale(server, tag));
  } catch (error) {
    console.warn('the locale cannot be loaded, so the texts stay as they are:', error);
  }
}

/** @param {Node} node */
function translateMarkup(node) {
  if (node instanceof Text)
    node.data = node.data.replace(/\S(.*\S)?/s, (words) => translate(words.replace(/\s+/g, ' ')));
  if (node instanceof Element) {
    for (const name of Object.values(WORDY)) {
      const words = node.getAttribute(name);
      if (words) node.setAttribute(name, translate(words));
    }
  }
  (node instanceof HTMLTemplateElement ? node.content : node).childNodes.forEach(translateMarkup);
}

/** A list of the realm's languages, if it has several. Choosing loads the page again, which keeps the avatar. */
export function languagePicker() {
  const tags = [...new Set([SOURCE, ...offered])];
  if (tags.length < 2) return null;
  const options = tags.map((tag) => new Option(nameOf(tag), tag, false, tag === (locale.tag || SOURCE)));
  const list = el('select', 'language', options);
  list.onchange = () => {
    language.set(list.value);
    location.reload();
  };
  return el('label', '', 'Language', list);
}

/** As its speakers call it. @param {string} tag */
function nameOf(tag) {
  try {
    return new Intl.DisplayNames(tag, { type: 'language' }).of(tag) ?? tag;
  } catch {
    return tag;
  }
}

/** Keeps the page's own patterns off a content's texts, once it is translated. @param {Content} content */
export function settleContent(content) {
  if (locale.tag) settle(content.kinds().map((kind) => content.all(kind)));
  return content;
}

/** A client whose content and events are in the player's language. */
export class TranslatedClient extends Client {
  /** @param {string} server @param {Partial<Login>} login */
  constructor(server, login) {
    super(server, login);
    this.locale = locale;
    this.on('content', settleContent);
    // It comes after a login and after each reload, even one that changes only a translation.
    this.onEvent('content', async () => {
      await load(server, locale.tag);
      this.locale = locale;
    });
  }

  /** @override @type {Client['onEvent']} */
  onEvent(name, listener) {
    return super.onEvent(name, (value, event) => listener(locale.tag ? translateEvent(name, value) : value, event));
  }
}

/** @param {string} name @param {any} value */
function translateEvent(name, value) {
  /** @param {any} it @param {string} field @param {(text: string) => string} convert */
  const changed = (it, field, convert) =>
    typeof it?.[field] === 'string' ? { ...it, [field]: convert(it[field]) } : it;
  /** @param {any} it */
  const spoken = (it) => changed(it, 'text', (text) => locale.find(text) ?? text);
  if (SPOKEN.has(name)) {
    const shown = { ...spoken(value), ...(value.choices && { choices: value.choices.map(spoken) }) };
    // What is said aloud is shown as a quotation, and a script can make up any number of lines.
    if (name !== 'said') settle(shown);
    return shown;
  }
  // These are shown as quotations, since they may name a player.
  if (name === 'chat' && value.channel === 'system') return changed(value, 'text', (text) => locale.text(text));
  return name === 'trade_closed' ? changed(value, 'reason', translate) : value;
}
