// Water, doors, bridges, ladders and lifts, made to the measures that the content gives.
import * as THREE from 'three';
import { lengthwise } from '../world/doors.js';
import { seams } from '../world/shapes.js';
import { deckOf } from '../world/transit.js';
import { Clay } from './figures/clay.js';
import { dispose } from './gltf.js';
import { NOISE } from './noise.js';

/**
 * @import { Fixture, Terrain } from '../../client/src/index.js'
 * @import { Figure } from '../world/figures.js'
 */

const [WOOD, PALE, DARK, IRON, GOLD] = ['#a96f38', '#b98149', '#6b4423', '#3d4350', '#eec255'];
/** Milliseconds in which a door swings two thirds of its way. */
const SWING_MS = 160;

/** @param {(clay: Clay) => unknown} shape In metres. */
function build(shape) {
  const clay = new Clay(true, 1);
  shape(clay);
  const mesh = new THREE.Mesh(clay.geometry(), new THREE.MeshLambertMaterial({ vertexColors: true }));
  return Object.assign(mesh, { receiveShadow: true });
}

/** The middle and the width of each plank along a length. @param {number} from @param {number} to */
function planks(from, to) {
  const ends = [from, ...seams(from, to, 0.4), to];
  return ends
    .slice(1)
    .map((end, index) => ({
      at: (end + ends[index]) / 2,
      wide: Math.abs(end - ends[index]) - 0.015,
      colour: index % 2 ? WOOD : PALE,
    }));
}

/** A group at a box, with x along its longer side. @param {Fixture} box */
function frame(box) {
  const [{ place, half, thick }, group] = [lengthwise(box), new THREE.Group()];
  group.position.copy(box.at);
  group.rotation.y = Math.atan2(place(0, 0, 1).x - box.at.x, place(0, 0, 1).z - box.at.z);
  return { group, half, thick };
}

/** @typedef {{group: THREE.Group, handles: THREE.Object3D[], show: (figure: Figure, eased: number) => void}} Switch */

/** @param {Fixture} box @param {Figure} door @returns {Switch} */
function makeDoor(box, { resource }) {
  const [{ group, half, thick }, high] = [frame(box), box.size.y];
  const deep = Math.min(2 * thick, 0.25);
  const leaves = [-1, 1].map((side) => {
    const leaf = build((clay) => {
      for (const { at, wide, colour } of planks(0, -side * half))
        clay.box(colour, [at, high / 2, 0], [wide, high, deep]);
      for (const up of [0.2, 0.8]) clay.box(IRON, [(-side * half) / 2, up * high, 0], [half, 0.18, deep + 0.06]);
      const colour = resource.key || resource.locked ? GOLD : IRON;
      clay.box(colour, [-side * (half - 0.16), Math.min(high / 2, 1.4), 0], [0.26, 0.34, deep + 0.14]);
    });
    leaf.position.x = side * half;
    return leaf;
  });
  const wreck = build((clay) => {
    for (const [index, { at, colour }] of planks(-half, half).entries())
      clay.box(colour, [at, 0.06 + (index % 3) * 0.05, (index % 3) * 0.3], [0.3, 0.08, 1.8], [0, index * 2.4, 0]);
  });
  group.add(wreck, ...leaves);
  return {
    group,
    handles: leaves,
    show({ open, broken }, eased) {
      wreck.visible = broken;
      for (const [index, leaf] of leaves.entries()) {
        leaf.visible = !broken;
        leaf.rotation.y += ((open ? (index ? 1.5 : -1.5) : 0) - leaf.rotation.y) * eased;
      }
    },
  };
}

