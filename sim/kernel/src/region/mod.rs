//! A seamless map, without I/O. The realm and the benchmarks use this; it is no API.
//!
//! A [`Dispatcher`] turns inputs into numbered [`Step`]s. Each [`Region`] runs every step, after taking
//! the borders that others sent it in the one before, and gives a [`Report`]. A region's state follows
//! from a checkpoint, the steps and those borders alone, so any process can rebuild it.

mod bisection;
mod blob;
mod dispatcher;
mod grid;
mod layout;
mod merger;
mod rerun;
mod runner;
mod taping;

pub use blob::Blob;
pub use dispatcher::{Dispatcher, StepResult};
pub use grid::Grid;
pub use layout::{Layout, Step, Task, ViewChange, ViewId};
pub use merger::{FrameMerger, Piece};
pub use rerun::Rerun;
pub use runner::{Outcome, Region, RegionError, Report};

/// Regions tell where their players are, and what each cell costs, once in this many ticks.
const CENSUS_TICKS: u64 = 15;

/// Differs between games whose rules or content differ.
pub fn edition(game: &crate::Game) -> u64 {
    game.fingerprint()
}

/// As [`edition`], and it also differs with the terrain of this map.
pub fn map_edition(game: &crate::Game, map: &str) -> u64 {
    edition(game) ^ game.map_signature(map).unwrap_or(0)
}

/// The most hosts that share a map.
pub fn nodes(game: &crate::Game, map: &str) -> usize {
    game.content().get(crate::Key::<crate::MapDef>::new(map)).map_or(1, |def| def.nodes.into())
}

/// Whether to take a checkpoint, given the ticks since the last and the slowest region's work in them.
pub fn is_checkpoint_due(ticks: u64, work: std::time::Duration) -> bool {
    use crate::limits::{REGION_CHECKPOINT_TICKS as TICKS, REGION_CHECKPOINT_WORK as WORK};
    ticks >= *if work < WORK { TICKS.end() } else { TICKS.start() }
}

/// The numbers of the bits that are set.
pub fn members(set: u64) -> impl Iterator<Item = u8> {
    (0..u64::BITS - set.leading_zeros()).filter(move |bit| set >> bit & 1 == 1).map(|bit| bit as u8)
}
