//! The tick: deliver, act, commit, publish. Nothing here knows a game rule.

mod access;
mod act;
mod awake;
mod blueprint;
mod border;
mod character;
mod checkpoint;
mod commit;
mod component;
mod deliver;
mod dice;
mod game;
mod image;
mod io;
mod lane;
mod mail;
mod map;
mod migration;
mod node;
mod partition;
mod plugin;
mod profile;
mod publish;
mod readahead;
mod registry;
mod reload;
mod rule;
mod shape;
mod sim;
mod sleep;
mod snapshot;
mod turn;
mod view;
mod workers;

pub use blueprint::Blueprint;
pub use character::{Joining, has_progress, saved_avatar};
pub(crate) use component::ComponentKind;
pub use component::{ComponentBuilder, State};
pub use dice::Dice;
pub use game::Game;
pub(crate) use image::{Changes, Image, Marks, Translator};
pub use io::{Input, Intent, Join, Message, Notice, OpId, Outbound, Output, Purpose, Relay};
pub use mail::{ChildGone, Date, Enlist, Proposal, Reloaded, Settled, Summon};
pub use map::Map;
pub(crate) use node::Node;
pub(crate) use partition::Partition;
pub use plugin::{Phase, Plugin, PluginSet};
pub use profile::{Profile, RuleCost, Stopwatch};
pub use registry::Registry;
pub(crate) use registry::{Role, named};
pub use rule::{Fault, Outcome};
pub(crate) use rule::{RuleKind, Trigger};
pub use sim::Sim;
pub use snapshot::{Snapshot, SnapshotError};
pub use turn::{Neighbour, Turn};
pub use workers::Workers;

/// A node's own number for an entity. It never enters state, mail or an order.
type Slot = u32;

fn register(registry: &mut crate::Registry) {
    registry.message::<ChildGone>("child_gone");
    registry.message::<Settled>("settled");
    registry.message::<Reloaded>("reloaded");
    registry.message::<Enlist>("enlist");
    registry.message::<Summon>("summon");
    registry.message::<Proposal>("proposal");
    registry.component::<character::Character>("character");
}
