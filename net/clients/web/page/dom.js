// Builds elements. A string is only ever a text node, so nothing that a player writes can become markup.
// Strings are translated here, so a player's words must come through `quoted`.
import { WORDY, translate, translateParts } from './translate.js';

/** @typedef {Node | string | number | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string | Partial<HTMLElementTagNameMap[Tag]>} [properties] A string is its class.
 * @param {...(Child | Child[])} children
 */
export function el(tag, properties = '', ...children) {
  const element = document.createElement(tag);
  if (properties) Object.assign(element, typeof properties === 'string' ? { className: properties } : properties);
  for (const name of typeof properties === 'string' ? [] : Object.values(WORDY)) {
    const words = element.getAttribute(name);
    if (words) element.setAttribute(name, translate(words));
  }
  return fill(element, ...children);
}

/** Replaces an element's children. @template {Element} Parent @param {Parent} parent @param {...(Child | Child[])} children */
export function fill(parent, ...children) {
  const present = children.flat().filter((child) => child !== null && child !== undefined && child !== false);
  const parts = present.map((child) => (child instanceof Node ? child : String(child)));
  parent.replaceChildren(...(parent.localName === 'bdi' ? parts : translateParts(parts)));
  return parent;
}

/** An element that index.html has. @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @template {HTMLElement} Kind @param {string} id @param {new () => Kind} kind */
export function typed(id, kind) {
  const element = byId(id);
  if (!(element instanceof kind)) throw new TypeError(`#${id} is no ${kind.name}`);
  return element;
}

/** @param {Child | Child[]} text @param {() => unknown} act @param {string | Partial<HTMLButtonElement>} [properties] */
export function button(text, act, properties = '') {
  return Object.assign(el('button', properties, text), { type: 'button', onclick: () => void act() });
}

/** A player's words: never translated, and kept from reordering the text around them. @param {string} text */
export const quoted = (text) => el('bdi', '', text);

/** For what is set in every frame: writing the same text again would lay the page out again. @param {Element} element @param {string} text */
export function setText(element, text) {
  const shown = element.localName === 'bdi' ? text : translate(text);
  if (element.textContent !== shown) element.textContent = shown;
}

/** @param {HTMLElement} element @param {unknown} shown */
export function show(element, shown) {
  if (element.hidden !== !shown) element.hidden = !shown;
}

/** Gives a function that says whether its arguments differ from those of its last call. */
export function watcher() {
  /** @type {unknown[] | null} */
  let last = null;
  return (/** @type {unknown[]} */ ...values) => {
    const changed = last?.length !== values.length || values.some((value, index) => value !== last?.[index]);
    last = values;
    return changed;
  };
}

/** A bar with a text on it. */
export class Meter {
  #level = el('i');
  #text = el('span');
  #changed = watcher();

  /** @param {string} kind */
  constructor(kind) {
    this.element = el('div', `meter ${kind}`, this.#level, this.#text);
  }

  /** @param {number | null} share Null hides it. */
  set(share, text = '') {
    show(this.element, share !== null);
    setText(this.#text, text);
    const level = Math.min(Math.max(share || 0, 0), 1).toFixed(3);
    if (this.#changed(level)) this.#level.style.transform = `scaleX(${level})`;
  }
}
