// A game's texts in another language.
import { hex, unhex } from './bytes.js';
import { sha256 } from './sha256.js';

/**
 * @typedef {object} LocaleJson What a realm serves at `/locales/TAG`.
 * @property {number} version
 * @property {string} tag
 * @property {Record<string, string[]>} fields The fields of each kind that hold texts.
 * @property {Record<string, string>} texts
 * @property {Record<string, string>} sealed Translations that only their source text opens.
 */

const [ID_BYTES, NONCE_BYTES] = [16, 8];
const PLACEHOLDER = /\{([0-9A-Za-z]+)\}/g;

/** @param {string} text */
const utf8 = (text) => new TextEncoder().encode(text);

export class Locale {
  #texts;
  #sealed;
  #fields;
  /** Each source as words and placeholders in turn. Of two that fit a text, the one with more words is first. */
  #patterns;

  /** Without an argument it translates nothing. @param {LocaleJson} [json] */
  constructor({ version, tag, fields, texts, sealed } = { version: 1, tag: '', fields: {}, texts: {}, sealed: {} }) {
    if (version !== 1) throw new Error(`the locale's format is version ${version}, and this client reads version 1`);
    /** Its language, such as `pt-BR`. Empty for the source texts. */
    this.tag = tag;
    this.#texts = new Map(Object.entries(texts));
    this.#sealed = new Map(Object.entries(sealed));
    this.#fields = new Map(Object.entries(fields));
    this.#patterns = [...this.#texts]
      .map(([source, to]) => ({ from: source.split(PLACEHOLDER), to, weight: source.replace(PLACEHOLDER, '').length }))
      .filter(({ from }) => from.length > 1)
      .sort((a, b) => b.weight - a.weight);
  }

  /** The translation of a text that the realm has sent, or else that text. Give it no player's words. @param {string} source */
  text(source) {
    return this.find(source) ?? this.match(source) ?? source;
  }

  /** The translation of exactly this text, if there is one. @param {string} source */
  find(source) {
    return this.#texts.get(source) ?? (this.#sealed.size > 0 ? this.#unseal(source) : undefined);
  }

  /**
   * The translation of a text whose placeholders are filled in, if there is one.
   * @param {string} text
   * @param {(value: string, placeholder: string) => string | undefined} [convert] Gives what stands for a value, or
   *   `undefined` if the placeholder cannot have meant it.
   */
  match(text, convert = (value) => value) {
    for (const { from, to } of this.#patterns) {
      const values = read(from, text)?.map(([name, value]) => /** @type {const} */ ([name, convert(value, name)]));
      if (!values || values.some(([, value]) => value === undefined)) continue;
      const byName = new Map(values);
      return to.replace(PLACEHOLDER, (_, name) => byName.get(name) ?? '');
    }
    return undefined;
  }

  /**
   * A copy of a resource with its texts translated.
   * @param {string} kind @param {string} name @param {Record<string, any>} resource @returns {Record<string, any>}
   */
  resource(kind, name, resource) {
    const fields = this.#fields.get(kind) ?? [];
    /** @param {unknown} value @param {boolean} isText @returns {any} */
    const copy = (value, isText) => {
      if (typeof value === 'string') return (isText && this.#texts.get(value)) || value;
      if (Array.isArray(value)) return value.map((item) => copy(item, isText));
      if (typeof value !== 'object' || value === null) return value;
      return Object.fromEntries(Object.entries(value).map(([key, it]) => [key, copy(it, fields.includes(key))]));
    };
    // One without a name is shown by its NAME.
    const implied = fields.includes('name') && this.#texts.get(name.replaceAll('_', ' '));
    return { ...(implied && { name: implied }), ...copy(resource, false) };
  }

  /** @param {string} source */
  #unseal(source) {
    const key = sha256(utf8(`${this.tag}\0${source}`));
    const sealed = this.#sealed.get(hex(sha256(key, utf8('id')).subarray(0, ID_BYTES)));
    if (sealed === undefined) return undefined;
    const bytes = unhex(sealed);
    const [nonce, text, counter] = [bytes.subarray(0, NONCE_BYTES), bytes.subarray(NONCE_BYTES), new Uint8Array(4)];
    for (let at = 0; at < text.length; at += 32) {
      new DataView(counter.buffer).setUint32(0, at / 32, true);
      const mask = sha256(key, utf8('mask'), nonce, counter);
      text.subarray(at, at + 32).forEach((byte, index) => (text[at + index] = byte ^ mask[index]));
    }
    return new TextDecoder().decode(text);
  }
}

/** Each placeholder with what the text has in its place, if it fits. @param {string[]} parts @param {string} text */
function read(parts, text) {
  const [head, tail] = [parts[0], parts[parts.length - 1]];
  if (text.length < head.length + tail.length || !text.startsWith(head) || !text.endsWith(tail)) return undefined;
  let rest = text.slice(head.length, text.length - tail.length);
  const values = [];
  for (let index = 1; index < parts.length; index += 2) {
    const end = index + 2 === parts.length ? rest.length : rest.indexOf(parts[index + 1]);
    if (end < 0) return undefined;
    values.push([parts[index], rest.slice(0, end)]);
    rest = rest.slice(end + parts[index + 1].length);
  }
  return values;
}

/**
 * The tag that best fits the player's languages, the favourite first. For each it tries its own tag, ever shorter
 * ones, and any region's. It is empty if none fits, or English comes before any that does.
 * @param {readonly string[]} offered @param {readonly string[]} languages
 */
export function chooseLocale(offered, languages) {
  for (const language of languages) {
    const parts = language.trim().toLowerCase().split(/[-_]/);
    for (let length = parts.length; length > 0; length--) {
      const found = offered.find((tag) => tag.toLowerCase() === parts.slice(0, length).join('-'));
      if (found) return found;
    }
    const related = parts[0] === 'en' ? '' : offered.find((tag) => tag.split('-')[0] === parts[0]);
    if (related !== undefined) return related;
  }
  return '';
}
