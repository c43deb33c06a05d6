//! Who gives an order, and in which role.

use std::fmt;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};

/// What an operator may do. Each of the first four may do all that those before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OperatorRole {
    /// Watches the realm.
    Viewer,
    /// Looks players up, and kicks and bans them.
    Moderator,
    /// Moves players and gives them things.
    GameMaster,
    /// Gives every order.
    Admin,
    /// A studio's web site, which resets passwords, and exports and erases accounts.
    Website,
}

impl OperatorRole {
    const ALL: [Self; 5] = [Self::Viewer, Self::Moderator, Self::GameMaster, Self::Admin, Self::Website];

    /// As orders and the database spell it.
    pub fn name(self) -> &'static str {
        ["viewer", "moderator", "game_master", "admin", "website"][self as usize]
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|role| role.name() == name)
    }

    /// Whether it may give an order that is for `wanted`.
    pub(crate) fn includes(self, wanted: Self) -> bool {
        self == wanted || self == Self::Admin || wanted < self && self < Self::Admin
    }
}

impl fmt::Display for OperatorRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Names that the audit trail gives to others.
pub(crate) const RESERVED: [&str; 3] = [OWNER, "shop", "player"];
const OWNER: &str = "owner";

/// Whoever has shown a token that gives orders.
#[derive(Clone)]
pub struct Operator {
    pub(crate) name: String,
    /// The shop has none.
    pub(crate) role: Option<OperatorRole>,
    /// An order from the program itself has none.
    pub(crate) address: Option<IpAddr>,
    /// Its token's hash, if a password has given that.
    pub(crate) sign_in: Option<[u8; 32]>,
}

impl Operator {
    pub(crate) fn owner(address: Option<IpAddr>) -> Self {
        Self { name: OWNER.into(), role: Some(OperatorRole::Admin), address, sign_in: None }
    }

    pub(crate) fn shop(address: IpAddr) -> Self {
        Self { name: "shop".into(), role: None, address: Some(address), sign_in: None }
    }

    pub(crate) fn is_owner(&self) -> bool {
        self.name == OWNER
    }
}
