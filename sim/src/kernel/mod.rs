//! The tick: deliver, act, commit, publish. Nothing here knows a game rule.

mod blueprint;
mod border;
mod character;
mod commit;
mod component;
mod dice;
mod io;
mod mail;
mod node;
mod rule;
mod sleep;
mod snapshot;
mod turn;
mod view;

pub use blueprint::Blueprint;
pub(crate) use border::Partition;
pub use character::Joining;
pub(crate) use component::ComponentKind;
pub use component::{ComponentBuilder, State};
pub use dice::Dice;
pub use io::{Input, Intent, Join, Notice, OpId, Output, Relay};
pub use mail::{ChildGone, Settled};
pub(crate) use node::Node;
pub use rule::{Fault, Outcome};
pub(crate) use rule::{RuleKind, Trigger};
pub use snapshot::{Snapshot, SnapshotError};
pub use turn::{Neighbour, Turn};

/// A node's own number for an entity. It never enters state, mail or an order.
type Slot = u32;

pub(crate) fn register(registry: &mut crate::Registry) {
    registry.message::<ChildGone>("child_gone");
    registry.message::<Settled>("settled");
    registry.component::<character::Character>("character");
}
