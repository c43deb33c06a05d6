// Fields and forms. A field is made once, so that what is typed in it outlives each rebuilding of its window.
import { button, el, fill } from '../dom.js';

/** @import { Child } from '../dom.js' */

/** Milliseconds before a question takes its answer, so that a double click is none; and for which it stands. */
const [READ_MS, QUESTION_MS] = [350, 5000];

/** @param {string} label @param {number} maxLength */
export function textField(label, maxLength, required = true) {
  return el('input', { placeholder: label, ariaLabel: label, maxLength, required, autocomplete: 'off' });
}

/** @param {string} label */
export function numberField(label, placeholder = '0') {
  return el('input', { className: 'number', ariaLabel: label, placeholder, inputMode: 'numeric', autocomplete: 'off' });
}

/** What is typed, or null if it is no sum. A mark must group thousands, so that `1,5` is not 15. @param {HTMLInputElement} field */
export function sumIn(field) {
  const text = field.value.trim() || '0';
  return /^(\d{1,18}|\d{1,3}([, ]\d{3}){1,5})$/.test(text) ? BigInt(text.replace(/\D/g, '')) : null;
}

/** @param {string} text @param {HTMLElement} field */
export const labelled = (text, field) => el('label', 'field', el('small', '', text), field);

/** @param {string} className @param {() => unknown} submit @param {...(Child | Child[])} children */
export function form(className, submit, ...children) {
  const element = el('form', className, ...children);
  element.onsubmit = () => (submit(), false);
  return element;
}

/** A button for what cannot be undone. Its first click only asks. @param {Child | Child[]} text @param {string} question @param {() => unknown} act */
export function wary(text, question, act, disabled = false) {
  let askedAt = Infinity;
  const withdraw = () => {
    askedAt = Infinity;
    fill(element, text).classList.remove('bad', 'asking');
  };
  let timer = 0;
  const element = button(
    text,
    () => {
      if (askedAt === Infinity) {
        [askedAt, timer] = [performance.now(), Number(setTimeout(withdraw, QUESTION_MS))];
        fill(element, question).classList.add('bad', 'asking');
      } else if (performance.now() - askedAt > READ_MS) {
        clearTimeout(timer);
        withdraw();
        act();
      }
    },
    { disabled },
  );
  return element;
}

/**
 * A row of buttons, one of which is chosen.
 * @param {[string, Child | Child[]][]} options Each key and its text. @param {string} chosen @param {(key: string) => unknown} choose
 */
export function chooser(options, chosen, choose, className = 'views') {
  return el(
    'div',
    className,
    options.map(([key, text]) => button(text, () => choose(key), { ariaPressed: String(key === chosen) })),
  );
}
