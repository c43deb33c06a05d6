//! Throng's engine: the deterministic tick, content, regions and recordings. It knows no game rule.
//!
//! A game imports `throng-sim`, which presents this crate beside the stock rules.

mod content;
pub mod limits;
pub mod recording;
#[doc(hidden)]
pub mod region;
mod simulation;
pub mod testing;

pub use content::{
    Assets, Check, ClientContent, Content, ContentError, Definition, Key, Look, MapDef, Problem, RealmDef,
    locale,
};
pub use simulation::{
    Blueprint, ChildGone, ComponentBuilder, Date, Dice, Enlist, Fault, Game, Input, Intent, Join, Joining,
    Map, Message, Neighbour, Notice, OpId, Outbound, Outcome, Output, Phase, Plugin, PluginSet, Profile,
    Proposal, Purpose, Registry, Relay, Reloaded, RuleCost, Settled, Sim, Snapshot, SnapshotError, State,
    Stopwatch, Summon, Turn, Workers, has_progress, saved_avatar,
};
