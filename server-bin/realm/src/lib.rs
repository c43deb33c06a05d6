//! The services of a Throng realm and the bus between them.
//!
//! [`Realm::start`] runs the services that a [`Role`] lists, and [`Services`] takes a studio's own.
//! `docs/realm.md` describes them.

mod account;
mod admin;
mod assembly;
mod balancer;
#[doc(hidden)]
pub mod bench;
mod bus;
mod chat;
mod clock;
mod current_game;
#[cfg(unix)]
#[doc(hidden)]
pub mod daemons;
mod denial;
mod directory;
mod gateway;
mod library;
mod limits;
mod map;
mod member;
mod messages;
mod metrics;
mod monitor;
mod nats;
mod outside;
mod pace;
mod party;
mod pending;
mod realm;
mod recorder;
#[doc(hidden)]
pub mod rig;
mod role;
mod seamless;
mod service;
mod shards;
mod startup;
mod stepper;
mod store;
#[cfg(test)]
mod tests;
mod threads;
mod trade;

pub use admin::Console;
pub use admin::token::access::{Access, AccessDenied, Permission};
pub use bus::{Address, BusError, Call, Message, Value};
pub use clock::Time;
pub use gateway::vocabulary::{Asked, Player, schema, tell_all};
pub use library::{Reloaded, running_game};
pub use monitor::Monitor;
#[doc(hidden)]
pub use nats::fuzz;
pub use realm::{Realm, RealmError};
pub use role::Role;
pub use service::{Caller, Context, Module, Routes, Service, Stage};
pub use startup::{Services, Setup};
pub use store::{Database, move_to_postgres};
