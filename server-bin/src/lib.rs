//! An MMORPG server: a deterministic simulation inside a thin QUIC shell.

mod cli;
mod map;

pub use cli::run;
