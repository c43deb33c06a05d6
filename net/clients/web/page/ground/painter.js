// A worker that paints pieces of the map, so that walking into new ground costs the page no frame.
import { covers } from '../../client/src/fixtures.js';
import { EYE, SUN, ZENITH, rasterise } from './raster.js';
import { CAP, FLOOR, LAND, UNDERSIDE, WALL, WATER, classify } from './surfaces.js';
import { THEMES, bareness, blend, colour, hash, noise, rock, water } from './textures.js';

/**
 * @import { Fixture } from '../../client/src/index.js'
 * @import { Layer, Lens, Mesh, Pane } from './raster.js'
 * @typedef {{mesh: Mesh, walkable: Uint8Array, look: string, waters: Fixture[]}} Level The first message.
 * @typedef {{key: string, pane: Pane, cut: number}} Order Each later one. What is above `cut` is left out.
 * @typedef {Order & {image: ImageBitmap, heights: Float32Array, surfaces?: Surfaces}} Painting
 *   With the height of what each pixel shows. The picture of the whole map has the surfaces too.
 * @typedef {{kinds: Uint8Array, rocks: Uint8Array}} Surfaces What each triangle is taken for.
 * @typedef {Level & ReturnType<typeof classify>} Subject
 */

/** Pixels painted beyond each side, so that outlines and plants cross from piece to piece. */
const MARGIN = 16;
/** Metres of a drop whose edge is marked, and how far the marks reach from it. */
const BRINK = { drop: 2, reach: 0.4 };
const SHADOW = { perMetre: 9, most: 512 };
const PETALS = ['#f7f3e3', '#f6d64a', '#e98bb5', '#9db8f5'];

/** @type {Subject | undefined} */
let subject;

addEventListener('message', (/** @type {MessageEvent<Level | Order>} */ { data }) => {
  if ('mesh' in data) {
    subject = { ...data, ...classify(data.mesh, data.walkable) };
  } else if (subject) {
    const painting = paint(subject, data);
    if (data.key === 'overview') painting.surfaces = { kinds: subject.kinds, rocks: subject.rocks };
    postMessage(painting, { transfer: [painting.image, painting.heights.buffer] });
  }
});

/** @param {Subject} subject @param {Order} order @returns {Painting} */
function paint(subject, order) {
  const { pane: wanted, cut } = order;
  const { scale } = wanted;
  const [width, height] = [wanted.width + 2 * MARGIN, wanted.height + 2 * MARGIN];
  const pane = { u: wanted.u - MARGIN / scale, v: wanted.v - MARGIN / scale, scale, width, height };
  const { seen, kinds, opened } = look(subject, pane, cut);
  const depths = flood(subject.waters, pane, seen, kinds);
  const shadow = shadows(subject, SUN, pane, seen, cut);
  const roof = shadows(subject, ZENITH, pane, seen, Infinity);
  const theme = THEMES[subject.look] ?? THEMES.grass;
  const textures = { [LAND]: theme.land, [FLOOR]: theme.floor, [CAP]: theme.cap, [WALL]: theme.wall };

  const image = new ImageData(wanted.width, wanted.height);
  const heights = new Float32Array(wanted.width * wanted.height);
  const step = Math.max(0.35, 4 / scale);
  const reach = Math.min(Math.ceil(BRINK.reach * scale), MARGIN - 1);
  const hasRocks = subject.rocks.includes(1);
  for (let row = 0; row < wanted.height; row++) {
    for (let column = 0; column < wanted.width; column++) {
      const pixel = (row + MARGIN) * width + column + MARGIN,
        out = row * wanted.width + column;
      const y = (heights[out] = seen.y[pixel]),
        kind = kinds[pixel];
      if (kind < 0) continue;
      const x = wanted.u + (column + 0.5) / scale,
        z = (wanted.v + (row + 0.5) / scale + y * EYE.rise) / EYE.squash;
      let light = 1;
      if (kind === UNDERSIDE) {
        if (opened[pixel]) rock(x, z);
        blend(0x3a3744, opened[pixel] ? 0.7 : 1);
      } else if (kind === WATER) {
        const isSheer = subject.kinds[seen.triangle[pixel]] === WALL;
        blend(0xc9b98a);
        water(x, z, depths[pixel] + (isSheer ? 3 : 0));
        if (isSheer) blend(0x2b2f38, 0.5 * Math.max(1 - depths[pixel] / 3, 0));
        blend(0x131a33, 0.3 * shadow(x, y, z));
      } else {
        const isRock = subject.rocks[seen.triangle[pixel]] === 1;
        if (isRock && kind === WALL) rock(x + z, y);
        else (kind === LAND && roof(x, y + 2, z) > 0.5 ? theme.indoors : textures[kind])(x, y, z);
        // A rock's north and side faces cannot be seen, so a bare lip tells where it ends.
        const lip = isRock && kind === LAND ? Math.ceil(reach * (0.45 + 0.55 * noise(x * 1.5, z * 1.5))) : 0;
        if (lip && Math.min(seen.y[pixel - lip], seen.y[pixel + lip], seen.y[pixel - lip * width]) < y - 0.4)
          rock(x, z);
        light = seen.light[pixel];
        if (kind === WALL) light *= 0.72 + 0.28 * Math.min((y - subject.lows[seen.triangle[pixel]]) / 2, 1);
        else blend(0x131a33, 0.4 * shadow(x, y, z));
      }
      for (let away = reach; hasRocks && away > 0 && kind !== WALL; away -= 3) {
        const highest = Math.max(seen.y[pixel - away], seen.y[pixel + away], seen.y[pixel + away * width]);
        if (highest > y + BRINK.drop) light *= 0.9;
      }
      const tallest = Math.max(seen.y[pixel - 1], seen.y[pixel + 1], seen.y[pixel + width]);
      const edge = kind !== kinds[pixel - width] && (kind === WALL || kinds[pixel - width] === WALL);
      if (edge || tallest > y + step) light *= 0.5;
      for (let part = 0; part < 3; part++) image.data[out * 4 + part] = colour[part] * light;
      image.data[out * 4 + 3] = 255;
    }
  }

  const canvas = new OffscreenCanvas(wanted.width, wanted.height);
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.putImageData(image, 0, 0);
  if (theme.plants && scale >= 12) plant(context, pane, seen, kinds, shadow, roof);
  return { ...order, image: canvas.transferToImageBitmap(), heights };
}

