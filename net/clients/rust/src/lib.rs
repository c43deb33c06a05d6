//! The Rust client of Throng: session, replica and prediction.
//!
//! [`Server::discover`] finds a realm, and a [`Client`] plays on it from a game loop. The [`Session`]
//! inside has no socket and no clock, so any number can share a transport, or run in a simulation.

mod background;
pub mod binding;
mod cache;
mod client;
mod clock;
mod connection;
mod content;
mod corrections;
mod dialer;
mod event;
#[doc(hidden)]
pub mod http;
mod inputs;
#[doc(hidden)]
pub mod limits;
mod locale;
mod lookup;
mod resume;
mod route;
mod server;
mod session;
mod stay;
mod steering;
pub mod value;
mod websocket;

pub use cache::Cache;
pub use client::{Client, Options};
pub use clock::Clock;
pub use content::Content;
pub use dialer::Carrier;
pub use event::{CommandError, Counts, Event};
pub use locale::Locale;
pub use resume::Destination;
pub use route::{Route, Step};
pub use server::{Error, Server};
pub use session::Session;
pub use stay::Stay;
pub use throng_client_core::{Entity, Prediction, Replica, Seen};
pub use throng_net::{
    transport::Conditions,
    wire::{Closed, Credentials, Login, Reason},
};
pub use throng_schema::movement::{Action, Mode};
#[doc(hidden)]
pub use {corrections::Corrections, dialer::Dialer, locale::seal::Key as SealingKey, server::Door};
