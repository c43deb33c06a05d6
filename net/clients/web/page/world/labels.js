// Outlined text on the canvas. Each text is drawn once and then copied, which is many times cheaper.

/** Pictures that are kept. Past it, all are dropped. */
const KEPT = 400;
/** Characters that are shown of a text. */
const LONGEST = 60;

/** @type {Map<string, ImageBitmap>} */
const pictures = new Map();

/**
 * Draws a text centred above a point.
 * @param {CanvasRenderingContext2D} context @param {string} text @param {number} x @param {number} y
 * @param {string} colour @param {number} size In pixels.
 */
export function label(context, text, x, y, colour, size) {
  const key = `${size} ${colour} ${text}`;
  let picture = pictures.get(key);
  if (!picture) {
    if (pictures.size >= KEPT) pictures.clear();
    const letters = [...text];
    const shown = letters.length > LONGEST ? `${letters.slice(0, LONGEST).join('')}…` : text;
    const font = (context.font = `bold ${size}px system-ui, sans-serif`);
    const canvas = new OffscreenCanvas(Math.ceil(context.measureText(shown).width + size), Math.ceil(size * 1.5));
    const ink = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext('2d'));
    Object.assign(ink, { font, textAlign: 'center', textBaseline: 'middle', lineJoin: 'round', lineWidth: size / 3.6 });
    Object.assign(ink, { strokeStyle: '#14101c', fillStyle: colour });
    ink.strokeText(shown, canvas.width / 2, canvas.height / 2);
    ink.fillText(shown, canvas.width / 2, canvas.height / 2);
    pictures.set(key, (picture = canvas.transferToImageBitmap()));
  }
  context.drawImage(picture, Math.round(x - picture.width / 2), Math.round(y - picture.height));
}

/** Where a picture's labels are, so that one which would overlap can give way to those before it. */
export class Room {
  /** @type {{x: number, y: number, half: number}[]} */
  #taken = [];

  /** Takes the place of a label, if it is free. @param {string} text @param {number} x @param {number} y @param {number} size */
  claim(text, x, y, size) {
    const half = text.length * size * 0.33;
    const free = this.#taken.every((it) => Math.abs(it.x - x) > it.half + half || Math.abs(it.y - y) > size);
    if (free) this.#taken.push({ x, y, half });
    return free;
  }
}
