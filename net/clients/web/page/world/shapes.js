// Shapes that lie in the world, as paths on the canvas.
import { EYE } from '../ground/raster.js';

/**
 * @import { Fixture, Pose, Vec3 } from '../../client/src/index.js'
 * @import { Camera } from './camera.js'
 * @typedef {{radius: number, angle?: number, width?: number}} Area A circle, a cone or a line, as the content has it.
 */

/** @param {Camera} camera @param {Vec3[]} corners */
export function polygon(camera, corners) {
  const path = new Path2D();
  for (const corner of corners) path.lineTo(camera.x(corner), camera.y(corner));
  path.closePath();
  return path;
}

/**
 * Gives a function from a box's own metres (across, up and ahead) to the world's.
 * @param {Pick<Fixture, 'at' | 'ahead'>} box @returns {(x: number, y: number, z: number) => Vec3}
 */
export function frameOf({ at, ahead }) {
  return (x, y, z) => ({ x: at.x + x * ahead.z + z * ahead.x, y: at.y + y, z: at.z - x * ahead.x + z * ahead.z });
}

/** @param {Camera} camera @param {Pose} pose @param {Area} area @param {number} [share] Of its length. */
export function areaPath(camera, pose, { radius, angle = 360, width }, share = 1) {
  const [turn, length] = [(pose.facing / 32768) * Math.PI, radius * share];
  if (width) {
    const place = frameOf({ at: pose, ahead: { x: Math.sin(turn), z: Math.cos(turn) } });
    const half = width / 2;
    return polygon(camera, [place(-half, 0, 0), place(half, 0, 0), place(half, 0, length), place(-half, 0, length)]);
  }
  const [path, x, y, pixels] = [new Path2D(), camera.x(pose), camera.y(pose), length * camera.scale];
  const [middle, half] = [Math.PI / 2 - turn, (angle * Math.PI) / 360];
  if (angle < 360) path.moveTo(x, y);
  path.ellipse(x, y, pixels, pixels * EYE.squash, 0, middle - half, middle + half);
  path.closePath();
  return path;
}

/** Fills a path and outlines it. @param {CanvasRenderingContext2D} context @param {Camera} camera @param {Path2D} path @param {string} fill */
export function solid(context, camera, path, fill) {
  context.fillStyle = fill;
  context.fill(path);
  Object.assign(context, { strokeStyle: '#1d1722', lineWidth: Math.max(camera.scale * 0.05, 1), lineJoin: 'round' });
  context.stroke(path);
}

/**
 * Draws straight lines.
 * @param {CanvasRenderingContext2D} context @param {Camera} camera @param {Vec3[][]} ends
 * @param {string} colour @param {number} metres How wide they are.
 */
export function lines(context, camera, ends, colour, metres) {
  context.beginPath();
  for (const [from, to] of ends) {
    context.moveTo(camera.x(from), camera.y(from));
    context.lineTo(camera.x(to), camera.y(to));
  }
  Object.assign(context, { strokeStyle: colour, lineWidth: Math.max(metres * camera.scale, 1), lineCap: 'butt' });
  context.stroke();
}

/** The places between planks, from one end of a length to the other. @param {number} from @param {number} to @param {number} apart */
export function seams(from, to, apart) {
  const count = Math.min(Math.max(Math.round(Math.abs(to - from) / apart), 1), 200);
  return Array.from({ length: count - 1 }, (_, index) => from + ((to - from) * (index + 1)) / count);
}
