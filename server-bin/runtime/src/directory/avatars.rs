//! Where each avatar is. A map instance lists its own, and an entry lasts no longer than its instance.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::SeqCst;

use serde::{Deserialize, Serialize};
use throng_net::shard::InstanceId;
use throng_schema::EntityId;

use super::{Coverage, Directory, State};
use crate::{Address, CharacterId, Session, name_key};

/// Where a character is in play.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Whereabouts {
    /// Whose avatar it is.
    pub character: CharacterId,
    /// The character's, as it is spelt.
    pub name: String,
    /// The map instance that holds it.
    pub instance: InstanceId,
    /// The name of that one's map.
    pub map: String,
    /// 0 is a private copy.
    pub channel: u32,
    /// Its entity there.
    pub avatar: EntityId,
    /// `None` while it stands without a connection.
    pub session: Option<Session>,
    /// If two instances list a character, the one with the higher epoch has it.
    pub epoch: i64,
}

pub(super) type Seat = (CharacterId, InstanceId);

#[derive(Default)]
pub(super) struct Avatars {
    /// Each with its node.
    seats: BTreeMap<Seat, (u64, Whereabouts)>,
    names: BTreeMap<String, CharacterId>,
    /// What this process has yet to tell the others.
    pub(super) untold: BTreeMap<Seat, Option<Whereabouts>>,
    /// Those whose place has changed since the `node` service looked.
    pub(super) changed: BTreeSet<CharacterId>,
    /// Both of those stay empty in a realm of one process.
    is_shared: bool,
}

impl Avatars {
    pub(super) fn new(is_shared: bool) -> Self {
        Self { is_shared, ..Self::default() }
    }

    fn listing(&self, character: CharacterId) -> Option<&(u64, Whereabouts)> {
        let seats = self.seats.range((character, InstanceId(0))..=(character, InstanceId(u64::MAX)));
        seats.map(|(_, it)| it).max_by_key(|it| it.1.epoch)
    }

    pub(super) fn get(&self, character: CharacterId) -> Option<&Whereabouts> {
        self.listing(character).map(|it| &it.1)
    }

    /// `None` too if it is on that node.
    pub(super) fn elsewhere(&self, character: CharacterId, node: u64) -> Option<&Whereabouts> {
        self.listing(character).filter(|it| it.0 != node).map(|it| &it.1)
    }

    pub(super) fn characters(&self) -> impl Iterator<Item = CharacterId> {
        self.seats.keys().map(|seat| seat.0)
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.names.values().filter_map(|&character| Some(self.get(character)?.name.clone())).collect()
    }

    pub(super) fn set(&mut self, node: u64, seat: Seat, whereabouts: Option<Whereabouts>) {
        // A seamless map's former coordinator has no say over what its successor has listed.
        let is_outranked = |(lister, known): &(u64, Whereabouts)| {
            *lister != node && whereabouts.as_ref().is_none_or(|it| it.epoch < known.epoch)
        };
        if self.seats.get(&seat).is_some_and(is_outranked) {
            return;
        }
        self.changed.extend(self.is_shared.then_some(seat.0));
        if let Some(whereabouts) = whereabouts {
            self.names.insert(name_key(&whereabouts.name), seat.0);
            self.seats.insert(seat, (node, whereabouts));
        } else if let Some((_, former)) = self.seats.remove(&seat)
            && self.get(seat.0).is_none()
            && self.names.get(&name_key(&former.name)) == Some(&seat.0)
        {
            self.names.remove(&name_key(&former.name));
        }
    }

    fn set_own(&mut self, me: u64, seat: Seat, whereabouts: Option<Whereabouts>) {
        if self.is_shared {
            self.untold.insert(seat, whereabouts.clone());
        }
        self.set(me, seat, whereabouts);
    }

    fn seats_of(&self, node: u64) -> Vec<Seat> {
        self.seats.iter().filter(|(_, it)| it.0 == node).map(|(&seat, _)| seat).collect()
    }

    /// One of this process's instances has ended.
    pub(super) fn clear(&mut self, me: u64, instance: InstanceId) {
        let seats = self.seats_of(me).into_iter().filter(|seat| seat.1 == instance);
        seats.for_each(|seat| self.set_own(me, seat, None));
    }

    pub(super) fn replace(&mut self, node: u64, all: Vec<Whereabouts>) {
        self.seats_of(node).into_iter().for_each(|seat| self.set(node, seat, None));
        all.into_iter().for_each(|it| self.set(node, (it.character, it.instance), Some(it)));
    }

    pub(super) fn of(&self, node: u64) -> Vec<Whereabouts> {
        self.seats.values().filter(|it| it.0 == node).map(|it| it.1.clone()).collect()
    }
}

impl State {
    fn avatar(&self, character: CharacterId) -> Option<&Whereabouts> {
        // Of two with one epoch, the last is taken.
        let known = self.watched.found.get(&character).into_iter().chain(self.avatars.get(character));
        known.max_by_key(|it| it.epoch)
    }
}

/// Unless a process [has all avatars](Self::has_all_avatars), it finds its own, and by id those that it watches.
impl Directory {
    /// Before the `node` service starts.
    pub fn keep_all_avatars(&self) {
        self.edit(|me| me.coverage = Coverage::Gathering);
    }

    pub fn has_all_avatars(&self) -> bool {
        self.is_alone() || self.read().nodes[&self.me].coverage != Coverage::Own
    }

    /// The `node` services that can be asked for any avatar, the best for this process first.
    pub fn locators(&self) -> Vec<Address> {
        let state = self.read();
        let mut nodes = Vec::from_iter(state.nodes.values().filter(|node| node.coverage == Coverage::All));
        nodes.retain(|node| state.places.contains(&(Address::new("node", node.id), node.id)));
        // Each process has an order of its own, which shares the work out.
        nodes.sort_by_key(|node| (node.stopping, (node.id ^ self.me).wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        nodes.into_iter().map(|node| Address::new("node", node.id)).collect()
    }

    pub fn avatar(&self, character: CharacterId) -> Option<Whereabouts> {
        self.read().avatar(character).cloned()
    }

    /// The highest at which any instance lists a character.
    pub fn epoch(&self, character: CharacterId) -> Option<i64> {
        self.read().avatar(character).map(|it| it.epoch)
    }

    pub fn avatar_named(&self, name: &str) -> Option<Whereabouts> {
        let state = self.read();
        state.avatar(*state.avatars.names.get(&name_key(name))?).cloned()
    }

    /// By name.
    pub fn avatars(&self) -> Vec<Whereabouts> {
        let state = self.read();
        state.avatars.names.values().filter_map(|&character| state.avatar(character).cloned()).collect()
    }

    /// Lists an avatar of one of this process's instances, or with `None` strikes it off.
    pub fn list(&self, character: CharacterId, instance: InstanceId, whereabouts: Option<Whereabouts>) {
        self.write().avatars.set_own(self.me, (character, instance), whereabouts);
        self.news.store(true, SeqCst);
    }
}
