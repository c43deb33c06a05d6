//! An MMORPG server: a deterministic simulation inside a thin QUIC shell.

mod admin;
mod app;
mod backup;
mod balance;
mod check;
mod cli;
#[cfg(unix)]
mod cluster;
mod codegen;
mod content_schema;
mod game;
mod http_connections;
mod locale;
mod log;
mod map;
mod move_store;
mod new;
mod output;
mod pack;
mod reload;
mod replay;
mod run_bots;
mod serve;
mod signals;
mod simulate;

pub use app::{App, run, run_with_services};
pub use throng_faults::Snapshot;
pub use throng_realm::Services;
pub use throng_sim::Plugins;
pub use {
    throng_bots as bots, throng_client as client, throng_realm as realm, throng_schema as schema,
    throng_sim as sim, throng_terrain as terrain,
};

/// The manual's Rust is compiled, and run where it can be.
#[cfg(doctest)]
#[doc = include_str!("../../docs/plugins.md")]
struct RulesGuide;

#[cfg(doctest)]
#[doc = include_str!("../../docs/services.md")]
struct ServicesGuide;
