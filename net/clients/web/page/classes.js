// Choosing a class.
import { lookOf, portrait } from './art/looks.js';
import { el } from './dom.js';
import { titled } from './words.js';

/** @import { Content } from '../client/src/index.js' */

/** A card for each class that is offered, to put in a form. @param {Content} content */
export function classPicker(content) {
  const cards = content
    .all('avatar')
    .filter(([, avatar]) => avatar.listed !== false)
    .map(([key, avatar], index) =>
      el(
        'label',
        'card',
        el('input', { type: 'radio', name: 'class', value: key, checked: index === 0 }),
        portrait(lookOf('avatar', key, avatar.icon), 200, 0, true),
        el('b', '', avatar.name ?? titled(key)),
        el('small', '', avatar.description),
      ),
    );
  return el('div', { className: 'cards', role: 'radiogroup', ariaLabel: 'Class' }, cards);
}

/** @param {HTMLFormElement} form */
export function chosenClass(form) {
  return new FormData(form).get('class')?.toString();
}
