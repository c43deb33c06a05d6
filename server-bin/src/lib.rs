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
mod content_schema;
mod game;
mod http_connections;
mod log;
mod map;
mod move_store;
mod new;
mod pack;
mod reload;
mod replay;
mod serve;
mod signals;
mod simulate;

pub use cli::{run, run_with_services};
pub use throng_realm::Services;
pub use throng_sim::Plugins;
pub use {throng_realm as realm, throng_schema as schema, throng_sim as sim};

/// The manual's Rust is compiled, and run where it can be.
#[cfg(doctest)]
#[doc = include_str!("../../docs/plugins.md")]
struct RulesGuide;
