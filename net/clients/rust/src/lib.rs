//! The Rust client of Throng: session, replica, prediction and bots.

mod glide;
mod replica;

pub use replica::{Entity, Replica, Seen};
