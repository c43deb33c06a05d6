// Paths for click-to-move: A* over polygons, pulled taut. They need not match the server's, which only sees steps.
import { WALL } from './format.js';
import { add, cross, dot, length, lerp, scale, side, sub } from './plane.js';
import { nearest, trace } from './surface.js';

/**
 * @import { Edge, Polygon } from './format.js'
 * @import { Point } from './plane.js'
 * @typedef {{polygon: number, at: Point}} Place
 * @typedef {Place & {cost: number, estimate: number, via: {node: Node, edge: Edge} | null}} Node
 */

/** Metres that a path keeps from the ends of a portal, so that a walker slightly off the line clears the corner. */
const CLEARANCE = 0.1;

/** Nodes by their estimates, least first. */
class Heap {
  /** @type {Node[]} */
  #nodes = [];

  /** @param {Node} node */
  push(node) {
    let at = this.#nodes.length;
    for (; at > 0 && this.#nodes[(at - 1) >> 1].estimate > node.estimate; at = (at - 1) >> 1) {
      this.#nodes[at] = this.#nodes[(at - 1) >> 1];
    }
    this.#nodes[at] = node;
  }

  pop() {
    const nodes = this.#nodes;
    const [least, last] = [nodes.at(0), nodes.pop()];
    if (!last || nodes.length === 0) return least;
    let at = 0;
    for (let child = 1; child < nodes.length; at = child, child = 2 * at + 1) {
      if (child + 1 < nodes.length && nodes[child + 1].estimate < nodes[child].estimate) child++;
      if (nodes[child].estimate >= last.estimate) break;
      nodes[at] = nodes[child];
    }
    nodes[at] = last;
    return least;
  }
}

/** An edge's right and left end, without the clearance. @param {Edge} edge */
function gateOf({ start, end }) {
  const margin = Math.min(CLEARANCE / length(sub(end, start)), 0.4);
  return [lerp(start, end, margin), lerp(end, start, margin)];
}

/** The point of a portal through which the way from `from` to `aim` is shortest. @param {Edge} edge @param {Point} from @param {Point} aim */
function crossing(edge, from, aim) {
  const [right, left] = gateOf(edge);
  const [along, here, there] = [sub(left, right), sub(from, right), sub(aim, right)];
  const [before, after] = [Math.abs(cross(along, here)) + 1e-6, Math.abs(cross(along, there))];
  const share = (dot(along, here) * after + dot(along, there) * before) / ((before + after) * dot(along, along));
  return lerp(right, left, Math.min(Math.max(share, 0), 1));
}

/** From a point on a portal, left and right cannot be told apart. @param {Polygon} polygon @param {Point} at */
function justInside({ edges }, at) {
  if (edges.every((edge) => side(edge, at) > 1e-4)) return at;
  const centre = scale(edges.map((edge) => edge.start).reduce(add), 1 / edges.length);
  return lerp(at, centre, Math.min(0.01 / length(sub(centre, at)), 1));
}

/**
 * The corners of a way to a goal, without the start. If none is found, they lead as near as the search came.
 * @param {Polygon[]} polygons @param {Place} from @param {Place} to @param {number} budget The polygons that it may look at.
 */
export function findPath(polygons, from, to, budget) {
  const straight = trace(polygons, from.polygon, from.at, to.at);
  if (!straight.wall && straight.polygon === to.polygon) return { corners: [to], complete: true };

  /** @type {Node} */
  let best = { ...from, cost: 0, estimate: 0, via: null };
  let leastMiss = Infinity;
  const [open, settled] = [new Heap(), new Set()];
  for (let node = /** @type {Node | undefined} */ (best); node && settled.size < budget; node = open.pop()) {
    if (settled.has(node.polygon)) continue;
    settled.add(node.polygon);
    const miss = node.polygon === to.polygon ? -1 : length(sub(nearest(polygons[node.polygon], to.at), to.at));
    if (miss < leastMiss) [leastMiss, best] = [miss, node];
    if (miss < 0) break;
    for (const edge of polygons[node.polygon].edges) {
      if (edge.across === WALL || settled.has(edge.across)) continue;
      const at = crossing(edge, node.at, to.at);
      const cost = node.cost + length(sub(at, node.at));
      open.push({ polygon: edge.across, at, cost, estimate: cost + length(sub(to.at, at)), via: { node, edge } });
    }
  }

  const gates = [];
  for (let { via } = best; via; { via } = via.node) gates.push({ polygon: via.node.polygon, ends: gateOf(via.edge) });
  const last = polygons[best.polygon];
  const end = { polygon: best.polygon, at: justInside(last, nearest(last, to.at)) };
  gates.reverse().push({ polygon: end.polygon, ends: [end.at, end.at] });
  return { corners: [...pullTaut(justInside(polygons[from.polygon], from.at), gates), end], complete: leastMiss < 0 };
}

/**
 * Narrows the view from an apex, gate by gate. Where one side passes the other, the path turns.
 * @param {Point} apex @param {{polygon: number, ends: Point[]}[]} gates The last is the goal, of no width.
 */
function* pullTaut(apex, gates) {
  let [right, left] = [0, 0];
  for (let index = 1; index < gates.length; index++) {
    const [nextRight, nextLeft] = gates[index].ends;
    /** @param {Point} from @param {Point} to */
    const turn = (from, to) => cross(sub(from, apex), sub(to, apex));
    const [rightmost, leftmost] = [gates[right].ends[0], gates[left].ends[1]];
    const pastLeft = turn(leftmost, nextRight) > 0 && turn(rightmost, nextRight) >= 0;
    if (pastLeft || (turn(rightmost, nextLeft) < 0 && turn(leftmost, nextLeft) <= 0)) {
      const corner = pastLeft ? left : right;
      apex = pastLeft ? leftmost : rightmost;
      yield { polygon: gates[corner].polygon, at: apex };
      index = right = left = corner + 1;
    } else {
      if (turn(rightmost, nextRight) >= 0) right = index;
      if (turn(leftmost, nextLeft) <= 0) left = index;
    }
  }
}
