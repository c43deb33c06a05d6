//! An MMORPG server: a deterministic simulation inside a thin QUIC shell.

mod bots;
mod cli;
mod map;

pub use cli::run;
