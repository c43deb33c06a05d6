// The 3D view. three.js draws the world on one canvas, and names and numbers go on another above it.
import * as THREE from 'three';
import { covers, distance, surfaceAt } from '../../client/src/index.js';
import { contextOf } from '../art/pen.js';
import { byId, el } from '../dom.js';
import { colourOf } from '../world/effects.js';
import { COLOURS } from '../world/figures.js';
import { label } from '../world/labels.js';
import { drawPlates } from '../world/plates.js';
import { deckOf } from '../world/transit.js';
import { FollowCamera } from './camera.js';
import { Crowd } from './figures/crowd.js';
import { dispose } from './gltf.js';
import { Level } from './level.js';
import { Marks } from './marks.js';
import { glows } from './specks.js';

/**
 * @import { Fixture, Stay, Vec3 } from '../../client/src/index.js'
 * @import { Game } from '../game.js'
 * @import { Figure } from '../world/figures.js'
 * @import { Mark } from './marks.js'
 */

/** The nearest figures, which are checked for being aloft or in water, and those of them whose casts get a ring. */
const [MEASURED, RINGED] = [150, 20];
/** Metres within which a figure counts as shown though it is behind the camera, within which it is named, and that a click reaches. */
const [AT_HAND, NAMED, CLICKED] = [12, 45, 400];
/** CSS pixels from its middle that a far figure can still be clicked at. */
const FINGER = 14;
/** Shading more pixels than this for each CSS pixel is too slow on a phone. */
const MOST_DENSITY = 1.5;

export class SceneView {
  camera = new FollowCamera();
  crowd = new Crowd();
  marks = new Marks();
  /** @type {Level | null} */
  level = null;
  #scene = new THREE.Scene();
  #glows = glows();
  #labels = contextOf(el('canvas', { className: 'layer' }));
  #closed = new AbortController();
  #renderer;
  #game;

