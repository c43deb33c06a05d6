//! The core of Throng's browser library, as a WebAssembly module. `client/src/core.js` is its other half.
//!
//! JavaScript passes numbers as arguments, and bytes in the buffer that `input` gives it. A call leaves its answer
//! in postcard at `answer`, and returns the length. Terrains and views are named by numbers, so no pointer comes back.

// The only unsafe thing here is `no_mangle`. The module is linked with nothing else, so no name can clash.
#![allow(unsafe_code)]

mod boundary;
mod terrain;
mod view;
