//! The deterministic simulation core of Throng.
