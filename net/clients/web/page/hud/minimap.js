// The map in the corner, and the whole of it in a window.
import { contextOf } from '../art/pen.js';
import { el, typed } from '../dom.js';
import { EYE } from '../ground/raster.js';
import { COLOURS } from '../world/figures.js';
import { Room, label } from '../world/labels.js';

/**
 * @import { Vec3 } from '../../client/src/index.js'
 * @import { Game } from '../game.js'
 */

/** Metres across the corner's map. */
const METRES = 96;
/** Metres over or under the player from which a click means that height. Nearer ones are roofs over the player's storey. */
const CLIFF = 7;

/** @param {Game} game */
export function minimap(game) {
  const small = typed('minimap', HTMLCanvasElement);
  const large = el('canvas', { width: 1120, height: 960, ariaLabel: 'The whole map' });
  const legend = () => el('small', '', 'Gold circles show where your quests lead. Click to walk there.');
  const window = game.windows.add('atlas', 'Map', () => [large, legend()], { icon: 'map', key: 'M' });
  small.onclick = () => window.toggle();

  const whole = () => {
    const pane = game.world.ground?.overview?.pane ?? { u: 0, v: 0, scale: 1, width: 1, height: 1 };
    const [width, height] = [pane.width / pane.scale, pane.height / pane.scale];
    return {
      u: pane.u + width / 2,
      v: pane.v + height / 2,
      scale: Math.min(large.width / width, large.height / height),
    };
  };
  large.onclick = (event) => {
    const [{ u, v, scale }, ratio, { y }] = [whole(), large.width / large.clientWidth, game.pose];
    const [x, down] = [
      u + (event.offsetX * ratio - large.width / 2) / scale,
      v + (event.offsetY * ratio - large.height / 2) / scale,
    ];
    game.errands.cancel();
    // The picture knows how high each of its points is, and a cliff's top is drawn metres north of its foot.
    const { pane, heights } = game.world.ground?.overview ?? {};
    const shown =
      pane && heights?.[Math.floor((down - pane.v) * pane.scale) * pane.width + Math.floor((x - pane.u) * pane.scale)];
    const level = shown !== undefined && Number.isFinite(shown) && Math.abs(shown - y) > CLIFF ? shown : y;
    game.walker.goTo({ x, y: level, z: (down + level * EYE.rise) / EYE.squash });
  };
  game.every(() => {
    const { x, y, z } = game.pose;
    draw(game, small, { u: x, v: z * EYE.squash - y * EYE.rise, scale: small.width / METRES }, false);
    if (window.isOpen) draw(game, large, whole(), true);
  }, 200);
}

/** @param {Game} game @param {HTMLCanvasElement} canvas @param {{u: number, v: number, scale: number}} centre @param {boolean} named */
function draw(game, canvas, { u, v, scale }, named) {
  const [context, { content, stay }] = [contextOf(canvas), game.client];
  /** @param {Vec3} at @returns {[number, number]} */
  const place = ({ x, y, z }) => [
    canvas.width / 2 + (x - u) * scale,
    canvas.height / 2 + (z * EYE.squash - y * EYE.rise - v) * scale,
  ];
  /** @param {Vec3} at @param {number} radius @param {string} fill */
  const dot = (at, radius, fill, stroke = '#14101c') => {
    context.beginPath();
    context.arc(...place(at), radius, 0, 7);
    Object.assign(context, { fillStyle: fill, strokeStyle: stroke, lineWidth: 2 });
    context.fill();
    context.stroke();
  };
  /** The resources of a kind that have a place on this map. @param {string} kind */
  const here = (kind) =>
    content
      .all(kind)
      .filter(([, it]) => it.map === stay?.scene.map && it.at)
      .map(([key, it]) => ({ key, it, at: { x: it.at[0], y: it.at[1], z: it.at[2] } }));

  context.fillStyle = '#10131f';
  context.fillRect(0, 0, canvas.width, canvas.height);
  const overview = game.world.ground?.overview;
  if (overview) {
    const { pane, image } = overview;
    const ratio = scale / pane.scale;
    context.drawImage(
      image,
      canvas.width / 2 + (pane.u - u) * scale,
      canvas.height / 2 + (pane.v - v) * scale,
      pane.width * ratio,
      pane.height * ratio,
    );
  }

  const objectives = [...game.quests.active.keys()].flatMap((key) => game.quests.objectives(key));
  const wanted = new Set(objectives.filter(({ have, count }) => have < count).map(({ subject, to }) => to ?? subject));
  for (const { key, it, at } of [...here('spawn'), ...here('place')]) {
    if (wanted.has(it.mob ?? it.object ?? key))
      dot(at, Math.max(((it.radius ?? 0) + 2) * scale, 10), '#ffd83d38', '#ffd83d');
  }
  for (const { pose, relation, family, key, dead } of game.figures()) {
    if (family === 'device' && wanted.has(key)) dot(pose, 10, '#ffd83d38', '#ffd83d');
    if (dead || relation === 'self' || relation === 'thing') continue;
    if (family !== 'avatar' || relation === 'party') {
      dot(pose, 5, COLOURS[relation]);
    } else {
      // Thousands of circles would cost a frame.
      const [x, y] = place(pose);
      context.fillStyle = '#3f6fe0';
      context.fillRect(Math.round(x) - 2, Math.round(y) - 2, 4, 4);
    }
  }
  for (const { at } of here('portal')) dot(at, 8, '#9b7bff');
  for (const { it, at } of here('spawn')) {
    const [marker, [x, y]] = [game.quests.markerOf(it.mob), place(at)];
    if (marker?.large) label(context, marker.sign, x, y + 18, marker.colour, 28);
  }
  const room = new Room();
  for (const { it, at } of named ? [...here('portal'), ...here('place')] : []) {
    const [x, y] = place(at);
    const line = it.name ? [y - 8, y + 42].find((line) => room.claim(it.name, x, line, 22)) : undefined;
    if (line !== undefined) label(context, it.name, x, line, '#fff6dd', 22);
  }

  // Where the 3D view's camera looks.
  const { scene } = game.world;
  if (scene) {
    context.setTransform(new DOMMatrix().translate(...place(game.pose)).rotate((-scene.camera.yaw * 180) / Math.PI));
    context.fillStyle = '#ffffff48';
    context.fill(new Path2D('M0 0L-42-56A70 70 0 0 1 42-56z'));
  }
  context.setTransform(new DOMMatrix().translate(...place(game.pose)).rotate((-game.pose.facing / 65536) * 360));
  const arrow = new Path2D('M0 12L-8-9L0-4L8-9z');
  Object.assign(context, { fillStyle: '#fff', strokeStyle: '#14101c', lineWidth: 4 });
  context.stroke(arrow);
  context.fill(arrow);
  context.resetTransform();
}
