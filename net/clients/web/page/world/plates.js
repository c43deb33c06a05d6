// What floats over heads: names, health, casts and markers.
import { distance } from '../../client/src/index.js';
import { COLOURS } from './figures.js';
import { Room, label } from './labels.js';

/**
 * @import { Game } from '../game.js'
 * @import { Figure } from './figures.js'
 */

/** Plates at once, nearest first: of players, and of all else. More would hide the crowd that they name. */
const MOST = { players: 12, others: 30 };

/** @param {CanvasRenderingContext2D} context @param {Game} game @param {number} now */
export function drawPlates(context, game, now) {
  const { shown, hovered, camera, view } = game.world;
  const { density } = camera;
  const [me, target] = [game.me, game.target];
  /** @param {Figure} figure */
  const away = ({ pose }) => distance(pose, game.pose);
  const players = shown.filter((figure) => figure.family === 'avatar');
  const others = shown.filter((figure) => figure.family !== 'avatar' && figure.family !== 'spell');
  const named = new Set([
    ...[hovered, target, me].filter((figure) => figure !== null).filter((figure) => shown.includes(figure)),
    ...others.sort((a, b) => away(a) - away(b)).slice(0, MOST.others),
    ...(players.length <= MOST.players ? players : players.filter((figure) => figure.relation === 'party')),
  ]);
  const room = new Room();

  /** @param {number} x @param {number} y @param {number} share @param {string} colour */
  const bar = (x, y, share, colour) => {
    const [half, height] = [Math.round(22 * density), Math.round(4 * density)];
    context.fillStyle = '#14101c';
    context.fillRect(x - half - density, y - height - density, 2 * (half + density), height + 2 * density);
    context.fillStyle = colour;
    context.fillRect(x - half, y - height, Math.ceil(2 * half * Math.min(Math.max(share, 0), 1)), height);
    return height + Math.round(2 * density);
  };

  for (const figure of named) {
    const [{ dead, health, relation }, top] = [figure, view.plateOf(figure)];
    if (!top) continue;
    const [x, scale] = [Math.round(top.x), top.scale];
    let y = Math.round(top.y - 4 * density);
    if (figure.lootable) sparkle(context, x, y + scale * 0.3, scale, now);
    const picked = figure === target || figure === hovered;
    if (!picked && (figure.family === 'object' || (dead && figure.family !== 'avatar'))) continue;

    const cast = figure === me ? null : figure.entity.get('casting.bar');
    if (cast) y -= bar(x, y, game.progress(cast), '#f2b94b');
    if (health !== null && !dead && !figure.broken && (health < 1 || picked)) {
      y -= bar(x, y, health, relation === 'enemy' ? '#e2483d' : relation === 'neutral' ? '#e0bb3c' : '#5ecb5a');
    }
    const size = Math.round(12 * density);
    if (figure.name && room.claim(figure.name, x, y, size))
      label(context, figure.name, x, y, dead ? '#b9b9c2' : COLOURS[relation], size);
    const marker =
      dead || (figure.family !== 'mob' && figure.family !== 'device')
        ? null
        : game.quests.markerOf(figure.key, figure.family);
    if (marker) {
      const bounce = marker.large ? Math.sin(now / 260) * 3 * density : 0;
      label(context, marker.sign, x, y - size + bounce, marker.colour, Math.round((marker.large ? 28 : 12) * density));
    }
  }
}

/** Glints over something that can be looted. @param {CanvasRenderingContext2D} context @param {number} x @param {number} y @param {number} scale @param {number} now */
function sparkle(context, x, y, scale, now) {
  context.fillStyle = '#ffe98a';
  context.beginPath();
  for (let glint = 0; glint < 3; glint++) {
    const age = (now / 1400 + glint / 3) % 1;
    const [cx, cy, reach] = [
      x + (glint - 1) * scale * 0.32,
      y - age * scale * 0.7,
      Math.sin(age * Math.PI) * scale * 0.2,
    ];
    context.moveTo(cx, cy - reach);
    for (const [dx, dy] of [
      [1, 0],
      [0, 1],
      [-1, 0],
      [0, -1],
    ])
      context.quadraticCurveTo(cx, cy, cx + dx * reach, cy + dy * reach);
  }
  context.fill();
}
