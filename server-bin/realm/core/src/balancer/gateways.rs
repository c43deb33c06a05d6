//! How many newcomers each gateway can take without slowing those inside.
//!
//! A threshold alone would be too late: a rush is inside before its cost shows. So each report of a gateway's
//! load allows only so many more, and fewer as the load nears its limit.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_runtime::directory::Directory;
use throng_runtime::{Address, Time, message};

use crate::limits::{LOAD_SILENCE, NEWCOMERS};

/// The cost of fewer players than this says little, so a gateway is taken to have as many.
const SAMPLE: usize = 64;
/// A crowd costs more than its parts, so each report allows only this part of those who seem to fit.
const DAMPING: usize = 4;

/// A gateway says this every [`LOAD_PERIOD`](crate::limits::LOAD_PERIOD) while it has clients.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct GatewayLoad {
    /// The share of its time that the busiest shard has worked since the last report, in percent.
    pub(crate) percent: usize,
    pub(crate) shards: usize,
    pub(crate) players: usize,
    /// Its clients who are not in the queue. One stays for a moment after its avatar has left.
    pub(crate) connections: usize,
    /// It has nothing to do, and reports seldom or never until it has.
    pub(crate) idle: bool,
}
message!("balancer.gateway_load": GatewayLoad);

struct Gateway {
    heard: Time,
    /// It rises at once, and falls slowly.
    percent: usize,
    players: usize,
    connections: usize,
    idle: bool,
    room: usize,
    /// All who seem to fit. Up to these it may use the room of others, or a rush would open a channel on every host.
    headroom: usize,
}

impl Gateway {
    fn idle(now: Time) -> Self {
        let (room, headroom) = (SAMPLE, SAMPLE * DAMPING);
        Self { heard: now, percent: 0, players: 0, connections: 0, idle: true, room, headroom }
    }
}

#[derive(Default)]
pub(super) struct Gateways(BTreeMap<Address, Gateway>);

impl Gateways {
    pub(super) fn hear(&mut self, now: Time, address: Address, load: GatewayLoad, most_percent: usize) {
        if load.idle {
            self.0.insert(address, Gateway::idle(now));
            return;
        }
        let GatewayLoad { players, connections, .. } = load;
        let (before, measured) = self.0.get(&address).map_or((0, players), |it| (it.percent, it.players));
        let percent = load.percent.max((3 * before + load.percent) / 4);
        // The load is that of the players at the last report. Those who have come since use up some of the room.
        let fitting = measured.max(SAMPLE) * most_percent.saturating_sub(percent) / percent.max(1);
        let fitting = fitting.saturating_sub(players.saturating_sub(measured));
        let room = (fitting / DAMPING).min(measured.max(SAMPLE)).min(NEWCOMERS * load.shards);
        self.0.insert(
            address,
            Gateway {
                heard: now,
                percent,
                players,
                connections,
                idle: false,
                room,
                headroom: room * DAMPING,
            },
        );
    }

    pub(super) fn refresh(&mut self, now: Time, directory: &Directory) {
        self.0.retain(|&address, gateway| {
            if now - gateway.heard > LOAD_SILENCE {
                // Those who took an idle one's room have not come.
                *gateway = if gateway.idle {
                    Gateway::idle(now)
                } else {
                    Gateway { room: 0, headroom: 0, ..*gateway }
                };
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

    /// Those that a restart of the gateway's process would cut, if it has reported.
    pub(super) fn connections(&self, gateway: Address) -> Option<usize> {
        Some(self.0.get(&gateway)?.connections)
    }

    /// Whether a host's gateway can take nobody more, even with the room of others.
    pub(super) fn is_full(&self, gateway: Option<Address>) -> bool {
        match gateway {
            Some(address) => self.0.get(&address).is_some_and(|gateway| gateway.headroom == 0),
            None => self.room(None) == Some(0),
        }
    }

    /// Counts a newcomer at one gateway against the room of `lender`, which may be the same.
    pub(super) fn take_room(&mut self, address: Address, lender: Address) {
        self.0.entry(lender).and_modify(|gateway| gateway.room = gateway.room.saturating_sub(1));
        self.0.entry(address).and_modify(|gateway| gateway.headroom = gateway.headroom.saturating_sub(1));
    }
}
