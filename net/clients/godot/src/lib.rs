//! The native half of the Godot add-on: the Rust client, with Godot's types.
//!
//! It emits no signal and touches no node. The scripts in `project/addons/throng` do, so a game's handlers
//! never run while the client is borrowed.

mod client;
mod connect;
mod limits;
mod mirror;
mod terrain;
mod values;

#[expect(unsafe_code, reason = "Godot calls the entry point by its C name")]
mod entry {
    use godot::prelude::*;

    struct Throng;

    // SAFETY: the add-on's scripts call its classes from the main thread, and its threads never call Godot.
    #[gdextension(entry_symbol = throng_godot_init)]
    unsafe impl ExtensionLibrary for Throng {}
}
