// A stick to walk with, on a touch screen.
import { byId, el, show } from '../dom.js';

/** @import { Game } from '../game.js' */

/** The share of its reach within which a thumb only rests. */
const REST = 0.25;

/** @param {Game} game */
export function stick(game) {
  const knob = el('i');
  const pad = el('div', { id: 'stick', ariaLabel: 'Stick to walk with' }, knob);
  byId('chat').before(pad);
  show(pad, matchMedia('(pointer: coarse)').matches);
  // A laptop may have both a mouse and a touch screen.
  byId('world').addEventListener('pointerdown', (event) => show(pad, event.pointerType === 'touch'));

  /** @param {number} right @param {number} down From -1 to 1. */
  const push = (right, down) => {
    knob.style.transform = `translate(${right * 70}%, ${down * 70}%)`;
    const rests = Math.hypot(right, down) < REST;
    game.controls.push(rests ? 0 : right, rests ? 0 : down);
  };
  /** @type {number | null} */
  let thumb = null;
  /** @param {PointerEvent} event */
  const follow = (event) => {
    if (event.pointerId !== thumb) return;
    const { left, top, width } = pad.getBoundingClientRect();
    const [right, down] = [event.clientX - left, event.clientY - top].map((pixels) => (2 * pixels) / width - 1);
    const beyond = Math.max(Math.hypot(right, down), 1);
    push(right / beyond, down / beyond);
  };
  pad.onpointerdown = (event) => (pad.setPointerCapture((thumb = event.pointerId)), follow(event));
  pad.onpointermove = follow;
  // A window may hide the stick under the thumb, and it then hears no more.
  for (const end of /** @type {const} */ (['pointerup', 'pointercancel'])) {
    addEventListener(end, (event) => event.pointerId === thumb && ((thumb = null), push(0, 0)), {
      signal: game.signal,
    });
  }
  pad.oncontextmenu = (event) => event.preventDefault();
}
