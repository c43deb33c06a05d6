//! Which hosts can take more players, and which is the least loaded.

use std::collections::BTreeMap;
use std::time::Duration;

use throng_runtime::directory::Directory;
use throng_runtime::{Address, Time};

use super::BalancerSettings;
use super::channels::Channels;
use super::gateways::Gateways;
use crate::limits::CALM;

/// What an instance costs even when it is empty, in players.
const INSTANCE_WEIGHT: usize = 10;

#[derive(Clone, Copy, Default)]
pub(super) struct Load {
    pub(super) players: usize,
    pub(super) instances: usize,
    /// Of its slowest instance.
    pub(super) frame: Duration,
}

#[derive(Default)]
pub(super) struct Host {
    pub(super) draining: bool,
    /// While it is strained, when its frames were last too slow to reopen.
    pub(super) strained: Option<Time>,
    /// The one in its process, which serves its players.
    pub(super) gateway: Option<Address>,
    /// The newcomers that this can take for now, if there is a limit.
    room: Option<usize>,
    is_full: bool,
}

impl Host {
    fn is_busy(&self) -> bool {
        self.strained.is_some() || self.is_full
    }

    fn follow(&mut self, gateways: &Gateways) {
        (self.room, self.is_full) = (gateways.room(self.gateway), gateways.is_full(self.gateway));
    }
}

#[derive(Default)]
pub(super) struct Hosts(pub(super) BTreeMap<Address, Host>);

pub(super) fn loads(channels: &Channels) -> BTreeMap<Address, Load> {
    let mut loads = BTreeMap::<_, Load>::new();
    for channel in channels.iter() {
        let load = loads.entry(channel.spec.host).or_default();
        load.players += channel.players();
        load.instances += 1;
        load.frame = load.frame.max(channel.frame);
    }
    loads
}

impl Hosts {
    pub(super) fn refresh(&mut self, directory: &Directory, gateways: &Gateways) {
        let live = directory.all("host");
        self.0.retain(|address, _| live.binary_search(address).is_ok());
        for address in live {
            let (host, node) = (self.0.entry(address).or_default(), directory.node_of(address));
            host.draining = node.as_ref().is_none_or(|it| it.draining);
            host.gateway = node.and_then(|it| it.service("gateway"));
            host.follow(gateways);
        }
    }

    /// The newcomers that the gateways can take for now, if there is a limit. Hosts without one share theirs.
    pub(super) fn room(&self) -> Option<usize> {
        let quick = self.serving().filter(|(_, host)| host.strained.is_none());
        let rooms: BTreeMap<_, _> = quick.map(|(_, host)| (host.gateway, host.room)).collect();
        if rooms.is_empty() { None } else { rooms.into_values().sum() }
    }

    /// Counts a newcomer against the room of the host's gateway, or once that is used up, against the largest.
    pub(super) fn take_room(&mut self, host: Address, gateways: &mut Gateways) {
        let Some(&Host { gateway: Some(gateway), room, .. }) = self.0.get(&host) else { return };
        let others = self.serving().filter(|(_, it)| room == Some(0) && it.strained.is_none());
        let lender = others.max_by_key(|(_, it)| it.room).and_then(|(_, it)| it.gateway).unwrap_or(gateway);
        gateways.take_room(gateway, lender);
        let touched = self.0.values_mut().filter(|it| [Some(gateway), Some(lender)].contains(&it.gateway));
        touched.for_each(|host| host.follow(gateways));
    }

    /// Two thresholds and a time of calm, so that frame times near one of them cause no flapping.
    pub(super) fn judge(&mut self, now: Time, channels: &Channels, settings: &BalancerSettings) {
        let loads = loads(channels);
        for (address, host) in &mut self.0 {
            let frame = loads.get(address).map_or(0, |load| load.frame.as_millis() as usize);
            let strained = match host.strained {
                None => (frame >= settings.close_frame_ms).then_some(now),
                Some(_) if frame >= settings.reopen_frame_ms => Some(now),
                Some(since) => (now - since < CALM).then_some(since),
            };
            match (std::mem::replace(&mut host.strained, strained), strained) {
                (None, Some(_)) => {
                    tracing::warn!(host = %address, frame_ms = frame, "a host's frames are too slow")
                }
                (Some(_), None) => tracing::info!(host = %address, "a host's frames are quick again"),
                _ => {}
            }
        }
    }

    fn serving(&self) -> impl Iterator<Item = (&Address, &Host)> {
        self.0.iter().filter(|(_, host)| !host.draining)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.serving().next().is_none()
    }

    pub(super) fn all_strained(&self) -> bool {
        !self.is_empty() && self.serving().all(|(_, host)| host.strained.is_some())
    }

    pub(super) fn serves(&self, host: Address) -> bool {
        self.0.get(&host).is_some_and(|host| !host.draining)
    }

    /// A host that is strained, or whose gateway has no room, takes newcomers only if all are so.
    pub(super) fn welcomes(&self, host: Address) -> bool {
        self.0.get(&host).is_some_and(|host| {
            !host.draining && (!host.is_busy() || self.serving().all(|(_, it)| it.is_busy()))
        })
    }

    pub(super) fn least_loaded(&self, channels: &Channels, max_instances: usize) -> Option<Address> {
        let loads = loads(channels);
        let hosts = self.serving().map(|(at, host)| (*at, host, loads.get(at).copied().unwrap_or_default()));
        hosts
            .filter(|(_, _, load)| load.instances < max_instances)
            .min_by_key(|(_, host, load)| {
                (host.strained.is_some(), host.is_busy(), load.players + INSTANCE_WEIGHT * load.instances)
            })
            .map(|(address, ..)| address)
    }
}
