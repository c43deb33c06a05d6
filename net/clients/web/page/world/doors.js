// Doors and bridges. Their boxes are the scene's, and their state is their entities'.
import { frameOf, lines, polygon, seams, solid } from './shapes.js';

/**
 * @import { Fixture, Vec3 } from '../../client/src/index.js'
 * @import { Camera } from './camera.js'
 * @import { Figure } from './figures.js'
 * @import { FlatView } from './flat.js'
 */

const [WOOD, DARK, IRON] = ['#a96f38', '#6b4423', '#3d4350'];
/** Metres by which the foot of a door stands out when it is seen from its edge, or only a line would show. */
const FLARE = 1.3;

/** The box with its width along its longer side. @param {Fixture} box */
export function lengthwise({ at, size, ahead }) {
  const turned = size.z > size.x;
  return {
    place: frameOf({ at, ahead: turned ? { x: ahead.z, z: -ahead.x } : ahead }),
    half: Math.max(size.x, size.z) / 2,
    thick: Math.min(size.x, size.z) / 2,
    edgeOn: Math.abs(turned ? ahead.z : ahead.x),
  };
}

/**
 * Planks with two bands across them.
 * @param {CanvasRenderingContext2D} context @param {Camera} camera
 * @param {(along: number, up: number) => Vec3} point Both go from 0 to 1. @param {number} metres Along it.
 */
function panel(context, camera, point, metres, colour = WOOD) {
  const path = polygon(camera, [point(0, 0), point(1, 0), point(1, 1), point(0, 1)]);
  solid(context, camera, path, colour);
  const joints = seams(0, 1, 0.45 / metres).map((along) => [point(along, 0), point(along, 1)]);
  lines(context, camera, joints, '#4a2f1c', 0.04);
  lines(
    context,
    camera,
    [0.25, 0.75].map((up) => [point(0, up), point(1, up)]),
    IRON,
    0.14,
  );
  return path;
}

/**
 * Returns what can be clicked of it.
 * @param {CanvasRenderingContext2D} context @param {FlatView} view @param {Figure} door @param {Fixture} box
 */
export function drawDoor(context, { camera, ground }, door, box) {
  const { place, half, thick, edgeOn } = lengthwise(box);
  const height = Math.min(box.size.y, (ground?.cut ?? Infinity) - box.at.y);
  const outline = new Path2D();
  if (door.broken) {
    for (const [index, along] of seams(-half, half, 0.6).entries()) {
      const plank = [[place(along, 0, (index % 3) * 0.3 - 1), place(along + (index % 2) - 0.5, 0, 0.9)]];
      lines(context, camera, plank, '#1d1722', 0.3);
      lines(context, camera, plank, index % 2 ? WOOD : DARK, 0.2);
    }
  } else if (door.open) {
    const outwards = Math.sign(place(0, 0, 1).z - box.at.z + 0.01);
    for (const side of [-1, 1].sort((a, b) => place(a, 0, 0).z - place(b, 0, 0).z)) {
      // Not quite square, so that a leaf is never seen from its edge.
      const swing = 0.4 * (1 - edgeOn);
      /** @param {number} along @param {number} up */
      const point = (along, up) =>
        place(side * half * (1 + along * swing), up * height, outwards * (thick + 0.3 + along * half * 0.55));
      outline.addPath(panel(context, camera, point, half));
    }
  } else {
    const flare = FLARE * edgeOn ** 4;
    // One face is drawn: the southern, or from the edge the one towards the player.
    const out = place(0, 0, 1);
    const side = Math.sign(edgeOn > 0.8 ? (out.x - box.at.x) * (camera.width / 2 - door.x) : out.z - box.at.z) || 1;
    /** @param {number} along @param {number} up */
    const point = (along, up) => place((2 * along - 1) * half, up * height, side * (thick + flare * (1 - up)));
    outline.addPath(panel(context, camera, point, 2 * half));
    lines(context, camera, [[point(0.5, 0), point(0.5, 1)]], '#1d1722', 0.1);
    const top = polygon(camera, [
      place(-half, height, -side * thick),
      place(half, height, -side * thick),
      point(1, 1),
      point(0, 1),
    ]);
    solid(context, camera, top, '#c98f52');
    const middle = point(0.5, 0.5);
    if (door.resource.key || door.resource.locked)
      padlock(context, camera, camera.x(middle), camera.y(middle), camera.scale * 0.2);
    outline.addPath(top);
  }
  return outline;
}

/** @param {CanvasRenderingContext2D} context @param {Camera} camera @param {number} x @param {number} y @param {number} unit */
function padlock(context, camera, x, y, unit) {
  const path = new Path2D();
  const shape = new Path2D('M-1-.6v-.7a1 1 0 0 1 2 0v.7h.5v2.2h-3V-.6zM-.5-.6h1v-.7a.5.5 0 0 0-1 0z');
  path.addPath(shape, { a: unit, d: unit, e: x, f: y });
  solid(context, camera, path, '#eec255');
}

/**
 * Draws its deck, or the gap where that was. Returns what can be clicked of it, which is a winch: a click on the deck
 * is to walk there.
 * @param {CanvasRenderingContext2D} context @param {FlatView} view @param {Figure} bridge @param {Fixture} box
 */
export function drawBridge(context, { camera, ground }, bridge, box) {
  const { place, half, thick } = lengthwise(box);
  const inside = ground?.terrain.storeys(box.at).findLast((y) => y >= box.at.y && y <= box.at.y + box.size.y);
  const level = inside === undefined ? box.size.y : inside - box.at.y;
  /** @param {number} along @param {number} across */
  const point = (along, across) => place((2 * along - 1) * half, level, (2 * across - 1) * thick);
  if (bridge.open) {
    solid(context, camera, polygon(camera, [point(0, 0), point(1, 0), point(1, 1), point(0, 1)]), '#10131f');
    lines(
      context,
      camera,
      [0, 1].map((end) => [point(end, 0), point(end, 1)]),
      '#e2483d',
      0.15,
    );
  } else {
    panel(context, camera, point, 2 * half);
  }
  const wheel = new Path2D();
  if (bridge.broken || (bridge.resource.locked && !bridge.resource.key)) return wheel;
  for (const corner of [point(0, 0), point(1, 0)]) {
    const hub = { ...corner, y: corner.y + 1.2 };
    lines(context, camera, [[corner, hub]], DARK, 0.2);
    wheel.moveTo(camera.x(hub) + 0.4 * camera.scale, camera.y(hub));
    wheel.arc(camera.x(hub), camera.y(hub), 0.4 * camera.scale, 0, 7);
  }
  solid(context, camera, wheel, '#eec255');
  return wheel;
}
