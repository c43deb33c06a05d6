//! An MMORPG server: a deterministic simulation inside a thin QUIC shell.

mod admin;
mod backup;
mod balance;
mod bots;
mod check;
mod cli;
#[cfg(unix)]
mod cluster;
mod codegen;
mod game;
mod log;
mod map;
mod move_store;
mod new;
mod pack;
mod replay;
mod schema;
mod serve;
mod signals;
mod simulate;

pub use cli::{run, run_with_services};
pub use throng_realm::Services;
pub use throng_sim::Plugins;
