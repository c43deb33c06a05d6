//! What a run of a crowd is asked to do.

use serde::{Deserialize, Serialize};
use throng_net::replication::DEFAULT_BUDGET;

use super::workload::Workload;

/// What to run.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Options {
    /// Who does what, and where.
    pub workload: Workload,
    /// Avatars, each with a client.
    pub avatars: usize,
    /// Every change goes to every client, with no budget.
    pub full_rate: bool,
    /// The map is recorded, as by `serve --record`. The ticks' times include that.
    pub record: bool,
    /// The share of the observers' packets that is lost.
    pub loss: f64,
    /// The threads of the simulation, and then as many shards.
    pub threads: usize,
    /// What the map gives up. This and the next two apply from the time that every view is whole.
    pub shed: Option<Shed>,
    /// Bytes in a packet, as on a slow link.
    pub budget: usize,
    /// The percent of the avatars that are in a jump at any time.
    pub jumping: u8,
    /// Ticks from one packet to the next, as from a late shard.
    pub every: u64,
    /// Timed ticks.
    pub ticks: usize,
}

impl Options {
    /// 600 ticks on one thread, as a realm would run them.
    pub fn new(workload: Workload, avatars: usize) -> Self {
        Self {
            workload,
            avatars,
            full_rate: false,
            record: false,
            loss: 0.0,
            threads: 1,
            shed: None,
            budget: DEFAULT_BUDGET,
            jumping: 0,
            every: 1,
            ticks: 600,
        }
    }
}

/// The last thing that an overloaded map gives up.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Shed {
    /// Far guesses are coarse, and far events are not sent.
    Detail,
    /// That, and the rules are told.
    Thinking,
}