/** The deck is a part of the level, so a gap is drawn over it. @param {Fixture} box @param {Figure} bridge @param {Terrain} terrain @returns {Switch} */
function makeBridge(box, { resource }, terrain) {
  const { group, half, thick } = frame(box);
  const top = box.at.y + box.size.y;
  group.position.y = terrain.storeys(box.at).findLast((y) => y >= box.at.y && y <= top) ?? top;
  const deck = build((clay) =>
    planks(-half, half).map(({ at, wide, colour }) => clay.box(colour, [at, 0, 0], [wide, 0.08, 2 * thick])),
  );
  const gap = build((clay) => {
    clay.box('#05060a', [0, 0, 0], [2 * half, 0.06, 2 * thick]);
    for (const end of [-half, half]) clay.box('#e2483d', [end, 0.03, 0], [0.15, 0.08, 2 * thick]);
  });
  const winches = build((clay) => {
    for (const end of [-half, half])
      clay
        .rod(DARK, [end, 0, -thick], [end, 1.2, -thick], 0.1)
        .rod(GOLD, [end, 1.2, -thick - 0.15], [end, 1.2, -thick + 0.15], 0.4);
  });
  group.add(deck, gap, winches);
  return {
    group,
    handles: [winches],
    show({ open, broken }) {
      [deck.visible, gap.visible, winches.visible] = [!open, open, !broken && !(resource.locked && !resource.key)];
    },
  };
}

/** @param {Fixture} ladder */
const makeLadder = ({ size }) =>
  build((clay) => {
    for (const x of [-0.4, 0.4]) clay.box(DARK, [x, size.y / 2, 0], [0.1, size.y, 0.1]);
    for (const y of seams(0, size.y, 0.45)) clay.box(PALE, [0, y, 0], [0.8, 0.07, 0.07]);
  });

/** @param {Figure} lift */
function makeLift(lift) {
  const { x, z } = deckOf(lift).size;
  return build((clay) => {
    for (const { at, wide, colour } of planks(-z / 2, z / 2)) clay.box(colour, [0, -0.08, at], [x, 0.16, wide]);
    if (lift.resource.icon === 'boat') {
      clay.box(DARK, [0, -0.4, 0], [x, 0.55, z]);
      for (const side of [-1, 1]) {
        clay.box(DARK, [(side * x) / 2, -0.1, 0], [0.16, 0.8, z]);
        clay.box(DARK, [0, -0.36, (side * z) / 2], [x * 0.707, 0.6, x * 0.707], [0, Math.PI / 4, 0]);
      }
      return;
    }
    for (const side of [-x / 2, x / 2]) {
      clay.box(GOLD, [side, 0.95, 0], [0.1, 0.1, z]).box(DARK, [side, -0.2, 0], [0.2, 0.3, z]);
      for (const end of [-z / 2, z / 2]) clay.box(DARK, [side, 0.45, end], [0.14, 1.1, 0.14]);
    }
  });
}

/** The ropes along a lift's way. @param {Figure} lift */
function makeRopes(lift) {
  const [{ size, ahead }, stops] = [deckOf(lift), /** @type {number[][]} */ (lift.resource.points ?? [])];
  const sides = lift.resource.icon === 'boat' ? [size.x / 2] : [-size.x / 2, size.x / 2];
  return build((clay) => {
    for (const side of sides) {
      const ends = stops.map(([x, y, z]) => [x + side * ahead.z, y + 0.3, z - side * ahead.x]);
      for (const [index, end] of ends.entries())
        clay.rod('#d9c9a0', ends[index - 1] ?? [end[0], end[1] - 0.3, end[2]], end, 0.035);
    }
  });
}

