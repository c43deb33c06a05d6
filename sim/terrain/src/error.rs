//! What can go wrong between a file and a terrain. Queries never fail.

/// Why a mesh could not be imported or baked, or a baked terrain could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TerrainError {
    /// A mesh file is unreadable, broken or past a limit.
    #[error("{file}{}: {cause}", line.map(|line| format!(", line {line}")).unwrap_or_default())]
    Import {
        /// The file's name.
        file: String,
        /// The line, counted from 1, where one line is at fault.
        line: Option<usize>,
        /// What is wrong.
        cause: String,
    },
    /// Vertices and triangles do not make a mesh, or are past a limit.
    #[error("{0}")]
    Mesh(String),
    /// An import or bake option is out of range.
    #[error("{0}")]
    Options(String),
    /// The navmesh could not be built.
    #[error("cannot bake the navmesh: {0}")]
    Bake(String),
    /// The mesh has no ground on which the agent fits.
    #[error(
        "nothing is walkable: no upward face is wide and level enough for the agent; check the scale and the up axis"
    )]
    NothingWalkable,
    /// Bytes are not a baked terrain that this version can read.
    #[error("not a usable baked terrain: {0}")]
    Baked(String),
}