/** What each pixel shows, and its kind of surface. A wall that the cut opens shows as an underside. @param {Subject} subject @param {Pane} pane @param {number} cut */
function look(subject, pane, cut) {
  const { below: seen, above } = rasterise(subject.mesh, subject.lights, EYE, pane, cut);
  const kinds = Int8Array.from(seen.triangle, (triangle) => subject.kinds[triangle] ?? -1);
  /** Where the cut goes through a rock. */
  const opened = new Uint8Array(kinds.length);
  for (let pixel = 0; pixel < above.y.length; pixel++) {
    const over = above.triangle[pixel];
    if (subject.solids[over] || kinds[pixel] === UNDERSIDE) {
      [kinds[pixel], seen.y[pixel], opened[pixel]] = [UNDERSIDE, cut, subject.rocks[over] ?? 0];
    } else if (subject.kinds[over] === LAND && kinds[pixel] < 0) {
      // A hill is not cut, or there would be a hole in the world.
      [kinds[pixel], seen.y[pixel], seen.light[pixel]] = [LAND, above.y[pixel], above.light[pixel]];
    }
  }
  return { seen, kinds, opened };
}

/**
 * Puts water's surface in the place of what is under it. Gives the depth at each pixel.
 * @param {Fixture[]} waters @param {Pane} pane @param {Layer} seen @param {Int8Array} kinds
 */
function flood(waters, { u, v, scale, width, height }, seen, kinds) {
  const [depths, point] = [new Float32Array(waters.length > 0 ? kinds.length : 0), { x: 0, z: 0 }];
  for (const box of waters) {
    const [surface, radius] = [box.at.y + box.size.y, Math.hypot(box.size.x, box.size.z) / 2];
    if (box.at.x + radius < u || box.at.x - radius > u + width / scale) continue;
    for (let row = 0; row < height; row++) {
      point.z = (v + (row + 0.5) / scale + surface * EYE.rise) / EYE.squash;
      for (let column = 0; column < width && Math.abs(point.z - box.at.z) <= radius; column++) {
        const pixel = row * width + column;
        point.x = u + (column + 0.5) / scale;
        if (seen.y[pixel] >= surface || !covers(box, point)) continue;
        depths[pixel] = Math.min(surface - seen.y[pixel], box.size.y);
        [kinds[pixel], seen.y[pixel]] = [WATER, surface];
      }
    }
  }
  return depths;
}

