//! The wire protocol, replication and transports of Throng.
//!
//! A `shard::Shard` holds sessions and mirrors, and works on any [`transport::Transport`] at any
//! clock. A `shell::Shell` runs several on threads of their own, behind one QUIC port. Those modules
//! and `replication` serve Throng's own crates, and are no API.

mod address;
pub mod limits;
mod metrics;
#[doc(hidden)]
pub mod replication;
#[doc(hidden)]
pub mod shard;
#[doc(hidden)]
pub mod shell;
pub mod transport;
pub mod wire;

pub use address::{is_private, origin};
pub use metrics::Metrics;
pub use transport::Certificates;
