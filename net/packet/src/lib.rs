//! The state packet of Throng: its layout, and the reader that every client shares.
//!
//! It has no I/O, so it builds for WebAssembly too. It serves Throng's own crates, and is no API.

#[doc(hidden)]
pub mod bits;
#[doc(hidden)]
pub mod forms;
#[doc(hidden)]
pub mod layout;
#[doc(hidden)]
pub mod motion;
mod receiver;

pub use motion::{Motion, Velocity};
pub use receiver::{Ack, Depth, Fields, PacketError, Receiver, Record};
