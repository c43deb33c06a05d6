//! The C interface to the client of Throng. `include/throng.h` is generated from it, and opens with
//! the rules that every caller keeps.

#![allow(unsafe_code, reason = "this crate is the C boundary")]
#![allow(clippy::missing_safety_doc, reason = "one contract, at the top of the header, covers every call")]

mod boundary;
mod client;
mod events;
mod locale;
#[cfg(test)]
mod tests;
mod values;
mod world;

pub use boundary::*;
pub use client::*;
pub use events::*;
pub use locale::*;
pub use values::*;
pub use world::*;

#[cfg(panic = "abort")]
compile_error!("panics must unwind, or one would end the engine's process");
