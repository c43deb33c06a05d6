//! Which roles may give which order, and which orders the audit trail records.

use self::Effect::{Acts, Harmless, Reads};
use crate::extensions::Extensions;
use crate::operator::Operator;
use crate::operator::OperatorRole::{self, Admin, GameMaster, Moderator, Viewer, Website};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    /// It reads nothing about a person, so it is recorded only if it is forbidden.
    Harmless,
    /// It reads personal data, and the page repeats it.
    Reads,
    /// It changes something, or hands out a secret or a whole account.
    Acts,
}

const ANY: &[OperatorRole] = &[Viewer, Website];

/// The engine's orders. An admin may give them all.
const ORDERS: &[(&str, &[OperatorRole], Effect)] = &[
    ("whoami", ANY, Harmless),
    ("sign_out", ANY, Acts),
    ("change_password", ANY, Acts),
    ("nodes", &[Viewer], Harmless),
    ("maps", &[Viewer], Harmless),
    ("ground", &[Viewer], Harmless),
    ("choices", &[Viewer], Harmless),
    ("look", &[Viewer], Reads),
    ("players", &[Viewer], Reads),
    ("find", &[Moderator], Reads),
    ("suspects", &[Moderator], Reads),
    ("show", &[Moderator], Reads),
    ("kick", &[Moderator], Acts),
    ("ban", &[Moderator], Acts),
    ("unban", &[Moderator], Acts),
    ("revoke_logins", &[Moderator, Website], Acts),
    ("teleport", &[GameMaster], Acts),
    ("grant", &[GameMaster], Acts),
    ("reset_code", &[Website], Acts),
    ("export", &[Website], Acts),
    ("erase", &[Website], Acts),
    ("drain", &[], Acts),
    ("capacity", &[], Acts),
    ("reload", &[], Acts),
    ("audit", &[], Reads),
    ("operators", &[], Reads),
    ("add_operator", &[], Acts),
    ("set_operator", &[], Acts),
    ("remove_operator", &[], Acts),
];

/// It is no order, but the audit trail has it as one.
pub(super) const SIGN_IN: &str = "sign_in";

pub(super) const SHOP_ORDERS: [&str; 5] = ["grant", "grant_all", "mail", "experience", "reset_quest"];

/// A plugin's order takes the place of the engine's of that name.
fn engines(extensions: &Extensions, command: &str) -> Option<(&'static [OperatorRole], Effect)> {
    let is_plugins = extensions.orders.iter().any(|it| it.0 == command);
    ORDERS.iter().find(|it| it.0 == command && !is_plugins).map(|it| (it.1, it.2))
}

/// What a plugin's order does is not known, so it is always recorded.
pub(super) fn effect(extensions: &Extensions, command: &str) -> Effect {
    engines(extensions, command).map_or(Acts, |it| it.1)
}

/// An order that names no role is for admins alone.
pub(super) fn may(extensions: &Extensions, operator: &Operator, command: &str) -> bool {
    let Some(role) = operator.role else { return SHOP_ORDERS.contains(&command) };
    let engines = engines(extensions, command).into_iter().flat_map(|it| it.0);
    let plugins = extensions.permits.iter().filter(|it| it.0 == command).map(|it| &it.1);
    engines.chain(plugins).chain([&Admin]).any(|&wanted| role.includes(wanted))
}

pub(super) fn all(extensions: &Extensions) -> impl Iterator<Item = &'static str> {
    ORDERS.iter().map(|it| it.0).chain(extensions.orders.iter().map(|it| it.0))
}
