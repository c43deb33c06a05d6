//! The simulation, driven as a host drives it.

mod content;
mod determinism;
mod faults;
mod host;
mod kernel;
mod mobs;
mod movement;
mod recording;
mod saves;
mod spells;
