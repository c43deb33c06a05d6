// The picture behind the first screen: hills at dusk, and a throng on them.
import { hash, noise } from '../ground/textures.js';
import { Pen, contextOf, oval } from './pen.js';
import { PEOPLE } from './people.js';

const RIDGES = ['#4a4470', '#35385c', '#252c47', '#182033'];

/** @param {HTMLCanvasElement} canvas */
export function drawVista(canvas) {
  const [width, height] = [(canvas.width = innerWidth), (canvas.height = innerHeight)];
  const context = contextOf(canvas);
  const sky = context.createLinearGradient(0, 0, 0, height * 0.7);
  for (const [stop, colour] of ['#0e1230', '#2c2a5c', '#8a4f73', '#f0a565'].entries())
    sky.addColorStop(stop / 3, colour);
  context.fillStyle = sky;
  context.fillRect(0, 0, width, height);
  const pen = new Pen(context, 2.5);
  for (let star = 0; star < 120; star++)
    pen.flat(oval(hash(star, 1) * width, hash(star, 2) ** 2 * height * 0.45, 0.4 + hash(star, 3)), '#ffffffa0');
  pen.flat(oval(width * 0.84, height * 0.6, height * 0.09), '#ffd98c');

  const folk = [PEOPLE.warrior, PEOPLE.mage, PEOPLE.adventurer, PEOPLE.priest, PEOPLE.archer];
  for (const [ridge, colour] of RIDGES.entries()) {
    /** @param {number} x */
    const crest = (x) =>
      height * (0.5 + ridge * 0.135 + (noise(x / (260 + 140 * ridge), ridge * 9) * 0.2) / (1 + ridge));
    const size = [0, 0.13, 0.27, 0.55][ridge];
    for (let x = 0, count = 0; size > 0 && x < width; x += size * (70 + 170 * hash(count++, ridge))) {
      context.setTransform(size, 0, 0, size, x, crest(x) + 4 * size);
      const look = folk[Math.floor(hash(count, ridge + 5) * folk.length)];
      look.draw(pen, { view: 'side', swing: (count % 3) - 1, strike: false, variant: count % 6 });
      context.resetTransform();
    }
    const points = Array.from({ length: Math.ceil(width / 12) + 1 }, (_, step) => `L${step * 12} ${crest(step * 12)}`);
    pen.flat(`M0 ${height}${points.join('')}V${height}z`, colour).flat(`M0 0H${width}V${height}H0z`, '#1a18330c');
  }
}
