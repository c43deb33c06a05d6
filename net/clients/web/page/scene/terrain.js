// A level that has no materials, covered as its map's `look.ground` says.
import { BufferAttribute, BufferGeometry, DoubleSide, Mesh, MeshLambertMaterial, Vector3 } from 'three';
import { CAP, FLOOR, LAND } from '../ground/surfaces.js';
import { NOISE } from './noise.js';

/** @import { Surfaces } from '../ground/painter.js' */

/** What is added to a face's kind if it belongs to a rock. */
const ROCK = 8;

const TOWN = /* glsl */ `
vec3 deck(vec2 at) { return masonry(at, vec2(2.6, 0.42), 0x94653a, 0xb98952); }
vec3 cap(vec2 at) { return masonry(at, vec2(1.1, 1.04), 0xb3ad9d, 0xcfc9b8); }
vec3 wall(vec2 at) { return masonry(at, vec2(0.95, 0.5), 0x8c867c, 0xb3ab9b); }`;

/** @param {string} dark @param {string} pale */
const drifts = (dark, pale) => /* glsl */ `${TOWN}
vec3 land(vec2 at) {
  float ripple = sin(at.y * 5.0 + noise(at / 2.0) * 9.0) * sharp(0.6);
  return mix(rgb(${dark}), rgb(${pale}), noise(at / 6.0) * 0.7 + 0.15 + 0.15 * ripple);
}`;

/** @type {Record<string, string>} */
const GROUNDS = {
  grass: /* glsl */ `${TOWN}
vec3 land(vec2 at) {
  vec3 colour = mix(rgb(0x4c8a3f), rgb(0x7fb04e), smoothstep(0.0, 1.0, noise(at / 7.0) * 0.75 + noise(at / 1.7) * 0.3));
  colour = mix(colour, rgb(0xb5c46a), smoothstep(0.0, 10.0, place.y) * 0.6);
  float grain = mix(0.5, noise(at * 5.0), sharp(0.2));
  float bare = noise(at / 9.0 + vec2(3.3, 7.1)) + 0.16 * noise(at * 1.1) + 0.05 * grain;
  colour = mix(colour, rgb(0xb39a68), 0.92 * smoothstep(0.91, 0.98, bare));
  return colour * (0.86 + 0.16 * grain + 0.12 * mix(0.5, noise(at * 19.0), sharp(0.05)));
}`,
  paving: /* glsl */ `${TOWN}
vec3 land(vec2 at) {
  vec3 colour = masonry(at, vec2(1.5, 1.0), 0xa39884, 0xc4b9a1);
  colour = mix(colour, rgb(0x9c5a45), 0.5 * (1.0 - smoothstep(0.5, 0.5 + blur, abs(mod(length(at), 12.0) - 5.5))));
  return mix(colour, rgb(0x6d8a4c), smoothstep(0.73, 1.06, noise(at / 3.0)) * 0.35);
}`,
  stone: /* glsl */ `
vec3 deck(vec2 at) { return masonry(at, vec2(1.0), 0x5c5674, 0x777092); }
vec3 cap(vec2 at) { return masonry(at, vec2(1.1, 1.04), 0x6c6b80, 0x84839a); }
vec3 wall(vec2 at) { return masonry(at, vec2(0.95, 0.5), 0x514e66, 0x716d88); }
vec3 land(vec2 at) {
  return mix(masonry(at, vec2(1.6, 1.25), 0x4d4f62, 0x68697e), rgb(0x456854), smoothstep(0.6, 0.93, noise(at / 2.5)) * 0.5);
}`,
  sand: drifts('0xcdb076', '0xe6d09c'),
  snow: drifts('0xc5d3e6', '0xf4f8fc'),
};

