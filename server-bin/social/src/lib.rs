//! The stock game's chat, parties and trade. They use only what a studio's own services can.
//!
//! `docs/social.md` describes them. The hidden modules are for the realm's tests.

#[doc(hidden)]
pub mod chat;
mod denial;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod party;
#[doc(hidden)]
pub mod relay;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod trade;

use throng_realm_core::ServiceRegistry;

/// Adds the features `chat`, `party` and `trade`, and the ignore lists that hold for all three.
pub fn register(registry: &mut ServiceRegistry) {
    registry.tables(store::tables());
    chat::register_listeners(registry);
    registry.feature("chat", chat::register);
    registry.feature("party", party::register);
    registry.feature("trade", trade::register);
}
