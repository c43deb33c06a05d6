//! Where each avatar is. A map instance lists its own, and an entry lasts no longer than its instance.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::SeqCst;

use serde::{Deserialize, Serialize};
use throng_net::shard::InstanceId;
use throng_schema::EntityId;

use super::Directory;
use crate::{CharacterId, Session, name_key};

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
}

impl Avatars {
    fn get(&self, character: CharacterId) -> Option<&Whereabouts> {
        let seats = self.seats.range((character, InstanceId(0))..=(character, InstanceId(u64::MAX)));
        seats.map(|(_, (_, it))| it).max_by_key(|it| it.epoch)
    }

    pub(super) fn set(&mut self, node: u64, seat: Seat, whereabouts: Option<Whereabouts>) {
        // A seamless map's former coordinator has no say over what its successor has listed.
        let is_outranked = |(lister, known): &(u64, Whereabouts)| {
            *lister != node && whereabouts.as_ref().is_none_or(|it| it.epoch < known.epoch)
        };
        if self.seats.get(&seat).is_some_and(is_outranked) {
            return;
        }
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

    fn remove_all(&mut self, doomed: impl Fn(u64, InstanceId) -> bool) {
        let seats = self.seats.iter().filter(|(seat, (node, _))| doomed(*node, seat.1));
        for (seat, node) in seats.map(|(&seat, (node, _))| (seat, *node)).collect::<Vec<_>>() {
            self.set(node, seat, None);
        }
    }

    pub(super) fn clear(&mut self, node: u64, instance: InstanceId) {
        self.remove_all(|lister, it| (lister, it) == (node, instance));
    }

    pub(super) fn replace(&mut self, node: u64, all: Vec<Whereabouts>) {
        self.remove_all(|it, _| it == node);
        all.into_iter().for_each(|it| self.set(node, (it.character, it.instance), Some(it)));
    }

    pub(super) fn of(&self, node: u64) -> Vec<Whereabouts> {
        self.seats.values().filter(|it| it.0 == node).map(|it| it.1.clone()).collect()
    }
}

impl Directory {
    pub fn avatar(&self, character: CharacterId) -> Option<Whereabouts> {
        self.read().avatars.get(character).cloned()
    }

    /// The highest at which any instance lists a character.
    pub fn epoch(&self, character: CharacterId) -> Option<i64> {
        self.read().avatars.get(character).map(|it| it.epoch)
    }

    pub fn avatar_named(&self, name: &str) -> Option<Whereabouts> {
        let avatars = &self.read().avatars;
        avatars.get(*avatars.names.get(&name_key(name))?).cloned()
    }

    /// Everyone, by name.
    pub fn avatars(&self) -> Vec<Whereabouts> {
        let avatars = &self.read().avatars;
        avatars.names.values().filter_map(|&character| avatars.get(character).cloned()).collect()
    }

    /// Lists an avatar of one of this process's instances, or with `None` strikes it off.
    pub fn list(&self, character: CharacterId, instance: InstanceId, whereabouts: Option<Whereabouts>) {
        let avatars = &mut self.write().avatars;
        if !self.is_alone() {
            avatars.untold.insert((character, instance), whereabouts.clone());
            self.news.store(true, SeqCst);
        }
        avatars.set(self.me, (character, instance), whereabouts);
    }
}