/**
 * Gives a function that says how much of a point is hidden from a lens.
 * @param {Subject} subject @param {Lens} lens @param {Pane} pane @param {Layer} seen @param {number} cut
 * @returns {(x: number, y: number, z: number) => number}
 */
function shadows({ mesh, lights }, lens, pane, seen, cut) {
  let [low, high] = [Infinity, -Infinity];
  for (const y of seen.y) {
    if (y > -Infinity) {
      low = Math.min(low, y);
      high = Math.max(high, y);
    }
  }
  if (low > high) return () => 0;
  const perY = EYE.rise / EYE.squash - lens.rise;
  const width = pane.width / pane.scale + (high - low) * lens.lean + 1;
  const depth = pane.height / pane.scale / EYE.squash + (high - low) * perY + 1;
  const scale = Math.min(SHADOW.perMetre, SHADOW.most / Math.max(width, depth));
  // On a grid that all pieces share, so that shadows meet at their seams.
  const [u, v] = [pane.u + low * lens.lean, pane.v / EYE.squash + low * perY].map(
    (at) => Math.floor(at * scale - 2) / scale,
  );
  const columns = Math.ceil(width * scale) + 4;
  const tops = rasterise(mesh, lights, lens, { u, v, scale, width: columns, height: Math.ceil(depth * scale) + 4 }, cut)
    .below.y;
  const bias = 0.1 + 1.5 / scale;
  return (x, y, z) => {
    const across = (x + y * lens.lean - u) * scale - 0.5,
      down = (z - y * lens.rise - v) * scale - 0.5;
    const at = Math.floor(down) * columns + Math.floor(across),
      right = across % 1,
      lower = down % 1,
      lit = y + bias;
    const upperRow = (tops[at] > lit ? 1 - right : 0) + (tops[at + 1] > lit ? right : 0);
    const lowerRow = (tops[at + columns] > lit ? 1 - right : 0) + (tops[at + columns + 1] > lit ? right : 0);
    return upperRow * (1 - lower) + lowerRow * lower;
  };
}

/**
 * Scatters tufts, flowers and pebbles. None is tall enough to be taken for an obstacle.
 * @param {OffscreenCanvasRenderingContext2D} context @param {Pane} pane @param {Layer} seen @param {Int8Array} kinds
 * @param {ReturnType<typeof shadows>} shadow @param {ReturnType<typeof shadows>} roof
 */
function plant(context, pane, seen, kinds, shadow, roof) {
  const { scale, width, height } = pane;
  const tuft = new Path2D('M-3 0L-11-15M0 0L1-22M3 0L12-13');
  for (let row = Math.floor(pane.v); row < pane.v + height / scale; row++) {
    for (let column = Math.floor(pane.u); column < pane.u + width / scale; column++) {
      const [u, v, roll] = [column + hash(column, row), row + hash(row, column + 99), hash(column + 31, row - 17)];
      const [across, down] = [Math.floor((u - pane.u) * scale), Math.floor((v - pane.v) * scale)];
      const pixel = down * width + across;
      if (across < 0 || across >= width || kinds[pixel] !== LAND || roll > 0.62) continue;
      const z = (v + seen.y[pixel] * EYE.rise) / EYE.squash;
      if (roof(u, seen.y[pixel] + 2, z) > 0) continue;
      context.setTransform(scale / 100, 0, 0, scale / 100, across - MARGIN, down - MARGIN);
      context.globalAlpha = 1 - 0.5 * shadow(u, seen.y[pixel], z);
      context.beginPath();
      if (bareness(u, z) > 0.3) {
        context.fillStyle = roll > 0.3 ? '#8d7b58' : '#cfc2a2';
        context.ellipse(0, 0, 5 + roll * 10, 4 + roll * 5, 0, 0, 7);
      } else {
        Object.assign(context, { strokeStyle: roll > 0.35 ? '#3c7433' : '#8fc25a', lineWidth: 4, lineCap: 'round' });
        context.stroke(tuft);
        context.fillStyle = PETALS[Math.floor(hash(column >> 3, row >> 3) * PETALS.length)];
        for (const [x, y] of roll < 0.09
          ? [
              [-12, -16],
              [1, -24],
              [13, -13],
            ]
          : []) {
          context.moveTo(x, y);
          context.arc(x, y, 5.5, 0, 7);
        }
      }
      context.fill();
    }
  }
}
