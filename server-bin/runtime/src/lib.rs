//! What Throng's services run on: mailboxes, the bus, the directory and roles. It knows no service.
//!
//! A game imports `throng-realm`, which presents this crate. The hidden modules are the engine's own.

#[doc(hidden)]
pub mod bus;
#[doc(hidden)]
pub mod clock;
mod context;
#[doc(hidden)]
pub mod directory;
mod error;
mod ids;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod member;
#[doc(hidden)]
pub mod metrics;
#[doc(hidden)]
pub mod names;
#[doc(hidden)]
pub mod nats;
#[doc(hidden)]
pub mod outside;
mod pace;
#[doc(hidden)]
pub mod role;
#[doc(hidden)]
pub mod service;
#[doc(hidden)]
pub mod threads;
#[doc(hidden)]
pub mod token;

pub use bus::{Address, BusError, Call, Message, Value};
pub use clock::Time;
pub use context::{Caller, Context};
pub use directory::{Watch, Whereabouts};
pub use error::RealmError;
pub use ids::{AccountId, CharacterId, Session};
#[doc(hidden)]
pub use member::random;
pub use metrics::Counter;
pub use names::name_key;
pub use pace::{Pace, Paces, Rate};
pub use role::Role;
pub use service::{Module, Routes, Service, Stage};
