//! The benchmarks of Throng.

pub mod landscape;
pub mod navigation;
pub mod sockets;
