//! The wire protocol, replication and transports of Throng.
//!
//! A [`shard::Shard`] holds sessions and mirrors, and works on any [`transport::Transport`] at any
//! clock. A [`shell::Shell`] runs several on threads of their own, behind one QUIC port.

pub mod limits;
mod metrics;
mod prefetch;
pub mod replication;
pub mod shard;
pub mod shell;
pub mod transport;
pub mod wire;

pub use metrics::Metrics;
pub use transport::Certificates;
