//! The wire protocol, replication and transports of Throng.

pub mod replication;