  /** @param {Game} game @param {() => void} lost Is called if the browser takes the GPU away. */
  constructor(game, lost) {
    this.#game = game;
    const canvas = el('canvas', { className: 'layer' });
    this.#renderer = new THREE.WebGLRenderer({ canvas, antialias: true, powerPreference: 'high-performance' });
    this.#renderer.shadowMap.enabled = true;
    canvas.addEventListener('webglcontextlost', lost, { signal: this.#closed.signal });
    // The flat view's canvas lies under these, and still takes the pointer.
    byId('world').after(canvas, this.#labels.canvas);
    this.#scene.add(this.crowd.group, this.marks.group, this.#glows.mesh);
  }

  /** The draw calls and the triangles of the last frame. */
  get cost() {
    const { calls, triangles } = this.#renderer.info.render;
    return { calls, triangles };
  }

  close() {
    this.#closed.abort();
    this.level?.close();
    dispose(this.#scene);
    this.#renderer.dispose();
    if (!this.#renderer.getContext().isContextLost()) this.#renderer.forceContextLoss();
    this.#renderer.domElement.remove();
    this.#labels.canvas.remove();
  }

  /** @param {Vec3} from @param {Vec3} way @param {number} most */
  #cast = (from, way, most) => this.level?.cast(from, way, most) ?? most;

  /** Whether nothing of the level is between the camera and some metres over a point. @param {Vec3} at @param {number} up */
  sees({ x, y, z }, up, slack = 0.3) {
    const eye = this.camera.lens.position;
    const way = new THREE.Vector3(x, y + up, z).sub(eye);
    const metres = way.length() - slack;
    return this.#cast(eye, way.normalize(), metres) >= metres;
  }

  /** The figures at a pixel, from back to front. @param {number} x @param {number} y */
  figuresAt(x, y) {
    const [{ camera, level }, { world }] = [this, this.#game];
    const ray = new THREE.Raycaster(camera.lens.position, camera.way(x, y));
    return world.shown.filter((figure) => {
      if (figure.family === 'door') {
        const box = world.boxOf(figure);
        const metres = box && level ? level.fixtures.reach(box, ray) - 0.05 : Infinity;
        return metres < CLICKED && level?.rays.cast(ray.ray.origin, ray.ray.direction, metres) === metres;
      }
      const [feet, top] = [camera.above(figure.pose, 0), camera.above(figure.pose, figure.stature)];
      if (!feet || !top) return false;
      const half = Math.max(this.crowd.radiusOf(figure) * feet.scale, FINGER * camera.density);
      const isOver = x > Math.min(feet.x, top.x) - half && x < Math.max(feet.x, top.x) + half;
      if (!isOver || y < Math.min(top.y, feet.y - half) || y > feet.y + half / 2) return false;
      return this.sees(figure.pose, figure.stature) || this.sees(figure.pose, figure.stature / 3);
    });
  }

  /** Where a pixel's ray crosses a height, if that is before any face. @param {number} x @param {number} y @param {number} height */
  #crossing(x, y, height) {
    const [eye, way] = [this.camera.lens.position, this.camera.way(x, y)];
    const metres = (height - eye.y) / way.y;
    if (!(metres > 0 && metres < this.#cast(eye, way, CLICKED) + 0.5)) return null;
    return { x: eye.x + way.x * metres, y: height, z: eye.z + way.z * metres };
  }

  /** The place on a lift's deck that a pixel shows, if any. @param {number} x @param {number} y */
  deckAt(x, y) {
    for (const lift of this.#game.world.lifts) {
      const point = this.#crossing(x, y, lift.pose.y);
      if (point && covers(deckOf(lift), point)) return point;
    }
    return null;
  }

  /** The place that a pixel shows. @param {number} x @param {number} y @returns {Vec3} */
  pointAt(x, y) {
    const [{ camera, level }, eye, way] = [this, this.camera.lens.position, this.camera.way(x, y)];
    const afloat = (level?.stay.fixtures ?? []).map((box) => {
      const point =
        box.kind === 'water' && eye.y > box.at.y + box.size.y && this.#crossing(x, y, box.at.y + box.size.y);
      return point && covers(box, point) ? point : null;
    });
    const [found, metres] = [this.deckAt(x, y) ?? afloat.find(Boolean), this.#cast(eye, way, CLICKED)];
    if (found || metres === CLICKED) return found ?? camera.point(x, y, this.#game.pose.y);
    // A click on a wall means its foot.
    const before = eye.clone().addScaledVector(way, metres - 0.02);
    return { x: before.x, y: level?.rays.floor(before, CLICKED) ?? before.y, z: before.z };
  }

  /** Where a figure's name goes, unless it is far off or hidden. @param {Figure} figure */
  plateOf(figure) {
    const { world, pose, target, me } = this.#game;
    const box = figure.family === 'door' ? world.boxOf(figure) : null;
    const up = box ? Math.min(box.size.y, 3) : figure.stature;
    const isNear = distance(figure.pose, pose) < NAMED || figure === world.hovered;
    const slack = box ? Math.hypot(box.size.x, box.size.z) / 2 : 0.3;
    const isSeen =
      figure === me ? this.camera.boom > 2 : figure === target || (isNear && this.sees(figure.pose, up, slack));
    const top = isSeen ? this.camera.above(figure.pose, up + 0.1) : null;
    return top && { ...top, scale: Math.min(top.scale, 60 * this.camera.density) };
  }

  /** @param {Stay} stay @param {Figure[]} figures @param {number} now */
  draw(stay, figures, now) {
    const [game, { camera }, labels] = [this.#game, this, this.#labels];
    const { world } = game;
    const level = this.#renewLevel(stay);
    /** @type {[Figure, Fixture][]} */
    const doors = [];
    for (const figure of figures) {
      const box = figure.family === 'door' && world.boxOf(figure);
      if (box) doors.push([figure, box]);
    }
    level?.fixtures.follow(
      doors,
      world.lifts.filter((lift) => !this.crowd.hasModel(lift)),
      now,
    );
    camera.follow(game.pose, this.#cast, now);
    level?.follow(game.pose, camera.lens.position, now);
    this.#fit();

    const nearest = this.#place(figures);
    for (const [index, figure] of nearest.entries()) {
      if (index < MEASURED || figure.mode || figure.relation === 'self') figure.measure(stay);
      else figure.altitude = figure.depth = 0;
    }
    const bodies = nearest.filter(({ family }) => family !== 'door' && family !== 'spell');
    this.crowd.draw([...world.lifts.filter((lift) => this.crowd.hasModel(lift)), ...bodies], camera, now);
    this.#glows.clear();
    for (const figure of nearest) if (figure.family === 'spell') this.#missile(figure);

    labels.clearRect(0, 0, camera.width, camera.height);
    this.#underfoot(stay, nearest, now);
    drawPlates(labels, game, now);
    world.effects.show(labels, camera, now, ({ mark }, age) => this.#lay(mark(age)));
    this.#renderer.setClearColor(level?.sky.fog.color ?? '#10131f');
    this.#renderer.render(this.#scene, camera.lens);
  }

  /** @param {Stay} stay */
  #renewLevel(stay) {
    const { ground, map } = this.#game.world;
    if (this.level?.fits(stay, ground, map)) return this.level;
    this.level?.close();
    const surfaces = ground?.overview?.surfaces;
    this.level = ground && surfaces ? new Level(stay, ground, surfaces, map) : null;
    this.#scene.fog = this.level?.sky.fog ?? null;
    if (this.level) this.#scene.add(this.level.group);
    return this.level;
  }

  #fit() {
    const [{ width, height }, { canvas }] = [this.camera, this.#labels];
    if (canvas.width === width && canvas.height === height) return;
    Object.assign(canvas, { width, height });
    this.#renderer.setDrawingBufferSize(innerWidth, innerHeight, Math.min(devicePixelRatio, MOST_DENSITY));
  }

  /** Finds the figures that are on screen or at hand, and gives them nearest first. @param {Figure[]} figures */
  #place(figures) {
    const [{ lens }, { world, pose }] = [this.camera, this.#game];
    const seen = new THREE.Matrix4().multiplyMatrices(lens.projectionMatrix, lens.matrixWorldInverse);
    const [frustum, ball] = [new THREE.Frustum().setFromProjectionMatrix(seen), new THREE.Sphere()];
    const near = Math.max(AT_HAND, this.#game.reach + 1);
    const found = [];
    for (const figure of figures) {
      ball.center.copy(figure.pose);
      ball.radius = figure.stature + 2;
      if (frustum.intersectsSphere(ball) || distance(figure.pose, pose) < near)
        found.push({ figure, away: ball.center.distanceToSquared(lens.position) });
    }
    const nearest = found.sort((a, b) => a.away - b.away).map(({ figure }) => figure);
    world.shown = nearest.toReversed();
    return nearest;
  }

  /** @param {Mark} mark */
  #lay(mark, follows = true) {
    const { level } = this;
    const isAfloat = level && surfaceAt(level.stay.fixtures, mark.at) !== null;
    this.marks.lay(
      mark,
      (at, slack) => (follows && !isAfloat ? level?.rays.floor({ ...at, y: at.y + slack }, 2 * slack) : null) ?? at.y,
    );
  }

  /** @param {Stay} stay @param {Figure[]} nearest @param {number} now */
  #underfoot({ fixtures }, nearest, now) {
    const { world, target, me, walker, client, pose } = this.#game;
    /** @param {Vec3} at @param {number} radius @param {string} colour */
    const circle = (at, radius, colour) => this.#lay({ at, area: { radius }, colour, fill: 0.12 });
    /** @param {Figure | null} figure @param {string} colour */
    const halo = (figure, colour) =>
      figure && figure.family !== 'door' && circle(figure.pose, this.crowd.radiusOf(figure) + 0.3, colour);
    this.marks.clear();
    if (target) halo(target, COLOURS[target.relation]);
    if (world.hovered !== target) halo(world.hovered, '#dddddd');
    if (nearest.length > MEASURED) halo(me, '#ffffff');
    const goal = walker.path.at(-1);
    if (goal) circle({ ...goal, y: surfaceAt(fixtures, goal) ?? goal.y }, 0.35 + 0.05 * Math.sin(now / 120), '#fff6c8');

    const warnings = world.warnings.toSorted((a, b) => distance(a.hazard.pose, pose) - distance(b.hazard.pose, pose));
    for (const { hazard, area, colour, share } of warnings) {
      const fill = share < 1 ? 0.25 : 0.35 + 0.08 * Math.sin(now / 160);
      const { pose: at, threatens } = hazard;
      this.#lay({ at, facing: at.facing, area, colour, fill, share: share % 1, dashed: !threatens });
    }
    for (const lift of world.lifts) this.#stops(lift);
    for (const figure of nearest.slice(0, RINGED)) {
      const bar = figure.entity.get('casting.bar');
      if (bar) circle(figure.pose, 0.85 + 0.08 * Math.sin(now / 90), colourOf(client.content, bar.spell));
    }
  }

  /** Where to wait for a lift, and its name. @param {Figure} lift */
  #stops(lift) {
    const [{ size, ahead }, { camera }, points] = [deckOf(lift), this, lift.resource.points ?? []];
    for (const [x, y, z] of points.length > 1 ? [points[0], points.at(-1)] : []) {
      const at = { x: x - (ahead.x * size.z) / 2, y, z: z - (ahead.z * size.z) / 2 };
      const area = { radius: size.z, width: size.x };
      this.#lay({ at, facing: lift.pose.facing, area, colour: '#fff6dd', fill: 0, opacity: 0.7, dashed: true }, false);
    }
    // A rider's name takes its place.
    const isRidden = this.#game.world.shown.some((it) => it.mode === 'riding' && covers(deckOf(lift), it.pose));
    const top =
      !isRidden &&
      distance(lift.pose, this.#game.pose) < NAMED &&
      this.sees(lift.pose, 1.2) &&
      camera.above(lift.pose, 1.2);
    if (top) label(this.#labels, lift.name, top.x, top.y, COLOURS.thing, Math.round(12 * camera.density));
  }

  /** @param {Figure} missile */
  #missile({ key, pose }) {
    const [colour, turn] = [new THREE.Color(colourOf(this.#game.client.content, key)), (pose.facing / 32768) * Math.PI];
    for (let back = 6; back >= 0; back--) {
      const at = {
        x: pose.x - Math.sin(turn) * back * 0.25,
        y: pose.y + 0.3,
        z: pose.z - Math.cos(turn) * back * 0.25,
      };
      this.#glows.add(at, 0.45 - back * 0.05, colour, back ? 0.6 - back * 0.07 : 1);
    }
  }
}
