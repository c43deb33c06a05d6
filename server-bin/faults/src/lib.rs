//! Throng's fault simulator and test rigs. No client or realm library links it.
//!
//! A studio reaches it through `throng simulate`. The hidden modules are for that command, and for the engine's
//! own tests and benchmarks.

#[doc(hidden)]
pub mod bench;
pub mod books;
#[cfg(unix)]
#[doc(hidden)]
pub mod daemons;
#[doc(hidden)]
pub mod fuzz;
#[doc(hidden)]
pub mod rig;
#[doc(hidden)]
pub mod stepper;

pub use rig::Snapshot;