/** @param {Fixture} water @param {{value: number}} seconds */
function makeWater({ size }, seconds) {
  const material = new THREE.MeshPhongMaterial({
    color: '#2b86b5',
    specular: '#9ab',
    shininess: 120,
    side: THREE.DoubleSide,
  });
  Object.assign(material, { transparent: true, depthWrite: false, forceSinglePass: true });
  material.onBeforeCompile = (shader) => {
    shader.uniforms.seconds = seconds;
    shader.vertexShader = `varying vec2 at;\n${shader.vertexShader}`.replace(
      'void main() {',
      'void main() { at = position.xz;',
    );
    shader.fragmentShader = `varying vec2 at; uniform float seconds; ${NOISE}\n${shader.fragmentShader}`.replace(
      '#include <normal_fragment_maps>',
      /* glsl */ `
      vec2 swell = vec2(noise(at * 0.9 + seconds * 0.35), noise(at * 1.7 - seconds * 0.3 + 9.0)) - 0.5;
      normal = normalize(normal + mat3(viewMatrix) * vec3(swell.x, 0.0, swell.y) * 0.35);
      float grazing = pow(1.0 - abs(dot(normal, normalize(vViewPosition))), 4.0);
      float crest = smoothstep(0.035, 0.0, abs(swell.x + swell.y * 0.6 - 0.2));
      diffuseColor = vec4(mix(diffuseColor.rgb, vec3(0.6, 0.8, 0.95), 0.6 * grazing + 0.18 * crest), 0.72 + 0.28 * grazing);`,
    );
  };
  const surface = new THREE.PlaneGeometry(size.x, size.z).rotateX(-Math.PI / 2).translate(0, size.y, 0);
  return Object.assign(new THREE.Mesh(surface, material), { receiveShadow: true });
}

export class Fixtures {
  group = new THREE.Group();
  /** The doors that are shut, which stop the camera and clicks. @type {Fixture[]} */
  shut = [];
  /** @type {Map<Fixture, Switch>} */
  #switches = new Map();
  /** Made anew when the content changes. @type {Map<string, {resource: object, deck: THREE.Mesh, ropes: THREE.Mesh}>} */
  #lifts = new Map();
  #seconds = { value: 0 };
  #terrain;

  /** @param {Fixture[]} fixtures @param {Terrain} terrain */
  constructor(fixtures, terrain) {
    this.#terrain = terrain;
    for (const box of fixtures) {
      const mesh =
        box.kind === 'water' ? makeWater(box, this.#seconds) : box.kind === 'ladder' ? makeLadder(box) : null;
      if (!mesh) continue;
      mesh.position.copy(box.at);
      mesh.rotation.y = Math.atan2(box.ahead.x, box.ahead.z);
      this.group.add(mesh);
    }
  }

  /** @param {[Figure, Fixture][]} doors @param {Figure[]} lifts Those without a model. @param {number} now */
  follow(doors, lifts, now) {
    const eased = 1 - Math.exp((this.#seconds.value * 1000 - now) / SWING_MS);
    this.#seconds.value = now / 1000;
    for (const { group } of this.#switches.values()) group.visible = false;
    for (const { deck } of this.#lifts.values()) deck.visible = false;
    this.shut = doors.filter(([door, box]) => box.kind === 'door' && !door.open && !door.broken).map(([, box]) => box);
    for (const [door, box] of doors) {
      const made =
        this.#switches.get(box) ?? (box.kind === 'door' ? makeDoor(box, door) : makeBridge(box, door, this.#terrain));
      if (!this.#switches.has(box)) this.group.add(made.group);
      this.#switches.set(box, made);
      made.group.visible = true;
      made.show(door, eased);
    }
    for (const lift of lifts.filter(({ resource }) => resource.points)) {
      let made = this.#lifts.get(lift.key);
      if (made?.resource !== lift.resource) {
        if (made) [made.deck, made.ropes].forEach(dispose);
        this.#lifts.set(lift.key, (made = { resource: lift.resource, deck: makeLift(lift), ropes: makeRopes(lift) }));
        this.group.add(made.deck, made.ropes);
      }
      made.deck.visible = true;
      made.deck.position.copy(lift.pose);
      made.deck.rotation.y = (lift.pose.facing / 32768) * Math.PI;
    }
  }

  /** Metres along a ray to what can be clicked of a door or a bridge, or Infinity. @param {Fixture} box @param {THREE.Raycaster} ray */
  reach(box, ray) {
    const handles = this.#switches.get(box)?.handles.filter((handle) => handle.visible) ?? [];
    return ray.intersectObjects(handles, false)[0]?.distance ?? Infinity;
  }
}
