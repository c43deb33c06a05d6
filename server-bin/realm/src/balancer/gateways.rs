//! How many newcomers each gateway can take without slowing those inside.
//!
//! A threshold alone would be too late: a rush is inside before its cost shows. So each report of a gateway's
//! load allows only so many more, and fewer as the load nears its limit.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::bus::{Address, message};
use crate::clock::Time;
use crate::directory::Directory;
use crate::limits::{LOAD_SILENCE, NEWCOMERS};

/// Players that a gateway is taken to have at least, since the cost of fewer says little.
const SAMPLE: usize = 64;
/// Newcomers show in the load only a few reports later, so each allows this part of those who seem to fit.
const DAMPING: usize = 4;

/// A gateway says this every [`LOAD_PERIOD`](crate::limits::LOAD_PERIOD).
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct GatewayLoad {
    /// The share of its time that the busiest shard has worked since the last report, in percent.
    pub(crate) percent: usize,
    pub(crate) shards: usize,
    pub(crate) players: usize,
}
message!("balancer.gateway_load": GatewayLoad);

struct Gateway {
    heard: Time,
    /// It rises at once, and falls slowly.
    percent: usize,
    room: usize,
}

#[derive(Default)]
pub(super) struct Gateways(BTreeMap<Address, Gateway>);

impl Gateways {
    pub(super) fn hear(&mut self, now: Time, address: Address, load: GatewayLoad, most_percent: usize) {
        let before = self.0.get(&address).map_or(0, |gateway| gateway.percent);
        let percent = load.percent.max((3 * before + load.percent) / 4);
        let fitting = load.players.max(SAMPLE) * most_percent.saturating_sub(percent) / percent.max(1);
        let room = (fitting / DAMPING).min(NEWCOMERS * load.shards);
        self.0.insert(address, Gateway { heard: now, percent, room });
    }

    pub(super) fn refresh(&mut self, now: Time, directory: &Directory) {
        self.0.retain(|&address, gateway| {
            if now - gateway.heard > LOAD_SILENCE {
                gateway.room = 0;
            }
            directory.is_live(address)
        });
    }

    /// The newcomers that a host's gateway can take, or for a host without one, each gateway. `None` is any number.
    pub(super) fn room(&self, gateway: Option<Address>) -> Option<usize> {
        match gateway {
            Some(address) => self.0.get(&address).map(|gateway| gateway.room),
            None => self.0.values().map(|gateway| gateway.room).min(),
        }
    }

    /// Returns the room that is left.
    pub(super) fn take_room(&mut self, address: Address) -> Option<usize> {
        let gateway = self.0.get_mut(&address)?;
        gateway.room = gateway.room.saturating_sub(1);
        Some(gateway.room)
    }
}
