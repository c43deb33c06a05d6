//! The benchmarks of Throng.
