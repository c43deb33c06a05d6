//! The stock game's services. They use only what a studio's own can.
//!
//! `docs/social.md`, `docs/economy.md` and `docs/groups.md` describe them. The hidden modules are for the realm's tests.

#[doc(hidden)]
pub mod auction;
#[doc(hidden)]
pub mod bank;
#[doc(hidden)]
pub mod chat;
mod denial;
#[doc(hidden)]
pub mod errand;
#[doc(hidden)]
pub mod finder;
#[doc(hidden)]
pub mod friends;
#[doc(hidden)]
pub mod gifts;
#[doc(hidden)]
pub mod guild;
#[doc(hidden)]
pub mod leaderboard;
#[doc(hidden)]
pub mod limits;
#[doc(hidden)]
pub mod mail;
#[doc(hidden)]
pub mod party;
mod personal;
mod records;
#[doc(hidden)]
pub mod relay;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod trade;

use throng_realm_core::{OperatorRole, ServiceRegistry};

/// Adds each as a feature that a role can leave out, and the ignore lists that hold for all of them.
pub fn register(registry: &mut ServiceRegistry) {
    registry.without_whereabouts(register_all);
}

fn register_all(registry: &mut ServiceRegistry) {
    registry.tables(store::tables());
    chat::register_listeners(registry);
    registry.feature("chat", chat::register);
    registry.feature("party", party::register);
    registry.feature("trade", trade::register);
    registry.event::<errand::Outdated>();
    registry.feature("bank", bank::register);
    registry.feature("mail", |registry| {
        mail::register(registry);
        gifts::register_mail(registry);
    });
    registry.feature("auction", auction::register);
    registry.feature("friends", friends::register);
    registry.feature("guild", guild::register);
    registry.feature("leaderboard", leaderboard::register);
    registry.feature("finder", finder::register);
    registry.feature("reports", chat::register_reports);
    gifts::register(registry);
    records::register(registry);
    personal::register(registry);
    for order in ["mute", "unmute", "close_report"] {
        registry.permit(order, OperatorRole::Moderator);
    }
    for order in ["announce", "mail", "grant_all", "experience", "reset_quest"] {
        registry.permit(order, OperatorRole::GameMaster);
    }
}
