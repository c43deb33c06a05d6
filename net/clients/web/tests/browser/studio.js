// The stock game with a textured level and a skinned model, as a studio would add them.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, deflateSync } from 'node:zlib';
import { ROOT } from './realm.js';

/** A picture of one pixel. */
function png(rgb) {
  const word = (number) => Buffer.from(number.toString(16).padStart(8, '0'), 'hex');
  const chunk = (name, data) => {
    const body = Buffer.concat([Buffer.from(name), data]);
    return [word(data.length), body, word(crc32(body))];
  };
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    ...chunk('IHDR', Buffer.concat([word(1), word(1), Buffer.from([8, 2, 0, 0, 0])])),
    ...chunk('IDAT', deflateSync(Buffer.from([0, ...rgb]))),
    ...chunk('IEND', Buffer.alloc(0)),
  ]);
}

/** Writes a glTF file of one material, with its buffer and its texture beside it. */
function writeGltf(folder, name, rgb, describe) {
  const [parts, accessors, bufferViews] = [[], [], []];
  const accessor = (type, rows, Kind = Float32Array) => {
    const bytes = Buffer.from(Kind.from(rows.flat()).buffer);
    const [min, max] = [Math.min, Math.max].map((most) => rows[0].map((_, at) => most(...rows.map((row) => row[at]))));
    bufferViews.push({ buffer: 0, byteOffset: Buffer.concat(parts).length, byteLength: bytes.length });
    const componentType = Kind === Float32Array ? 5126 : 5121;
    return accessors.push({ bufferView: parts.push(bytes) - 1, type, componentType, count: rows.length, min, max }) - 1;
  };
  const quads = (corners, more = () => ({})) => {
    const rows = corners.flatMap((quad) => [0, 1, 2, 0, 2, 3].map((at) => quad.slice(at * 3, at * 3 + 3)));
    const middle = rows.map(() => [0.5, 0.5]);
    const attributes = { POSITION: accessor('VEC3', rows), TEXCOORD_0: accessor('VEC2', middle), ...more(rows) };
    return [{ primitives: [{ attributes, material: 0 }] }];
  };
  const document = {
    asset: { version: '2.0' },
    ...describe(quads, accessor),
    materials: [{ doubleSided: true, pbrMetallicRoughness: { baseColorTexture: { index: 0 }, metallicFactor: 0 } }],
    textures: [{ source: 0 }],
    images: [{ uri: `${name}.png` }],
    accessors,
    bufferViews,
    buffers: [{ uri: `${name}.bin`, byteLength: Buffer.concat(parts).length }],
  };
  writeFileSync(join(folder, `${name}.gltf`), JSON.stringify(document));
  writeFileSync(join(folder, `${name}.bin`), Buffer.concat(parts));
  writeFileSync(join(folder, `${name}.png`), png(rgb));
}

/**
 * The map `hall` is blue, with a wall at z = 14 and 300 dogs to the west. A mage is a red cross of two boards, 2 m
 * high, whose one bone stands 5 m aside unless a clip moves it.
 */
export function writeStudio(folder) {
  for (const part of ['content', 'maps', 'scripts'])
    cpSync(join(ROOT, 'assets', part), join(folder, part), { recursive: true });
  const art = join(folder, 'art');
  mkdirSync(art);
  writeGltf(art, 'hall', [20, 40, 255], (quads) => ({
    scenes: [{ nodes: [0] }],
    nodes: [{ mesh: 0 }],
    meshes: quads([
      [-70, 0, -20, -70, 0, 20, 20, 0, 20, 20, 0, -20],
      [-20, 0, 14, 20, 0, 14, 20, 9, 14, -20, 9, 14],
    ]),
  }));
  writeGltf(art, 'hero', [255, 20, 20], (quads, accessor) => {
    const each = (rows, row) => rows.map(() => row);
    const input = accessor('SCALAR', [[0], [1]]);
    const clip = (name, height) => ({
      name,
      channels: [{ sampler: 0, target: { node: 1, path: 'translation' } }],
      samplers: [
        {
          input,
          output: accessor(
            'VEC3',
            [0, height].map((y) => [0, y, 0]),
          ),
        },
      ],
    });
    const boards = [
      [-1, 0, 0, 1, 0, 0, 1, 4, 0, -1, 4, 0],
      [0, 0, -1, 0, 0, 1, 0, 4, 1, 0, 4, -1],
    ];
    return {
      scenes: [{ nodes: [0, 1] }],
      nodes: [{ mesh: 0, skin: 0 }, { translation: [10, 0, 0] }],
      skins: [{ joints: [1] }],
      meshes: quads(boards, (rows) => ({
        JOINTS_0: accessor('VEC4', each(rows, [0, 0, 0, 0]), Uint8Array),
        WEIGHTS_0: accessor('VEC4', each(rows, [1, 0, 0, 0])),
      })),
      animations: [clip('Armature|Idle', 0.1), clip('Armature|Running', 0.4)],
    };
  });
  writeFileSync(
    join(folder, 'content', 'hall.toml'),
    `map.hall = { mesh = "art/hall.gltf", entry = [0, 0, 0], entry_radius = 0 }
     mob.onlooker = { extends = "dog", faction = "people" }
     spawn.onlookers = { map = "hall", mob = "onlooker", at = [-55, 0, 0], radius = 10, count = 300 }
     spawn.greeter = { map = "hall", mob = "elder", at = [4, 0, -6] }`,
  );
  return [
    '--assets',
    folder,
    ...['model=art/hero.gltf', 'scale=0.5'].flatMap((it) => ['--set-content', `avatar.mage.look.${it}`]),
  ];
}
