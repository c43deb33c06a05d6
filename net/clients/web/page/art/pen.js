// All art is outlined shapes, written as SVG paths.

/**
 * @typedef {CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D} Context
 * @typedef {'front' | 'back' | 'side'} View A side view faces right.
 * @typedef {{view: View, swing: number, strike: boolean, variant: number}} Stance `swing` goes from -1 to 1 in a walk.
 *
 * @typedef {object} Look How a kind of entity is drawn, in centimetres from its feet.
 * @property {number} width
 * @property {number} height
 * @property {boolean} [turns] It has a front and a back, and not only a side.
 * @property {boolean} [still] It neither walks nor turns.
 * @property {[number, number, number]} [face] The centre and radius of its portrait.
 * @property {import('./people.js').Outfit} [outfit] A person's, from which its 3D figure is made too.
 * @property {{colour: string, alive: boolean}} [stranger] Of a stand-in.
 * @property {(pen: Pen, stance: Stance) => void} draw
 */

const INK = '#1d1722';

export class Pen {
  /** @param {Context} context @param {number} outline */
  constructor(context, outline) {
    this.context = context;
    this.outline = outline;
    context.lineJoin = context.lineCap = 'round';
  }

  /** A filled shape with an outline. @param {string} path @param {string} fill */
  shape(path, fill) {
    return this.mark(path, INK, this.outline * 2).flat(path, fill);
  }

  /** A filled shape without one. @param {string} path @param {string} fill */
  flat(path, fill) {
    this.context.fillStyle = fill;
    this.context.fill(new Path2D(path));
    return this;
  }

  /** A line with an outline. @param {string} path @param {string} colour @param {number} width */
  limb(path, colour, width) {
    return this.mark(path, INK, width + this.outline * 2).mark(path, colour, width);
  }

  /** A line without one. @param {string} path @param {string} colour @param {number} width */
  mark(path, colour, width) {
    this.context.strokeStyle = colour;
    this.context.lineWidth = width;
    this.context.stroke(new Path2D(path));
    return this;
  }

  /** Draws about another origin. @param {number} x @param {number} y @param {number} degrees @param {() => void} draw */
  at(x, y, degrees, draw) {
    this.context.save();
    this.context.translate(x, y);
    this.context.rotate((degrees * Math.PI) / 180);
    draw();
    this.context.restore();
    return this;
  }

  /** @param {string} text @param {number} x @param {number} y @param {number} size */
  letters(text, x, y, size) {
    Object.assign(this.context, { font: `bold ${size}px Georgia, serif`, textAlign: 'center', textBaseline: 'middle' });
    this.context.fillStyle = '#fff6dd';
    this.context.fillText(text, x, y);
    return this;
  }
}

/** The path of an ellipse. @param {number} x @param {number} y @param {number} rx */
export function oval(x, y, rx, ry = rx) {
  return `M${x - rx} ${y}a${rx} ${ry} 0 1 0 ${2 * rx} 0a${rx} ${ry} 0 1 0 ${-2 * rx} 0z`;
}

/** What stands for a thing that has no picture. @param {string} name */
export function initials(name) {
  const words = name
    .split(/[\s_.-]+/)
    .filter(Boolean)
    .map((word) => [...word]);
  return (words.length > 1 ? words[0][0] + words[1][0] : (words[0] ?? ['?']).slice(0, 2).join('')).toUpperCase();
}

/** A hue that is always the same for a name. @param {string} name */
export function hueOf(name) {
  return [...name].reduce((hue, letter) => (hue * 31 + (letter.codePointAt(0) ?? 0)) % 360, 7);
}

/** A canvas's context. @param {HTMLCanvasElement} canvas @param {CanvasRenderingContext2DSettings} [settings] */
export function contextOf(canvas, settings) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d', settings));
}
