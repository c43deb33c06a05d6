//! Every limit of the crate. Input past one is refused; a query that meets one stops short.

/// Bytes in a mesh file, and in all the buffers of a glTF file together.
pub(crate) const MAX_FILE_BYTES: u64 = 1 << 30;
pub(crate) const MAX_TRIANGLES: usize = 8_000_000;
pub(crate) const MAX_VERTICES: usize = 3 * MAX_TRIANGLES;
/// Corners of one OBJ face. Triangulating a concave face is quadratic at worst.
pub(crate) const MAX_FACE_CORNERS: usize = 4096;

/// Metres along x and along z.
pub(crate) const MAX_EXTENT: f32 = 16_000.0;
/// Metres along y.
pub(crate) const MAX_HEIGHT: f32 = 1000.0;
/// Metres from the origin along any axis. Up to here an `f32` resolves 2 mm.
pub(crate) const MAX_COORDINATE: f32 = 32_000.0;

pub(crate) const MIN_VOXEL_WIDTH: f32 = 0.05;
pub(crate) const MAX_VOXEL_WIDTH: f32 = 8.0;
pub(crate) const MIN_VOXEL_HEIGHT: f32 = 0.02;
pub(crate) const MAX_VOXEL_HEIGHT: f32 = 4.0;
/// The agent's height in voxels: rerecast counts headroom in a byte.
pub(crate) const MAX_HEIGHT_VOXELS: u16 = 255;
/// The agent's radius in voxels, by which each tile is padded.
pub(crate) const MAX_RADIUS_VOXELS: u16 = 64;
pub(crate) const MIN_TILE_VOXELS: u16 = 16;
pub(crate) const MAX_TILE_VOXELS: u16 = 512;
/// Surfaces over one point: rerecast links a voxel to its neighbour's layer in six bits.
pub(crate) const MAX_STOREYS: usize = 62;
/// Tiles that hold ground.
pub(crate) const MAX_TILES: u64 = 1 << 18;
/// Voxel faces that the triangles cover in all, which is what baking takes its time from.
pub(crate) const MAX_VOXELS: f64 = 8e9;
/// Corners of one navmesh polygon, after its edges are split where tiles meet.
pub(crate) const MAX_POLYGON_CORNERS: usize = 4096;

/// Metres of one move. Anything longer leaves every map, and is shortened to this.
pub(crate) const MAX_MOVE: f32 = 2.0 * MAX_EXTENT;
/// Walls that one slide follows before it stops.
pub(crate) const MAX_SLIDE_WALLS: usize = 32;
/// Polygons that may meet at one corner, for a slide to get round it.
pub(crate) const MAX_FAN: usize = 64;
/// Metres a second that a body falls, and moves as seen from above.
pub(crate) const MAX_SPEED: f32 = 40.0;
/// Seconds after which a fall has no end, and the body is put back.
pub(crate) const MAX_FALL_SECONDS: u16 = 60;
/// Parts that one move of a body is taken in.
pub(crate) const MAX_GLIDE_PARTS: usize = 24;
/// Points at which one straight way is tried against doors, gaps and water.
pub(crate) const MAX_SAMPLES: usize = 4096;
/// Doors, waters, ladders, lifts, links and zones on one map.
pub(crate) const MAX_FIXTURES: usize = 16_384;
/// Tiles, in each direction from the start's, within which a path is refined.
pub(crate) const SEARCH_RADIUS: u16 = 2;
/// Polygons that a path search expands before it settles for reaching the next district.
pub(crate) const SEARCH_BUDGET: usize = 2048;
/// Tiles up to which a terrain is never cut: a search from any of three by three reaches them all.
pub(crate) const MAX_UNCUT_TILES: usize = 9;
/// Points that `scatter` tries before it settles for a straight walk.
pub(crate) const SCATTER_TRIES: usize = 48;

const _: () = {
    assert!(MAX_EXTENT <= MAX_COORDINATE);
    assert!(MAX_VERTICES < u32::MAX as usize);
    // rerecast adds a span's headroom to its height in a `u16`.
    assert!(MAX_HEIGHT / MIN_VOXEL_HEIGHT + 4.0 * (MAX_HEIGHT_VOXELS as f32) < u16::MAX as f32);
    // Tiles are numbered along each axis in a `u16`.
    assert!(MAX_EXTENT / MIN_VOXEL_WIDTH / (MIN_TILE_VOXELS as f32) < u16::MAX as f32);
    // At worst each of a polygon's four sides on a tile's border is split at every voxel.
    assert!(4 * (MAX_TILE_VOXELS as usize) + 6 <= MAX_POLYGON_CORNERS);
    // A search must be able to reach the districts next to the start's.
    assert!(SEARCH_RADIUS >= 1);
};
