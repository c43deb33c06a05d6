//! The Rust client of Throng: session, replica, prediction and bots.
