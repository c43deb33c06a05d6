// The part of a game's content that clients may know.

/** @import { Locale } from './locale.js' */
/** @typedef {Record<string, any>} Resource Its public fields as they were written, so a default is absent. */

export class Content {
  /** @type {Map<string, Map<string, Resource>>} */
  #kinds;

  /** Without an argument it is empty. @param {{version: number, resources: Record<string, Record<string, Resource>>}} [json] */
  constructor({ version, resources } = { version: 1, resources: {} }) {
    if (version !== 1) throw new Error(`the content's format is version ${version}, and this client reads version 1`);
    this.#kinds = new Map(Object.entries(resources).map(([kind, all]) => [kind, new Map(Object.entries(all))]));
  }

  /** @param {string} kind @param {string} name */
  get(kind, name) {
    return this.#kinds.get(kind)?.get(name);
  }

  /** The resources of a kind, each with its name. @param {string} kind */
  all(kind) {
    return [...(this.#kinds.get(kind) ?? [])];
  }

  /** The kinds that it has. */
  kinds() {
    return [...this.#kinds.keys()];
  }

  /** The same with its names and descriptions in a language. @param {Locale} locale @returns {Content} */
  translated(locale) {
    if (!locale.tag) return this;
    const content = new Content();
    for (const [kind, all] of this.#kinds)
      content.#kinds.set(kind, new Map([...all].map(([name, it]) => [name, locale.resource(kind, name, it)])));
    return content;
  }
}
