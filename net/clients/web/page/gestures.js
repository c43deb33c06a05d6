// Tells clicks, taps, drags and pinches on the world apart.

/**
 * @typedef {object} Listener
 * @property {() => boolean} turns Whether a drag turns the camera. A press then waits to see that it is no drag.
 * @property {(event: PointerEvent | null) => void} point
 * @property {(secondary: boolean) => void} press
 * @property {() => void} release
 * @property {(right: number, down: number) => void} turn In CSS pixels.
 * @property {(steps: number) => void} zoom Positive is further away.
 */

/** CSS pixels that a press may slip and still be a click, with a mouse and with a finger. */
const SLIP = { mouse: 5, touch: 12 };
/** How much the fingers part for one step of zoom. */
const PINCH = 1.3;

/** @param {HTMLElement} surface @param {Listener} listener */
export function gestures(surface, listener) {
  /** The pointers that are down. @type {Map<number, {x: number, y: number}>} */
  const down = new Map();
  /** Whether they have done more than press. */
  let dragged = false;
  const spread = () => {
    const [a, b] = down.values();
    return Math.max(Math.hypot(a.x - b.x, a.y - b.y), 1);
  };

  surface.addEventListener('pointerdown', (event) => {
    surface.setPointerCapture(event.pointerId);
    down.set(event.pointerId, { x: event.clientX, y: event.clientY });
    dragged = down.size > 1;
    listener.point(event);
    if (dragged) listener.release();
    else if (!listener.turns()) listener.press(event.button === 2);
  });
  surface.addEventListener('pointermove', (event) => {
    const [last, at] = [down.get(event.pointerId), { x: event.clientX, y: event.clientY }];
    listener.point(event);
    if (last && down.size > 1) {
      const before = spread();
      down.set(event.pointerId, at);
      listener.zoom(Math.log(before / spread()) / Math.log(PINCH));
    } else if (last) {
      dragged ||= Math.hypot(at.x - last.x, at.y - last.y) > (event.pointerType === 'touch' ? SLIP.touch : SLIP.mouse);
      if (!dragged) return;
      down.set(event.pointerId, at);
      listener.turn(at.x - last.x, at.y - last.y);
    }
  });
  surface.addEventListener('pointerup', (event) => {
    listener.point(event);
    if (down.has(event.pointerId) && !dragged && listener.turns()) listener.press(event.button === 2);
  });
  for (const end of /** @type {const} */ (['pointerup', 'pointercancel', 'lostpointercapture']))
    surface.addEventListener(end, (event) => down.delete(event.pointerId) && listener.release());
  surface.addEventListener('pointerleave', () => listener.point(null));
}
