//! The add-on's own limits. Those of the Rust client hold too.

/// Triangles in one piece of a terrain. Godot builds a piece's mesh and collision within one frame.
pub(crate) const PIECE_TRIANGLES: usize = 2048;
