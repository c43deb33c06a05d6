// Ladders, lifts and boats. What is behind a cliff shows faintly, since it is the way up or down.
import { covers } from '../../client/src/index.js';
import { label } from './labels.js';
import { frameOf, lines, polygon, seams, solid } from './shapes.js';

/**
 * @import { Fixture, Vec3 } from '../../client/src/index.js'
 * @import { Figure } from './figures.js'
 * @import { FlatView } from './flat.js'
 */

const FAINT = 0.3;
/** Metres between rungs. */
const RUNG = 0.5;

/** @param {FlatView} view @param {Vec3} at */
const opacity = ({ camera, ground }, at) =>
  (ground?.heightAt(camera, camera.x(at), camera.y(at)) ?? -Infinity) > at.y + 1 ? FAINT : 1;

/** @param {CanvasRenderingContext2D} context @param {FlatView} view @param {Fixture} ladder */
export function drawLadder(context, view, ladder) {
  const [{ camera }, place] = [view, frameOf(ladder)];
  for (let y = RUNG; y < ladder.size.y; y += RUNG) {
    const rails = [-0.4, 0.4].map((x) => [place(x, y, 0), place(x, y + RUNG, 0)]);
    const parts = [...rails, [place(-0.4, y + RUNG / 2, 0), place(0.4, y + RUNG / 2, 0)]];
    context.globalAlpha = opacity(view, place(0, y, 0));
    lines(context, camera, parts, '#1d1722', 0.17);
    lines(context, camera, parts, '#d9a866', 0.09);
  }
  context.globalAlpha = 1;
}

/** A lift's deck where it is drawn now. @param {Figure} lift */
export function deckOf({ pose, resource }) {
  const [[x, z], turn] = [resource.size ?? [2, 2], (pose.facing / 32768) * Math.PI];
  return { at: pose, size: { x, y: 0, z }, ahead: { x: Math.sin(turn), z: Math.cos(turn) } };
}

/** @param {CanvasRenderingContext2D} context @param {FlatView} view @param {Figure} lift */
export function drawLift(context, view, lift) {
  const [{ camera }, deck] = [view, deckOf(lift)];
  const [place, x, z, isBoat] = [frameOf(deck), deck.size.x / 2, deck.size.z / 2, lift.resource.icon === 'boat'];
  /** @type {Vec3[]} */
  const stops = (lift.resource.points ?? []).map((/** @type {number[]} */ [x, y, z]) => ({ x, y, z }));
  /** @param {(x: number, y: number, z: number) => Vec3} from @param {number} y */
  const rim = (from, y) =>
    isBoat
      ? [
          from(-x, y, -z),
          from(-x * 0.6, y, -z - x * 0.5),
          from(0, y, -z - x * 0.8),
          from(x * 0.6, y, -z - x * 0.5),
          from(x, y, -z),
          from(x, y, z),
          from(x * 0.6, y, z + x * 0.4),
          from(-x * 0.6, y, z + x * 0.4),
          from(-x, y, z),
        ]
      : [from(-x, y, -z), from(x, y, -z), from(x, y, z), from(-x, y, z)];

  // Its way, and where to wait for it.
  const ways = stops.map((at) => frameOf({ ...deck, at }));
  for (const [index, stop] of ways.entries()) {
    context.globalAlpha = 0.7 * opacity(view, stops[index]);
    context.setLineDash([0.25 * camera.scale, 0.2 * camera.scale]);
    Object.assign(context, { strokeStyle: '#fff6dd', lineWidth: 1.5 * camera.density });
    if (index === 0 || index === ways.length - 1) context.stroke(polygon(camera, rim(stop, 0)));
    context.setLineDash([]);
    const next = ways[index + 1];
    context.globalAlpha = Math.min(context.globalAlpha * 1.5, 1);
    if (next)
      lines(
        context,
        camera,
        (isBoat ? [0] : [-x, x]).map((side) => [stop(side, 0, 0), next(side, 0, 0)]),
        '#d9c9a0',
        0.07,
      );
  }

  context.globalAlpha = opacity(view, deck.at) < 1 ? 0.45 : 1;
  solid(context, camera, polygon(camera, rim(place, -0.5)), '#4a2f1c');
  solid(context, camera, polygon(camera, rim(place, 0)), isBoat ? '#a96f38' : '#b98952');
  const joints = seams(-z, z, 0.5).map((along) => [place(-x, 0, along), place(x, 0, along)]);
  lines(context, camera, joints, '#6b4423', 0.04);
  for (const side of isBoat ? [] : [-x, x]) {
    const rail = [[place(side, 0, -z), place(side, 0, z)]];
    lines(context, camera, rail, '#1d1722', 0.24);
    lines(context, camera, rail, '#eec255', 0.14);
  }
  context.globalAlpha = 1;
  // A rider's name takes its place.
  if (view.shown.some((figure) => figure.mode === 'riding' && covers(deck, figure.pose))) return;
  const north = Math.min(...rim(place, 0).map((corner) => camera.y(corner)));
  label(context, lift.name, camera.x(deck.at), north, '#f0dfb4', Math.round(12 * camera.density));
}
