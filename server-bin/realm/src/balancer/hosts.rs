//! Which hosts can take more players, and which is the least loaded.

use std::collections::BTreeMap;
use std::time::Duration;

use super::BalancerSettings;
use super::channels::Channels;
use crate::bus::Address;
use crate::clock::Time;
use crate::directory::Directory;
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
}

#[derive(Default)]
pub(super) struct Hosts(pub(super) BTreeMap<Address, Host>);

pub(super) fn loads(channels: &Channels) -> BTreeMap<Address, Load> {
    let mut loads = BTreeMap::<_, Load>::new();
    for channel in channels.iter() {
        let load = loads.entry(channel.charter.host).or_default();
        load.players += channel.players();
        load.instances += 1;
        load.frame = load.frame.max(channel.frame);
    }
    loads
}

impl Hosts {
    pub(super) fn refresh(&mut self, directory: &Directory) {
        let live = directory.all("host");
        self.0.retain(|address, _| live.binary_search(address).is_ok());
        for address in live {
            self.0.entry(address).or_default().draining =
                directory.node_of(address).is_none_or(|it| it.draining);
        }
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

    /// A strained host takes newcomers only if all are strained.
    pub(super) fn welcomes(&self, host: Address) -> bool {
        self.0
            .get(&host)
            .is_some_and(|host| !host.draining && (host.strained.is_none() || self.all_strained()))
    }

    pub(super) fn least_loaded(&self, channels: &Channels, max_instances: usize) -> Option<Address> {
        let loads = loads(channels);
        let hosts = self.serving().map(|(at, host)| (*at, host, loads.get(at).copied().unwrap_or_default()));
        hosts
            .filter(|(_, _, load)| load.instances < max_instances)
            .min_by_key(|(_, host, load)| {
                (host.strained.is_some(), load.players + INSTANCE_WEIGHT * load.instances)
            })
            .map(|(address, ..)| address)
    }
}
