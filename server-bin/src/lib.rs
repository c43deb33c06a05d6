//! An MMORPG server: a deterministic simulation inside a thin QUIC shell.

mod cli;

pub use cli::run;
