// Points of the horizontal plane.
//
// This folder mirrors sim/terrain, and must give the same bits. JavaScript computes in double precision, as the Rust
// `Point` does; wherever the Rust code has an `f32`, each operation here is rounded with `f`.

/** @typedef {{x: number, z: number}} Point */

export const f = Math.fround;

/** @param {Point} a @param {Point} b */
export const add = (a, b) => ({ x: a.x + b.x, z: a.z + b.z });
/** @param {Point} a @param {Point} b */
export const sub = (a, b) => ({ x: a.x - b.x, z: a.z - b.z });
/** @param {Point} a @param {number} factor */
export const scale = (a, factor) => ({ x: a.x * factor, z: a.z * factor });
/** @param {Point} a @param {Point} b */
export const dot = (a, b) => a.x * b.x + a.z * b.z;
/** Positive when `b` points to the left of `a`. A polygon lies to the left of its edges. @param {Point} a @param {Point} b */
export const cross = (a, b) => a.x * b.z - a.z * b.x;
/** @param {Point} a */
export const length = (a) => Math.sqrt(dot(a, a));
/** @param {Point} a @param {Point} b @param {number} share */
export const lerp = (a, b, share) => add(a, scale(sub(b, a), share));
/** @param {Point} a @param {Point} b */
export const same = (a, b) => a.x === b.x && a.z === b.z;
/** Clamps to 0..1, and takes the NaN of a degenerate division as 0. @param {number} share */
export const unit = (share) => (share > 0 ? Math.min(share, 1) : 0);
/** How far from `a` to `b` the point nearest to `at` lies. @param {Point} at @param {Point} a @param {Point} b */
export const shareAlong = (at, a, b) => unit(dot(sub(at, a), sub(b, a)) / dot(sub(b, a), sub(b, a)));
/** Positive on the polygon's side of an edge. @param {{start: Point, end: Point}} edge @param {Point} at */
export const side = (edge, at) => cross(sub(edge.start, at), sub(edge.end, at));

/** @param {Point} a */
export const rounded = (a) => ({ x: f(a.x), z: f(a.z) });
/** @param {Point} a @param {Point} b */
export const sub32 = (a, b) => rounded(sub(a, b));
/** @param {Point} a @param {Point} b */
export const dot32 = (a, b) => f(f(a.x * b.x) + f(a.z * b.z));
