//! What enters and leaves Throng's simulation: ids, the schema of a game, commands and frames.
//!
//! The shell and the clients depend on this crate, so that they never link the rules.

mod frame;
mod id;
pub mod limits;
pub mod movement;
pub mod perception;
#[doc(hidden)]
pub mod prefetch;
pub mod priority;
mod scene;
mod schema;
mod types;
#[doc(hidden)]
pub mod varint;

pub use frame::{Change, Entry, Event, Fields, Frames};
pub use id::{Cell, CommandId, EntityId, EventId, FieldId, Tick};
pub use scene::{Pose, Scene};
pub use schema::{Audience, CommandSpec, Delivery, EventSpec, FieldSpec, Schema};
pub use types::{Describe, Payload, Type, ValueError, decode, encode, encode_into};