/** @param {string} ground */
const cover = (ground) => /* glsl */ `
varying vec3 place;
varying float surface;
// Metres that a pixel covers. Detail that is smaller would flicker, so it fades.
float blur;
float sharp(float metres) { return 1.0 - smoothstep(metres * 0.3, metres, blur); }
${NOISE}
vec3 masonry(vec2 at, vec2 block, int dark, int pale) {
  float row = floor(at.y / block.y), shifted = at.x / block.x + scatter(vec2(row, 7));
  vec2 inside = vec2(fract(shifted), fract(at.y / block.y)) * block, edge = min(inside, block - inside);
  float tint = scatter(vec2(floor(shifted), row)) * 0.7 + noise(at * 3.0) * 0.3;
  float joint = 1.0 - smoothstep(0.012, 0.04 + blur, min(edge.x, edge.y));
  return mix(rgb(dark), rgb(pale), mix(0.5, tint, sharp(1.5))) * (1.0 - 0.55 * mix(0.12, joint, sharp(0.25)));
}
vec3 rock(vec2 at) {
  float layer = at.y * 0.8 + noise(at / vec2(3, 2)) * 1.6;
  float crack = at.x * 0.35 + scatter(vec2(floor(layer), 3)) * 9.0 + noise(at * vec2(1, 2)) * 0.4;
  vec3 colour = mix(rgb(0x7d7468), rgb(0xaba08e), scatter(floor(vec2(crack, layer))) * 0.6 + noise(at * 4.0) * 0.3);
  return colour * (1.0 - 0.55 * sharp(0.4) * (1.0 - smoothstep(0.0, 0.1, min(fract(layer), fract(crack)))));
}
${ground}
vec3 covering() {
  vec3 across = dFdx(place), down = dFdy(place), face = abs(normalize(cross(across, down)));
  blur = max(length(across), length(down));
  int kind = int(surface + 0.5);
  vec2 side = vec2(face.x > face.z ? place.z : place.x, place.y + 0.01);
  if (face.y < 0.35) return kind >= ${ROCK} ? rock(side) : wall(side);
  kind %= ${ROCK};
  if (kind == ${LAND}) return face.y < 0.6 ? rock(side) : land(place.xz);
  return kind == ${FLOOR} ? deck(place.xz) : cap(place.xz + 0.02);
}`;

/** Faces without the attribute `kind` are land, or walls if they are steep. @param {string} look */
export function groundMaterial(look) {
  const material = new MeshLambertMaterial({ side: DoubleSide });
  const ground = GROUNDS[look] ?? GROUNDS.grass;
  material.customProgramCacheKey = () => ground;
  material.onBeforeCompile = (shader) => {
    shader.vertexShader =
      `attribute float kind; varying vec3 place; varying float surface;\n${shader.vertexShader}`.replace(
        '#include <project_vertex>',
        `#include <project_vertex>
      place = (inverse(viewMatrix) * mvPosition).xyz;
      surface = kind;`,
      );
    shader.fragmentShader = shader.fragmentShader
      .replace('void main()', `${cover(ground)}\nvoid main()`)
      .replace('#include <color_fragment>', 'diffuseColor.rgb = covering();');
  };
  return material;
}

/** @param {{vertices: Float32Array, triangles: Uint32Array}} mesh @param {Surfaces} surfaces @param {string} look */
export function terrainMesh({ vertices, triangles }, { kinds, rocks }, look) {
  const indexed = new BufferGeometry().setAttribute('position', new BufferAttribute(vertices, 3));
  const geometry = indexed.setIndex(new BufferAttribute(triangles, 1)).toNonIndexed();
  geometry.computeVertexNormals();
  const kindOf = (/** @type {number} */ corner) => kinds[Math.floor(corner / 3)];

  // Hills are smooth, and all else keeps its edges.
  const { normal } = geometry.attributes;
  indexed
    .setIndex(
      new BufferAttribute(
        triangles.filter((_, corner) => kindOf(corner) === LAND),
        1,
      ),
    )
    .computeVertexNormals();
  const smooth = new Vector3();
  const surfaces = Float32Array.from(triangles, (vertex, corner) => {
    smooth.fromBufferAttribute(indexed.attributes.normal, vertex);
    if (kindOf(corner) === LAND) normal.setXYZ(corner, smooth.x, smooth.y, smooth.z);
    return Math.min(kindOf(corner), CAP) + ROCK * rocks[Math.floor(corner / 3)];
  });
  geometry.setAttribute('kind', new BufferAttribute(surfaces, 1));
  return Object.assign(new Mesh(geometry, groundMaterial(look)), { castShadow: true, receiveShadow: true });
}
