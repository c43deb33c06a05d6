// Noise for shaders.

export const NOISE = /* glsl */ `
float scatter(vec2 cell) {
  uvec2 bits = uvec2(ivec2(cell));
  uint mixed = bits.x * 0x2c1b3c6du ^ (bits.y + 0x51edu) * 0x297a2d39u;
  mixed = (mixed ^ (mixed >> 15)) * 0x6f4f2a45u;
  return float(mixed ^ (mixed >> 13)) / 4294967296.0;
}
// It gives what the flat view's noise does, so the map shows the same patches as the ground.
float noise(vec2 at) {
  vec2 cell = floor(at), share = smoothstep(0.0, 1.0, at - cell);
  return mix(
    mix(scatter(cell), scatter(cell + vec2(1, 0)), share.x),
    mix(scatter(cell + vec2(0, 1)), scatter(cell + 1.0), share.x), share.y);
}
vec3 rgb(int code) {
  return pow(vec3(code >> 16, (code >> 8) & 255, code & 255) / 255.0, vec3(2.2));
}
`;
