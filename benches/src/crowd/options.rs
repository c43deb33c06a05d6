//! What a run of a crowd is asked to do.

use serde::{Deserialize, Serialize};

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
    /// The rules are told that the map is overloaded, from the time that every view is whole.
    pub overloaded: bool,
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
            overloaded: false,
            ticks: 600,
        }
    }
}
