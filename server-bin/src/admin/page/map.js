// The live map: one channel from above, with x to the right and z downwards.
import { call } from './api.js';
import { describe, paint } from './cells.js';
import { showLoad } from './rules.js';
import { byId } from './view.js';

/** @import {Dot, Ground, Place} from './api.js' */

/** With more players than this, only the chosen one is named. */
const NAMED = 30;
const COLOURS = { player: '#6cb6ff', chosen: '#ffd75e', mob: '#ff7b72', other: '#c9d1d9' };

const canvas = /** @type {HTMLCanvasElement} */ (byId('map'));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));

/** @type {{channel: Place, ground: Ground, picture: OffscreenCanvas, dots: Dot[]} | undefined} */
let shown;
/** @type {Place | undefined} */
let wanted;

export const watched = () => wanted?.instance;

/** @param {Place | undefined} channel */
export function watch(channel) {
  wanted = channel;
}

/** @param {string | undefined} chosen A player's name. */
export async function redraw(chosen) {
  const channel = wanted;
  canvas.hidden = !channel;
  if (!channel) {
    byId('watched').textContent = '';
    byId('legend').textContent = 'No map is running.';
    describe(null);
    showLoad(null);
    return;
  }
  const kept = shown?.channel.map === channel.map ? shown : undefined;
  const ground = kept?.ground ?? /** @type {Ground} */ (await call('ground', { map: channel.map }));
  /** @type {import('./api.js').Sighting} */
  const { entities, total, cells, load } = await call('look', { instance: channel.instance });
  if (channel.instance !== watched()) return;
  shown = { channel, ground, picture: kept?.picture ?? relief(ground), dots: entities };

  const { left, top, zoom } = frame(shown.picture);
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(shown.picture, left, top, shown.picture.width * zoom, shown.picture.height * zoom);
  if (cells) paint(pen, cells, (x, z) => place({ at: [x, 0, z] }));
  describe(cells);
  showLoad(load);
  const players = entities.filter((dot) => dot.player);
  for (const dot of entities.filter((dot) => !dot.player)) {
    mark(dot, 4, dot.kind.startsWith('mob.') ? COLOURS.mob : COLOURS.other, false);
  }
  // A name that would overlap another gives way.
  const taken = players.filter((dot) => dot.name === chosen).map(place);
  for (const dot of players) {
    const { x, y } = place(dot);
    const named = players.length <= NAMED && taken.every((it) => Math.abs(it.x - x) > 150 || Math.abs(it.y - y) > 18);
    if (named) taken.push({ x, y });
    mark(dot, 6, COLOURS.player, named);
  }
  players.filter((dot) => dot.name === chosen).forEach((dot) => mark(dot, 9, COLOURS.chosen, true));

  const copy = channel.channel ? `channel ${channel.channel}` : 'a private copy';
  byId('watched').textContent = `${channel.map}, ${cells ? 'seamless' : copy}`;
  const part = total > entities.length ? ` (${entities.length} of ${total} entities)` : '';
  const key = cells ? ", and a cell has its owner's colour, the stronger the more load it has" : ' and mobs red';
  byId('legend').textContent =
    `Players are blue${key}${part}. Click a player to find them, or the ground to choose a teleport's end.`;
}

/**
 * Ground shaded by height and lit from the north-west.
 * @param {Ground} ground
 */
function relief({ heights, columns, step }) {
  const image = new ImageData(columns, heights.length / columns);
  const known = heights.filter((height) => height !== null);
  const [lowest, highest] = [known.reduce((a, b) => Math.min(a, b), Infinity), known.reduce((a, b) => Math.max(a, b), -Infinity)];
  heights.forEach((height, index) => {
    if (height === null) return;
    const behind = index % columns ? heights[index - columns - 1] : null;
    const slope = Math.max(-1, Math.min(1, (height - (behind ?? height)) / step));
    const light = 0.8 + (0.5 * (height - lowest)) / Math.max(highest - lowest, 1) + 0.4 * slope;
    image.data.set([52 * light, 76 * light, 60 * light, 255], index * 4);
  });
  const picture = new OffscreenCanvas(image.width, image.height);
  picture.getContext('2d')?.putImageData(image, 0, 0);
  return picture;
}

/** @param {OffscreenCanvas} picture */
function frame({ width, height }) {
  const zoom = Math.min(canvas.width / width, canvas.height / height);
  return { zoom, left: (canvas.width - width * zoom) / 2, top: (canvas.height - height * zoom) / 2 };
}

/** @param {Pick<Dot, 'at'>} dot */
function place({ at }) {
  if (!shown) return { x: 0, y: 0 };
  const [{ left, top, zoom }, { low, step }] = [frame(shown.picture), shown.ground];
  return { x: left + ((at[0] - low[0]) / step) * zoom, y: top + ((at[2] - low[2]) / step) * zoom };
}

/**
 * @param {Dot} dot
 * @param {number} radius
 * @param {string} colour
 * @param {boolean} named
 */
function mark(dot, radius, colour, named) {
  const { x, y } = place(dot);
  Object.assign(pen, { fillStyle: colour, strokeStyle: '#11161d', lineWidth: 3, font: '18px system-ui, sans-serif' });
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.stroke();
  pen.fill();
  if (!named) return;
  pen.strokeText(dot.name, x + radius + 4, y + 6);
  pen.fillText(dot.name, x + radius + 4, y + 6);
}

/**
 * @param {(name: string) => void} onPlayer
 * @param {(channel: Place, at: number[]) => void} onGround
 */
export function onClick(onPlayer, onGround) {
  canvas.addEventListener('click', (event) => {
    if (!shown) return;
    const [x, y] = [event.offsetX, event.offsetY].map((offset) => (offset * canvas.width) / canvas.clientWidth);
    const distance = (/** @type {Dot} */ dot) => Math.hypot(place(dot).x - x, place(dot).y - y);
    const [nearest] = shown.dots.filter((dot) => dot.player).sort((a, b) => distance(a) - distance(b));
    const [{ left, top, zoom }, { low, step, columns, heights }] = [frame(shown.picture), shown.ground];
    const [column, row] = [Math.floor((x - left) / zoom), Math.floor((y - top) / zoom)];
    const height = column >= 0 && column < columns ? heights[row * columns + column] : null;
    if (nearest && distance(nearest) < 14) onPlayer(nearest.name);
    else if (height != null) onGround(shown.channel, [low[0] + (column + 0.5) * step, height, low[2] + (row + 0.5) * step]);
  });
}
