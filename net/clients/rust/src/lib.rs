//! The Rust client of Throng: session, replica, prediction and bots.
//!
//! [`Server::discover`] finds a realm, and a [`Client`] plays on it from a game loop. The [`Session`]
//! inside has no socket and no clock, so any number can share a transport, or run in a simulation.

pub mod bots;
mod client;
mod glide;
mod inputs;
mod limits;
mod prediction;
mod replica;
mod server;
mod session;
mod stay;
mod terrains;

pub use client::Client;
pub use prediction::Prediction;
pub use replica::{Entity, Replica, Seen};
pub use server::{Error, Server};
pub use session::{CommandError, Counts, Event, Session};
pub use stay::Stay;
pub use terrains::Terrains;
pub use throng_net::wire::{Closed, Credentials, Login, Reason};
