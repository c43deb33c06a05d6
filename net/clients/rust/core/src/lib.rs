//! The replica and the prediction that all of Throng's clients share.
//!
//! It has no socket and no clock, so the browser's library runs it as WebAssembly. Games use it through
//! `throng-client`.

mod follower;
mod prediction;
mod replica;
mod view;

pub use prediction::Prediction;
pub use replica::{Change, Entity, Replica, Seen};
pub use view::View;
